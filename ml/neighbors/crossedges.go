package neighbors

import (
	"context"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

// CrossEdge is an edge from the point at index From to a Neighbor in another group.
type CrossEdge struct {
	From int
	Neighbor
}

// FindShortestCrossEdges returns the shortest edge out of each group except groups[skippedGroup], in group order. groups must
// partition the rows into at least two groups, and the rows must be finite.
//
// If the rows are too wide for a k-d tree and an exact search would exceed maxComparisons, the result is approximate: only a
// strided sample of each group is searched, and each edge's source is then replaced by the group's point nearest to its
// target.
func FindShortestCrossEdges(
	ctx context.Context, d *device.Device, rows matrix.Rows, groups [][]int, skippedGroup, maxComparisons int,
) ([]CrossEdge, error) {
	points := matrix.ToDense(rows)
	groupOf := make([]int32, rows.Len())
	for g, group := range groups {
		for _, i := range group {
			groupOf[i] = int32(g)
		}
	}
	sourceGroups := slices.Delete(slices.Clone(groups), skippedGroup, skippedGroup+1)
	edges := slices.Repeat([]CrossEdge{{SquaredDistance: math.Inf(1)}}, len(sourceGroups))
	if points.Cols <= maxTreeWidth {
		return edges, findCrossEdgesInTree(ctx, points, groupOf, sourceGroups, edges)
	}
	stride := 1 + (points.Len()-len(groups[skippedGroup]))*points.Len()/maxComparisons
	var sampledPoints, edgeOf []int
	for e, group := range sourceGroups {
		for position := 0; position < len(group); position += stride {
			sampledPoints = append(sampledPoints, group[position])
			edgeOf = append(edgeOf, e)
		}
	}
	normaliser := newNormaliser(points, points.MaxAbs())
	inOtherGroup := func(q, p int) bool { return groupOf[p] != groupOf[sampledPoints[q]] }
	err := searchBruteForce(ctx, d, normaliser, points, matrix.Gather(points, sampledPoints), 1, inOtherGroup, func(q int, found []Neighbor) {
		if best := &edges[edgeOf[q]]; found[0].SquaredDistance < best.SquaredDistance {
			*best = CrossEdge{sampledPoints[q], found[0]}
		}
	})
	if err != nil || stride == 1 {
		return edges, err
	}
	targets := make([]int, len(edges))
	for e, edge := range edges {
		targets[e] = edge.Index
	}
	inSourceGroup := func(e, p int) bool { return groupOf[p] == groupOf[edges[e].From] }
	return edges, searchBruteForce(ctx, d, normaliser, points, matrix.Gather(points, targets), 1, inSourceGroup,
		func(e int, found []Neighbor) {
			edges[e].From, edges[e].SquaredDistance = found[0].Index, found[0].SquaredDistance
		})
}

// findCrossEdgesInTree fills edges by k-d tree search. The shortest edge found so far for a group bounds the search radius.
func findCrossEdgesInTree(ctx context.Context, points matrix.Dense, groupOf []int32, sourceGroups [][]int, edges []CrossEdge) error {
	t := newKDTree(points)
	t.groupOf = groupOf
	t.uniformGroup = make([]int32, t.boxMin.Len())
	t.setUniformGroups()
	var list topK
	for e, group := range sourceGroups {
		for _, i := range group {
			if err := ctx.Err(); err != nil {
				return err
			}
			t.excludedGroup = groupOf[i]
			t.searchRadius(points.Row(i), 1, edges[e].SquaredDistance, &list)
			if list.radius < edges[e].SquaredDistance {
				edges[e] = CrossEdge{i, list.candidates[0]}
			}
		}
	}
	return nil
}

// setUniformGroups fills t.uniformGroup from t.groupOf.
func (t *kdTree) setUniformGroups() {
	for position, n := range t.nodes {
		t.uniformGroup[position] = t.groupOf[t.order[n.from]]
		if slices.ContainsFunc(t.order[n.from:n.to], func(i int) bool { return t.groupOf[i] != t.uniformGroup[position] }) {
			t.uniformGroup[position] = -1
		}
	}
}
