package linear

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/ml/labels"
)

func TestFindChunklets_ReturnsMustLinkComponents(t *testing.T) {
	assert.Empty(t, FindChunklets(nil))
	assert.Empty(t, FindChunklets([]Pair{cannotLink(1, 2), mustLink(3, 3)}))
	const largeIndex = 1e9 // Memory use must not depend on the row indices.
	pairs := []Pair{mustLink(9, 4), mustLink(2, largeIndex), cannotLink(4, 2), mustLink(7, 9), mustLink(4, 9)}
	assert.Equal(t, [][]int{{2, largeIndex}, {4, 7, 9}}, FindChunklets(pairs))
}

// unevenLabels has classes of 7, 4 and 1 rows.
var unevenLabels = []int32{0, 1, 0, 0, 2, 1, 0, 1, 0, 0, 1, 0}

// renumberLabels returns the same classes with other label values, in the opposite order.
func renumberLabels(rowLabels []int32) (renumbered []int32) {
	for _, label := range rowLabels {
		renumbered = append(renumbered, 5-9*label)
	}
	return renumbered
}

// listChunkletRows returns the rows of all chunklets in ascending order.
func listChunkletRows(chunklets [][]int) []int {
	rows := slices.Concat(chunklets...)
	slices.Sort(rows)
	return rows
}

func TestDrawChunklets_ReturnsDisjointSingleClassChunklets(t *testing.T) {
	const seed = 1
	for name, c := range map[string]struct {
		count, size   int
		expectedSizes []int
	}{
		"count limits the chunklets":          {count: 2, size: 3, expectedSizes: []int{3, 3}},
		"single remaining rows are dropped":   {count: 99, size: 3, expectedSizes: []int{3, 3, 3}},
		"the default size splits 7 as 5 + 2":  {expectedSizes: []int{2, 4, 5}},
		"chunklets of one row are dropped":    {size: 1},
		"a negative count gives no chunklets": {count: -1, size: 2},
	} {
		t.Run(name, func(t *testing.T) {
			chunklets := DrawChunklets(unevenLabels, c.count, c.size, seed)
			var sizes []int
			for _, chunklet := range chunklets {
				sizes = append(sizes, len(chunklet))
				for _, row := range chunklet {
					assert.Equal(t, unevenLabels[chunklet[0]], unevenLabels[row], "chunklet %v mixes classes", chunklet)
				}
			}
			assert.ElementsMatch(t, c.expectedSizes, sizes)
			assert.IsIncreasing(t, append([]int{-1}, listChunkletRows(chunklets)...), "a row is in two chunklets")
			assert.Equal(t, chunklets, DrawChunklets(renumberLabels(unevenLabels), c.count, c.size, seed))
		})
	}
}

func TestDrawPairs_ReturnsDistinctPairsThatMatchLabels(t *testing.T) {
	const seed = 1
	for name, c := range map[string]struct {
		labels                                []int32
		count, mustLinkCount, cannotLinkCount int
	}{
		"an odd count favours must-links": {labels: unevenLabels, count: 9, mustLinkCount: 5, cannotLinkCount: 4},
		// The default of 10 pairs per row exceeds the number of pairs within and between the classes of 7, 4 and 1 rows.
		"the default count": {labels: unevenLabels, mustLinkCount: 7*6/2 + 4*3/2, cannotLinkCount: 7*4 + 7*1 + 4*1},
		"one class":         {labels: []int32{3, 3, 3}, count: 10, mustLinkCount: 3},
		"one row per class": {labels: []int32{1, 2, 3}, count: 10, cannotLinkCount: 3},
		"no rows":           {count: 10},
	} {
		t.Run(name, func(t *testing.T) {
			pairs := DrawPairs(c.labels, c.count, seed)
			for i, pair := range pairs {
				assert.NotContains(t, pairs[:i], pair)
				assert.Less(t, pair.A, pair.B)
				assert.Equal(t, c.labels[pair.A] == c.labels[pair.B], pair.Must, "pair %v", pair)
			}
			assert.Equal(t, c.mustLinkCount, countMustLinks(pairs))
			assert.Len(t, pairs, c.mustLinkCount+c.cannotLinkCount)
			assert.Equal(t, pairs, DrawPairs(renumberLabels(c.labels), c.count, seed))
		})
	}
}

func TestDrawChunkletsAndDrawPairs_SkipUnlabelledRows(t *testing.T) {
	const chunkletSize, maxCount, seed = 2, 100, 0
	rowLabels := []int32{labels.None, 0, labels.None, 1, 0, labels.None, 1}
	assert.Equal(t, []int{1, 3, 4, 6}, listChunkletRows(DrawChunklets(rowLabels, maxCount, chunkletSize, seed)))
	expected := []Pair{mustLink(1, 4), mustLink(3, 6), cannotLink(1, 3), cannotLink(1, 6), cannotLink(3, 4), cannotLink(4, 6)}
	assert.ElementsMatch(t, expected, DrawPairs(rowLabels, maxCount, seed))
}
