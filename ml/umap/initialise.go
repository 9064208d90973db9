package umap

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/internal/pca"
	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/sparse"
)

const (
	// maxSpectralDimensions is the number of coordinates up to which the initialisation is spectral. The rest start as
	// noise.
	maxSpectralDimensions = 16
	// extraPrincipalComponents is the number of start vectors beyond the number of requested eigenvectors.
	extraPrincipalComponents = 2
)

// initialiseEmbeddings returns the initial embeddings [nodes, options.Dimensions], scaled to a box of side 10. Each connected
// component gets its own spectral embedding, centred on the mean PCA projection of its rows.
func initialiseEmbeddings(
	ctx context.Context, d *device.Device, rows *distinct.Rows, graph sparse.Matrix, components [][]int, options Options,
) (matrix.Dense, error) {
	rng := random.Stream(options.Seed, "umap start", 0)
	m := min(options.Dimensions, maxSpectralDimensions)
	projections, err := pca.ProjectApproximately(ctx, d, rows, m+extraPrincipalComponents, rng)
	if err != nil {
		return matrix.Dense{}, err
	}
	centres := matrix.New(len(components), m)
	radii := make([]float64, len(components))
	for p, component := range components {
		copy(centres.Row(p), matrix.Mean(matrix.Gather(projections, component)))
		for _, i := range component {
			radii[p] = max(radii[p], math.Sqrt(matrix.SquaredDistance(centres.Row(p), projections.Row(i)))/10)
		}
	}
	// A component's radius is half the distance to the nearest other centre, and at least a tenth of its own PCA radius.
	err = neighbors.Search(ctx, d, centres, centres, 2, func(p int, found []neighbors.Neighbor) {
		radii[p] = max(radii[p], math.Sqrt(found[len(found)-1].SquaredDistance)/2)
	})
	if err != nil {
		return matrix.Dense{}, err
	}
	columns := vectors.New(m, graph.Len())
	subgraphs := graph.SplitComponents(components)
	for p, component := range components {
		spectral, err := embedSpectral(ctx, subgraphs[p], matrix.Gather(projections, component), m, rng)
		if err != nil {
			return matrix.Dense{}, err
		}
		for j, column := range columns {
			scale := radii[p] / max(floats.Norm(spectral[j], math.Inf(1)), 1e-100)
			for offset, i := range component {
				column[i] = float64(centres.Row(p)[j]) + scale*spectral[j][offset]
			}
		}
	}
	// Noise separates coincident embeddings, between which the gradient is 0.
	embeddings := matrix.Dense{Cols: options.Dimensions, Data: random.Uniform(rng, graph.Len()*options.Dimensions, -1e-3, 1e-3)}
	for j, column := range columns {
		low := floats.Min(column)
		scale := 10 / max(floats.Max(column)-low, 1e-100)
		for i, v := range column {
			embeddings.Row(i)[j] += float32(scale * (v - low))
		}
	}
	return embeddings, nil
}
