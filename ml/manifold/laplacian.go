package manifold

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/matrix"
)

// minNystromDivisor is the floor on the divisor 1 - λ of the Nyström formula. Below it, an eigenvector oscillates between
// adjacent nodes, and the mean over neighbours carries almost no information.
const minNystromDivisor = 0.1

// Laplacian fits Laplacian eigenmaps (Belkin and Niyogi, 2003). With W = graph.ComputeAffinity() and D its degree matrix,
// the columns y of the embedding solve (D - W)y = λDy for the smallest nonzero λ, with yᵀDy = 1.
// rows must be the input of NewGraph.
func Laplacian(ctx context.Context, _ *device.Device, rows matrix.Rows, graph *Graph, options Options) (*Model, error) {
	if _, err := graph.validateFit(ctx, rows, options); err != nil {
		return nil, err
	}
	w := graph.ComputeAffinity()
	pairs, err := findSmallestEigenpairs(ctx, eigen.NewLaplacianProblem(w), options)
	if err != nil {
		return nil, err
	}
	roots := w.RowSums()
	for i, degree := range roots {
		roots[i] = math.Sqrt(degree)
	}
	for _, v := range pairs.Vectors {
		floats.Div(v, roots)
		eigen.FixSign(v)
	}
	model := newModel(MethodLaplacian, graph, options, pairs.Values, pairs.Vectors)
	model.warnOfBottleneck(pairs.Vectors)
	return model, nil
}

// findSmallestEigenpairs calls eigen.Smallest, and adds advice for the user to a convergence error.
func findSmallestEigenpairs(ctx context.Context, p eigen.Problem, o Options) (eigen.Pairs, error) {
	pairs, err := eigen.Smallest(ctx, p, o.Dimensions, o.Seed)
	if errors.Is(err, eigen.ErrNotConverged) {
		err = fmt.Errorf("%w; use more neighbors or fewer rows", err)
	}
	return pairs, err
}

// extendNystrom is the out-of-sample extension of Laplacian eigenmaps: coordinate j of a new row is the mean over its
// neighbours divided by 1 - λⱼ.
func (m *Model) extendNystrom(embeddings matrix.Dense, neighborhoods []neighborhood) {
	weights := slices.Repeat([]float64{1 / float64(m.Neighbors)}, m.Neighbors)
	for q, n := range neighborhoods {
		m.interpolate(embeddings.Row(q), n.rows, weights)
		for j, value := range m.Eigenvalues {
			embeddings.Row(q)[j] /= float32(max(1-value, minNystromDivisor))
		}
	}
}
