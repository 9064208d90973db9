package manifold

import (
	"context"
	"math"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/sparse"
)

// connectComponents returns the edges of a minimum spanning tree over the connected components, by Borůvka's algorithm. In
// each round, every component except the largest adds its shortest edge to another, which about halves their number.
func connectComponents(ctx context.Context, d *device.Device, points matrix.Rows, components [][]int) ([]sparse.Entry, error) {
	var bridges []sparse.Entry
	for len(components) > 1 {
		componentOf := make([]int, points.Len())
		for p, component := range components {
			for _, i := range component {
				componentOf[i] = p
			}
		}
		const maxComparisons = MaxExactRows * MaxExactRows
		crossEdges, err := neighbors.FindShortestCrossEdges(ctx, d, points, components, sparse.FindLargest(components), maxComparisons)
		if err != nil {
			return nil, err
		}
		merged := newUnionFind(len(components))
		for _, e := range crossEdges {
			if merged.union(componentOf[e.From], componentOf[e.Index]) {
				bridges = append(bridges, sparse.Entry{Row: int32(e.From), Column: int32(e.Index), Value: math.Sqrt(e.SquaredDistance)})
			}
		}
		components = merged.mergeLists(components)
	}
	return bridges, nil
}

// unionFind is a disjoint-set forest; entry i is the parent of i. A set's root is its smallest member.
type unionFind []int

func newUnionFind(n int) unionFind {
	f := make(unionFind, n)
	for i := range f {
		f[i] = i
	}
	return f
}

func (f unionFind) findRoot(i int) int {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

// union merges the sets of a and b, and reports whether they were different.
func (f unionFind) union(a, b int) bool {
	a, b = f.findRoot(a), f.findRoot(b)
	f[max(a, b)] = min(a, b)
	return a != b
}

// mergeLists returns one list per set: the concatenation of lists[i] over its members i.
func (f unionFind) mergeLists(lists [][]int) [][]int {
	var gathered [][]int
	outputIndex := make([]int, len(f))
	for i, list := range lists {
		root := f.findRoot(i)
		if root == i {
			outputIndex[i] = len(gathered)
			gathered = append(gathered, nil)
		}
		gathered[outputIndex[root]] = append(gathered[outputIndex[root]], list...)
	}
	return gathered
}
