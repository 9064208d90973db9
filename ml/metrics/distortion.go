package metrics

import (
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/nets"
)

// minMeanTrace prevents 0/0 for a constant decoder, whose F and gradient are then 0.
const minMeanTrace = 1e-30

// Pullback is G(z) = JᵀHJ for a batch of embeddings z, where J is the decoder's Jacobian and H the metric at its output.
type Pullback struct {
	z        *Node
	jvp      nets.JVP
	logScale *Node
}

// NewPullback returns the pullback of metric at embeddings z [n, m]. x [n, d] and jacobian are the decoder's output and
// JVP at z.
func NewPullback(metric Metric, z, x *Node, jacobian nets.JVP) Pullback {
	jvp, logScale := metric.At(x)
	return Pullback{z: z, jvp: func(t *Node) *Node { return jvp(jacobian(t)) }, logScale: logScale}
}

// Gram returns G as exp(logScale [n]) · gram [n, m, m].
func (p Pullback) Gram() (gram, logScale *Node) {
	g := p.z.Graph()
	dtype := p.z.DType()
	n, m := p.z.Shape().Dim(0), p.z.Shape().Dim(1)
	basis := buildDiagonalMask(g, shapes.Make(dtype, m, n, m), 0, 2)
	// With the batch axis first, the matmul's gradient needs no transposes.
	columns := Transpose(p.jvp(basis), 0, 1)
	logScale = p.logScale
	if logScale == nil {
		logScale = Zeros(g, shapes.Make(dtype, n))
	}
	// Both operands are the same node, so one matmul with the symmetrized cotangent gives the whole gradient.
	gram = DotGeneral(columns, []int{2}, []int{0}, StopGradient(columns), []int{2}, []int{0})
	return IdentityWithCustomGradient(gram, func(_, g *Node) *Node { return Add(g, Transpose(g, 1, 2)) }), logScale
}

// ComputeExact returns F = mean Tr(G²) / (mean Tr G)², equation 2. Its minimum is 1/m, at G = cI.
func (p Pullback) ComputeExact() *Node {
	gram, _ := p.Gram()
	gram = Mul(gram, InsertAxes(p.computeWeights(), -1, -1))
	trace := ReduceSum(Mul(gram, buildDiagonalMask(gram.Graph(), gram.Shape(), 1, 2)), 1, 2)
	normalizer := computeNormalizer(trace)
	return computeTraceRatio(ReduceSum(Square(Div(gram, normalizer)), 1, 2), Div(trace, normalizer))
}

// EstimateHutchinson estimates F from Gaussian probes v [n, m], one for each embedding: Tr G ≈ vᵀGv and Tr G² ≈ |Gv|².
//
// Gv is the gradient of ½vᵀGv. Differentiating it again fails in some layers, so u = Gv is held constant in
// 2uᵀGv - |u|², which has both the value and the gradient of |Gv|².
func (p Pullback) EstimateHutchinson(v *Node) *Node {
	weights := p.computeWeights()
	innerProduct := func(a, b *Node) *Node { return Mul(weights, ReduceSum(Mul(a, b), 0, 2)) }
	tangent := p.jvp(InsertAxes(v, 0))
	trace := innerProduct(tangent, tangent)
	normalizer := computeNormalizer(trace)
	trace = Div(trace, normalizer)
	u := StopGradient(autodiff.Gradient(MulScalar(ReduceAllSum(trace), 0.5), v)[0])
	cross := Div(innerProduct(p.jvp(InsertAxes(u, 0)), tangent), normalizer)
	return computeTraceRatio(Sub(MulScalar(cross, 2), ReduceSum(Square(u), 1)), trace)
}

// computeWeights returns H's scales [n] divided by the largest in the batch. F is invariant to a common factor.
func (p Pullback) computeWeights() *Node {
	if p.logScale == nil {
		return Ones(p.z.Graph(), shapes.Make(p.z.DType(), p.z.Shape().Dim(0)))
	}
	return Exp(Sub(p.logScale, StopGradient(ReduceAllMax(p.logScale))))
}

// computeNormalizer returns the mean trace with its gradient stopped. Dividing G by it changes neither F nor F's gradient,
// and keeps the fourth powers in that gradient within float32's range when G is very small, as it is early in training.
func computeNormalizer(trace *Node) *Node {
	return StopGradient(MaxScalar(ReduceAllMean(trace), minMeanTrace))
}

// computeTraceRatio returns F from Tr(G²) [n] and Tr G [n] of a normalized G. The mean trace is 1, or near 0 for a constant
// decoder, so only that case reaches the denominator's lower bound of 0.25.
func computeTraceRatio(traceOfSquare, trace *Node) *Node {
	return Div(ReduceAllMean(traceOfSquare), MaxScalar(Square(ReduceAllMean(trace)), 0.25))
}

// buildDiagonalMask returns an array that is 1 where the indices along the two axes are equal, and 0 elsewhere.
func buildDiagonalMask(g *Graph, shape shapes.Shape, firstAxis, secondAxis int) *Node {
	return ConvertDType(Equal(Iota(g, shape, firstAxis), Iota(g, shape, secondAxis)), shape.DType)
}
