package nets

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
)

// Linear is x·Wᵀ + b, initialized like torch.nn.Linear.
type Linear struct{ In, Out int }

// isTransposed reports whether the weights are stored as Wᵀ [in, out]. With the smaller dimension first, the matmul of
// their gradient transposes the smaller operand.
func (l Linear) isTransposed() bool { return l.In < l.Out }

// Params implements Layer.
func (l Linear) Params() []Param {
	bound := 1 / math.Sqrt(float64(l.In))
	weight := Param{Name: "weight", Dims: []int{l.Out, l.In}, Bound: bound}
	if l.isTransposed() {
		weight.Dims = []int{l.In, l.Out}
		weight.Torch = &TorchLayout{Dims: []int{l.Out, l.In}, ForEachIndex: func(visit func(native, torch int)) {
			for i := range l.In {
				for o := range l.Out {
					visit(i*l.Out+o, o*l.In+i)
				}
			}
		}}
	}
	return []Param{weight, {Name: "bias", Dims: []int{l.Out}, Bound: bound}}
}

// Apply implements Layer. It avoids GoMLX's fused dense operation, whose gradient adds partial sums in the order
// in which threads finish, and so is not reproducible bit for bit.
func (l Linear) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	inputAxis := 1
	if l.isTransposed() {
		inputAxis = 0
	}
	matmul := func(t *graph.Node) *graph.Node {
		return graph.DotGeneral(t, []int{t.Rank() - 1}, nil, weights[0], []int{inputAxis}, nil)
	}
	return graph.Add(matmul(x), BroadcastChannels(weights[1], x)), matmul
}
