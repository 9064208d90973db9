package geodesic

import (
	"slices"

	"github.com/gomlx/compute/support/xslices"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/matrix"
)

// polyline lists the knots of a piecewise linear path in the latent space. Position i + ½ is the midpoint of segment i.
type polyline [][]float64

func newPolyline(points matrix.Dense) polyline {
	p := make(polyline, points.Len())
	for i := range p {
		p[i] = xslices.Map(points.Row(i), func(v float32) float64 { return float64(v) })
	}
	return p
}

// toMatrix rounds the knots to float32.
func (p polyline) toMatrix() matrix.Dense {
	points := matrix.New(len(p), len(p[0]))
	for i, knot := range p {
		for j, v := range knot {
			points.Row(i)[j] = float32(v)
		}
	}
	return points
}

// zerosLike returns a polyline of p's shape with all knots at the origin.
func (p polyline) zerosLike() polyline { return newPolyline(matrix.New(len(p), len(p[0]))) }

func (p polyline) countSegments() int { return len(p) - 1 }

// getSegmentVector returns the vector from the start of a segment to its end.
func (p polyline) getSegmentVector(segment int) []float64 {
	return floats.SubTo(make([]float64, len(p[0])), p[segment+1], p[segment])
}

// computeSegmentLengths returns each segment's Euclidean length.
func (p polyline) computeSegmentLengths() []float64 {
	lengths := make([]float64, p.countSegments())
	for i := range lengths {
		lengths[i] = floats.Distance(p[i], p[i+1], 2)
	}
	return lengths
}

func (p polyline) interpolate(position float64) []float64 {
	segment := int(position)
	point := slices.Clone(p[segment])
	if fraction := position - float64(segment); fraction > 0 {
		floats.AddScaled(point, fraction, p.getSegmentVector(segment))
	}
	return point
}

// subdivide returns the same path with segment i split into parts(i) equal segments.
func (p polyline) subdivide(parts func(segment int) int) polyline {
	var finer polyline
	for segment := range p.countSegments() {
		n := parts(segment)
		for i := range n {
			finer = append(finer, p.interpolate(float64(segment)+float64(i)/float64(n)))
		}
	}
	return append(finer, p[p.countSegments()])
}

func (p polyline) subdivideEvenly(parts int) polyline {
	return p.subdivide(func(int) int { return parts })
}
