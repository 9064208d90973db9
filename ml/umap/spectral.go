package umap

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/sparse"
)

// embedSpectral returns the m smallest nontrivial Laplacian eigenvectors [m, nodes] of a connected graph, padded with zero
// vectors if it has m nodes or fewer. The iteration starts from startColumns, which should be smooth on the graph,
// so that the result is smooth even if the eigenvalues are too clustered to converge.
func embedSpectral(ctx context.Context, g sparse.Matrix, startColumns matrix.Dense, m int, rng *rand.Rand) ([][]float64, error) {
	n := g.Len()
	laplacian := eigen.NewLaplacianProblem(g)
	start := vectors.New(startColumns.Cols, n)
	mean := matrix.Mean(startColumns)
	for c, v := range start {
		for i, root := range laplacian.NullVector {
			v[i] = root * float64(startColumns.Row(i)[c]-mean[c])
		}
		// Noise gives the start vector a component along every eigenvector.
		size := max(floats.Norm(v, math.Inf(1)), 1e-100)
		for i := range v {
			v[i] = v[i]/size + 0.01*rng.NormFloat64()
		}
	}
	pairs, err := eigen.ApproximateSmallest(ctx, laplacian, min(m, n-1), start, rng)
	return append(pairs.Vectors, vectors.New(m-len(pairs.Vectors), n)...), err
}
