package neighbors

import (
	"context"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// leafSize is the maximum number of points in a leaf.
	leafSize = 48
	// splitSampleSize is the number of points whose median is a node's split value.
	splitSampleSize = 7
)

type kdTree struct {
	// nodes is in preorder: the root is first, and a node's left child directly follows it.
	nodes []node
	order []int
	// sorted holds the points permuted by order, so that a leaf is contiguous.
	sorted matrix.Dense
	// boxMin and boxMax [nodes, d] are the corners of each node's bounding box.
	boxMin, boxMax matrix.Dense
	// If groupOf is not nil, a search skips each point p with groupOf[p] == excludedGroup. uniformGroup[node] is the group
	// shared by all of the node's points, or -1 if they differ.
	groupOf, uniformGroup []int32
	excludedGroup         int32
}

// node covers order[from:to]. Along axis, points in the left child are ≤ splitValue, and points in the right child are ≥
// splitValue. rightChild is 0 for a leaf.
type node struct {
	from, to, rightChild, axis int32
	splitValue                 float32
}

// ComputeSpatialOrder returns a permutation of the row indices that puts nearby rows together; Search is fastest with
// queries in that order. It is the identity if the rows are too wide for a k-d tree.
func ComputeSpatialOrder(rows matrix.Dense) []int {
	t := kdTree{order: makeRange[int](rows.Len())}
	if rows.Cols <= maxTreeWidth {
		t.buildSubtree(rows, 0, rows.Len(), leafSize/4)
	}
	return t.order
}

// searchAll calls visit with the k nearest points of each query. It first tries a radius slightly above the previous query's
// k-th distance, which avoids sorting points that nearer ones would displace.
func (t *kdTree) searchAll(ctx context.Context, queries matrix.Dense, k int, visit func(int, []Neighbor)) error {
	var list topK
	// A ball with margin times the squared radius holds k + 2.5·√k points on average, 2.5 standard deviations above k.
	margin := math.Pow(1+2.5/math.Sqrt(float64(k)), 2/float64(queries.Cols))
	previousRadius := math.Inf(1)
	for q := range queries.Len() {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, radius := range [...]float64{margin * previousRadius, 2 * margin * previousRadius, math.Inf(1)} {
			t.searchRadius(queries.Row(q), k, radius, &list)
			if len(list.candidates) >= k {
				break
			}
		}
		previousRadius = list.radius
		visit(q, list.candidates)
	}
	return nil
}

// searchRadius fills list with the k nearest points, and ties, among those whose squared distance is at most radius.
func (t *kdTree) searchRadius(query []float32, k int, radius float64, list *topK) {
	list.reset(k)
	list.radius = radius
	t.search(0, query, list)
	list.selectNearest()
}

// searchAllPairsInTree is searchAll with the points as the queries. It visits them in tree order, so that consecutive
// searches traverse mostly the same nodes.
func searchAllPairsInTree(ctx context.Context, points matrix.Dense, k int, visit func(int, []Neighbor)) error {
	t := newKDTree(points)
	return t.searchAll(ctx, t.sorted, k, func(position int, found []Neighbor) { visit(t.order[position], found) })
}

func newKDTree(points matrix.Dense) *kdTree {
	t := &kdTree{order: makeRange[int](points.Len()), nodes: make([]node, 0, 4*points.Len()/leafSize)}
	t.buildSubtree(points, 0, points.Len(), leafSize)
	t.sorted = matrix.Gather(points, t.order)
	t.boxMin = matrix.New(len(t.nodes), points.Cols)
	t.boxMax = matrix.New(len(t.nodes), points.Cols)
	for i, n := range slices.Backward(t.nodes) {
		for j := range points.Cols {
			low := float32(math.MaxFloat32)
			high := float32(-math.MaxFloat32)
			if n.rightChild > 0 {
				low = min(t.boxMin.Row(i + 1)[j], t.boxMin.Row(int(n.rightChild))[j])
				high = max(t.boxMax.Row(i + 1)[j], t.boxMax.Row(int(n.rightChild))[j])
			} else {
				for position := int(n.from); position < int(n.to); position++ {
					low = min(low, t.sorted.Row(position)[j])
					high = max(high, t.sorted.Row(position)[j])
				}
			}
			t.boxMin.Row(i)[j], t.boxMax.Row(i)[j] = low, high
		}
	}
	return t
}

