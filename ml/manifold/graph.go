// Package manifold implements Isomap, Laplacian eigenmaps and locally linear embedding on a shared k-nearest-neighbour
// graph. Results are bit-identical for equal rows, options and seed.
package manifold

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/sparse"
)

// MaxExactRows is the number of distinct rows up to which the neighbour search is always exact. Above it, the search is
// approximate unless the rows have few enough columns for a k-d tree.
const MaxExactRows = 16_384

// Graph is a connected k-nearest-neighbour graph. Its nodes are the distinct rows, numbered in breadth-first order for
// memory locality. It does not depend on the order of the rows.
type Graph struct {
	// Neighbors is the number of neighbours that each node has, itself excluded.
	Neighbors int `json:"neighbors"`
	// Distance is the distance between rows. The length of an edge is the Euclidean distance after Distance.MapRows.
	Distance neighbors.Distance `json:"distance,omitempty"`
	// Warnings describe properties of the rows that affect how to interpret an embedding. Their text is stored in files.
	Warnings []string `json:"notices"`
	// Digest identifies the rows.
	Digest string `json:"digest"`
	// RowOfNode[node] is the index of a row with that node's values, and NodeOfRow[row] is the row's node.
	RowOfNode []int `json:"-"`
	NodeOfRow []int `json:"-"`
	// Directed holds each node's distances to its neighbours, nearest first, followed by the edges that were added, in both
	// directions, to join connected components.
	Directed sparse.Matrix `json:"-"`
	// Adjacency is the symmetric form of Directed: it has an entry wherever Directed has one in either direction.
	Adjacency sparse.Matrix `json:"-"`
}

// NewGraph connects each distinct row to its k nearest other rows. If the result has several connected components, it joins
// them with the shortest edges between them and adds a warning.
func NewGraph(ctx context.Context, d *device.Device, rows matrix.Rows, k, seed int) (*Graph, error) {
	return NewGraphWithDistance(ctx, d, rows, k, seed, "")
}

// NewGraphWithDistance is NewGraph with a choice of the distance between rows.
func NewGraphWithDistance(
	ctx context.Context, d *device.Device, rows matrix.Rows, k, seed int, distance neighbors.Distance,
) (*Graph, error) {
	if k < 1 {
		return nil, fmt.Errorf("neighbors is %d, and must be at least 1; 10 is typical", k)
	}
	rows, err := distance.MapRows(rows)
	if err != nil {
		return nil, err
	}
	points, err := distinct.New(ctx, rows)
	if err != nil {
		return nil, err
	}
	n := points.Len()
	if n < 2 {
		return nil, fmt.Errorf("a neighbour graph needs at least 2 distinct rows, but the %d input rows have %d", rows.Len(), n)
	}
	g := &Graph{Neighbors: min(k, n-1), Distance: distance, Digest: points.Digest()}
	g.Warnings = append(points.Notices(), neighbors.WarnOfZeroRows(rows)...)
	if k >= n {
		g.Warnings = append(g.Warnings, fmt.Sprintf("neighbors is %d, but there are only %d distinct rows, so it is %d instead", k, n, n-1))
	}
	edges, err := findNeighborEdges(ctx, d, points, g.Neighbors, seed)
	if err != nil {
		return nil, err
	}
	components := sparse.Symmetric(n, edges, math.Min).Pieces()
	if len(components) > 1 {
		bridges, err := connectComponents(ctx, d, points, components)
		if err != nil {
			return nil, err
		}
		edges = append(edges, sparse.Symmetric(n, bridges, math.Min).Entries()...)
		g.Warnings = append(g.Warnings, fmt.Sprintf(
			"the neighbour graph is in %d pieces, the largest with %d of %d distinct rows; "+
				"the shortest links between them join them, so distances across pieces mean little; more neighbors than %d may connect it",
			len(components), len(components[sparse.FindLargest(components)]), n, g.Neighbors))
	}
	order := slices.Concat(components...)
	g.RowOfNode = matrix.GatherSlice(points.InputIndices, 1, order)
	g.NodeOfRow = matrix.GatherSlice(sparse.InvertPermutation(order), 1, points.Place)
	g.setEdges(sparse.New(n, edges, math.Min).Permute(order))
	return g, nil
}

func (g *Graph) setEdges(directed sparse.Matrix) {
	g.Directed = directed
	g.Adjacency = sparse.Symmetric(directed.Len(), directed.Entries(), math.Min)
}

// findNeighborEdges returns the edges from each point to its k nearest other points. The points must be distinct.
func findNeighborEdges(ctx context.Context, d *device.Device, points matrix.Rows, k, seed int) ([]sparse.Entry, error) {
	edges := make([]sparse.Entry, points.Len()*k)
	visit := func(i int, found []neighbors.Neighbor) {
		for offset, n := range found[1 : k+1] {
			edges[i*k+offset] = sparse.Entry{Row: int32(i), Column: int32(n.Index), Value: math.Sqrt(n.SquaredDistance)}
		}
	}
	if points.Len() <= MaxExactRows {
		return edges, neighbors.SearchAllPairs(ctx, d, points, k+1, visit)
	}
	return edges, neighbors.SearchAllPairsApproximate(ctx, d, points, k+1, seed, visit)
}

// Len is the number of nodes.
func (g *Graph) Len() int { return len(g.RowOfNode) }

// ViewNodeRows returns a view of rows with one row per node, after Distance.MapRows. It returns an error if rows is not
// the input of NewGraph.
func (g *Graph) ViewNodeRows(ctx context.Context, rows matrix.Rows) (matrix.Rows, error) {
	rows, err := g.Distance.MapRows(rows)
	if err != nil {
		return nil, err
	}
	digest, err := distinct.ComputeDigest(ctx, rows)
	if err != nil {
		return nil, err
	}
	if digest != g.Digest || rows.Len() != len(g.NodeOfRow) {
		return nil, errors.New("the rows differ in values or order from those that the neighbour graph was built from")
	}
	return matrix.GatherView(rows, g.RowOfNode), nil
}

// ComputeAffinity returns the symmetric weight matrix of Laplacian eigenmaps: 1 where Directed has an edge in both
// directions, and ½ where it has an edge in one.
func (g *Graph) ComputeAffinity() sparse.Matrix {
	edges := g.Directed.Entries()
	for i := range edges {
		edges[i].Value = 0.5
	}
	return sparse.Symmetric(g.Len(), edges, sparse.Sum)
}
