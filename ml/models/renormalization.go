package models

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/nets"
)

// newRenormalization returns the layer that converts preprocessed rows to another target sum, as
// datasets.Preprocessing.ComputeConversion defines. A decoder can output values below 0, where ln(1 + ratio·(eˣ − 1)) may not
// exist, so there the layer continues along its tangent.
func newRenormalization(ratio float64, isLogarithmic bool) nets.Activation {
	// computeQuotient returns ratio + (1 − ratio)·e⁻ˣ for x ≥ 0, where the result is x + ln(quotient). It cannot overflow.
	computeQuotient := func(x *graph.Node) *graph.Node {
		return graph.AddScalar(graph.MulScalar(graph.Exp(graph.Neg(graph.MaxScalar(x, 0))), 1-ratio), ratio)
	}
	return func(x *graph.Node) (*graph.Node, func(x, y *graph.Node) *graph.Node) {
		if !isLogarithmic {
			return graph.MulScalar(x, ratio), func(x, _ *graph.Node) *graph.Node { return graph.MulScalar(graph.OnesLike(x), ratio) }
		}
		linearPart := graph.Add(graph.MaxScalar(x, 0), graph.MulScalar(graph.MinScalar(x, 0), ratio))
		computeSlope := func(x, _ *graph.Node) *graph.Node {
			return graph.MulScalar(graph.Reciprocal(computeQuotient(x)), ratio)
		}
		return graph.Add(linearPart, graph.Log(computeQuotient(x))), computeSlope
	}
}
