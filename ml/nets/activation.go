package nets

import (
	"fmt"

	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.
	"github.com/gomlx/gomlx/ml/layers/activation"
)

// Activation is an element-wise layer. It returns its output y, and a function that computes dy/dx from x and y or from a
// subset of their rows.
type Activation func(x *Node) (y *Node, slope func(x, y *Node) *Node)

// ParseActivation returns the activation named relu, silu, elu, tanh or sigmoid.
func ParseActivation(name string) (Activation, error) {
	if a, ok := map[string]Activation{"relu": relu, "silu": silu, "elu": elu, "tanh": tanh, "sigmoid": sigmoid}[name]; ok {
		return a, nil
	}
	return nil, fmt.Errorf("activation %q is not one of relu, silu, elu, tanh and sigmoid", name)
}

// Params implements Layer.
func (Activation) Params() []Param { return nil }

// Apply implements Layer. As with Linear, the JVP also accepts tangents for only the last rows of x.
func (a Activation) Apply(_ []*Node, x *Node) (*Node, JVP) {
	y, slope := a(x)
	var derivative *Node
	return y, func(t *Node) *Node {
		if derivative == nil {
			if skippedRowCount := x.Shape().Dim(0) - t.Shape().Dim(1); skippedRowCount > 0 {
				x, y = Slice(x, AxisRangeToEnd(skippedRowCount)), Slice(y, AxisRangeToEnd(skippedRowCount))
			}
			derivative = InsertAxes(slope(x, y), 0)
		}
		return Mul(t, derivative)
	}
}

// ReLU is max(x, 0). Its derivative is piecewise constant, so the JVP has no gradient with respect to x.
func ReLU() Activation { return relu }

func relu(x *Node) (*Node, func(x, y *Node) *Node) {
	return activation.Relu(x), func(_, y *Node) *Node { return StopGradient(Sign(y)) }
}

// SiLU is x·sigmoid(x).
func SiLU() Activation { return silu }

func silu(x *Node) (*Node, func(x, y *Node) *Node) {
	return activation.Swish(x), func(x, y *Node) *Node { return Add(y, Mul(activation.Apply(activation.TypeSigmoid, x), OneMinus(y))) }
}

func elu(x *Node) (*Node, func(x, y *Node) *Node) {
	// exp(min(x, 0)) is the derivative for either sign of x, and cannot overflow.
	slope := func(x, _ *Node) *Node { return Exp(Sub(x, activation.Relu(x))) }
	return Add(activation.Relu(x), AddScalar(slope(x, nil), -1)), slope
}

func tanh(x *Node) (*Node, func(x, y *Node) *Node) {
	return activation.Apply(activation.TypeTanh, x), func(_, y *Node) *Node { return OneMinus(Square(y)) }
}

func sigmoid(x *Node) (*Node, func(x, y *Node) *Node) {
	return activation.Apply(activation.TypeSigmoid, x), func(_, y *Node) *Node { return Mul(y, OneMinus(y)) }
}
