package manifold

import (
	"container/heap"
	"slices"

	"github.com/isosweep/isosweep/ml/sparse"
)

// connectSinks adds edges to a weakly connected directed graph until every node has a path to one node, the anchor.
// sinkCount is the original number of sink components: strongly connected components with no outgoing edge. Each would give
// LLE a null vector. If sinkCount is 1, the graph is returned unchanged.
func connectSinks(edges sparse.Matrix) (connected sparse.Matrix, anchor, sinkCount int) {
	reverseGraph := edges.Transposed()
	// Each sink component gets one root, and any other root has a path to a later root. So in reverse order, only the roots
	// in sink components are still unreached.
	var roots []int
	reached := make([]bool, edges.Len())
	for i := range reached {
		if len(reverseGraph.SearchBreadthFirst(i, reached)) > 0 {
			roots = append(roots, i)
		}
	}
	clear(reached)
	var largest int
	for _, root := range slices.Backward(roots) {
		size := len(reverseGraph.SearchBreadthFirst(root, reached))
		if size > 0 {
			sinkCount++
		}
		if size > largest {
			anchor, largest = root, size
		}
	}
	if sinkCount == 1 {
		return edges, anchor, sinkCount
	}
	entries := append(edges.Entries(), findReverseEdges(edges, reverseGraph, anchor)...)
	return sparse.New(edges.Len(), entries, sparse.Sum), anchor, sinkCount
}

// findReverseEdges returns edges that give every node a path to anchor. It grows the set of nodes that have such a path,
// each time by reversing the shortest edge that leaves the set.
func findReverseEdges(edges, reverseGraph sparse.Matrix, anchor int) (added []sparse.Entry) {
	reached := make([]bool, edges.Len())
	candidates := &edgeHeap{{Row: int32(anchor)}}
	for candidates.Len() > 0 {
		edge := heap.Pop(candidates).(sparse.Entry)
		newlyReached := reverseGraph.SearchBreadthFirst(int(edge.Row), reached)
		if len(newlyReached) > 0 {
			added = append(added, edge)
		}
		for _, i := range newlyReached {
			columns, lengths := edges.Row(i)
			for offset, j := range columns {
				if !reached[j] {
					heap.Push(candidates, sparse.Entry{Row: j, Column: int32(i), Value: lengths[offset]})
				}
			}
		}
	}
	return added[1:] // added[0] is the placeholder that starts the search at anchor.
}

// edgeHeap is a min-heap of edges by length.
type edgeHeap []sparse.Entry

func (h edgeHeap) Len() int           { return len(h) }
func (h edgeHeap) Less(i, j int) bool { return h[i].Value < h[j].Value }
func (h edgeHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *edgeHeap) Push(edge any)     { *h = append(*h, edge.(sparse.Entry)) }

func (h *edgeHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
