package eigen

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/sparse"
)

const (
	// Iterative refinement takes at most maxRefinements steps to bring |residual|/|solution| down to maxBackwardError.
	maxRefinements   = 3
	maxBackwardError = 1e-12
	// maxEigenvalueRatio is the ratio of two eigenvalues above which the rounding error of the larger eigenvalue corrupts
	// the eigenvector of the smaller eigenvalue.
	maxEigenvalueRatio = 1e6
	// maxResidual bounds |Mv - λv| for every returned pair.
	maxResidual = 1e-5
	// These are the values of the parameter transposed of pseudoInverse.solve.
	originalSystem, transposedSystem = false, true
)

var errInaccurate = fmt.Errorf("%w: the matrix is too ill-conditioned for an accurate factorisation", ErrNotConverged)

// solveByInverse computes the count smallest nonzero eigenpairs of p as the largest eigenpairs of its pseudo-inverse.
func solveByInverse(ctx context.Context, p Problem, plan *sparse.Plan, count, seed int) (Pairs, error) {
	inv, err := newPseudoInverse(ctx, p, plan, p.anchor)
	if err != nil {
		return Pairs{}, err
	}
	// If the left null vector is tiny at the anchor, the regularised matrix is nearly singular. Move the anchor to that
	// vector's largest entry.
	if left := inv.leftVectors[0]; math.Abs(left[p.anchor]) < 1e-4*floats.Max(left) {
		inv, err = newPseudoInverse(ctx, p, plan, floats.MaxIdx(left))
		if err != nil {
			return Pairs{}, err
		}
	}
	var found Pairs
	for len(found.Values) < count {
		deflated := append([][]float64{p.NullVector}, found.Vectors...)
		next, err := Largest(ctx, inv.apply, len(p.NullVector), count-len(found.Values), Options{Seed: seed, Deflated: deflated})
		if err != nil {
			return Pairs{}, err
		}
		accurateCount := 1
		for accurateCount < len(next.Values) && next.Values[accurateCount]*maxEigenvalueRatio >= next.Values[0] {
			accurateCount++
		}
		for i, v := range next.Vectors[:accurateCount] {
			value := 1 / next.Values[i]
			if !(p.residualNorm(value, v) <= maxResidual) {
				return Pairs{}, errInaccurate
			}
			found.Values = append(found.Values, value)
			found.Vectors = append(found.Vectors, v)
		}
		if len(found.Values) < count {
			if err := inv.deflate(next.Vectors[:accurateCount]); err != nil {
				return Pairs{}, err
			}
		}
	}
	return found, nil
}

// pseudoInverse applies the pseudo-inverse of a Problem. It never forms aᵀa, which would square the condition number.
//
// Adding 1 to a[anchor, anchor] makes a nonsingular. For a right-hand side in the range of a, the solution of the
// regularised system also solves the original one.
type pseudoInverse struct {
	problem Problem
	anchor  int
	factors *sparse.Factors
	// leftVectors holds the null vector of aᵀ, followed by the left singular vectors of the pairs found so far.
	leftVectors [][]float64
	// These buffers are reused between calls. Otherwise garbage would grow the heap to twice the size of the factors.
	intermediate, residuals [][]float64
}

func newPseudoInverse(ctx context.Context, p Problem, plan *sparse.Plan, anchor int) (*pseudoInverse, error) {
	regularised := p.a
	regularised.Values = slices.Clone(regularised.Values)
	columns, values := regularised.Row(anchor)
	values[slices.Index(columns, int32(anchor))]++
	factors, err := plan.Factorise(ctx, regularised)
	if err != nil {
		return nil, err
	}
	inv := &pseudoInverse{problem: p, anchor: anchor, factors: factors}
	unit := vectors.New(1, len(p.NullVector))
	left := vectors.New(1, len(p.NullVector))
	unit[0][anchor] = 1
	if err := inv.solve(left, unit, transposedSystem); err != nil {
		return nil, err
	}
	Orthonormalise(left)
	FixSign(left[0])
	inv.leftVectors = left
	return inv, nil
}

// apply is an Operator for vectors orthogonal to the null vector. Its result is correct up to a multiple of the null vector.
func (inv *pseudoInverse) apply(dst, src [][]float64) error {
	if inv.problem.symmetric {
		return inv.solve(dst, src, originalSystem)
	}
	intermediate := inv.getBuffer(&inv.intermediate, len(src))
	if err := inv.solve(intermediate, src, transposedSystem); err != nil {
		return err
	}
	projectOut(intermediate, inv.leftVectors)
	return inv.solve(dst, intermediate, originalSystem)
}

// deflate adds the left singular vectors of the found eigenvectors to leftVectors. apply projects them out between its two
// solves, so that the second does not amplify the rounding error of the first.
func (inv *pseudoInverse) deflate(found [][]float64) error {
	if inv.problem.symmetric {
		return nil
	}
	leftVectors := vectors.New(len(found), len(found[0]))
	if err := inv.solve(leftVectors, found, transposedSystem); err != nil {
		return err
	}
	inv.leftVectors = append(inv.leftVectors, leftVectors...)
	Orthonormalise(inv.leftVectors)
	return nil
}

func (inv *pseudoInverse) getBuffer(set *[][]float64, count int) [][]float64 {
	if len(*set) < count {
		*set = vectors.New(count, len(inv.problem.NullVector))
	}
	return (*set)[:count]
}

// solve solves the regularised system, or its transpose, for each right-hand side by iterative refinement. It returns
// errInaccurate if a residual remains above maxBackwardError.
func (inv *pseudoInverse) solve(solutions, rightHandSides [][]float64, transposed bool) error {
	a := inv.problem.a
	if transposed {
		a = inv.problem.transposed
	}
	residuals := inv.getBuffer(&inv.residuals, len(rightHandSides))
	for i, b := range rightHandSides {
		clear(solutions[i])
		copy(residuals[i], b)
	}
	for range 1 + maxRefinements {
		inv.factors.Solve(residuals, transposed)
		accurate := true
		for i, x := range solutions {
			r := residuals[i]
			floats.Add(x, r)
			a.MultiplyVector(r, x)
			r[inv.anchor] += x[inv.anchor]
			floats.SubTo(r, rightHandSides[i], r)
			accurate = accurate && floats.Dot(r, r) <= maxBackwardError*maxBackwardError*floats.Dot(x, x)
		}
		if accurate {
			return nil
		}
	}
	return errInaccurate
}
