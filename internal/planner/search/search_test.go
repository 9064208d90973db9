package search

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"
)

func TestHalving_EndsWithFullBudget(t *testing.T) {
	for _, c := range []struct {
		h                Halving
		initialCount     int
		counts, divisors []int
	}{
		{Halving{3, 3}, 1, []int{1}, []int{1}},
		{Halving{3, 3}, 2, []int{2, 1}, []int{3, 1}},
		{Halving{3, 3}, 9, []int{9, 3, 1}, []int{9, 3, 1}},
		{Halving{3, 3}, 10, []int{10, 4, 2, 1}, []int{27, 9, 3, 1}},
		{Halving{3, 2}, 100, []int{100, 34, 12}, []int{9, 3, 1}},
		{Halving{2, 3}, 8, []int{8, 4, 2, 1}, []int{8, 4, 2, 1}},
	} {
		var counts, divisors []int
		for n, round := c.initialCount, 0; !slices.Contains(divisors, 1); n, round = len(c.h.SelectSurvivors(make([]Score, n))), round+1 {
			counts, divisors = append(counts, n), append(divisors, c.h.BudgetDivisor(c.initialCount, n, round))
		}
		if !slices.Equal(counts, c.counts) || !slices.Equal(divisors, c.divisors) {
			t.Errorf("%v of %d: actual %v at %v, expected %v at %v", c.h, c.initialCount, counts, divisors, c.counts, c.divisors)
		}
	}
}

func TestSelectSurvivors_SkipsMissingScores(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		scores   []float64
		expected []int
	}{
		{[]float64{nan, 0.7, 0.9}, []int{2}},
		{[]float64{1, 3, 3, 2, 3, nan}, []int{1, 2}},
		{[]float64{nan, nan, nan, -5}, []int{3}},
		{[]float64{nan, nan}, nil},
	} {
		if actual := (Halving{Factor: 3}).SelectSurvivors(toScores(c.scores)); !slices.Equal(actual, c.expected) {
			t.Errorf("%v: actual %v, expected %v", c.scores, actual, c.expected)
		}
	}
}

func toScores(selectionScores []float64) []Score {
	scores := make([]Score, len(selectionScores))
	for i, value := range selectionScores {
		scores[i].Selection = value
	}
	return scores
}

var mixedDimensions = []Dimension{{Name: "x"}, {Name: "y"}, {Name: "choice", Choices: 3}}

func TestParzenMixture_DensityMatchesSamples(t *testing.T) {
	p := parzenMixture{dimensions: mixedDimensions, centers: [][]float64{{0.02, 0.5, 0.1}, {0.7, 0.95, 0.9}}, bandwidth: 0.15}
	isInCorner := func(x []float64) bool { return x[0] < 0.2 && x[1] < 0.6 && x[2] < 1.0/3 }
	const n = 40_000
	var totalMass, cornerMass, cornerFraction float64
	rng := newRandomStream(0, "test", 0)
	for i := range n {
		x := Draw(mixedDimensions, 0, i)
		density := p.computeDensities([][]float64{x})[0]
		totalMass += density / n
		if isInCorner(x) {
			cornerMass += density / n
		}
		if isInCorner(p.sample(rng)) {
			cornerFraction += 1.0 / n
		}
	}
	if math.Abs(totalMass-1) > 0.04 || math.Abs(cornerMass-cornerFraction) > 0.02 {
		t.Errorf("the density's mass is %.3f, and %.3f in a corner that has %.3f of the samples", totalMass, cornerMass, cornerFraction)
	}
}

func TestPropose_BeatsRandomSearch(t *testing.T) {
	const trials, batch, seeds = 40, 4, 60
	score := func(x []float64) float64 {
		if x[0] > 0.9 {
			return math.NaN()
		}
		return -math.Hypot(x[0]-0.3, x[1]-0.85) - []float64{0.2, 0, 0.1}[int(3*x[2])]
	}
	var tpeDistances, random []float64
	for seed := range seeds {
		var points [][]float64
		var scores, randomScores []float64
		for i := range trials {
			point := Draw(mixedDimensions, seed, i)
			randomScores = append(randomScores, score(point))
			if i >= StartupPointCount {
				known := slices.Concat(scores[:i-i%batch], slices.Repeat([]float64{math.NaN()}, i%batch))
				point = Propose(mixedDimensions, seed, points, toScores(known))[0]
			}
			points, scores = append(points, point), append(scores, score(point))
		}
		tpeDistances, random = append(tpeDistances, -scores[Rank(toScores(scores))[0]]),
			append(random, -randomScores[Rank(toScores(randomScores))[0]])
	}
	actual, baseline := stat.Mean(tpeDistances, nil), stat.Mean(random, nil)
	assert.LessOrEqual(t, actual, baseline/2, "mean distance from the optimum")
}
