// Package metrics defines Riemannian metrics H(x) on the data space, and measures how far a decoder is from a
// scaled isometry under them. Throughout, m is the latent size, G is the m×m matrix that Pullback describes, and F is the
// distortion measure that Pullback.ComputeExact defines. Equation and appendix numbers refer to the IRAE paper.
package metrics

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/nets"
)

// Metric is an inner product that varies over the data space. H is never materialized as a matrix.
type Metric interface {
	// At returns the metric at the points x [n, d]: uᵀHv = exp(logScale)·(jvp(u)·jvp(v)).
	// logScale is [n], or nil where it is 0 everywhere.
	At(x *graph.Node) (jvp nets.JVP, logScale *graph.Node)
}

// Euclidean is the identity metric, H = I.
type Euclidean struct{}

// At implements Metric.
func (Euclidean) At(*graph.Node) (nets.JVP, *graph.Node) { return identityJVP, nil }

func identityJVP(tangents *graph.Node) *graph.Node { return tangents }

// Feature is H = KᵀK, equation 5, where K is the Jacobian of Network: it measures lengths in Network's feature space.
// Its pullback is positive definite only where K has rank m on the decoder's tangent space; see Tally.MedianRank.
type Feature struct{ Network nets.Frozen }

// At implements Metric.
func (f Feature) At(x *graph.Node) (nets.JVP, *graph.Node) {
	_, jvp := f.Network.Apply(nil, x)
	return jvp, nil
}

// Height is the metric H = (1 + x₃²)/20 · I of appendix A, for points of three or more dimensions.
type Height struct{}

// At implements Metric.
func (Height) At(x *graph.Node) (nets.JVP, *graph.Node) {
	height := graph.Reshape(graph.Slice(x, graph.AxisRange(), graph.AxisElem(2)), -1)
	return identityJVP, graph.Log(graph.DivScalar(graph.OnePlus(graph.Square(height)), 20))
}
