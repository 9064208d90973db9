package neighbors

import (
	"context"
	"errors"
	"math"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// maxExactRows is the number of points up to which an inverted file saves too little over exact search.
	maxExactRows = 8192
	// The fractions of true neighbours that the probed cells must contain. SearchAllPairsApproximate needs less, because it finds
	// most of the remaining neighbours when they are the query.
	queryRecall, allPairsRecall = 0.98, 0.95
	// defaultProbeCount is a number of probed cells that is enough for SearchAllPairsApproximate on most data.
	defaultProbeCount = 8
)

var errNotFinite = errors.New("a row holds NaN or an infinity")

func prefersExactSearch(points matrix.Rows) bool {
	return points.Len() <= maxExactRows || points.Width() <= maxTreeWidth
}

// SearchApproximate is like Search for large point sets, but visits the queries in any order. Its recall is about 98% for
// queries distributed like the points. It is exact for at most maxExactRows points or maxTreeWidth columns. The returned
// distances are exact, and a query's result depends neither on the other queries nor on the device.
func SearchApproximate(
	ctx context.Context, d *device.Device, points, queries matrix.Rows, k, seed int, visit func(query int, found []Neighbor),
) error {
	if prefersExactSearch(points) || points.Width() != queries.Width() || k < 1 {
		return Search(ctx, d, matrix.ToDense(points), matrix.ToDense(queries), k, visit)
	}
	index, err := newInvertedFile(ctx, d, points, max(findMaxAbs(points), findMaxAbs(queries)), ownCellOnly, seed)
	if err != nil {
		return err
	}
	defer index.close()
	probeCount, err := index.calibrateProbeCount(ctx, k, queryRecall, seed)
	if err != nil {
		return err
	}
	probedCells, err := index.findNearestCells(ctx, queries, probeCount)
	if err != nil {
		return err
	}
	return index.search(ctx, queries, probedCells, k, updateQueriesOnly, visit)
}

// SearchAllPairsApproximate is SearchApproximate with the points as the queries, so each point finds itself. It is faster,
// because each distance updates the candidates of both points.
func SearchAllPairsApproximate(
	ctx context.Context, d *device.Device, points matrix.Rows, k, seed int, visit func(point int, found []Neighbor),
) error {
	if prefersExactSearch(points) || k < 1 {
		return SearchAllPairs(ctx, d, points, k, visit)
	}
	index, err := newInvertedFile(ctx, d, points, findMaxAbs(points), defaultProbeCount, seed)
	if err != nil {
		return err
	}
	defer index.close()
	probeCount, err := index.calibrateProbeCount(ctx, k, allPairsRecall, seed)
	if err != nil {
		return err
	}
	probedCells := index.nearestCells
	if probeCount > defaultProbeCount {
		probedCells, err = index.findNearestCells(ctx, points, probeCount)
		if err != nil {
			return err
		}
	}
	for p, cells := range probedCells {
		probedCells[p] = cells[:min(probeCount, len(cells))]
	}
	return index.search(ctx, points, probedCells, k, updateBothPoints, visit)
}

// findMaxAbs returns the largest absolute value in rows, or NaN if any value is NaN.
func findMaxAbs(rows matrix.Rows) (largest float32) {
	// matrix.Dense scans its data without copying rows, and distinct.Rows has stored the value.
	if cached, ok := rows.(interface{ MaxAbs() float32 }); ok {
		return cached.MaxAbs()
	}
	row := matrix.New(1, rows.Width())
	for i := range rows.Len() {
		rows.CopyRow(row.Data, i)
		largest = max(largest, row.MaxAbs())
	}
	return largest
}

func isFinite(maxAbs float32) bool { return maxAbs <= math.MaxFloat32 }
