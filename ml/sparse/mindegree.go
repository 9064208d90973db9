package sparse

import "slices"

// eliminator computes an approximate minimum degree ordering (Amestoy, Davis and Duff, 1996). Eliminating a node makes its
// neighbours a clique (the paper's "element"), which is stored at the node's index. Nodes with identical adjacency merge
// into one supervariable.
type eliminator struct {
	nodes   []vertex
	cliques []clique
	// buckets[d] lists the nodes of degree d, plus stale entries whose degree has changed. Buckets below minDegree are
	// empty.
	buckets   [][]int32
	minDegree int32
	// remainingCount is the number of nodes not yet eliminated, and step the number of cliques created.
	remainingCount, step int32
}

type vertex struct {
	// adjacent lists the neighbours that share no clique with this node, and cliques the cliques that contain it.
	adjacent, cliques []int32
	// weight is the number of nodes in this supervariable, or 0 once it is merged or eliminated. next links those nodes in a
	// circular list.
	weight, next int32
	// markStep is the last step at which the node was a neighbour of the pivot.
	degree, markStep int32
	hash             uint32
}

type clique struct {
	// members is nil once the clique is absorbed into a later one.
	members []int32
	// weight is the total weight of the members. outsideWeight sums only the members outside the clique created at markStep.
	weight, outsideWeight, markStep int32
}

// newEliminator returns an eliminator for the sparsity pattern of a symmetric matrix.
func newEliminator(pattern Matrix) *eliminator {
	n := pattern.Len()
	pattern.Columns = slices.Clone(pattern.Columns)
	e := &eliminator{nodes: make([]vertex, n), cliques: make([]clique, n), buckets: make([][]int32, n+1), remainingCount: int32(n)}
	for i := range int32(n) {
		columns, _ := pattern.Row(int(i))
		adjacent := slices.DeleteFunc(columns, func(j int32) bool { return j == i })
		e.nodes[i] = vertex{adjacent: adjacent, weight: 1, next: i}
		e.setDegree(i, int32(len(adjacent)))
	}
	return e
}

func (e *eliminator) setDegree(i, degree int32) {
	e.nodes[i].degree = degree
	e.minDegree = min(e.minDegree, degree)
	e.buckets[degree] = append(e.buckets[degree], i)
}

// popMinDegree removes a node of minimum degree from the buckets and returns it.
func (e *eliminator) popMinDegree() int32 {
	for {
		bucket := e.buckets[e.minDegree]
		if len(bucket) == 0 {
			e.minDegree++
			continue
		}
		i := bucket[len(bucket)-1]
		e.buckets[e.minDegree] = bucket[:len(bucket)-1]
		if e.nodes[i].weight > 0 && e.nodes[i].degree == e.minDegree {
			return i
		}
	}
}

// appendMerged appends the nodes of supervariable i to list.
func (e *eliminator) appendMerged(list []int32, i int32) []int32 {
	for j := e.nodes[i].next; j != i; j = e.nodes[j].next {
		list = append(list, j)
	}
	return append(list, i)
}

// eliminate removes a node of minimum degree. rows lists the pivotCount eliminated nodes, followed by their neighbours.
func (e *eliminator) eliminate() (rows []int32, pivotCount int) {
	p := e.popMinDegree()
	e.step++
	e.nodes[p].weight = 0
	members := e.collectNeighbors(p)
	e.computeOutsideWeights(members)
	rows = e.appendMerged(nil, p)
	var weight int32
	members = slices.DeleteFunc(members, func(i int32) bool {
		if e.pruneAdjacency(i) {
			weight += e.nodes[i].weight
			return false
		}
		// Mass elimination: a node with no neighbour outside the new clique is eliminated now without extra fill-in.
		rows = e.appendMerged(rows, i)
		e.nodes[i].weight = 0
		return true
	})
	pivotCount = len(rows)
	e.remainingCount -= int32(pivotCount)
	members = e.mergeIndistinguishable(members)
	e.cliques[p] = clique{members: members, weight: weight}
	rows = slices.Grow(rows, int(weight))
	for _, i := range members {
		v := &e.nodes[i]
		v.cliques = append(v.cliques, p)
		rows = e.appendMerged(rows, i)
		e.setDegree(i, min(v.degree+weight, e.remainingCount)-v.weight)
	}
	return rows, pivotCount
}

// collectNeighbors lists and marks the neighbours of p, and absorbs the cliques that contain p.
func (e *eliminator) collectNeighbors(p int32) []int32 {
	members := make([]int32, 0, e.nodes[p].degree)
	add := func(list []int32) {
		for _, i := range list {
			if v := &e.nodes[i]; v.weight > 0 && v.markStep != e.step {
				v.markStep = e.step
				members = append(members, i)
			}
		}
	}
	add(e.nodes[p].adjacent)
	for _, c := range e.nodes[p].cliques {
		add(e.cliques[c].members)
		e.cliques[c].members = nil
	}
	return members
}

// computeOutsideWeights sets outsideWeight for each clique that contains one of members.
func (e *eliminator) computeOutsideWeights(members []int32) {
	for _, i := range members {
		for _, c := range e.nodes[i].cliques {
			q := &e.cliques[c]
			if q.markStep != e.step {
				q.markStep, q.outsideWeight = e.step, q.weight
			}
			q.outsideWeight -= e.nodes[i].weight
		}
	}
}

// pruneAdjacency removes from node i's lists the neighbours and cliques that the new clique covers, and bounds its degree
// outside that clique. It reports whether i has any neighbour outside it.
func (e *eliminator) pruneAdjacency(i int32) bool {
	v := &e.nodes[i]
	adjacent, cliques := v.adjacent[:0], v.cliques[:0]
	var degree int
	var hash uint32
	for _, c := range v.cliques {
		if q := &e.cliques[c]; q.outsideWeight == 0 {
			q.members = nil
		} else if q.members != nil {
			cliques = append(cliques, c)
			degree += int(q.outsideWeight)
			hash += uint32(c)
		}
	}
	for _, j := range v.adjacent {
		if u := &e.nodes[j]; u.weight > 0 && u.markStep != e.step {
			adjacent = append(adjacent, j)
			degree += int(u.weight)
			hash += uint32(j)
		}
	}
	v.adjacent = adjacent
	v.cliques = cliques
	v.degree = int32(min(int(v.degree), degree))
	v.hash = hash
	return degree > 0
}

// mergeIndistinguishable merges members with equal adjacency lists into supervariables, and returns the remaining members.
func (e *eliminator) mergeIndistinguishable(members []int32) []int32 {
	keys := make([]uint64, len(members))
	for offset, i := range members {
		keys[offset] = uint64(e.nodes[i].hash)<<32 | uint64(i)
	}
	slices.Sort(keys)
	members = members[:0]
	for _, key := range keys {
		i := int32(key)
		if len(members) > 0 {
			u := &e.nodes[members[len(members)-1]]
			v := &e.nodes[i]
			if u.hash == v.hash && sortAndCompare(u.adjacent, v.adjacent) && slices.Equal(u.cliques, v.cliques) {
				u.weight += v.weight
				v.weight = 0
				u.next, v.next = v.next, u.next
				continue
			}
		}
		members = append(members, i)
	}
	return members
}

// sortAndCompare sorts a and b in place, and reports whether they are equal.
func sortAndCompare(a, b []int32) bool {
	slices.Sort(a)
	slices.Sort(b)
	return slices.Equal(a, b)
}
