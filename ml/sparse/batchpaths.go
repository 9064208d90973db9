package sparse

import (
	"context"
	"math"
	"slices"
)

// Lanes holds one node's distances from a batch of sources, one source per SIMD lane.
type Lanes [32]float32

// BatchShortestPaths computes the shortest-path distances from each of sources in a connected, symmetric graph, in float32
// and divided by unit. It calls visit per batch, in a deterministic order: paths[node][lane] is the distance from
// sources[batch[lane]]. The slices are valid only during the call.
//
// The sources of a batch are close together, so their shortest-path trees are similar. One Dijkstra search orders the nodes,
// and a few Bellman-Ford sweeps in that order converge for all lanes at once.
func (m Matrix) BatchShortestPaths(ctx context.Context, sources []int, unit float64, visit func(batch []int, paths []Lanes)) error {
	solver := bellmanFord{graph: m, lengths: make([]float32, len(m.Values)), paths: make([]Lanes, m.Len()), stale: make([]bool, m.Len())}
	for offset, v := range m.Values {
		solver.lengths[offset] = float32(v / unit)
	}
	// pendingIndex[node] is the node's index in sources, or -1 if it is not a source or is already in a batch.
	pendingIndex := slices.Repeat([]int{-1}, m.Len())
	for offset, node := range sources {
		pendingIndex[node] = offset
	}
	for _, first := range sources {
		if pendingIndex[first] < 0 {
			continue
		}
		_, order := m.runDijkstra(first)
		var batch []int
		for _, node := range order {
			if offset := pendingIndex[node]; offset >= 0 && len(batch) < len(Lanes{}) {
				batch = append(batch, offset)
				pendingIndex[node] = -1
			}
		}
		solver.startBatch(sources, batch)
		for changed := true; changed; {
			if err := ctx.Err(); err != nil {
				return err
			}
			changed = solver.sweep(order)
			slices.Reverse(order)
		}
		visit(batch, solver.paths)
	}
	return nil
}

// bellmanFord relaxes the distances from one batch of sources. lengths is graph.Values in float32, divided by the unit.
type bellmanFord struct {
	graph   Matrix
	lengths []float32
	paths   []Lanes
	// stale[node] is set if a neighbour's distance has decreased since the node was last relaxed.
	stale []bool
}

func (s *bellmanFord) startBatch(sources, batch []int) {
	var unreached Lanes
	for lane := range batch {
		unreached[lane] = float32(math.Inf(1))
	}
	for node := range s.paths {
		s.paths[node], s.stale[node] = unreached, true
	}
	for lane, offset := range batch {
		s.paths[sources[offset]][lane] = 0
	}
}

// sweep relaxes the stale nodes in the given order, and reports whether any distance decreased.
func (s *bellmanFord) sweep(order []int32) (changed bool) {
	for _, node := range order {
		if !s.stale[node] {
			continue
		}
		s.stale[node] = false
		from := s.graph.Starts[node]
		to := s.graph.Starts[node+1]
		columns := s.graph.Columns[from:to]
		decreased := relaxEdges(s.paths, node, columns, s.lengths[from:to])
		if decreased {
			changed = true
			for _, j := range columns {
				s.stale[j] = true
			}
		}
	}
	return changed
}

// relaxEdgesScalar relaxes the edges from the neighbours in columns to node, and reports whether any distance decreased. It
// is the portable form of relaxEdges.
func relaxEdgesScalar(paths []Lanes, node int32, columns []int32, lengths []float32) bool {
	// Non-negative floats have the same order as their bit patterns, and an integer min is branch-free.
	own := &paths[node]
	before := paths[node]
	for offset, j := range columns {
		for lane, length := range &paths[j] {
			own[lane] = math.Float32frombits(min(math.Float32bits(own[lane]), math.Float32bits(length+lengths[offset])))
		}
	}
	return *own != before
}
