package neighbors

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func searchBySorting(points matrix.Dense, query []float32, k int) []Neighbor {
	all := make([]Neighbor, points.Len())
	for i := range all {
		all[i] = Neighbor{Index: i, SquaredDistance: matrix.SquaredDistance(query, points.Row(i))}
	}
	slices.SortStableFunc(all, func(a, b Neighbor) int { return cmp.Compare(a.SquaredDistance, b.SquaredDistance) })
	radius := all[min(k, len(all))-1].SquaredDistance
	return slices.DeleteFunc(all, func(n Neighbor) bool { return n.SquaredDistance > radius })
}

// distributions maps a name to a transform of Gaussian entries. Most of them cause ties or stress float32 rounding.
var distributions = map[string]mltest.EntryFunc{
	"gaussian":       func(_, _ int, v float32) float32 { return v },
	"integer ties":   func(_, _ int, v float32) float32 { return float32(math.Round(float64(v))) },
	"mostly equal":   func(row, _ int, v float32) float32 { return v * float32(boolToInt(row%4 == 0)) },
	"all equal":      func(int, int, float32) float32 { return 3 },
	"far from 0":     func(_, _ int, v float32) float32 { return 1e4 + v/100 },
	"tight clusters": func(row, _ int, v float32) float32 { return float32(row%2)*1e3 + v/1000 },
	"huge":           func(_, _ int, v float32) float32 { return v * 1e36 },
	"tiny":           func(_, _ int, v float32) float32 { return v * 1e-36 },
	"one outlier": func(row, _ int, v float32) float32 {
		if row == 0 {
			return v * 1e30
		}
		return v
	},
}

// assertSearchMatchesSort checks that Search visits every query in order, with the result of searchBySorting.
func assertSearchMatchesSort(t *testing.T, d *device.Device, points, queries matrix.Dense, k int) {
	visitCount := 0
	err := Search(t.Context(), d, points, queries, k, func(q int, actual []Neighbor) {
		require.Equal(t, visitCount, q)
		require.Equal(t, searchBySorting(points, queries.Row(q), k), actual, "query %d", q)
		visitCount++
	})
	require.NoError(t, err)
	assert.Equal(t, queries.Len(), visitCount)
}

func TestSearchAndSearchAllPairs_MatchFullSort(t *testing.T) {
	d := mltest.OpenCPU(t)
	for distribution, transform := range distributions {
		for name, c := range map[string]struct{ pointCount, width, k int }{
			"one point":               {pointCount: 1, width: 1, k: 3},
			"2-D tree":                {pointCount: 700, width: 2, k: 5},
			"3-D tree":                {pointCount: 200, width: 3, k: 4},
			"widest tree":             {pointCount: 300, width: maxTreeWidth, k: 20},
			"two brute-force blocks":  {pointCount: pointBlockSize + 90, width: maxTreeWidth + 1, k: 7},
			"k above the point count": {pointCount: 5, width: 40, k: 9},
			"wide rows":               {pointCount: 200, width: 100, k: 1},
		} {
			t.Run(distribution+"/"+name, func(t *testing.T) {
				points := mltest.MakeRows(c.pointCount, c.width, transform)
				queries := mltest.MapEntries(mltest.NewGaussianRows(2, 30, c.width), transform)
				assertSearchMatchesSort(t, d, points, queries, c.k)

				found := make([][]Neighbor, points.Len())
				require.NoError(t, SearchAllPairs(t.Context(), d, points, c.k, storeResults(found)))
				const stride = 23 // Sorting for every point would be slow.
				for p := 0; p < points.Len(); p += stride {
					require.Equal(t, searchBySorting(points, points.Row(p), c.k), found[p], "point %d", p)
				}
			})
		}
	}
}

func TestSearch_HandlesMultipleQueryBlocks(t *testing.T) {
	points := mltest.NewGaussianRows(1, 20, maxTreeWidth+1)
	queries := mltest.NewGaussianRows(2, queryBlockSize+5, maxTreeWidth+1)
	assertSearchMatchesSort(t, mltest.OpenCPU(t), points, queries, 2)
}

func TestComputeSpatialOrder_ReturnsPermutation(t *testing.T) {
	for name, rows := range map[string]matrix.Dense{
		"gaussian":            mltest.NewGaussianRows(1, 500, 2),
		"equal rows":          matrix.New(500, 3),
		"too wide for a tree": mltest.NewGaussianRows(1, 50, maxTreeWidth+1),
		"no rows":             matrix.New(0, 2),
	} {
		assert.ElementsMatch(t, makeRange[int](rows.Len()), ComputeSpatialOrder(rows), name)
	}
}

func TestSearch_RejectsNaN(t *testing.T) {
	points := matrix.Dense{Cols: 1, Data: []float32{0, float32(math.NaN())}}
	assert.ErrorIs(t, Search(t.Context(), mltest.OpenCPU(t), points, points, 1, func(int, []Neighbor) {}), errNotFinite)
}
