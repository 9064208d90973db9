package search

import (
	"cmp"
	"math"
	"slices"
)

// tieTolerance is the relative difference up to which two means are equal. It is above the rounding error of a sum over
// seeds, and below the effect of one row on a score.
const tieTolerance = 1e-11

// The criteria that can decide between two candidates, in order of precedence.
const (
	// ByConstraints prefers the lower Score.Violation. Feasible candidates thus come first, and a search that has none moves
	// towards them.
	ByConstraints = "constraints"
	// BySelectionScore prefers the higher Score.Selection.
	BySelectionScore = "selection_score"
	// ByMSE prefers the lower Score.MSE.
	ByMSE = "mse"
	// ByTrustworthiness prefers the higher Score.Trustworthiness. It decides for methods that have no decoder.
	ByTrustworthiness = "trustworthiness"
	// ByOrder prefers the lower index, so callers list candidates in an order that does not depend on the study file's.
	ByOrder = "order"
)

// CompareScores returns a negative order if a ranks before b, a positive order if b ranks before a, and the criterion that
// decided. A missing value ranks last, and a missing selection score does so whatever the constraints say. The order is 0,
// and the criterion ByOrder, if no value decides.
func CompareScores(a, b Score) (order int, criterion string) {
	switch {
	case !math.IsNaN(a.Selection) && !math.IsNaN(b.Selection) && compareDescending(-a.Violation, -b.Violation) != 0:
		return compareDescending(-a.Violation, -b.Violation), ByConstraints
	case compareDescending(a.Selection, b.Selection) != 0:
		return compareDescending(a.Selection, b.Selection), BySelectionScore
	case math.IsNaN(a.Selection):
		return 0, ByOrder
	case compareDescending(-a.MSE, -b.MSE) != 0:
		return compareDescending(-a.MSE, -b.MSE), ByMSE
	case compareDescending(a.Trustworthiness, b.Trustworthiness) != 0:
		return compareDescending(a.Trustworthiness, b.Trustworthiness), ByTrustworthiness
	}
	return 0, ByOrder
}

// AreTied reports whether neither the constraints nor the selection score decide between a and b.
func AreTied(a, b Score) bool {
	_, criterion := CompareScores(a, b)
	return criterion != ByConstraints && criterion != BySelectionScore
}

// compareDescending orders higher values first and NaN last, and treats values within tieTolerance as equal.
func compareDescending(a, b float64) int {
	if math.Abs(a-b) <= tieTolerance*min(math.Abs(a), math.Abs(b)) {
		return 0
	}
	return cmp.Compare(b, a)
}

// Rank returns the indices of scores, best first. The selection of trials, successive halving and TPE all use it.
func Rank(scores []Score) []int {
	return sortIndices(len(scores), func(a, b int) int {
		order, _ := CompareScores(scores[a], scores[b])
		return order
	})
}

// sortIndices returns the indices below count, stably sorted by compare.
func sortIndices(count int, compare func(a, b int) int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, compare)
	return indices
}
