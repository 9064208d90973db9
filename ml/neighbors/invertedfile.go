package neighbors

import (
	"context"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// k-means runs lloydIterationCount iterations on a sample of samplesPerCell rows per cell.
const (
	lloydIterationCount = 4
	samplesPerCell      = 24
)

// ownCellOnly is the cell count that selects only the cell of a row's nearest centroid.
const ownCellOnly = 1

// invertedFile is an inverted file (IVF) index. Each point is in the cell of the nearest of about √n k-means centroids,
// and a query probes only the cells of its nearest centroids.
type invertedFile struct {
	device     *device.Device
	matmul     *device.Program
	normaliser normaliser
	points     matrix.Rows
	centroids  matrix.Dense
	// nearestCells[point] lists the point's nearest cells, its own first. members[cell] lists the cell's points.
	nearestCells, members [][]int32
}

// newInvertedFile indexes points. maxAbs is the largest absolute value of the points and of the future queries,
// and nearestCellCount is the length of each list in nearestCells.
func newInvertedFile(
	ctx context.Context, d *device.Device, points matrix.Rows, maxAbs float32, nearestCellCount, seed int,
) (*invertedFile, error) {
	if !isFinite(maxAbs) {
		return nil, errNotFinite
	}
	cellCount := int(math.Sqrt(float64(points.Len())))
	sampleIndices := random.Stream(seed, "cells", 0).Perm(points.Len())[:cellCount*samplesPerCell]
	sample := matrix.Gather(points, sampleIndices)
	c := &invertedFile{device: d, points: points, centroids: sample.Slice(0, cellCount), normaliser: newNormaliser(sample, maxAbs)}
	for range lloydIterationCount {
		assignments, err := c.findNearestCells(ctx, sample, ownCellOnly)
		if err != nil {
			return nil, err
		}
		means := make([]float32, 0, len(c.centroids.Data))
		for _, members := range c.groupByCell(assignments, ownCellOnly) {
			if len(members) > 0 {
				means = append(means, matrix.Mean(matrix.GatherView(sample, members))...)
			}
		}
		c.centroids.Data = means
	}
	var err error
	c.nearestCells, err = c.findNearestCells(ctx, points, nearestCellCount)
	if err != nil {
		return nil, err
	}
	c.members = c.groupByCell(c.nearestCells, ownCellOnly)
	c.matmul, err = d.CompileRowMatmul()
	return c, err
}

func (c *invertedFile) close() { c.matmul.Close() }

// findNearestCells returns, for each row, the n cells with the nearest centroids, nearest first.
func (c *invertedFile) findNearestCells(ctx context.Context, rows matrix.Rows, n int) ([][]int32, error) {
	n = min(n, c.centroids.Len())
	lists := make([][]int32, rows.Len())
	return lists, searchBruteForce(ctx, c.device, c.normaliser, c.centroids, rows, n, nil, func(q int, found []Neighbor) {
		lists[q] = make([]int32, n)
		for rank, centre := range found[:n] {
			lists[q][rank] = int32(centre.Index)
		}
	})
}

// groupByCell returns, for each cell, the rows that have it among the first n entries of lists[row].
func (c *invertedFile) groupByCell(lists [][]int32, n int) [][]int32 {
	rows := make([][]int32, c.centroids.Len())
	for row, list := range lists {
		for _, cell := range list[:min(n, len(list))] {
			rows[cell] = append(rows[cell], int32(row))
		}
	}
	return rows
}

// calibrateProbeCount returns the number of cells that a query must probe to reach the given recall of its k neighbours. It
// measures that by exhaustive search for a sample of the points, so unclustered data lowers speed instead of recall.
func (c *invertedFile) calibrateProbeCount(ctx context.Context, k int, recall float64, seed int) (int, error) {
	sample := matrix.Gather(c.points, random.Stream(seed, "probes", 0).Perm(c.points.Len())[:maxTileRows])
	probedCells, err := c.findNearestCells(ctx, sample, len(c.members))
	if err != nil {
		return 0, err
	}
	var requiredProbes []int
	// Skip the first result, which is the sampled point itself.
	err = c.search(ctx, sample, probedCells, k+1, updateQueriesOnly, func(q int, found []Neighbor) {
		for _, n := range found[1:min(k+1, len(found))] {
			requiredProbes = append(requiredProbes, slices.Index(probedCells[q], c.nearestCells[n.Index][0])+1)
		}
	})
	if err != nil {
		return 0, err
	}
	slices.Sort(requiredProbes)
	// Any choice of probed cells, even the smallest ones, must contain at least k points in total.
	bySize := slices.SortedFunc(slices.Values(c.members), func(a, b []int32) int { return len(a) - len(b) })
	minProbeCount := 0
	for pointCount := 0; pointCount < k && minProbeCount < len(bySize); minProbeCount++ {
		pointCount += len(bySize[minProbeCount])
	}
	return max(minProbeCount, requiredProbes[int(recall*float64(len(requiredProbes)))]), nil
}
