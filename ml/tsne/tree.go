package tsne

const (
	// maxLeafSize is the largest number of points in a leaf.
	maxLeafSize = 8
	// openingAngle is the θ of the Barnes-Hut approximation: the largest ratio of a node's diameter to its distance from a
	// target at which the node's centroid replaces its points.
	openingAngle = 0.5
)

// tree is a k-d tree of positions for the Barnes-Hut approximation.
type tree struct {
	// points is ordered so that each node covers a contiguous range.
	points []treePoint
	// nodes is in preorder: the root is first, and a node's left child directly follows it.
	nodes []node
}

type treePoint struct {
	position vector
	row      int32
}

type sphere struct {
	centre vector
	radius float32
}

// node covers tree.points[from:to].
type node struct {
	bounds   sphere
	centroid vector
	from, to int32
	// subtreeEnd is the index in tree.nodes that follows the node's last descendant.
	subtreeEnd int32
}

func (n *node) countPoints() int32 { return n.to - n.from }

func newTree(positions []vector) *tree {
	t := &tree{points: make([]treePoint, len(positions))}
	for i := range t.points {
		t.points[i].row = int32(i)
	}
	t.rebuild(positions)
	return t
}

// rebuild indexes new positions of the same rows. It starts from the previous order of the points, so that few of them move.
func (t *tree) rebuild(positions []vector) {
	for i, point := range t.points {
		t.points[i].position = positions[point.row]
	}
	t.nodes = t.nodes[:0]
	t.appendSubtree(0, int32(len(t.points)))
}

// appendSubtree appends the node for points[from:to] and its descendants. It splits a node in the middle of the longest side
// of its bounding box.
func (t *tree) appendSubtree(from, to int32) {
	points := t.points[from:to]
	low, high, centroid := measurePoints(points)
	sides := high.subtract(low)
	bounds := sphere{centre: low.add(high).scale(0.5), radius: sides.norm() / 2}
	index := len(t.nodes)
	t.nodes = append(t.nodes, node{bounds: bounds, centroid: centroid, from: from, to: to})
	if len(points) > maxLeafSize {
		axis := findLongestAxis(sides)
		leftCount := partitionPoints(points, axis, bounds.centre.dot(axis))
		if leftCount == 0 || leftCount == len(points) { // The points coincide, up to rounding.
			leftCount = len(points) / 2
		}
		t.appendSubtree(from, from+int32(leftCount))
		t.appendSubtree(from+int32(leftCount), to)
	}
	t.nodes[index].subtreeEnd = int32(len(t.nodes))
}

// measurePoints returns two opposite corners of the bounding box of points, and their centroid.
func measurePoints(points []treePoint) (low, high, centroid vector) {
	low, high = points[0].position, points[0].position
	var sum vector
	for _, point := range points {
		p := point.position
		sum = sum.add(p)
		low.x, high.x = extendRange(low.x, high.x, p.x)
		low.y, high.y = extendRange(low.y, high.y, p.y)
		low.z, high.z = extendRange(low.z, high.z, p.z)
	}
	return low, high, sum.scale(1 / float32(len(points)))
}

// extendRange returns min(low, value) and max(high, value). The built-in functions are slower, because they propagate NaN.
func extendRange(low, high, value float32) (float32, float32) {
	if value < low {
		return value, high
	}
	if value > high {
		return low, value
	}
	return low, high
}

// findLongestAxis returns the unit vector along the largest coordinate of sides.
func findLongestAxis(sides vector) vector {
	switch max(sides.x, sides.y, sides.z) {
	case sides.x:
		return vector{x: 1}
	case sides.y:
		return vector{y: 1}
	}
	return vector{z: 1}
}

// partitionPoints moves the points whose coordinate along axis is below splitValue to the front, and returns their count.
func partitionPoints(points []treePoint, axis vector, splitValue float32) int {
	left, right := 0, len(points)-1
	for left <= right {
		switch {
		case points[left].position.dot(axis) < splitValue:
			left++
		case !(points[right].position.dot(axis) < splitValue):
			right--
		default:
			points[left], points[right] = points[right], points[left]
		}
	}
	return left
}

// collectSources sets sources to an approximation of all points that is valid for any position within targets.
func (t *tree) collectSources(sources *sourceList, targets sphere) {
	sources.reset()
	for index := 0; index < len(t.nodes); {
		n := &t.nodes[index]
		offset := n.bounds.centre.subtract(targets.centre)
		minDistance := targets.radius + n.bounds.radius*(2/openingAngle)
		switch {
		// The kernel varies on the scale √(1 + distance²), so a node much smaller than 1 needs no distance at all.
		case 1+offset.dot(offset) > minDistance*minDistance:
			sources.add(n.centroid, float32(n.countPoints()))
			index = int(n.subtreeEnd)
		case n.countPoints() <= maxLeafSize:
			for _, point := range t.points[n.from:n.to] {
				sources.add(point.position, 1)
			}
			index++
		default:
			index++
		}
	}
}
