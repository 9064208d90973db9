package manifold

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/sparse"
)

// regularisation is the fraction of the trace of a neighbourhood's Gram matrix that is added to its diagonal.
const regularisation = 1e-3

// ComputeBarycentricWeights returns the weight matrix W [nodes, nodes] of locally linear embedding. Row i sums to 1 and
// minimises the error of reconstructing node i from its out-neighbours. rows must be the input of NewGraph.
func (g *Graph) ComputeBarycentricWeights(ctx context.Context, rows matrix.Rows) (sparse.Matrix, error) {
	nodes, err := g.ViewNodeRows(ctx, rows)
	if err != nil {
		return sparse.Matrix{}, err
	}
	return computeBarycentricWeights(ctx, nodes, g.Directed)
}

func computeBarycentricWeights(ctx context.Context, nodes matrix.Rows, edges sparse.Matrix) (sparse.Matrix, error) {
	w := sparse.Matrix{Starts: edges.Starts, Columns: edges.Columns, Values: make([]float64, len(edges.Values))}
	solver := weightSolver{points: nodes}
	centre := make([]float32, nodes.Width())
	for i := range w.Len() {
		if err := ctx.Err(); err != nil {
			return sparse.Matrix{}, err
		}
		nodes.CopyRow(centre, i)
		neighborIndices, weights := w.Row(i)
		solver.solve(weights, centre, neighborIndices)
	}
	return w, nil
}

// weightSolver computes barycentric weights. It reuses its buffers between calls.
type weightSolver struct {
	points                matrix.Rows
	row                   []float32
	centre, offsets, gram []float64
}

// solve sets weights to the regularised least-squares weights, with sum 1, that reconstruct centre from the points at
// neighborIndices. At least one of those points must differ from centre.
func (r *weightSolver) solve(weights []float64, centre []float32, neighborIndices []int32) {
	k, width := len(neighborIndices), len(centre)
	r.row = resizeBuffer(r.row, width)
	r.centre = resizeBuffer(r.centre, width)
	r.offsets = resizeBuffer(r.offsets, k*width)
	r.gram = resizeBuffer(r.gram, k*k)
	vectors.Widen(r.centre, centre)
	offsets := slices.Collect(slices.Chunk(r.offsets, width))
	var trace float64
	for a, other := range neighborIndices {
		r.points.CopyRow(r.row, int(other))
		vectors.Widen(offsets[a], r.row)
		floats.Sub(offsets[a], r.centre)
		for b, product := range vectors.Dots(offsets[a:a+1], offsets[:a+1])[0] {
			r.gram[b*k+a] = product
		}
		trace += r.gram[a*k+a]
	}
	for a := range k {
		r.gram[a*k+a] += regularisation * trace
		weights[a] = 1
	}
	// The condition number is now at most 1,001, so the factorisation cannot fail.
	var lapack gonum.Implementation
	lapack.Dpotf2(blas.Upper, k, r.gram, k)
	lapack.Dpotrs(blas.Upper, k, 1, r.gram, k, weights, 1)
	floats.Scale(1/floats.Sum(weights), weights)
}

func resizeBuffer[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }
