// Package scores measures the quality of embeddings.
package scores

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
)

// KNN is a k-nearest-neighbour classifier.
//
// Its result depends neither on the order of the rows nor on the label values. Rows that tie with the k-th nearest share the
// remaining votes equally. A tied vote goes to the class with the nearest neighbour; if that also ties, the prediction is
// split evenly.
type KNN struct {
	// points holds the distinct training rows, so that a collapsed embedding does not slow the search.
	points matrix.Dense
	// counts[starts[p]:starts[p+1]] counts the training rows at point p by class. A single array improves cache locality.
	counts []classCount
	starts []int32
	// classIndex maps each label to a zero-based class index.
	classIndex map[int32]int32
}

type classCount struct{ class, rowCount int32 }

func (c *KNN) countsAt(point int) []classCount { return c.counts[c.starts[point]:c.starts[point+1]] }

// dropUnlabelled returns rows and classes without the entries whose class is labels.None.
func dropUnlabelled(rows matrix.Dense, classes []int32) (matrix.Dense, []int32) {
	if !slices.Contains(classes, labels.None) {
		return rows, classes
	}
	labelled := labels.FindLabelled(classes)
	return matrix.Gather(rows, labelled), matrix.GatherSlice(classes, 1, labelled)
}

// NewKNN returns a classifier for the training rows and their labels. Rows whose label is labels.None do not vote.
func NewKNN(train matrix.Dense, labels []int32) (*KNN, error) {
	if train.Len() != len(labels) {
		return nil, fmt.Errorf("%d training rows have %d labels", train.Len(), len(labels))
	}
	train, labels = dropUnlabelled(train, labels)
	c := KNN{counts: make([]classCount, 0, len(labels)), starts: make([]int32, 0, len(labels)+1), classIndex: map[int32]int32{}}
	classes := make([]int32, len(labels))
	for i, label := range labels {
		class, known := c.classIndex[label]
		if !known {
			class = int32(len(c.classIndex))
			c.classIndex[label] = class
		}
		classes[i] = class
	}
	distinct := make([]int, 0, len(labels))
	order := groupEqualRows(train)
	for n, i := range order {
		if n == 0 || !slices.Equal(train.Row(i), train.Row(order[n-1])) {
			distinct = append(distinct, i)
			c.starts = append(c.starts, int32(len(c.counts)))
		}
		pointCounts := c.counts[c.starts[len(c.starts)-1]:]
		if offset := slices.IndexFunc(pointCounts, func(c classCount) bool { return c.class == classes[i] }); offset >= 0 {
			pointCounts[offset].rowCount++
		} else {
			c.counts = append(c.counts, classCount{class: classes[i], rowCount: 1})
		}
	}
	c.points = matrix.Gather(train, distinct)
	c.starts = append(c.starts, int32(len(c.counts)))
	return &c, nil
}

// groupEqualRows returns a permutation of the row indices in which equal rows are adjacent. It radix-sorts by the bit
// pattern of the first column, and compares whole rows only where that ties.
func groupEqualRows(rows matrix.Dense) []int {
	keys, order := make([]uint64, rows.Len()), make([]int, rows.Len())
	for i := range keys {
		keys[i] = uint64(math.Float32bits(rows.Row(i)[0]+0))<<32 | uint64(i) // Adding 0 turns -0 into 0.
	}
	buffer := make([]uint64, len(keys))
	for shift := 32; shift < 64; shift += 8 {
		var starts [257]int
		for _, key := range keys {
			starts[int(uint8(key>>shift))+1]++
		}
		for digit := range 256 {
			starts[digit+1] += starts[digit]
		}
		for _, key := range keys {
			buffer[starts[uint8(key>>shift)]] = key
			starts[uint8(key>>shift)]++
		}
		keys, buffer = buffer, keys
	}
	first := 0
	for n, key := range keys {
		order[n] = int(uint32(key))
		if n+1 == len(keys) || keys[n+1]>>32 != key>>32 {
			if n > first {
				slices.SortFunc(order[first:n+1], func(a, b int) int { return slices.Compare(rows.Row(a), rows.Row(b)) })
			}
			first = n + 1
		}
	}
	return order
}

// Accuracy returns the percentage of correctly classified queries for each k in ks. If k exceeds the number of training
// rows, all of them vote. Queries whose label is labels.None are excluded; if all are, each accuracy is NaN.
func (c *KNN) Accuracy(ctx context.Context, d *device.Device, queries matrix.Dense, labels []int32, ks []int) ([]float64, error) {
	if queries.Len() != len(labels) || len(labels) == 0 || len(ks) == 0 || slices.Min(ks) < 1 {
		return nil, fmt.Errorf("cannot score %d rows with %d labels at k = %v", queries.Len(), len(labels), ks)
	}
	queries, labels = dropUnlabelled(queries, labels)
	if len(labels) == 0 {
		return slices.Repeat([]float64{math.NaN()}, len(ks)), nil
	}
	// correctCounts[i][n] counts the queries whose class was one of n tied winners at ks[i]. Integer counts make the result
	// independent of the query order.
	correctCounts := make([][]int, len(ks))
	for i := range correctCounts {
		correctCounts[i] = make([]int, len(c.classIndex)+1)
	}
	order := neighbors.ComputeSpatialOrder(queries)
	counter := voteCounter{votes: make([]int, len(c.classIndex))}
	err := neighbors.Search(ctx, d, c.points, matrix.Gather(queries, order), slices.Max(ks), func(q int, found []neighbors.Neighbor) {
		class, known := c.classIndex[labels[order[q]]]
		counter.setNeighbors(c, found)
		for i, k := range ks {
			if winners := counter.findWinners(k); known && slices.Contains(winners, class) {
				correctCounts[i][len(winners)]++
			}
		}
	})
	accuracies := make([]float64, len(ks))
	for i, counts := range correctCounts {
		for n := 1; n < len(counts); n++ {
			accuracies[i] += 100 * float64(counts[n]) / float64(n*len(labels))
		}
	}
	return accuracies, err
}
