package manifold

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/sparse"
)

// makeClusters returns count tight clusters of size consecutive rows each.
func makeClusters(count, size, width int) matrix.Dense {
	centres := mltest.NewGaussianRows(2, count, width)
	return mltest.MakeRows(count*size, width, func(row, col int, v float32) float32 { return centres.Row(row / size)[col] + v/1e4 })
}

// computeSpanningTreeLength returns the length of a minimum spanning tree of the clusters, by Prim's algorithm over all
// pairs of rows.
func computeSpanningTreeLength(rows matrix.Dense, size int) (total float64) {
	distances := slices.Repeat([]float64{math.Inf(1)}, rows.Len()/size)
	inside := make([]bool, len(distances))
	for next := 0; ; total += distances[next] {
		inside[next] = true
		for i := next * size; i < (next+1)*size; i++ {
			for j := range rows.Len() {
				distances[j/size] = min(distances[j/size], math.Sqrt(matrix.SquaredDistance(rows.Row(i), rows.Row(j))))
			}
		}
		next = -1
		for c, distance := range distances {
			if !inside[c] && (next < 0 || distance < distances[next]) {
				next = c
			}
		}
		if next < 0 {
			return total
		}
	}
}

// With size − 1 neighbours, each cluster is one connected component, so every edge between clusters was added to join them.
func TestNewGraph_JoinsComponentsByMinimumSpanningTree(t *testing.T) {
	const size = 4
	for _, c := range []struct{ count, width int }{
		{count: 2, width: 3},
		{count: 400, width: 3},
		{count: 150, width: 20}, // Too wide for a k-d tree.
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			rows := makeClusters(c.count, size, c.width)
			g := testutil.Must(NewGraph(t.Context(), mltest.OpenCPU(t), rows, size-1, 0))
			var actual float64
			for _, e := range g.Adjacency.Entries() {
				if g.RowOfNode[e.Row]/size < g.RowOfNode[e.Column]/size {
					actual += e.Value
				}
			}
			mltest.AssertNear(t, "length", []float64{actual}, []float64{computeSpanningTreeLength(rows, size)}, 1e-12)
			assert.Len(t, g.Adjacency.Pieces(), 1)
			assert.Contains(t, g.Warnings[0], fmt.Sprintf("in %d pieces", c.count))
			file := testutil.Must(g.Marshal())
			assert.Equal(t, g, testutil.Must(UnmarshalGraph(file)))
		})
	}
}

// The nodes are 0, 1, 3 and 7; rows 1 and 3 share a node. Their 2 nearest neighbours are 0 → {1, 3}, 1 → {0, 3}, 3 → {1, 0}
// and 7 → {3, 1}.
func TestGraph_MatchesWorkedExample(t *testing.T) {
	rows := matrix.Dense{Cols: 1, Data: []float32{0, 1, 3, 1, 7}}
	g := testutil.Must(NewGraph(t.Context(), mltest.OpenCPU(t), rows, 2, 0))
	// denseRow returns the row of m for a data row, with its columns also indexed by data row.
	denseRow := func(m sparse.Matrix, row int) []float64 {
		byNode := make([]float64, g.Len())
		columns, values := m.Row(g.NodeOfRow[row])
		for offset, j := range columns {
			byNode[j] = values[offset]
		}
		return matrix.GatherSlice(byNode, 1, g.NodeOfRow)
	}
	const rowOf0, rowOf1, rowOf3 = 0, 1, 2
	mltest.AssertNear(t, "directed", denseRow(g.Directed, rowOf3), []float64{3, 2, 0, 2, 0}, 0)
	mltest.AssertNear(t, "adjacency", denseRow(g.Adjacency, rowOf3), []float64{3, 2, 0, 2, 4}, 0)
	mltest.AssertNear(t, "affinity", denseRow(g.ComputeAffinity(), rowOf3), []float64{1, 1, 0, 1, 0.5}, 0)
	paths := g.Adjacency.ShortestPaths(g.NodeOfRow[rowOf0])
	mltest.AssertNear(t, "paths", matrix.GatherSlice(paths, 1, g.NodeOfRow), []float64{0, 1, 3, 1, 7}, 0)
	// 1 is a third of the way from 0 to 3.
	weights := testutil.Must(g.ComputeBarycentricWeights(t.Context(), rows))
	mltest.AssertNear(t, "barycentric", denseRow(weights, rowOf1), []float64{2.0 / 3, 0, 1.0 / 3, 0, 0}, 1e-3)
}

func TestConnectSinks_LeavesOneSinkComponent(t *testing.T) {
	d := mltest.OpenCPU(t)
	for k := 1; k <= 6; k++ {
		g := testutil.Must(NewGraph(t.Context(), d, mltest.NewGaussianRows(k, 150, 2), k, 0))
		// A node is in a sink component if every node that it reaches can reach it. Each component is counted at its
		// smallest node.
		reaches := make([][]bool, g.Len())
		expected := 0
		for i := range reaches {
			reaches[i] = make([]bool, g.Len())
			g.Directed.SearchBreadthFirst(i, reaches[i])
		}
		for i, reached := range reaches {
			isFirstOfSink := slices.Index(reached, true) == i
			for j, isReached := range reached {
				isFirstOfSink = isFirstOfSink && (!isReached || reaches[j][i])
			}
			if isFirstOfSink {
				expected++
			}
		}
		edges, anchor, actual := connectSinks(g.Directed)
		reachingCount := len(edges.Transposed().SearchBreadthFirst(anchor, make([]bool, g.Len())))
		assert.Equal(t, expected, actual, "sink count at k = %d", k)
		assert.Equal(t, g.Len(), reachingCount, "nodes that reach the anchor at k = %d", k)
		addedEdgeCount := len(edges.Columns) - len(g.Directed.Columns)
		assert.Equal(t, expected > 1, addedEdgeCount != 0, "edges must be added only to join sinks, at k = %d", k)
	}
}
