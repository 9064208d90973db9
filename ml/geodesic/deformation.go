package geodesic

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// parameterScale is the relative change of a typical segment under parameters of norm 1, the norm of L-BFGS's first step.
const parameterScale = 0.2

// deformation parameterizes the paths that share start's end points. The parameters [segments·m] change each segment in
// proportion to that segment's length. With the knots themselves as parameters, the energy's condition number would grow with segments²
// and with the range of G's scale along the path.
type deformation struct {
	start polyline
	// Segment i changes by scales[i] times its parameters, minus corrections[i] times the sum of those changes over all
	// segments. The corrections sum to 1, which keeps the last knot fixed.
	scales, corrections []float64
}

func newDeformation(start polyline) deformation {
	d := deformation{start: start, scales: start.computeSegmentLengths(), corrections: make([]float64, start.countSegments())}
	floats.Scale(parameterScale*math.Sqrt(float64(start.countSegments())), d.scales)
	floats.MulTo(d.corrections, d.scales, d.scales)
	floats.Scale(1/floats.Sum(d.corrections), d.corrections)
	return d
}

func (d deformation) countParams() int { return d.start.countSegments() * len(d.start[0]) }

func (d deformation) getSegmentParams(segment int, params []float64) []float64 {
	m := len(d.start[0])
	return params[segment*m : (segment+1)*m]
}

// apply returns the deformed path.
func (d deformation) apply(params []float64) polyline {
	m, segmentCount := len(d.start[0]), d.start.countSegments()
	sum, shift := make([]float64, m), make([]float64, m)
	for segment, scale := range d.scales {
		floats.AddScaled(sum, scale, d.getSegmentParams(segment, params))
	}
	knots := polyline{d.start[0]}
	for segment := range segmentCount - 1 {
		floats.AddScaled(shift, d.scales[segment], d.getSegmentParams(segment, params))
		floats.AddScaled(shift, -d.corrections[segment], sum)
		knots = append(knots, floats.AddTo(make([]float64, m), d.start[segment+1], shift))
	}
	return append(knots, d.start[segmentCount])
}

// backpropagate writes to dst the gradient with respect to the parameters, given the gradient with respect to the knots.
func (d deformation) backpropagate(dst []float64, gradient polyline) {
	m := len(d.start[0])
	suffixSum, weightedSum := make([]float64, m), make([]float64, m)
	for segment := d.start.countSegments() - 1; segment >= 0; segment-- {
		copy(d.getSegmentParams(segment, dst), suffixSum)
		floats.AddScaled(weightedSum, d.corrections[segment], suffixSum)
		floats.Add(suffixSum, gradient[segment])
	}
	for segment, scale := range d.scales {
		floats.Sub(d.getSegmentParams(segment, dst), weightedSum)
		floats.Scale(scale, d.getSegmentParams(segment, dst))
	}
}
