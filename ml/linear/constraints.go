package linear

import (
	"cmp"
	"slices"

	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/sparse"
)

const (
	defaultChunkletSize = 5
	// By default DrawPairs draws pairsPerRow pairs per labelled row, up to maxDefaultPairs.
	pairsPerRow     = 10
	maxDefaultPairs = 4000
)

// Pair is a constraint on the rows at zero-based indices A and B: a must-link (same class) if Must is set, and otherwise a
// cannot-link (different classes).
type Pair struct {
	A, B int
	Must bool
}

// FindChunklets returns the connected components of the must-link graph. Each chunklet is sorted, and the chunklets are ordered
// by their first row.
func FindChunklets(pairs []Pair) [][]int {
	var rows []int
	must := slices.DeleteFunc(slices.Clone(pairs), func(p Pair) bool { return !p.Must || p.A == p.B })
	for _, p := range must {
		rows = append(rows, p.A, p.B)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	edges := make([]sparse.Entry, len(must))
	for i, p := range must {
		a, _ := slices.BinarySearch(rows, p.A)
		b, _ := slices.BinarySearch(rows, p.B)
		edges[i] = sparse.Entry{Row: int32(a), Column: int32(b)}
	}
	chunklets := sparse.Symmetric(len(rows), edges, sparse.Sum).Pieces()
	for _, chunklet := range chunklets {
		slices.Sort(chunklet)
		for i, node := range chunklet {
			chunklet[i] = rows[node]
		}
	}
	return chunklets
}

// DrawChunklets returns up to count disjoint chunklets, each with size rows of one class. If there are fewer than count full
// chunklets, each class's remaining rows form a smaller one. count = 0 means no limit, and size = 0 means 5. Rows whose
// class is labels.None are never drawn.
func DrawChunklets(labels []int32, count, size, seed int) [][]int {
	count = cmp.Or(count, len(labels))
	size = cmp.Or(size, defaultChunkletSize)
	var chunklets [][]int
	rows, class, classCount := encodeLabels(labels)
	incomplete := make([][]int, classCount)
	for _, i := range random.Stream(seed, "chunklets", 0).Perm(len(rows)) {
		c := class[i]
		incomplete[c] = append(incomplete[c], rows[i])
		if len(incomplete[c]) == size {
			chunklets = append(chunklets, incomplete[c])
			incomplete[c] = nil
		}
	}
	chunklets = slices.DeleteFunc(append(chunklets, incomplete...), func(chunklet []int) bool { return len(chunklet) < 2 })
	return chunklets[:max(0, min(count, len(chunklets)))]
}

// DrawPairs returns count distinct pairs, half must-links and half cannot-links, or fewer if the labels allow fewer of a
// kind. count = 0 means 10 per labelled row, up to 4,000. Rows whose class is labels.None are never drawn.
func DrawPairs(labels []int32, count, seed int) []Pair {
	rows, class, classCount := encodeLabels(labels)
	n := len(rows)
	count = cmp.Or(count, min(pairsPerRow*n, maxDefaultPairs))
	// The rows of class c are order[starts[c]:starts[c+1]].
	order := make([]int, n)
	starts := make([]int, classCount+1)
	for i, c := range class {
		order[i] = i
		starts[c+1]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return class[a] - class[b] })
	withinClassCount := 0
	for c := range classCount {
		withinClassCount += starts[c+1] * (starts[c+1] - 1) / 2
		starts[c+1] += starts[c]
	}
	var pairs []Pair
	rng := random.Stream(seed, "pairs", 0)
	seen := map[Pair]bool{}
	draw := func(must bool, remainingCount int) {
		for remainingCount > 0 {
			a := rng.IntN(n)
			from := starts[class[a]]
			size := starts[class[a]+1] - starts[class[a]]
			if !must {
				from += size
				size = n - size
			}
			b := order[(from+rng.IntN(size))%n]
			if p := (Pair{rows[min(a, b)], rows[max(a, b)], must}); a != b && !seen[p] {
				pairs = append(pairs, p)
				seen[p] = true
				remainingCount--
			}
		}
	}
	draw(true, min(count-count/2, withinClassCount))
	draw(false, min(count/2, n*(n-1)/2-withinClassCount))
	return pairs
}

// encodeLabels returns the indices of the labelled rows and the class index of each. Classes are numbered from 0 in order of
// first appearance.
func encodeLabels(rowLabels []int32) (rows, class []int, classCount int) {
	rows = labels.FindLabelled(rowLabels)
	class = make([]int, len(rows))
	classIndex := map[int32]int{}
	for i, row := range rows {
		label := rowLabels[row]
		if _, known := classIndex[label]; !known {
			classIndex[label] = len(classIndex)
		}
		class[i] = classIndex[label]
	}
	return rows, class, len(classIndex)
}
