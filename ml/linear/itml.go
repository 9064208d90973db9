package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

const (
	defaultITMLGamma     = 1
	defaultITMLSweeps    = 1000
	defaultITMLTolerance = 1e-3
	// boundSampleSize is the number of random pairs from whose distances the near and far bounds are estimated.
	boundSampleSize = 4000
	// equalRowThreshold is the mean squared difference in z up to which two rows count as equal.
	equalRowThreshold = 1e-11
)

// ITML is information-theoretic metric learning (Davis, Kulis, Jain, Sra and Dhillon, 2007). It finds the metric A nearest
// to a prior in LogDet divergence, such that must-links are within a near bound and cannot-links beyond a far bound.
// options.Gamma weights the slack. The prior scales each column to variance 1, and the bounds are the 5th and 95th
// percentiles of squared distance under the prior.
func ITML(ctx context.Context, d *device.Device, rows matrix.Rows, pairs []Pair, options Options) (*Model, error) {
	warnings, err := validatePairs(pairs, rows.Len())
	if err != nil {
		return nil, err
	}
	return fitInSubspace(ctx, d, rows, options, options.resolveComponentCount(), dualOnlyIfWide, func(s *subspace) (*Model, error) {
		s.warnings = append(s.warnings, warnings...)
		z, err := s.whitenRows()
		if err != nil {
			return nil, err
		}
		prior, err := s.computeStandardiser()
		if err != nil {
			return nil, err
		}
		solver, err := s.newITMLSolver(z, prior, pairs, options.Seed)
		if err != nil {
			return nil, err
		}
		satisfiedBefore := solver.countSatisfied()
		maxSweeps := cmp.Or(options.Iterations, defaultITMLSweeps)
		tolerance := cmp.Or(options.Tolerance, defaultITMLTolerance)
		sweeps, change, err := solver.solve(ctx, cmp.Or(options.Gamma, defaultITMLGamma), maxSweeps, tolerance, options.Seed)
		if err != nil {
			return nil, err
		}
		if change >= tolerance {
			s.warnings = append(s.warnings, fmt.Sprintf("ITML did not converge in %d iterations (change %.2g, tolerance %g); "+
				"raise iterations or lower gamma", sweeps, change, tolerance))
		}
		cholesky, err := solver.factorise()
		if err != nil {
			return nil, err
		}
		var factor mat.Dense
		factor.Mul(cholesky, prior)
		model, err := s.buildMetricModel(&factor, options.Dimensions)
		if err != nil {
			return nil, err
		}
		// Must-links between equal rows are not in solver.pairs, and any metric satisfies them.
		satisfiedFraction := func(satisfiedCount int) float64 {
			return float64(satisfiedCount+countMustLinks(pairs)-countMustLinks(solver.pairs)) / float64(len(pairs))
		}
		model.Iterations = sweeps
		model.Constraints = &Constraints{Near: solver.near, Far: solver.far, Met: satisfiedFraction(solver.countSatisfied()),
			MetBefore: satisfiedFraction(satisfiedBefore)}
		return model, nil
	})
}

// newITMLSolver returns a solver in the coordinates prior·z, where the prior metric is I. It omits pairs of equal rows.
func (s *subspace) newITMLSolver(z matrix.Dense, prior *mat.Dense, pairs []Pair, seed int) (*bregmanSolver, error) {
	hasEqualRows := func(p Pair) bool {
		return matrix.SquaredDistance(z.Row(p.A), z.Row(p.B)) <= equalRowThreshold*float64(z.Cols)
	}
	computeDifferences := func(pairs []Pair) (hostMatrix[float64], error) {
		deltas := newHostMatrix[float64](len(pairs), z.Cols)
		for i, p := range pairs {
			addScaled(deltas.row(i), 1, z.Row(p.A))
			addScaled(deltas.row(i), -1, z.Row(p.B))
		}
		return multiply(s.matmulRunner, deltas, toHostMatrix[float64](prior.T()))
	}
	usablePairs := slices.DeleteFunc(slices.Clone(pairs), hasEqualRows)
	if len(usablePairs) == 0 {
		return nil, errors.New("every pair joins two equal rows, whose distance is 0 under any metric; give pairs of different rows")
	}
	countCannotLinks := func(pairs []Pair) int { return len(pairs) - countMustLinks(pairs) }
	if unsatisfiableCount := countCannotLinks(pairs) - countCannotLinks(usablePairs); unsatisfiableCount > 0 {
		s.warnings = append(s.warnings, fmt.Sprintf("%d cannot-links join equal rows, which no metric can part, and count as not met",
			unsatisfiableCount))
	}
	// Including one usable pair keeps the sample non-empty when nearly all rows are equal.
	rng := random.Stream(seed, "itml bounds", 0)
	sample := []Pair{usablePairs[0]}
	for range boundSampleSize {
		sample = append(sample, Pair{A: rng.IntN(z.Len()), B: rng.IntN(z.Len())})
	}
	deltas, err := computeDifferences(slices.DeleteFunc(sample, hasEqualRows))
	if err != nil {
		return nil, err
	}
	distances := make([]float64, deltas.rowCount())
	for i := range distances {
		distances[i] = floats.Dot(deltas.row(i), deltas.row(i))
	}
	slices.Sort(distances)
	deltas, err = computeDifferences(usablePairs)
	if err != nil {
		return nil, err
	}
	near := stat.Quantile(0.05, stat.Empirical, distances, nil)
	far := stat.Quantile(0.95, stat.Empirical, distances, nil)
	return newBregmanSolver(usablePairs, deltas, near, far), nil
}

// validatePairs returns an error if pairs is empty or has an index outside [0, n). It returns warnings if all pairs are of
// one kind, or if cannot-links contradict must-links.
func validatePairs(pairs []Pair, n int) (warnings []string, err error) {
	if len(pairs) == 0 {
		return nil, errors.New("ITML needs must-links or cannot-links, and there are none; give pairs, or labels to draw them from")
	}
	for i, p := range pairs {
		if min(p.A, p.B) < 0 || max(p.A, p.B) >= n {
			return nil, fmt.Errorf("pair %d has the row indices %d and %d, but the training rows are numbered 0 to %d", i+1, p.A, p.B, n-1)
		}
	}
	switch countMustLinks(pairs) {
	case 0:
		warnings = append(warnings, "there are no must-links, so the metric only stretches; add some, or labels that rows share")
	case len(pairs):
		warnings = append(warnings, "there are no cannot-links, so the metric only shrinks; add some, or a second class")
	}
	// chunkletOf[i] is 1 plus the index of row i's chunklet, or 0 if the row is in none.
	chunkletOf := make([]int, n)
	for c, chunklet := range FindChunklets(pairs) {
		for _, i := range chunklet {
			chunkletOf[i] = c + 1
		}
	}
	contradictions := slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool {
		return p.Must || chunkletOf[p.A] == 0 || chunkletOf[p.A] != chunkletOf[p.B]
	})
	if len(contradictions) > 0 {
		warnings = append(warnings, fmt.Sprintf("%d cannot-links contradict a must-link or a chain of them, "+
			"first that of rows %d and %d; slack settles between them",
			len(contradictions), contradictions[0].A, contradictions[0].B))
	}
	return warnings, nil
}

func countMustLinks(pairs []Pair) (count int) {
	for _, p := range pairs {
		if p.Must {
			count++
		}
	}
	return count
}
