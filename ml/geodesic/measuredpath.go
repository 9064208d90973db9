package geodesic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// measuredPath is a path with its arc lengths.
type measuredPath struct {
	knots polyline
	// grid is the same path in short segments. The arc length up to grid[i] is exp(logUnit)·arc[i].
	grid    polyline
	arc     []float64
	logUnit float64
}

// getRelativeLength returns the path's length in units of exp(logUnit).
func (m measuredPath) getRelativeLength() float64 { return m.arc[len(m.arc)-1] }

func (m measuredPath) isFinite() bool { return !math.IsNaN(m.getRelativeLength()) }

func (m measuredPath) logLength() float64 { return m.logUnit + math.Log(m.getRelativeLength()) }

// isShorterThan reports whether m is shorter than other by more than float32's rounding error. It is false if m is not finite.
func (m measuredPath) isShorterThan(other measuredPath) bool {
	return m.logLength() < other.logLength()-1e-6
}

// findEvenPositions returns pointCount grid positions that are evenly spaced in cumulative, which has a non-decreasing value
// for each grid point.
func findEvenPositions(pointCount int, cumulative []float64) []float64 {
	last := len(cumulative) - 1
	positions := make([]float64, pointCount)
	for i := 1; i < pointCount-1 && cumulative[last] > 0; i++ {
		target := cumulative[last] * float64(i) / float64(pointCount-1)
		after, _ := slices.BinarySearch(cumulative, target)
		positions[i] = float64(after) - (cumulative[after]-target)/(cumulative[after]-cumulative[after-1])
	}
	positions[pointCount-1] = float64(last)
	return positions
}

// resampleByLatentDistance returns pointCount points that are evenly spaced in Euclidean distance along the path.
func (m measuredPath) resampleByLatentDistance(pointCount int) Path {
	distances := append([]float64{0}, m.grid.computeSegmentLengths()...)
	return m.interpolatePath(findEvenPositions(pointCount, floats.CumSum(distances, distances)))
}

// resampleByArcLength returns pointCount points that are evenly spaced in arc length, or in latent distance if the length is 0.
func (m measuredPath) resampleByArcLength(pointCount int) Path {
	if m.getRelativeLength() == 0 {
		return m.resampleByLatentDistance(pointCount)
	}
	return m.interpolatePath(findEvenPositions(pointCount, m.arc))
}

// interpolatePath returns the points and arc lengths at fractional grid positions.
func (m measuredPath) interpolatePath(positions []float64) Path {
	unit := math.Exp(m.logUnit)
	var points polyline
	var lengths []float64
	for _, position := range positions {
		segment, fraction := math.Modf(position)
		before, after := m.arc[int(segment)], m.arc[int(math.Ceil(position))]
		points = append(points, m.grid.interpolate(position))
		lengths = append(lengths, unit*(before+fraction*(after-before)))
	}
	return Path{Points: points.toMatrix(), Length: unit * m.getRelativeLength(), Lengths: lengths}
}
