package tsne

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/scores"
)

func computeTrustworthiness(t *testing.T, d *device.Device, rows, embeddings matrix.Rows) float64 {
	const neighborCount = 5 // scripts/reference_tsne.py uses the same value.
	rowSpace := testutil.Must(scores.NewSpace(t.Context(), d, rows, neighborCount))
	embeddingSpace := testutil.Must(scores.NewSpace(t.Context(), d, embeddings, neighborCount))
	return testutil.Must(rowSpace.Trustworthiness(t.Context(), embeddingSpace))
}

func TestFit_MatchesScikitLearnQuality(t *testing.T) {
	d := mltest.OpenCPU(t)
	stored := mltest.LoadReference[reference](t)
	images := loadImages(stored.ImageCount)
	affinities, _ := computeDenseAffinities(t, images, defaultOptions.Perplexity)
	require.Len(t, stored.Quality, MaxDimensions)
	for _, expected := range stored.Quality {
		t.Run(fmt.Sprint(expected.Dimensions, " dimensions"), func(t *testing.T) {
			options := defaultOptions
			options.Dimensions = expected.Dimensions
			model := testutil.Must(Fit(t.Context(), d, images, options))
			divergence := computeExactDivergence(affinities, mltest.ToFloat64(model.Embedding.Data))
			trustworthiness := computeTrustworthiness(t, d, images, model.Embedding)
			t.Logf("actual divergence %.4f and trustworthiness %.4f, scikit-learn %+v", divergence, trustworthiness, expected)

			// The margins allow for another local minimum.
			assert.Less(t, divergence, 1.05*expected.Divergence)
			assert.Greater(t, trustworthiness, expected.Trustworthiness-0.005)
			assert.InDelta(t, divergence, model.Divergence, 0.01)
		})
	}
}

func TestFit_PreservesNeighborsOfDegenerateRows(t *testing.T) {
	// makeRow returns row i from two Gaussian values. Each case is two-dimensional, so an embedding can preserve its neighbours.
	for name, makeRow := range map[string]func(i int, u, v float32) [3]float32{
		"a constant column":    func(_ int, u, v float32) [3]float32 { return [3]float32{u, v, 7} },
		"huge values":          func(_ int, u, v float32) [3]float32 { return [3]float32{u * 1e37, v * 1e37} },
		"tiny values":          func(_ int, u, v float32) [3]float32 { return [3]float32{u * 1e-37, v * 1e-37} },
		"a line":               func(i int, _, _ float32) [3]float32 { return [3]float32{float32(i)} },
		"two distant clusters": func(i int, u, v float32) [3]float32 { return [3]float32{u, v, float32(i%2) * 1e6} },
		"an outlier": func(i int, u, v float32) [3]float32 {
			if i == 0 {
				return [3]float32{u, v, 1e30}
			}
			return [3]float32{u, v}
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := mltest.OpenCPU(t)
			rows := mltest.NewGaussianRows(1, 300, 3)
			for i := range rows.Len() {
				row := makeRow(i, rows.Row(i)[0], rows.Row(i)[1])
				copy(rows.Row(i), row[:])
			}
			model := testutil.Must(Fit(t.Context(), d, rows, defaultOptions))
			assert.Empty(t, model.Warnings)
			assert.Greater(t, computeTrustworthiness(t, d, rows, model.Embedding), 0.98)
		})
	}
}

func TestFit_GivesDuplicateRowsOneEmbedding(t *testing.T) {
	const distinctCount = 100
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, distinctCount, 4)
	indices := append(listIndices(distinctCount), 7, 7, 42)

	original := testutil.Must(Fit(t.Context(), d, rows, defaultOptions))
	withDuplicates := testutil.Must(Fit(t.Context(), d, matrix.Gather(rows, indices), defaultOptions))
	assert.Equal(t, matrix.Gather(original.Embedding, indices), withDuplicates.Embedding)
	require.Len(t, withDuplicates.Warnings, 1)
	assert.Contains(t, withDuplicates.Warnings[0], "3 of 103 rows")
}

func TestFit_LowersPerplexityForFewRows(t *testing.T) {
	d := mltest.OpenCPU(t)
	// The largest perplexity is a third of the number of other rows, rounded down, and at least 1.
	for rowCount, expectedPerplexity := range map[int]float64{2: 1, 3: 1, 4: 1, 7: 2, 20: 6, 90: 29} {
		for dimensions := 1; dimensions <= MaxDimensions; dimensions++ {
			for seed := range 3 {
				t.Run(fmt.Sprintf("%d rows, %d dimensions, seed %d", rowCount, dimensions, seed), func(t *testing.T) {
					width := 1 + seed
					rows := mltest.NewGaussianRows(seed, rowCount, width)
					model := testutil.Must(Fit(t.Context(), d, rows, Options{Dimensions: dimensions, Perplexity: 30, Seed: seed}))
					expectedWarning := fmt.Sprintf("perplexity is 30, but there are only %d distinct rows, so it is %g instead",
						rowCount, expectedPerplexity)
					assert.Equal(t, []string{expectedWarning}, model.Warnings)
					assert.Equal(t, expectedPerplexity, model.Options.Perplexity)

					// The fit must clearly improve on coincident positions, except that with 2 rows both divergences are 0.
					affinities, _ := computeDenseAffinities(t, rows, expectedPerplexity)
					divergence := computeExactDivergence(affinities, mltest.ToFloat64(model.Embedding.Data))
					coincidentDivergence := computeExactDivergence(affinities, make([]float64, rowCount))
					assert.Less(t, divergence, 0.75*coincidentDivergence+1e-6)
					assert.InDelta(t, divergence, model.Divergence, 0.02)

					newRows := mltest.NewGaussianRows(seed+1, 3, width)
					assert.True(t, testutil.Must(model.Transform(t.Context(), d, rows, newRows)).Finite())
				})
			}
		}
	}
}

