package eigen

import (
	"context"
	"fmt"
	"runtime"

	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/sparse"
)

const (
	// smallestTolerance bounds the residuals of subspace iteration, relative to the cutoff eigenvalue.
	smallestTolerance = 1e-6
	// initialDegreeBudget is the number of sparse matmuls that costs about as much as a symbolic factorisation.
	initialDegreeBudget = 200
	// minDegreePerEdge is a lower estimate of the polynomial degree needed, per edge of the anchor's eccentricity.
	minDegreePerEdge = 8
	// maxFactorEntries limits the size of a triangular factor.
	maxFactorEntries = 80e6
	// maxDegree limits the number of sparse matmuls when the factors would exceed maxFactorEntries.
	maxDegree = 300_000
	// matmulCostRatio is the time of one multiplication in a sparse matmul, relative to one in a factorisation.
	matmulCostRatio = 3
)

// Smallest returns the count smallest eigenpairs of p after its null vector, smallest first.
//
// Graphs whose eigenvalues cluster near zero, such as meshes of surfaces, have small separators and so sparse factors. Graphs
// with dense factors have wide spectral gaps. Smallest therefore uses Chebyshev-filtered subspace iteration while its
// estimated cost is below the cost of a factorisation, and otherwise Lanczos iteration on the pseudo-inverse.
func Smallest(ctx context.Context, p Problem, count, seed int) (Pairs, error) {
	if err := validateCount(count, len(p.NullVector)-1); err != nil {
		return Pairs{}, err
	}
	s := newSubspaceSolver(p, count, random.Stream(seed, "subspace", 0))
	minDegree := float64(minDegreePerEdge * p.transposed.Eccentricity(p.anchor))
	iterate := func(degreeBudget float64) (bool, error) {
		if degreeBudget < minDegree && s.size < len(p.NullVector)-1 {
			return false, nil
		}
		return s.iterate(ctx, smallestTolerance, degreeBudget)
	}
	done, err := iterate(initialDegreeBudget)
	if done || err != nil {
		return s.getResult(err)
	}
	plan, err := sparse.NewPlan(ctx, p.a, p.symmetric, maxFactorEntries)
	if err != nil {
		return Pairs{}, err
	}
	if plan == nil {
		return s.solveWithoutFactors(ctx)
	}
	done, err = iterate(s.estimateBreakEvenDegree(plan))
	if done || err != nil {
		return s.getResult(err)
	}
	if plan.EntryCount > maxFactorEntries/8 {
		// Without a forced collection, the heap would grow to twice the size of the factors before they were freed.
		defer runtime.GC()
	}
	return solveByInverse(ctx, p, plan, count, seed)
}

// solveWithoutFactors iterates up to maxDegree when the matrix is too large to factorise. It first adds one panel of
// vectors: a few eigenvalues near zero can fill a small block, and the wider spectral gap outweighs the extra work.
func (s *subspaceSolver) solveWithoutFactors(ctx context.Context) (Pairs, error) {
	s.size = min(s.size+sparse.PanelWidth, len(s.problem.NullVector)-1)
	if err := s.initialise(ctx, s.ritz.Vectors); err != nil {
		return Pairs{}, err
	}
	done, err := s.iterate(ctx, smallestTolerance, maxDegree)
	if err == nil && !done {
		err = fmt.Errorf("%w: their eigenvalues are too close together to iterate on, and the matrix is too large to factorise",
			ErrNotConverged)
	}
	return s.getResult(err)
}

// estimateBreakEvenDegree returns the number of sparse matmuls that takes as long as solveByInverse with plan.
func (s *subspaceSolver) estimateBreakEvenDegree(plan *sparse.Plan) float64 {
	solves := float64(20 + 3*s.count)
	return (plan.MultiplicationCount + 4*solves*plan.EntryCount) / (matmulCostRatio * float64(len(s.problem.a.Values)*s.size))
}
