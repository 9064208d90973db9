package geodesic

import (
	"context"
	"math"
	"slices"

	"github.com/gomlx/compute/support/xslices"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
)

const (
	// A grid segment is split into splitFactor parts where the metric's scale changes so fast that the segment's error may
	// exceed the fraction maxSegmentError of the total length. This repeats up to maxSplitRounds times.
	splitFactor, maxSplitRounds = 4, 8
	maxSegmentError             = 1e-4
)

// sample is the midpoint-rule estimate for one grid segment. logLength includes logScale.
type sample struct{ logLength, logScale float64 }

// parseSamples converts the first two outputs of either latentSpace program from squared lengths to log lengths.
func parseSamples(out []device.Array) []sample {
	samples := make([]sample, len(out[0].Data))
	for i, squaredLength := range out[0].Data {
		logScale := float64(out[1].Data[i]) / 2
		samples[i] = sample{math.Log(float64(squaredLength))/2 + logScale, logScale}
	}
	return samples
}

func getLogLengths(samples []sample) []float64 {
	return xslices.Map(samples, func(s sample) float64 { return s.logLength })
}

// measurePath integrates √(żᵀGż) along a path, on a grid much finer than the chords that the search uses.
func (s *latentSpace) measurePath(ctx context.Context, knots polyline) (measuredPath, error) {
	// Half of the grid points are spread evenly over the segments, because segments are short where G is large. The other
	// half are spread by latent distance, so that a long segment cannot skip such a region.
	lengths := knots.computeSegmentLengths()
	totalLength := max(floats.Sum(lengths), math.SmallestNonzeroFloat64)
	grid := knots.subdivide(func(segment int) int {
		evenShare, distanceShare := 1/float64(len(lengths)), lengths[segment]/totalLength
		return int(math.Round(float64(s.budget.gridSize) / 2 * (evenShare + distanceShare)))
	})
	samples := make([]sample, grid.countSegments())
	staleSegments := xslices.Iota(0, grid.countSegments())
	for round := 0; len(staleSegments) > 0; round++ {
		if err := s.sampleSegments(ctx, grid, staleSegments, samples); err != nil {
			return measuredPath{}, err
		}
		if round == maxSplitRounds || grid.countSegments() > splitFactor*s.budget.gridSize {
			break
		}
		grid, samples, staleSegments = splitSteepSegments(grid, samples)
	}
	logLengths := getLogLengths(samples)
	m := measuredPath{knots: knots, grid: grid, arc: make([]float64, len(grid)), logUnit: max(slices.Max(logLengths), -math.MaxFloat64)}
	for i, log := range logLengths {
		m.arc[i+1] = m.arc[i] + math.Exp(log-m.logUnit)
	}
	return m, nil
}

// sampleSegments recomputes samples[i] for each index i in staleSegments.
func (s *latentSpace) sampleSegments(ctx context.Context, grid polyline, staleSegments []int, samples []sample) error {
	for segments := range slices.Chunk(staleSegments, blockSize) {
		if err := ctx.Err(); err != nil {
			return err
		}
		midpoints, vectors := make(polyline, blockSize), make(polyline, blockSize)
		for i := range blockSize {
			segment := segments[i%len(segments)] // The last block is padded with repeats.
			midpoints[i], vectors[i] = grid.interpolate(float64(segment)+0.5), grid.getSegmentVector(segment)
		}
		out, err := s.tangents.Call(device.FromMatrix(midpoints.toMatrix()), device.FromMatrix(vectors.toMatrix()))
		if err != nil {
			return err
		}
		for i, result := range parseSamples(out)[:len(segments)] {
			samples[segments[i]] = result
		}
	}
	return nil
}

// splitSteepSegments subdivides the segments across which the metric's scale changes too much. staleSegments lists the
// new segments, which need samples. A raw density can concentrate nearly all arc length in a millionth of a path.
func splitSteepSegments(grid polyline, samples []sample) (finer polyline, finerSamples []sample, staleSegments []int) {
	logTotal := floats.LogSumExp(getLogLengths(samples))
	partCounts := make([]int, len(samples))
	for i, current := range samples {
		before, after := samples[max(i-1, 0)], samples[min(i+1, len(samples)-1)]
		logScaleChange := max(math.Abs(current.logScale-before.logScale), math.Abs(current.logScale-after.logScale))
		// With c = logScaleChange, the mean scale over the segment is below 1 + eᶜ·c²/24 times the scale at the midpoint.
		partCounts[i] = 1
		if math.Exp(current.logLength+logScaleChange-logTotal)*logScaleChange*logScaleChange/24 > maxSegmentError {
			partCounts[i] = splitFactor
			staleSegments = append(staleSegments, xslices.Iota(len(finerSamples), splitFactor)...)
		}
		for range partCounts[i] {
			finerSamples = append(finerSamples, current)
		}
	}
	return grid.subdivide(func(segment int) int { return partCounts[segment] }), finerSamples, staleSegments
}
