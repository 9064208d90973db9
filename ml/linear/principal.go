package linear

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/eigen"
)

const (
	// An eigenvalue above these fractions of the largest has about 4 correct digits in float32, and 8 in float64.
	minResolvedRatio32, minResolvedRatio64 = 1e-4, 1e-8
	// noiseFloorRatio is the fraction of the largest eigenvalue below which even deflated data is only float64 rounding
	// error.
	noiseFloorRatio = 1e-24
)

// findPrincipalAxes returns the count leading eigenpairs of XᵀX, or rank(X) of them if that is fewer.
func (s scatter) findPrincipalAxes(count int) (eigen.Pairs, error) {
	// Outside this range of variances, float32 sums of squares risk overflow or underflow.
	if largest := floats.Max(s.data.variance); s.prefersLanczos(count) && largest > 1e-20 && largest < 1e20 {
		found, accurate, err := s.solveFloat32(count)
		if accurate || err != nil {
			return found, err
		}
	}
	return s.solveByDeflation(count)
}

// solveFloat32 is twice as fast as solveByDeflation. accurate reports whether float32 resolved all count eigenpairs.
func (s scatter) solveFloat32(count int) (found eigen.Pairs, accurate bool, err error) {
	found, err = findLeadingEigenpairs[float32](s, nil, count, 1e-5)
	if err != nil || found.Values[count-1] < minResolvedRatio32*found.Values[0] {
		return found, false, err
	}
	found.Vectors, err = toPrincipalAxes[float32](s, found.Vectors, nil)
	if err != nil {
		return found, false, err
	}
	for i, direction := range found.Vectors {
		if !s.exceedsRounding(found.Values[i], direction) {
			return found, false, nil
		}
	}
	return found, true, nil
}

// exceedsRounding reports whether an eigenvalue of XᵀX is larger than rounding the data to float32 could cause.
func (s scatter) exceedsRounding(eigenvalue float64, direction []float64) bool {
	return eigenvalue > float64(s.data.rows.Len())*s.data.roundingVariance(direction)
}

// solveByDeflation works in float64. Forming the scatter matrix squares the condition number, so columns of very different
// scales take several rounds. Each round keeps the eigenpairs that it resolves, and projects them out of the data for the
// next.
func (s scatter) solveByDeflation(count int) (eigen.Pairs, error) {
	// resolved holds every eigenpair found so far, and kept holds the eigenpairs that exceed the data's rounding error.
	var kept, resolved eigen.Pairs
	var deflated [][]float64
	for len(kept.Values) < count && len(deflated) < s.size() {
		// Requesting one extra eigenpair per rejected one passes a long run of rounding-error directions in few rounds.
		rejectedCount := len(deflated) - len(kept.Values)
		requestedCount := count - len(kept.Values) + rejectedCount
		round, err := findLeadingEigenpairs[float64](s, deflated, min(requestedCount, s.size()-len(deflated)), 1e-10)
		if err != nil {
			return eigen.Pairs{}, err
		}
		floor := minResolvedRatio64 * round.Values[0]
		if len(deflated) > 0 {
			floor = max(floor, noiseFloorRatio*resolved.Values[0])
		}
		resolvedCount := 0
		for resolvedCount < len(round.Values) && round.Values[resolvedCount] > floor {
			resolvedCount++
		}
		if resolvedCount == 0 {
			break
		}
		orthonormaliseAgainst(round.Vectors[:resolvedCount], deflated)
		found, err := toPrincipalAxes[float64](s, round.Vectors[:resolvedCount], resolved.Vectors)
		if err != nil {
			return eigen.Pairs{}, err
		}
		for i, direction := range found {
			if len(kept.Values) < count && s.exceedsRounding(round.Values[i], direction) {
				kept.Values = append(kept.Values, round.Values[i])
				kept.Vectors = append(kept.Vectors, direction)
			}
		}
		resolved.Values = append(resolved.Values, round.Values[:resolvedCount]...)
		resolved.Vectors = append(resolved.Vectors, found...)
		deflated = append(deflated, round.Vectors[:resolvedCount]...)
	}
	return kept, nil
}

// warnIgnoredColumns returns a warning for the first non-constant column whose variance is negligible relative to largest,
// the leading principal variance, or to the rounding error of its own mean.
func (c *centredRows) warnIgnoredColumns(largest float64) []string {
	for j, variance := range c.variance {
		switch {
		case variance == 0:
		case variance <= noiseFloorRatio*largest:
			return []string{fmt.Sprintf("column %d is ignored, as its spread is under 1e-12 of the data's; standardise the columns", j+1)}
		case variance <= c.columnRoundingVariance(j):
			return []string{fmt.Sprintf("column %d is ignored, as it varies by no more than float32's rounding of %g; "+
				"subtract its offset", j+1, c.mean[j])}
		}
	}
	return nil
}
