package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// StartupPointCount is the number of random points that TPE needs before it proposes any.
	StartupPointCount = 8
	// goodFraction is the fraction of the points so far, by rank, that count as good.
	goodFraction = 0.15
	// proposalCount is the number of points that Propose draws from the density of the good points.
	proposalCount = 32
	// categoricalWeight is the probability that a kernel keeps its center's category. Otherwise it picks one uniformly.
	categoricalWeight = 0.7
)

// Propose is the tree-structured Parzen estimator (Bergstra, Bardenet, Bengio and Kégl, 2011), with kernels over all
// dimensions at once. It returns points, best first, by the ratio of the density of the good points so far to that of the
// others. A point without a score counts as bad, so the points of one batch repel each other.
func Propose(dimensions []Dimension, seed int, points [][]float64, scores []Score) [][]float64 {
	good, bad := parzenMixture{dimensions: dimensions}, parzenMixture{dimensions: dimensions}
	for rank, i := range Rank(scores) {
		if float64(rank) < goodFraction*float64(len(scores)) && !math.IsNaN(scores[i].Selection) {
			good.centers = append(good.centers, points[i])
		} else {
			bad.centers = append(bad.centers, points[i])
		}
	}
	// Kernels narrow as points are added, by Scott's rule.
	continuousCount := len(slices.DeleteFunc(slices.Clone(dimensions), func(d Dimension) bool { return d.Choices > 0 }))
	good.bandwidth = 0.2 * math.Pow(float64(max(1, len(points))), -1/float64(continuousCount+4))
	bad.bandwidth = good.bandwidth
	rng := newRandomStream(seed, "tpe", len(points))
	proposals := make([][]float64, proposalCount)
	for i := range proposals {
		proposals[i] = good.sample(rng)
	}
	goodDensities, badDensities := good.computeDensities(proposals), bad.computeDensities(proposals)
	ratios := make([]float64, proposalCount)
	for i := range ratios {
		ratios[i] = goodDensities[i] / badDensities[i]
	}
	var best [][]float64
	for _, i := range sortIndices(proposalCount, func(a, b int) int { return cmp.Compare(ratios[b], ratios[a]) }) {
		best = append(best, proposals[i])
	}
	return best
}

// parzenMixture is an equal mixture of the uniform density and a kernel at each center: a Gaussian truncated to the unit cube.
type parzenMixture struct {
	dimensions []Dimension
	centers    [][]float64
	bandwidth  float64
}

func (p parzenMixture) sample(rng *rand.Rand) []float64 {
	point := make([]float64, len(p.dimensions))
	center := rng.IntN(len(p.centers) + 1)
	for i, d := range p.dimensions {
		point[i] = rng.Float64()
		switch {
		case center == len(p.centers): // The uniform component.
		case d.Choices == 0:
			point[i] = sampleTruncatedNormal(rng, p.centers[center][i], p.bandwidth)
		case rng.Float64() < categoricalWeight:
			point[i] = p.centers[center][i]
		}
	}
	return point
}

// sampleTruncatedNormal draws from a normal distribution that is restricted to [0, 1).
func sampleTruncatedNormal(rng *rand.Rand, mean, deviation float64) float64 {
	for {
		value := mean + deviation*rng.NormFloat64()
		if value >= 0 && value < 1 {
			return value
		}
	}
}

// computeDensities returns the mixture's density at each of points.
func (p parzenMixture) computeDensities(points [][]float64) []float64 {
	densities := slices.Repeat([]float64{1}, len(points)) // The uniform component.
	kernels := make([]float64, len(points))
	for _, center := range p.centers {
		for n := range kernels {
			kernels[n] = 1
		}
		for i, d := range p.dimensions {
			choices := float64(d.Choices)
			switch d.Choices {
			case 0:
				normal := distuv.Normal{Mu: center[i], Sigma: p.bandwidth}
				mass := normal.CDF(1) - normal.CDF(0)
				for n, point := range points {
					kernels[n] *= normal.Prob(point[i]) / mass
				}
			case 1: // The factor is 1.
			default:
				for n, point := range points {
					if int(point[i]*choices) == int(center[i]*choices) {
						kernels[n] *= 1 - categoricalWeight + categoricalWeight*choices
					} else {
						kernels[n] *= 1 - categoricalWeight
					}
				}
			}
		}
		for n, kernel := range kernels {
			densities[n] += kernel
		}
	}
	for n := range densities {
		densities[n] /= float64(len(p.centers) + 1)
	}
	return densities
}
