package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/config"
)

// Score holds the values by which a candidate is ranked: means over its seeds, on one split. A missing value is NaN.
type Score struct {
	// Selection is the objective's score, negated if it is minimized.
	Selection float64
	// Violation is the sum of ComputeViolation over the objective's constraints.
	Violation            float64
	MSE, Trustworthiness float64
}

// NewMissingScore returns the Score of a candidate that has no result.
func NewMissingScore() Score {
	return Score{Selection: math.NaN(), MSE: math.NaN(), Trustworthiness: math.NaN()}
}

// IsFeasible reports whether the candidate satisfies every constraint.
func (s Score) IsFeasible() bool { return s.Violation == 0 }

// ComputeScore returns the Score of a candidate under objective, which must have a score. seedValues holds the scores of each
// of its trials under keys that start with prefix. A mean is missing unless every trial has the score.
//
// If hasInput is set, the candidate was fitted on another method's embeddings. Its MSE is in the space of those, so it breaks
// no ties.
func ComputeScore(objective config.Objective, seedValues []map[string]float64, prefix string, hasInput bool) Score {
	values := make([]float64, len(seedValues))
	computeMean := func(name string) float64 {
		for i := range values {
			value, found := seedValues[i][prefix+name]
			if !found {
				return math.NaN()
			}
			values[i] = value
		}
		mean, _ := ComputeMeanAndDeviation(values)
		return mean
	}
	score := Score{Selection: computeMean(objective.Score), MSE: computeMean("mse"), Trustworthiness: computeMean("trustworthiness")}
	if objective.Direction == config.Minimize {
		score.Selection = -score.Selection
	}
	if hasInput {
		score.MSE = math.NaN()
	}
	for _, name := range objective.ListConstrainedScores() {
		score.Violation += ComputeViolation(objective.Constraints[name], computeMean(name))
	}
	return score
}

// ComputeViolation returns 0 if value is within bounds, and +Inf if it is NaN. Otherwise it returns the distance to bounds,
// divided by the larger magnitude of its ends unless that is 0, so that constraints in different units can be added.
func ComputeViolation(bounds config.Bounds, value float64) float64 {
	if math.IsNaN(value) {
		return math.Inf(1)
	}
	var distance, scale float64
	if bounds.Min != nil {
		scale = math.Abs(*bounds.Min)
		if compareDescending(*bounds.Min, value) < 0 {
			distance = *bounds.Min - value
		}
	}
	if bounds.Max != nil {
		scale = max(scale, math.Abs(*bounds.Max))
		if compareDescending(value, *bounds.Max) < 0 {
			distance = value - *bounds.Max
		}
	}
	if scale == 0 {
		return distance
	}
	return distance / scale
}

// ComputeMeanAndDeviation returns the mean and the sample standard deviation of one score over seeds. It sorts values, so
// that rounding does not depend on the order of the seeds.
func ComputeMeanAndDeviation(values []float64) (mean, deviation float64) {
	slices.Sort(values)
	return stat.MeanStdDev(values, nil)
}
