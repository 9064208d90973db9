package eigen

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/sparse"
)

// maxGain limits how much one filter amplifies an eigenvector, so that the other vectors are not lost to rounding.
const maxGain = 1e8

// subspaceSolver is Chebyshev-filtered subspace iteration (Zhou and Saad, 2007). It stores only its vectors. The number of
// matmuls grows as the inverse square root of the relative spectral gap.
type subspaceSolver struct {
	problem Problem
	// count is the number of requested eigenpairs, and size ≥ count the number of iterated vectors.
	count, size int
	upperBound  float64
	rng         *rand.Rand
	// ritz holds size Ritz pairs, smallest value first. residuals holds the residual norms of the first count.
	ritz      Pairs
	residuals []float64
}

func newSubspaceSolver(p Problem, count int, rng *rand.Rand) *subspaceSolver {
	panels := (count + max(4, count/4) + sparse.PanelWidth - 1) / sparse.PanelWidth
	return &subspaceSolver{problem: p, count: count, size: min(panels*sparse.PanelWidth, len(p.NullVector)-1), rng: rng}
}

// initialise starts from the vectors in start, which it modifies, padded with random vectors to s.size.
func (s *subspaceSolver) initialise(ctx context.Context, start [][]float64) (err error) {
	s.upperBound, err = s.problem.estimateUpperBound(ctx)
	if err != nil {
		return err
	}
	start = start[:min(len(start), s.size)]
	noise := vectors.New(s.size-len(start), len(s.problem.NullVector))
	vectors.FillNormal(s.rng, noise...)
	return s.applyRayleighRitz(ctx, slices.Concat(start, noise))
}

// applyRayleighRitz sets s.ritz and s.residuals from the span of set, which it modifies.
func (s *subspaceSolver) applyRayleighRitz(ctx context.Context, set [][]float64) error {
	basis := extendBasis([][]float64{s.problem.NullVector}, set, s.rng)[1:]
	// SolveDense sorts in descending order, so project -M to get the smallest eigenvalues first.
	products := cloneVectors(basis)
	if err := s.problem.applyChebyshev(ctx, products, 1, 0, -1); err != nil {
		return err
	}
	projected, err := SolveDense(mat.NewSymDense(len(basis), slices.Concat(vectors.Dots(basis, products)...)))
	if err != nil {
		return err
	}
	floats.Scale(-1, projected.Values)
	// If upperBound was underestimated, the filter amplifies the eigenvectors above it most, so they appear among the Ritz
	// pairs.
	s.upperBound = max(s.upperBound, 1.01*floats.Max(projected.Values))
	s.ritz = Pairs{projected.Values, vectors.ComputeCombinations(projected.Vectors, basis)}
	s.residuals = nil
	for i, product := range vectors.ComputeCombinations(projected.Vectors[:s.count], products) {
		floats.AddScaled(product, s.ritz.Values[i], s.ritz.Vectors[i])
		s.residuals = append(s.residuals, floats.Norm(product, 2))
	}
	return nil
}

// cutoff returns the lower end of the interval [cutoff, upperBound] that the filter damps.
func (s *subspaceSolver) cutoff() float64 {
	return min(max(s.ritz.Values[len(s.ritz.Values)-1], 1e-14*s.upperBound), 0.95*s.upperBound)
}

// growthRate returns the logarithm of the filter's gain per degree at the eigenvalue value.
func (s *subspaceSolver) growthRate(value float64) float64 {
	return math.Acosh(1 + 2*max(s.cutoff()-value, 0)/(s.upperBound-s.cutoff()))
}

// maxResidualRatio returns the largest ratio of a residual to its bound; at most 1 means converged. The bound is
// tolerance·min(cutoff, 1000·λ). The second term separates the eigenvectors of eigenvalues far below the cutoff.
func (s *subspaceSolver) maxResidualRatio(tolerance float64) (worst float64) {
	for i, residual := range s.residuals {
		worst = max(worst, residual/max(tolerance*min(s.cutoff(), 1000*s.ritz.Values[i]), 1e-14*s.upperBound))
	}
	return worst
}

// applyFilter applies one Chebyshev filter of degree at most degreeLimit and a Rayleigh-Ritz step. It returns the degree
// used.
func (s *subspaceSolver) applyFilter(ctx context.Context, degreeLimit float64) (int, error) {
	degree := int(max(1, min(degreeLimit, math.Acosh(maxGain)/s.growthRate(0))))
	cutoff := s.cutoff()
	if err := s.problem.applyChebyshev(ctx, s.ritz.Vectors, degree, (s.upperBound+cutoff)/2, (s.upperBound-cutoff)/2); err != nil {
		return 0, err
	}
	return degree, s.applyRayleighRitz(ctx, s.ritz.Vectors)
}

// iterate applies filters whose degrees sum to at most degreeBudget, and reports whether the residuals reached tolerance. It
// returns early once even the fastest growth rate cannot reach tolerance within degreeBudget.
func (s *subspaceSolver) iterate(ctx context.Context, tolerance, degreeBudget float64) (bool, error) {
	if s.ritz.Values == nil {
		if err := s.initialise(ctx, nil); err != nil {
			return false, err
		}
	}
	for s.maxResidualRatio(tolerance) > 1 {
		gain := math.Acosh(4 * s.maxResidualRatio(tolerance))
		if gain/s.growthRate(0) > degreeBudget {
			return false, nil
		}
		degree, err := s.applyFilter(ctx, min(degreeBudget, 1+gain/s.growthRate(s.ritz.Values[s.count-1])))
		if err != nil {
			return false, err
		}
		degreeBudget -= float64(degree)
	}
	return true, nil
}

// getResult returns the first s.count Ritz pairs, or err if it is not nil.
func (s *subspaceSolver) getResult(err error) (Pairs, error) {
	if err != nil {
		return Pairs{}, err
	}
	return s.ritz.takeFirst(s.count), nil
}

// ApproximateSmallest is a cheap approximation of Smallest that applies a bounded number of filters to start, which it
// modifies. If the eigenvalues are too clustered to converge, start vectors that are smooth on the graph still give a smooth
// result.
func ApproximateSmallest(ctx context.Context, p Problem, count int, start [][]float64, rng *rand.Rand) (Pairs, error) {
	const (
		maxRounds = 8
		degree    = 30
		tolerance = 0.005
	)
	if err := validateCount(count, len(p.NullVector)-1); err != nil {
		return Pairs{}, err
	}
	s := newSubspaceSolver(p, count, rng)
	err := s.initialise(ctx, start)
	for round := 0; err == nil && round < maxRounds && s.maxResidualRatio(tolerance) > 1; round++ {
		_, err = s.applyFilter(ctx, degree)
	}
	return s.getResult(err)
}