func TestFit_DependsOnlyOnRowsAndSeed(t *testing.T) {
	oneThread := mltest.OpenCPU(t)
	twoThreads := testutil.Must(device.Open("cpu", 2))
	defer twoThreads.Close()
	rows := mltest.NewGaussianRows(1, 200, 12)
	expected := testutil.Must(Fit(t.Context(), oneThread, rows, defaultOptions))

	assert.Equal(t, expected, testutil.Must(Fit(t.Context(), twoThreads, rows, defaultOptions)))
	reversed := testutil.Must(Fit(t.Context(), oneThread, mltest.ReverseRows(rows), defaultOptions))
	assert.Equal(t, expected.Embedding, mltest.ReverseRows(reversed.Embedding))
	otherSeed := defaultOptions
	otherSeed.Seed++
	assert.NotEqual(t, expected.Embedding, testutil.Must(Fit(t.Context(), oneThread, rows, otherSeed)).Embedding)
}

func TestFit_RejectsInvalidInput(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 30, 3)
	rowsWithNaN := matrix.Clone(rows)
	rowsWithNaN.Row(4)[1] = float32(math.NaN())
	for _, test := range []struct {
		rows     matrix.Dense
		options  Options
		expected string
	}{
		{rowsWithNaN, defaultOptions, "row 4 holds NaN"},
		{matrix.New(0, 3), defaultOptions, "at least 2 distinct rows, but the 0 input rows have 0"},
		{matrix.New(50, 3), defaultOptions, "at least 2 distinct rows, but the 50 input rows have 1"},
		{rows, Options{Dimensions: 0, Perplexity: 30}, "latent is 0, and t-SNE needs a value from 1 to 3"},
		{rows, Options{Dimensions: 4, Perplexity: 30}, "latent is 4, and t-SNE needs a value from 1 to 3"},
		{rows, Options{Dimensions: 2, Perplexity: 0.5}, "perplexity is 0.5"},
		{rows, Options{Dimensions: 2, Perplexity: math.NaN()}, "perplexity is NaN"},
	} {
		_, err := Fit(t.Context(), d, test.rows, test.options)
		assert.ErrorContains(t, err, test.expected)
	}
}

// countdownContext reports cancellation once Err has been called remainingCallCount times.
type countdownContext struct {
	context.Context
	remainingCallCount int
}

func (c *countdownContext) Err() error {
	if c.remainingCallCount == 0 {
		return context.Canceled
	}
	c.remainingCallCount--
	return nil
}

// assertStopsWhenCancelled counts the calls of Err in a complete run, and then cancels a run at every stride-th call, from the
// last one backwards. It returns the count.
func assertStopsWhenCancelled(t *testing.T, stride int, run func(context.Context) error) int {
	uncancelled := &countdownContext{Context: t.Context(), remainingCallCount: math.MaxInt}
	require.NoError(t, run(uncancelled))
	callCount := math.MaxInt - uncancelled.remainingCallCount
	for remaining := callCount - 1; remaining >= 0; remaining -= stride {
		assert.ErrorIs(t, run(&countdownContext{Context: t.Context(), remainingCallCount: remaining}), context.Canceled)
	}
	return callCount
}

func TestFit_StopsWhenCancelled(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 20, 3)
	checkCount := assertStopsWhenCancelled(t, 10, func(ctx context.Context) error {
		_, err := Fit(ctx, d, rows, defaultOptions)
		return err
	})
	assert.Greater(t, checkCount, earlyIterationCount+finalIterationCount)
}

func TestUnmarshal_RestoresModel(t *testing.T) {
	// So few rows give the model a warning.
	expected := testutil.Must(Fit(t.Context(), mltest.OpenCPU(t), mltest.NewGaussianRows(1, 20, 3), defaultOptions))
	file := testutil.Must(expected.Marshal())
	assert.Equal(t, expected, testutil.Must(Unmarshal(file)))
}

func TestUnmarshal_RejectsEmbeddingOfWrongWidth(t *testing.T) {
	model := Model{Embedding: matrix.New(5, 4), Options: defaultOptions}
	_, err := Unmarshal(testutil.Must(model.Marshal()))
	assert.ErrorContains(t, err, "its embedding has 4 columns, but its dimensions is 2")
}
