package sparse

import (
	"math"
	"slices"
)

// ShortestPaths returns the length of the shortest path from source to each node, or +Inf for an unreachable node. The
// matrix values are the edge lengths, and must not be negative.
func (m Matrix) ShortestPaths(source int) []float64 {
	lengths, _ := m.runDijkstra(source)
	return lengths
}

// runDijkstra returns the result of ShortestPaths, and the reachable nodes in order of increasing distance.
func (m Matrix) runDijkstra(source int) (lengths []float64, order []int32) {
	lengths = slices.Repeat([]float64{math.Inf(1)}, m.Len())
	order = make([]int32, 0, m.Len())
	lengths[source] = 0
	frontier := minHeap{{0, int32(source)}}
	for len(frontier) > 0 {
		next := frontier.pop()
		if next.key > lengths[next.node] {
			continue
		}
		order = append(order, next.node)
		columns, values := m.Row(int(next.node))
		for offset, j := range columns {
			if length := next.key + values[offset]; length < lengths[j] {
				lengths[j] = length
				frontier.push(heapItem{length, j})
			}
		}
	}
	return lengths, order
}
