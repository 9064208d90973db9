package search

import (
	"math"
	"slices"
)

// Halving is successive halving (Jamieson and Talwalkar, 2016) among the candidates of one group.
type Halving struct {
	// Factor is the ratio of the number of candidates at one rung to that at the next, and also of their training lengths.
	Factor int
	// Rungs is the maximum number of pauses.
	Rungs int
}

// BudgetDivisor returns the number by which the full training length is divided in a round, which counts from 0. It is 1
// in the last round. initialCount is the number of candidates in round 0, and remainingCount that in this round.
func (h Halving) BudgetDivisor(initialCount, remainingCount, round int) int {
	if remainingCount <= 1 {
		return 1
	}
	divisor := 1
	count := initialCount
	for rung := 0; rung < h.Rungs && count > 1; rung++ {
		count = h.countSurvivors(count)
		if rung >= round {
			divisor *= h.Factor
		}
	}
	return divisor
}

func (h Halving) countSurvivors(candidateCount int) int {
	return (candidateCount + h.Factor - 1) / h.Factor
}

// SelectSurvivors returns the indices of the candidates that continue after a rung: the first ones by Rank, without those
// that have no selection score. Infeasible candidates fill the slots that feasible ones leave, since more training may
// satisfy the constraints.
func (h Halving) SelectSurvivors(scores []Score) []int {
	best := Rank(scores)[:h.countSurvivors(len(scores))]
	return slices.DeleteFunc(best, func(i int) bool { return math.IsNaN(scores[i].Selection) })
}
