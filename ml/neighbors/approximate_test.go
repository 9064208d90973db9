package neighbors

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// storeResults returns a visit function that copies each query's result to found[query].
func storeResults(found [][]Neighbor) func(int, []Neighbor) {
	return func(q int, nearest []Neighbor) { found[q] = slices.Clone(nearest) }
}

// measureRecall returns the fraction of the queries' true k nearest points that are in found[query].
func measureRecall(t *testing.T, d *device.Device, points, queries matrix.Dense, k int, found [][]Neighbor) float64 {
	correctCount := 0
	err := Search(t.Context(), d, points, queries, k, func(q int, expected []Neighbor) {
		for _, neighbor := range expected[:k] {
			correctCount += boolToInt(slices.Contains(found[q], neighbor))
		}
		require.GreaterOrEqual(t, len(found[q]), k, "query %d", q)
		require.Equal(t, found[q], slices.Compact(slices.Clone(found[q])), "query %d has a duplicate neighbour", q)
	})
	require.NoError(t, err)
	return float64(correctCount) / float64(k*queries.Len())
}

func TestSearchApproximate_ReachesRecall(t *testing.T) {
	const k, pointCount, queryCount, width, minRecall = 10, maxExactRows + 100, 300, 20, 0.96
	d := mltest.OpenCPU(t)
	for name, transform := range map[string]mltest.EntryFunc{
		"a few strong columns": func(_, col int, v float32) float32 { return v / float32(1+col*col) },
		"no structure":         func(_, _ int, v float32) float32 { return v },
		"huge clusters":        func(row, _ int, v float32) float32 { return (float32(row%50)*20 + v) * 1e33 },
		"every twelfth row 0":  func(row, _ int, v float32) float32 { return v * float32(boolToInt(row%12 != 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			points := mltest.MakeRows(pointCount, width, transform)
			queries := mltest.MapEntries(mltest.NewGaussianRows(2, queryCount, width), transform)
			batch := make([][]Neighbor, queryCount)
			require.NoError(t, SearchApproximate(t.Context(), d, points, queries, k, 0, storeResults(batch)))
			assert.GreaterOrEqual(t, measureRecall(t, d, points, queries, k, batch), minRecall)

			const query = 77 // Any query must get the same result alone as in the batch.
			single := make([][]Neighbor, 1)
			require.NoError(t, SearchApproximate(t.Context(), d, points, queries.Slice(query, query+1), k, 0, storeResults(single)))
			assert.Equal(t, batch[query], single[0])

			allPairs := make([][]Neighbor, pointCount)
			require.NoError(t, SearchAllPairsApproximate(t.Context(), d, points, k, 0, storeResults(allPairs)))
			assert.GreaterOrEqual(t, measureRecall(t, d, points, points.Slice(0, queryCount), k, allPairs), minRecall)
		})
	}
}

func TestSearchAllPairsApproximate_FailsOnCancellationAndNaN(t *testing.T) {
	d := mltest.OpenCPU(t)
	points := mltest.NewGaussianRows(1, maxExactRows+1, 12)
	ignore := func(int, []Neighbor) {}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, SearchAllPairsApproximate(cancelled, d, points, 3, 0, ignore), context.Canceled)
	points.Data[100] = float32(math.NaN())
	assert.ErrorIs(t, SearchAllPairsApproximate(t.Context(), d, points, 3, 0, ignore), errNotFinite)
}
