package neighbors

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestFindShortestCrossEdges_MatchesBruteForce(t *testing.T) {
	const n, groupCount, skippedGroup = 600, 7, 0
	for _, c := range []struct {
		width, maxComparisons int
		// maxRatio bounds the squared length of the returned edge, relative to the shortest.
		maxRatio float64
	}{
		{width: 3, maxComparisons: 1, maxRatio: 1},           // The k-d tree is exact for any maxComparisons.
		{width: 12, maxComparisons: n * n, maxRatio: 1},      // Exact brute force.
		{width: 12, maxComparisons: n * n / 10, maxRatio: 2}, // Brute force on a sample.
	} {
		points := mltest.NewGaussianRows(1, n, c.width)
		groups := make([][]int, groupCount)
		for i := range n {
			groups[i%groupCount] = append(groups[i%groupCount], i)
			points.Row(i)[0] += float32(i%groupCount) * 8
		}
		edges := testutil.Must(FindShortestCrossEdges(t.Context(), mltest.OpenCPU(t), points, groups, skippedGroup, c.maxComparisons))
		for g := 1; g < groupCount; g++ {
			actual := edges[g-1] // The skipped group has no edge.
			expected := math.Inf(1)
			for _, i := range groups[g] {
				for j := range n {
					if j%groupCount != g {
						expected = min(expected, matrix.SquaredDistance(points.Row(i), points.Row(j)))
					}
				}
			}
			length := matrix.SquaredDistance(points.Row(actual.From), points.Row(actual.Index))
			assert.Contains(t, groups[g], actual.From)
			assert.NotContains(t, groups[g], actual.Index)
			assert.Equal(t, length, actual.SquaredDistance)
			assert.LessOrEqual(t, length, c.maxRatio*expected, "%+v, group %d", c, g)
		}
	}
}
