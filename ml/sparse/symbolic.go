package sparse

import (
	"context"
	"slices"
)

// maxSupernodePivots is the maximum number of pivots in one supernode.
const maxSupernodePivots = 64

// Plan is a symbolic factorisation: a fill-reducing elimination order and the sparsity pattern of the factors.
type Plan struct {
	// EntryCount is the number of entries in each triangular factor, and MultiplicationCount the work to compute one factor.
	EntryCount, MultiplicationCount float64
	// order lists the rows in elimination order. Supernodes refer to rows by their index in order.
	order      []int
	supernodes []supernode
	symmetric  bool
}

// supernode is a run of consecutive pivots whose factor rows and columns share one sparsity pattern.
type supernode struct {
	// rows is that pattern in ascending order. Its first pivotCount entries are the pivots.
	rows       []int32
	pivotCount int
}

// NewPlan returns the symbolic factorisation for matrices with the sparsity pattern of m, which must be symmetric if
// symmetric is set. It returns nil and no error if a factor would have more than maxEntries entries.
func NewPlan(ctx context.Context, m Matrix, symmetric bool, maxEntries float64) (*Plan, error) {
	p := Plan{symmetric: symmetric}
	if !symmetric {
		m = Symmetric(m.Len(), m.Entries(), Sum)
	}
	var groups []supernode
	for e := newEliminator(m); e.remainingCount > 0; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows, pivotCount := e.eliminate()
		// Once the pivot is adjacent to over 2/3 of the remaining nodes, one dense block is faster than many nearly dense
		// updates.
		if 3*(len(rows)-pivotCount) > 2*int(e.remainingCount) {
			rows = rows[:pivotCount]
			for len(rows) < pivotCount+int(e.remainingCount) {
				i := e.popMinDegree()
				rows = e.appendMerged(rows, i)
				e.nodes[i].weight = 0
			}
			pivotCount = len(rows)
			e.remainingCount = 0
		}
		for offset, i := range rows[:pivotCount] {
			length := float64(len(rows) - offset)
			p.order = append(p.order, int(i))
			p.EntryCount += length
			p.MultiplicationCount += length * length / 2
		}
		if p.EntryCount > maxEntries {
			return nil, nil
		}
		groups = append(groups, supernode{rows, pivotCount})
	}
	inverseOrder := InvertPermutation(p.order)
	for _, g := range groups {
		for offset, i := range g.rows {
			g.rows[offset] = int32(inverseOrder[i])
		}
		slices.Sort(g.rows[g.pivotCount:])
		for first := 0; first < g.pivotCount; first += maxSupernodePivots {
			p.supernodes = append(p.supernodes, supernode{g.rows[first:], min(maxSupernodePivots, g.pivotCount-first)})
		}
	}
	return &p, nil
}
