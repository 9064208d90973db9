package tsne

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/sparse"
)

const (
	// A row has affinities with its neighborsPerPerplexity × perplexity nearest rows.
	neighborsPerPerplexity = 3

	// The search for the precision β of a row's Gaussian stops when the entropy is within entropyTolerance nats of its target.
	entropyTolerance    = 1e-6
	maxCalibrationSteps = 64
	// maxLogPrecision bounds |log β|. Squared distances between float32 rows lie between e⁻²⁰⁷ and about e²⁰⁰.
	maxLogPrecision = 250
)

// edge is the affinity pᵢⱼ of a row i with the row j = neighbor.
type edge struct {
	neighbor int32
	affinity float32
}

// affinityGraph lists the edges of each row. The affinities are symmetric, so only the lower row of a pair has the edge, and
// the affinities of all edges sum to ½.
type affinityGraph [][]edge

// countNeighbors returns the number of neighbours that a row has among candidateCount other rows.
func countNeighbors(perplexity float64, candidateCount int) int {
	return min(int(neighborsPerPerplexity*perplexity), candidateCount)
}

// newAffinityGraph computes pᵢⱼ = (p(j|i) + p(i|j))/2n for n distinct rows. Row i has the index graphIndices[i] in the result.
func newAffinityGraph(ctx context.Context, d *device.Device, rows matrix.Rows, graphIndices []int, options Options) (affinityGraph, error) {
	rowCount := rows.Len()
	neighborCount := countNeighbors(options.Perplexity, rowCount-1)
	entries := make([]sparse.Entry, rowCount*neighborCount)
	err := neighbors.SearchAllPairsApproximate(ctx, d, rows, neighborCount+1, options.Seed, func(row int, found []neighbors.Neighbor) {
		others := found[1 : neighborCount+1] // found[0] is the row itself.
		for rank, probability := range computeConditionalProbabilities(others, options.Perplexity) {
			i, j := int32(graphIndices[row]), int32(graphIndices[others[rank].Index])
			entries[row*neighborCount+rank] = sparse.Entry{Row: min(i, j), Column: max(i, j), Value: probability}
		}
	})
	if err != nil {
		return nil, err
	}
	upperTriangle := sparse.New(rowCount, entries, sparse.Sum)
	edges := make([]edge, len(upperTriangle.Columns))
	for offset, column := range upperTriangle.Columns {
		edges[offset] = edge{neighbor: column, affinity: float32(upperTriangle.Values[offset] / float64(2*rowCount))}
	}
	graph := make(affinityGraph, rowCount)
	for i := range graph {
		graph[i] = edges[upperTriangle.Starts[i]:upperTriangle.Starts[i+1]]
	}
	return graph, nil
}

// computeConditionalProbabilities returns p(j|i) ∝ exp(−β·dᵢⱼ²) for the neighbours j of a row i, which must be sorted by
// distance. It chooses β so that the entropy is log(perplexity). If more than perplexity neighbours tie for the nearest there
// is no such β, and those neighbours share the probability equally.
func computeConditionalProbabilities(found []neighbors.Neighbor, perplexity float64) []float64 {
	// Subtracting the smallest squared distance keeps the largest exponential at 1.
	offsets := make([]float64, len(found))
	for j, neighbor := range found {
		offsets[j] = neighbor.SquaredDistance - found[0].SquaredDistance
	}
	probabilities := make([]float64, len(found))
	// The entropy decreases with log β. Newton's method finds the root, with bisection whenever a step leaves (low, high).
	low, high := float64(-maxLogPrecision), float64(maxLogPrecision)
	logPrecision := min(-math.Log(offsets[len(offsets)/neighborsPerPerplexity]), high)
	for range maxCalibrationSteps {
		entropy, slope := evaluateGaussian(probabilities, offsets, math.Exp(logPrecision))
		excess := entropy - math.Log(perplexity)
		if math.Abs(excess) < entropyTolerance {
			break
		}
		if excess > 0 {
			low = logPrecision
		} else {
			high = logPrecision
		}
		logPrecision -= excess / slope
		if !(logPrecision > low && logPrecision < high) {
			logPrecision = (low + high) / 2
		}
	}
	return probabilities
}

// evaluateGaussian sets probabilities[j] ∝ exp(−precision·offsets[j]). It returns their entropy, and the derivative of the
// entropy with respect to log(precision).
func evaluateGaussian(probabilities, offsets []float64, precision float64) (entropy, slope float64) {
	var total, firstMoment, secondMoment float64
	for j, offset := range offsets {
		exponent := precision * offset
		weight := math.Exp(-exponent)
		probabilities[j] = weight
		total += weight
		firstMoment += weight * exponent
		secondMoment += weight * exponent * exponent
	}
	floats.Scale(1/total, probabilities)
	mean := firstMoment / total
	variance := secondMoment/total - mean*mean
	return math.Log(total) + mean, -variance
}
