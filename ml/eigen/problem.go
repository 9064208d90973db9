package eigen

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/sparse"
)

// Problem is a sparse positive semidefinite matrix M with a one-dimensional null space, as input to Smallest.
type Problem struct {
	// M is a if symmetric is set, and otherwise aᵀa.
	a, transposed sparse.Matrix
	symmetric     bool
	// NullVector is the unit null vector of M.
	NullVector []float64
	// anchor is a row at which the null vector of aᵀ is not zero.
	anchor int
}

// NewLaplacianProblem returns the normalised Laplacian I - D^-½·W·D^-½ of a connected graph with symmetric, positive weights W
// and degree matrix D. The null vector is proportional to the square roots of the degrees.
func NewLaplacianProblem(weights sparse.Matrix) Problem {
	roots := weights.RowSums()
	for i, degree := range roots {
		roots[i] = math.Sqrt(degree)
	}
	weights.Values = slices.Clone(weights.Values)
	for i, root := range roots {
		columns, values := weights.Row(i)
		for offset, j := range columns {
			values[offset] /= root * roots[j]
		}
	}
	floats.Scale(1/floats.Norm(roots, 2), roots)
	a := weights.IdentityMinus()
	return Problem{a: a, transposed: a, symmetric: true, NullVector: roots, anchor: floats.MaxIdx(roots)}
}

// NewReconstructionProblem returns LLE's matrix (I - W)ᵀ(I - W), for weights W whose rows sum to 1. In the graph of W, every
// node must have a path to anchor. The null vector is constant.
func NewReconstructionProblem(weights sparse.Matrix, anchor int) Problem {
	a, n := weights.IdentityMinus(), weights.Len()
	return Problem{a: a, transposed: a.Transposed(), NullVector: slices.Repeat([]float64{1 / math.Sqrt(float64(n))}, n), anchor: anchor}
}

// apply is M as an Operator.
func (p Problem) apply(dst, src [][]float64) error {
	for i, v := range src {
		p.a.MultiplyVector(dst[i], v)
		if !p.symmetric {
			p.transposed.MultiplyVector(dst[i], slices.Clone(dst[i]))
		}
	}
	return nil
}

// residualNorm returns |Mv - value·v|.
func (p Problem) residualNorm(value float64, v []float64) float64 {
	product := make([]float64, len(v))
	_ = p.apply([][]float64{product}, [][]float64{v}) // It cannot fail.
	floats.AddScaled(product, -value, v)
	return floats.Norm(product, 2)
}

// estimateUpperBound returns an upper bound on the eigenvalues: 2 for a Laplacian, and otherwise a Lanczos estimate plus 5%.
func (p Problem) estimateUpperBound(ctx context.Context) (float64, error) {
	if p.symmetric {
		return 2, nil
	}
	largest, err := Largest(ctx, p.apply, len(p.NullVector), 1, Options{Tolerance: 1e-3})
	if err != nil {
		return 0, err
	}
	return 1.05 * largest.Values[0], nil
}

// applyChebyshev multiplies each vector of set, in place, by T((M - centre·I)/radius), where T is the Chebyshev polynomial
// of the given degree.
func (p Problem) applyChebyshev(ctx context.Context, set [][]float64, degree int, centre, radius float64) error {
	n := len(p.NullVector)
	current, previous := make(sparse.Panel, n), make(sparse.Panel, n)
	var intermediate sparse.Panel
	if !p.symmetric {
		intermediate = make(sparse.Panel, n)
	}
	for chunk := range slices.Chunk(set, sparse.PanelWidth) {
		current.Load(chunk)
		clear(previous)
		scale := 1 / radius
		for range degree {
			if err := ctx.Err(); err != nil {
				return err
			}
			if p.symmetric {
				intermediate = current
			} else {
				p.a.StepRecurrence(intermediate, current, current, 1, 0, 0)
			}
			p.transposed.StepRecurrence(previous, intermediate, current, scale, -scale*centre, -1)
			current, previous = previous, current
			scale = 2 / radius
		}
		current.Store(chunk)
	}
	return nil
}
