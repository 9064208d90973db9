package neighbors

import (
	"context"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// These block sizes keep a block of dot products in the CPU cache, and bound the memory use.
const queryBlockSize, pointBlockSize = 4096, 512

// searchBruteForce estimates all squared distances as |q|² - 2q·p + |p|², with a float32 matmul on the device. The rounding
// error of that estimate has a known bound, so it eliminates most points; the remaining candidates are measured exactly. If
// isEligible is not nil, a query considers only the points for which it returns true, and there must be at least one.
func searchBruteForce(ctx context.Context, d *device.Device, normaliser normaliser, points matrix.Dense, queries matrix.Rows, k int,
	isEligible func(query, point int) bool, visit func(int, []Neighbor),
) error {
	program, err := d.CompileRowMatmul()
	if err != nil {
		return err
	}
	defer program.Close()
	// With few points, a large query block would cause more cache misses than it saves work.
	size := min(queryBlockSize, max(points.Len(), pointBlockSize), queries.Len())
	filter := newCandidateFilter(size, k, points.Cols)
	query := make([]float32, points.Cols)
	buffer := matrix.New(min(pointBlockSize, points.Len()), points.Cols)
	var pointNorms []float64
	// Shuffle the points: if they were sorted by decreasing distance to a query, each would enter its candidate list. The
	// result does not depend on the order.
	indices := makeRange[int32](points.Len())
	random.Stream(0, "search", 0).Shuffle(len(indices), func(i, j int) { indices[i], indices[j] = indices[j], indices[i] })
	return matrix.ForEachBlock(queries, size, func(firstQuery int, queryBlock matrix.Dense) error {
		normaliser.apply(queryBlock)
		queryNorms := queryBlock.SquaredNorms()
		filter.reset(k)
		if isEligible != nil {
			filter.isEligible = func(list, point int32) bool { return isEligible(firstQuery+int(list), int(point)) }
		}
		for first := 0; first < len(indices); first += pointBlockSize {
			members := indices[first:min(first+pointBlockSize, len(indices))]
			if err := ctx.Err(); err != nil {
				return err
			}
			pointBlock := normaliser.gather(buffer, points, members)
			if firstQuery == 0 {
				pointNorms = append(pointNorms, pointBlock.SquaredNorms()...)
			}
			filter.setBlock(members, pointNorms[first:][:len(members)])
			err := program.CallAndView(func(products []float32) {
				for q, norm := range queryNorms {
					filter.addCandidates(int32(q), norm, products[q*pointBlock.Len():])
				}
			}, device.FromMatrix(queryBlock), device.FromMatrix(pointBlock))
			if err != nil {
				return err
			}
		}
		for q := range queryNorms {
			queries.CopyRow(query, firstQuery+q)
			visit(firstQuery+q, filter.lists[q].finish(points, query))
		}
		return nil
	})
}

// SearchAllPairs is Search with rows as both points and queries, so each point finds itself. It visits the points in any
// order. It takes half the time, because each dot product updates the candidates of both points.
func SearchAllPairs(ctx context.Context, d *device.Device, rows matrix.Rows, k int, visit func(point int, found []Neighbor)) error {
	n := rows.Len()
	width := rows.Width()
	maxAbs := findMaxAbs(rows)
	switch {
	case n <= pointBlockSize || k < 1 || !isFinite(maxAbs):
		points := matrix.ToDense(rows)
		return Search(ctx, d, points, points, k, visit)
	case width <= maxTreeWidth:
		return searchAllPairsInTree(ctx, matrix.ToDense(rows), k, visit)
	}
	program, err := d.CompileRowMatmul()
	if err != nil {
		return err
	}
	defer program.Close()
	normaliser := newNormaliser(rows, maxAbs)
	filter := newCandidateFilter(n, k, width)
	norms := make([]float64, 0, n)
	indices := makeRange[int32](n)
	pointBuffer, queryBuffer := matrix.New(pointBlockSize, width), matrix.New(pointBlockSize, width)
	for first := 0; first < n; first += pointBlockSize {
		last := min(first+pointBlockSize, n)
		block := normaliser.gather(pointBuffer, rows, indices[first:last])
		norms = append(norms, block.SquaredNorms()...)
		// Compare this block with itself, and then with every earlier block.
		for from := first; from >= 0; from -= pointBlockSize {
			if err := ctx.Err(); err != nil {
				return err
			}
			to := min(from+pointBlockSize, n)
			filter.symmetric = from != first
			filter.setBlock(indices[first:last], norms[first:last])
			err := program.CallAndView(func(products []float32) {
				for q := from; q < to; q++ {
					filter.addCandidates(int32(q), norms[q], products[(q-from)*(last-first):])
				}
			}, device.FromMatrix(normaliser.gather(queryBuffer, rows, indices[from:to])), device.FromMatrix(block))
			if err != nil {
				return err
			}
		}
	}
	for q := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows.CopyRow(pointBuffer.Row(0), q)
		visit(q, filter.lists[q].finishRows(rows, pointBuffer.Row(0), &queryBuffer))
	}
	return nil
}

// makeRange returns 0, 1, …, n-1.
func makeRange[T int | int32](n int) []T {
	indices := make([]T, n)
	for i := range indices {
		indices[i] = T(i)
	}
	return indices
}
