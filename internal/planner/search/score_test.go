package search

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config"
)

func TestComputeViolation_IsRelativeToBounds(t *testing.T) {
	for _, c := range []struct {
		bounds          config.Bounds
		value, expected float64
	}{
		{config.Bounds{Max: new(0.5)}, 0.5, 0},
		{config.Bounds{Max: new(0.3)}, math.Nextafter(0.3, 1), 0},
		{config.Bounds{Max: new(0.5)}, 0.75, 0.5},
		{config.Bounds{Min: new(80.0)}, 60, 0.25},
		{config.Bounds{Min: new(-2.0)}, -3, 0.5},
		{config.Bounds{Min: new(0.0), Max: new(4.0)}, -1, 0.25},
		{config.Bounds{Max: new(0.0)}, 3, 3},
		{config.Bounds{Max: new(1.0)}, math.NaN(), math.Inf(1)},
	} {
		assert.Equal(t, c.expected, ComputeViolation(c.bounds, c.value), c.value)
	}
}

var boundedLoss = config.Objective{
	Score: "loss", Direction: config.Minimize, Constraints: map[string]config.Bounds{"size": {Max: new(2.0)}},
}

func TestComputeScore_ConstrainsMeanOverSeeds(t *testing.T) {
	first := map[string]float64{"validation.loss": 1, "validation.size": 3, "test.size": 9}
	second := map[string]float64{"validation.loss": 2, "validation.size": 1, "test.size": 9}
	score := ComputeScore(boundedLoss, []map[string]float64{first, second}, "validation.", false)
	assert.True(t, score.IsFeasible())
	assert.Equal(t, -1.5, score.Selection)
	delete(first, "validation.size")
	assert.False(t, ComputeScore(boundedLoss, []map[string]float64{first, second}, "validation.", false).IsFeasible())
}

func TestRank_OrdersFeasibleThenViolatingThenMissing(t *testing.T) {
	ordered := []map[string]float64{
		{"loss": 5, "size": 2}, {"loss": 6, "size": 0}, // Feasible.
		{"loss": 3, "size": 2.5}, {"loss": 1, "size": 4}, {"loss": 2, "size": 4}, // Infeasible.
		{"loss": 0}, {"loss": 1}, // Without the constrained score.
		{"size": 0}, // Without the objective's score.
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		permutation := rng.Perm(len(ordered))
		var scores []Score
		for _, i := range permutation {
			scores = append(scores, ComputeScore(boundedLoss, ordered[i:i+1], "", false))
		}
		var actual []int
		for _, i := range Rank(scores) {
			actual = append(actual, permutation[i])
		}
		assert.True(t, slices.IsSorted(actual), actual)
	}
}
