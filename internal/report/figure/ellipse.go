package figure

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const ellipseSegmentCount = 40

// ellipse has its centre at (x, y). Its first semi-axis is at angle, in radians, to the x axis.
type ellipse struct{ x, y, firstRadius, secondRadius, angle float64 }

// decomposeSymmetric returns the eigenvalues of a positive semidefinite 2×2 matrix, with the lesser one clamped at 0,
// and the angle of the greater one's eigenvector.
func decomposeSymmetric(s mat.Symmetric) (greater, lesser, angle float64) {
	mean, half := (s.At(0, 0)+s.At(1, 1))/2, (s.At(0, 0)-s.At(1, 1))/2
	radius := math.Hypot(half, s.At(0, 1))
	return mean + radius, max(mean-radius, 0), math.Atan2(s.At(0, 1), half) / 2
}

// newEquidistantEllipse returns the points (x, y) + v with vᵀgv = distance². Because g may be singular, an ellipse whose
// long radius would exceed maxRadius is scaled down to it, with the same shape.
func newEquidistantEllipse(x, y float64, g mat.Symmetric, distance, maxRadius float64) (_ ellipse, shrunk bool) {
	greater, lesser, angle := decomposeSymmetric(g)
	longRadius := min(distance/math.Sqrt(lesser), maxRadius)
	return ellipse{x, y, longRadius * math.Sqrt(lesser/greater), longRadius, angle}, longRadius == maxRadius
}

// fitGaussianEllipse fits a Gaussian to points [n, 2], and returns its contour at one standard deviation.
func fitGaussianEllipse(points *mat.Dense) ellipse {
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, points, nil)
	greater, lesser, angle := decomposeSymmetric(&covariance)
	x, y := stat.Mean(mat.Col(nil, 0, points), nil), stat.Mean(mat.Col(nil, 1, points), nil)
	return ellipse{x, y, math.Sqrt(greater), math.Sqrt(lesser), angle}
}

// appendEllipse appends the closed outline of e, scaled by factor. A NaN separates it from any earlier outline.
func (l *Line) appendEllipse(e ellipse, factor float64) {
	if len(l.X) > 0 {
		l.X, l.Y = append(l.X, nan()), append(l.Y, nan())
	}
	sin, cos := math.Sincos(e.angle)
	for i := range ellipseSegmentCount + 1 {
		v, u := math.Sincos(2 * math.Pi * float64(i%ellipseSegmentCount) / ellipseSegmentCount)
		u, v = factor*e.firstRadius*u, factor*e.secondRadius*v
		l.X, l.Y = append(l.X, float32(e.x+cos*u-sin*v)), append(l.Y, float32(e.y+sin*u+cos*v))
	}
}
