package scores

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// GeodesicSampleSize is the maximum number of rows that NewGeodesics samples.
const GeodesicSampleSize = 2000

// Geodesics holds shortest-path distances in a neighbour graph, which approximate geodesic distances on the data manifold
// (Tenenbaum et al., 2000). Duplicate rows count once. It is read-only, and safe for concurrent use.
type Geodesics struct {
	rowCount int
	// nodeRows[node] is the node's row index, and sources lists the nodes from which distances are computed.
	nodeRows, sources []int
	// distances is row-major [sources, nodes - 1]; it omits each source's distance to itself.
	distances []float64
}

// NewGeodesics builds the neighbour graph of a seeded sample of rows, and computes the shortest paths from sourceCount
// seeded nodes to all others. neighborCount and sourceCount are capped by the number of distinct rows.
func NewGeodesics(ctx context.Context, d *device.Device, rows matrix.Rows, neighborCount, sourceCount, seed int) (*Geodesics, error) {
	if neighborCount < 1 || sourceCount < 1 {
		return nil, fmt.Errorf("graph geodesics need at least 1 neighbour and 1 source, not %d and %d", neighborCount, sourceCount)
	}
	g := &Geodesics{rowCount: rows.Len()}
	sample := random.Stream(seed, "geodesic rows", 0).Perm(g.rowCount)[:min(g.rowCount, GeodesicSampleSize)]
	points := matrix.Gather(rows, sample)
	// If the data equals itself shifted by one row, all rows are equal and there are no distances.
	if len(sample) == 0 || slices.Equal(points.Data[points.Cols:], points.Data[:len(points.Data)-points.Cols]) {
		return g, nil
	}
	graph, err := manifold.NewGraph(ctx, d, points, neighborCount, seed)
	if err != nil {
		return nil, err
	}
	g.nodeRows = matrix.GatherSlice(sample, 1, graph.RowOfNode)
	g.sources = random.Stream(seed, "geodesic sources", 0).Perm(graph.Len())[:min(sourceCount, graph.Len())]
	for _, source := range g.sources {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		g.distances = append(g.distances, slices.Delete(graph.Adjacency.ShortestPaths(source), source, source+1)...)
	}
	return g, nil
}

// Correlation returns Pearson's correlation between the graph distances and the Euclidean distances of embeddings, which has
// one row per row passed to NewGeodesics. It is 1 for a scaled isometry onto a convex region.
//
// The result is NaN if either set of distances is constant (a collapsed embedding, or fewer than 3 distinct rows), or if
// embeddings is not finite or has the wrong row count.
func (g *Geodesics) Correlation(embeddings matrix.Dense) float64 {
	if len(g.distances) == 0 || embeddings.Len() != g.rowCount {
		return math.NaN()
	}
	points := matrix.Gather(embeddings, g.nodeRows)
	embeddingDistances := make([]float64, 0, len(g.distances))
	for _, source := range g.sources {
		for node := range g.nodeRows {
			if node != source {
				embeddingDistances = append(embeddingDistances, math.Sqrt(matrix.SquaredDistance(points.Row(source), points.Row(node))))
			}
		}
	}
	if !hasVariation(embeddingDistances) || !hasVariation(g.distances) {
		return math.NaN()
	}
	return min(max(stat.Correlation(embeddingDistances, g.distances, nil), -1), 1)
}

func hasVariation(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return v != values[0] })
}
