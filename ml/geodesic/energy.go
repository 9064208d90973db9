package geodesic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
)

// energy is the sum of a path's squared chord lengths, which a constant-speed geodesic minimizes. The search minimizes its
// logarithm, whose gradient is independent of the scale of G.
type energy struct {
	log float64
	// gradient is the gradient of log with respect to each knot.
	gradient polyline
	// logLength is the logarithm of the sum of the chord lengths.
	logLength float64
}

// computeEnergy requires the total number of chords to be a multiple of blockSize.
func (s *latentSpace) computeEnergy(ctx context.Context, knots polyline, chordsPerSegment int) (energy, error) {
	points := knots.subdivideEvenly(chordsPerSegment).toMatrix()
	var logLengths, maxLogScales []float64
	var gradients []device.Array
	for first := 0; first < points.Len()-1; first += blockSize {
		if err := ctx.Err(); err != nil {
			return energy{}, err
		}
		out, err := s.chords.Call(device.FromMatrix(points.Slice(first, first+blockSize+1)))
		if err != nil {
			return energy{}, err
		}
		logLengths = append(logLengths, getLogLengths(parseSamples(out))...)
		logScale, gradient := out[1], out[2]
		maxLogScales = append(maxLogScales, float64(slices.Max(logScale.Data)))
		gradients = append(gradients, gradient)
	}
	e := energy{logLength: floats.LogSumExp(logLengths), gradient: knots.zerosLike()}
	floats.Scale(2, logLengths) // They are now the logarithms of the squared lengths.
	e.log = floats.LogSumExp(logLengths)
	for blockIndex, gradient := range gradients {
		weight := math.Exp(maxLogScales[blockIndex] - e.log)
		for i, v := range gradient.Data {
			// Each point is a linear interpolation of two knots, so the point's gradient is split between the two.
			position := float64(blockIndex*blockSize+i/points.Cols) / float64(chordsPerSegment)
			j := i % points.Cols
			segment, fraction := math.Modf(position)
			e.gradient[int(segment)][j] += weight * (1 - fraction) * float64(v)
			e.gradient[int(math.Ceil(position))][j] += weight * fraction * float64(v)
		}
	}
	return e, nil
}

func (e energy) isFinite() bool {
	sum := e.log
	for _, g := range e.gradient {
		sum += floats.Sum(g)
	}
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}
