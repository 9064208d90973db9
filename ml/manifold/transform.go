package manifold

import (
	"context"
	"errors"
	"math"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
)

var errOverflow = errors.New("an embedding is beyond the range of float32; scale the rows down")

// neighborhood holds the indices of the training rows nearest to a new row, and their distances, nearest first.
type neighborhood struct {
	rows      []int32
	distances []float64
}

// Transform embeds new rows; trainingRows must be the input of the fit. A row's embedding does not depend on the other new
// rows, and a row that equals a training row gets that row's embedding. Each call rebuilds the neighbour index, and for
// Isomap recomputes the shortest paths, so pass many rows at once.
func (m *Model) Transform(ctx context.Context, d *device.Device, trainingRows, rows matrix.Rows) (matrix.Dense, error) {
	trainingRows, rows, err := m.Distance.MapTransformInputs(trainingRows, rows)
	if err != nil {
		return matrix.Dense{}, err
	}
	points, queries, err := distinct.NewTransformInputs(ctx, trainingRows, rows, m.Digest, m.Embedding.Len())
	if err != nil {
		return matrix.Dense{}, err
	}
	neighborhoods, err := m.findNeighborhoods(ctx, d, points, queries)
	if err != nil {
		return matrix.Dense{}, err
	}
	embeddings := matrix.New(queries.Len(), m.Embedding.Cols)
	switch m.Method {
	case MethodIsomap:
		err = m.mds.embedNewRows(ctx, embeddings, neighborhoods)
	case MethodLaplacian:
		m.extendNystrom(embeddings, neighborhoods)
	case MethodLLE:
		err = m.extendBarycentric(ctx, embeddings, neighborhoods, trainingRows, queries)
	}
	if err != nil {
		return matrix.Dense{}, err
	}
	for q, n := range neighborhoods {
		if n.distances[0] == 0 {
			m.Embedding.CopyRow(embeddings.Row(q), int(n.rows[0]))
		}
	}
	if !embeddings.Finite() {
		return matrix.Dense{}, errOverflow
	}
	return matrix.Gather(embeddings, queries.Place), nil
}

func (m *Model) findNeighborhoods(ctx context.Context, d *device.Device, points, queries *distinct.Rows) ([]neighborhood, error) {
	neighborhoods := make([]neighborhood, queries.Len())
	k := m.Neighbors
	visit := func(q int, found []neighbors.Neighbor) {
		neighborhoods[q] = neighborhood{make([]int32, k), make([]float64, k)}
		for offset, n := range found[:k] {
			neighborhoods[q].rows[offset] = int32(points.InputIndices[n.Index])
			neighborhoods[q].distances[offset] = math.Sqrt(n.SquaredDistance)
		}
	}
	if points.Len() <= MaxExactRows {
		return neighborhoods, neighbors.Search(ctx, d, matrix.ToDense(points), matrix.ToDense(queries), k, visit)
	}
	return neighborhoods, neighbors.SearchApproximate(ctx, d, points, queries, k, m.Seed, visit)
}

// interpolate sets embedding to the weighted sum of the embeddings of the training rows at the given indices.
func (m *Model) interpolate(embedding []float32, rows []int32, weights []float64) {
	for j := range embedding {
		var sum float64
		for offset, i := range rows {
			sum += weights[offset] * float64(m.Embedding.Row(int(i))[j])
		}
		embedding[j] = float32(sum)
	}
}
