package tsne

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/random"
)

func makeNeighbors(squaredDistances []float64) []neighbors.Neighbor {
	found := make([]neighbors.Neighbor, len(squaredDistances))
	for j, squaredDistance := range squaredDistances {
		found[j] = neighbors.Neighbor{Index: j, SquaredDistance: squaredDistance}
	}
	return found
}

func TestNewAffinityGraph_MatchesScikitLearn(t *testing.T) {
	expected := mltest.LoadReference[reference](t).Affinities
	rows := matrix.Dense{Cols: expected.Width, Data: expected.Rows}
	actual, _ := computeDenseAffinities(t, rows, expected.Perplexity)
	mltest.AssertNear(t, "affinities", actual.Data, expected.Joint, 1e-4)
}

func TestComputeConditionalProbabilities_ReachesPerplexityAtAnyScale(t *testing.T) {
	for seed := range 500 {
		rng := random.Stream(seed, "test", 0)
		perplexity := 1 + 99*rng.Float64()
		// The logarithms of the squared distances are normal, with a mean in [-100, 100] and a standard deviation in [0, 10].
		logMean := 200*rng.Float64() - 100
		logDeviation := 10 * rng.Float64()
		squaredDistances := make([]float64, countNeighbors(perplexity, math.MaxInt))
		for j := range squaredDistances {
			squaredDistances[j] = math.Exp(logMean + logDeviation*rng.NormFloat64())
		}
		slices.Sort(squaredDistances)

		actual := computeConditionalProbabilities(makeNeighbors(squaredDistances), perplexity)
		require.InDelta(t, 1, floats.Sum(actual), 1e-12, "seed %d", seed)
		require.InEpsilon(t, perplexity, math.Exp(stat.Entropy(actual)), 1e-5, "seed %d", seed)
	}
}

func TestComputeConditionalProbabilities_SharesProbabilityAmongTiedNeighbors(t *testing.T) {
	const perplexity = 2
	for name, test := range map[string]struct{ squaredDistances, expected []float64 }{
		"one neighbour":          {squaredDistances: []float64{7}, expected: []float64{1}},
		"all tie":                {squaredDistances: []float64{7, 7, 7, 7}, expected: []float64{0.25, 0.25, 0.25, 0.25}},
		"the nearest 4 of 6 tie": {squaredDistances: []float64{7, 7, 7, 7, 8, 9}, expected: []float64{0.25, 0.25, 0.25, 0.25, 0, 0}},
	} {
		actual := computeConditionalProbabilities(makeNeighbors(test.squaredDistances), perplexity)
		assert.InDeltaSlice(t, test.expected, actual, 1e-9, name)
	}
}