// buildSubtree appends the node for order[from:to] and its descendants.
func (t *kdTree) buildSubtree(points matrix.Dense, from, to, maxLeafSize int) {
	position := len(t.nodes)
	members := t.order[from:to]
	t.nodes = append(t.nodes, node{from: int32(from), to: int32(to)})
	if len(members) <= maxLeafSize {
		return
	}
	axis, splitValue := chooseSplit(points, members)
	leftCount := partition(members, points.Data[axis:], points.Cols, splitValue)
	if leftCount < len(members)/4 { // Rebalance: points equal to the split value may go to either child.
		equal := partition(members[leftCount:], points.Data[axis:], points.Cols, math.Nextafter32(splitValue, float32(math.Inf(1))))
		leftCount = max(1, min(leftCount+equal, len(members)/2))
	}
	t.buildSubtree(points, from, from+leftCount, maxLeafSize)
	t.nodes[position].rightChild = int32(len(t.nodes))
	t.nodes[position].axis = int32(axis)
	t.nodes[position].splitValue = splitValue
	t.buildSubtree(points, from+leftCount, to, maxLeafSize)
}

// chooseSplit returns the axis along which a strided sample of members has the largest range, and the sample's median on it.
func chooseSplit(points matrix.Dense, members []int) (axis int, splitValue float32) {
	var widest float32
	for j := range points.Cols {
		var sample [splitSampleSize]float32
		for i := range sample {
			sample[i] = points.Row(members[(2*i+1)*len(members)/(2*splitSampleSize)])[j]
		}
		if width := slices.Max(sample[:]) - slices.Min(sample[:]); j == 0 || width > widest {
			slices.Sort(sample[:])
			axis = j
			splitValue = sample[splitSampleSize/2]
			widest = width
		}
	}
	return axis, splitValue
}

// partition moves the members whose value is below splitValue to the front, and returns their count. The value of point i is
// values[i*stride].
func partition(members []int, values []float32, stride int, splitValue float32) (below int) {
	for position, i := range members {
		members[position], members[below] = members[below], i
		below += boolToInt(values[i*stride] < splitValue)
	}
	return below
}

// boolToInt returns 1 for true and 0 for false. It compiles without a branch.
func boolToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// search adds to list the candidates in the subtree at position, nearer child first. It skips subtrees beyond list.radius.
func (t *kdTree) search(position int, query []float32, list *topK) {
	n := &t.nodes[position]
	switch {
	case t.groupOf != nil && t.uniformGroup[position] == t.excludedGroup:
	case n.rightChild == 0:
		t.scanLeaf(int(n.from), int(n.to), query, list)
	default:
		near := position + 1
		far := int(n.rightChild)
		planeOffset := float64(query[n.axis]) - float64(n.splitValue)
		if planeOffset > 0 {
			near, far = far, near
		}
		t.search(near, query, list)
		if planeOffset*planeOffset <= list.radius && t.boxDistance(far, query) <= list.radius {
			t.search(far, query, list)
		}
	}
}

// scanLeaf appends to list the points of order[from:to] that are within list.radius.
func (t *kdTree) scanLeaf(from, to int, query []float32, list *topK) {
	n := len(list.candidates)
	radius := list.radius
	rows := t.sorted.Slice(from, to).Data
	candidates := slices.Grow(list.candidates, to-from)[:n+to-from]
	keep := func(index int, d float64) {
		candidates[n] = Neighbor{index, d}
		n += boolToInt(d <= radius)
	}
	switch members := t.order[from:to]; len(query) {
	case 2: // Widths 2 and 3 keep the query in registers, and round exactly like ShortSquaredDistance.
		x, y := float64(query[0]), float64(query[1])
		for i, index := range members {
			row := rows[2*i : 2*i+2]
			dx := x - float64(row[0])
			dy := y - float64(row[1])
			keep(index, float64(dx*dx)+dy*dy)
		}
	case 3:
		x, y, z := float64(query[0]), float64(query[1]), float64(query[2])
		for i, index := range members {
			row := rows[3*i : 3*i+3]
			dx := x - float64(row[0])
			dy := y - float64(row[1])
			dz := z - float64(row[2])
			keep(index, float64(dx*dx)+dy*dy+dz*dz)
		}
	default:
		for i, index := range members {
			keep(index, matrix.ShortSquaredDistance(query, rows[i*len(query):]))
		}
	}
	list.candidates = candidates[:n]
	if t.groupOf != nil {
		list.candidates = slices.DeleteFunc(list.candidates, func(n Neighbor) bool { return t.groupOf[n.Index] == t.excludedGroup })
	}
	if len(list.candidates) >= 2*list.pruneLength || len(list.candidates) >= list.k && math.IsInf(radius, 1) {
		list.selectNearest()
	}
}

// boxDistance returns the squared distance from query to a node's bounding box. It is rounded like a point's distance, so it
// never exceeds the distance of a point in the box.
func (t *kdTree) boxDistance(node int, query []float32) float64 {
	low, high := t.boxMin.Row(node), t.boxMax.Row(node)
	var sum float64
	for j, v := range query {
		below := float64(low[j]) - float64(v)
		above := float64(v) - float64(high[j])
		// At most one of the two is positive, and (x + |x|)/2 is a branch-free max(x, 0).
		d := (below + math.Abs(below) + (above + math.Abs(above))) / 2
		sum += d * d
	}
	return sum
}
