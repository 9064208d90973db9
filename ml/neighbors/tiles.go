package neighbors

import (
	"context"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

// maxTileRows is the maximum number of queries in one matmul. A program is compiled once per input shape and accepts at most 32
// shapes, so blocks are padded: queries to a multiple of queryAlignment, and points to a multiple of pointAlignment.
const maxTileRows, queryAlignment, pointAlignment = 256, 128, 32

// These are the values of the parameter symmetric of invertedFile.search.
const updateQueriesOnly, updateBothPoints = false, true

// padRows returns the first rowCount rows of buffer, with rowCount rounded up to a multiple of alignment.
func padRows(buffer matrix.Dense, rowCount, alignment int) matrix.Dense {
	return buffer.Slice(0, (rowCount+alignment-1)/alignment*alignment)
}

// search compares each query with the points in probedCells[query], and calls visit with the k nearest. If symmetric is set,
// the queries are the points, and each pair updates the lists of both.
func (c *invertedFile) search(
	ctx context.Context, queries matrix.Rows, probedCells [][]int32, k int, symmetric bool, visit func(int, []Neighbor),
) error {
	width := queries.Width()
	filter := newCandidateFilter(len(probedCells), k, width)
	filter.symmetric = symmetric
	if symmetric {
		// Two points that probe each other's cells are compared twice, so reject duplicates.
		filter.isEligible = func(list, point int32) bool {
			return !slices.ContainsFunc(filter.lists[list].candidates, func(n Neighbor) bool { return n.Index == int(point) })
		}
	}
	norms := make([]float64, len(probedCells))
	tile := matrix.New(maxTileRows, width)
	buffer := matrix.New(pointBlockSize, width)
	for cell, cellQueries := range c.groupByCell(probedCells, math.MaxInt) {
		if len(cellQueries) == 0 {
			continue
		}
		for members := range slices.Chunk(c.members[cell], pointBlockSize) {
			block := padRows(buffer, len(members), pointAlignment)
			filter.setBlock(members, c.normaliser.gather(block, c.points, members).SquaredNorms())
			for tileQueries := range slices.Chunk(cellQueries, maxTileRows) {
				if err := ctx.Err(); err != nil {
					return err
				}
				c.normaliser.gather(tile, queries, tileQueries)
				err := c.matmul.CallAndView(func(products []float32) {
					for i, q := range tileQueries {
						if norms[q] == 0 {
							norms[q] = tile.Slice(i, i+1).SquaredNorms()[0]
						}
						filter.addCandidates(q, norms[q], products[i*block.Len():])
					}
				}, device.FromMatrix(padRows(tile, len(tileQueries), queryAlignment)), device.FromMatrix(block))
				if err != nil {
					return err
				}
			}
		}
	}
	// Queries in one cell share neighbours, so visiting them together keeps those rows in the CPU cache.
	for _, q := range slices.Concat(c.groupByCell(probedCells, ownCellOnly)...) {
		if err := ctx.Err(); err != nil {
			return err
		}
		queries.CopyRow(tile.Row(0), int(q))
		visit(int(q), filter.lists[q].finishRows(c.points, tile.Row(0), &buffer))
	}
	return nil
}
