// Package nets builds networks whose layers define their Jacobian-vector product (JVP). A JVP is then an ordinary
// forward computation, and a loss that contains one needs only first-order gradients.
package nets

import (
	"fmt"
	"strings"

	"github.com/gomlx/compute/support/xslices"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/random"
)

// JVP multiplies tangents by a Jacobian. At inputs [n, in...] it maps [k, n, in...] to [k, n, out...], for any k.
type JVP func(tangents *graph.Node) *graph.Node

// Layer is a differentiable map between rows, or between images [n, height, width, channels].
type Layer interface {
	// Params describes the layer's weights, in the order that Apply takes them.
	Params() []Param
	// Apply returns the output and the JVP at x. The JVP adds nothing to the graph unless it is called.
	Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP)
}

// Param describes one array of weights, named as in PyTorch.
type Param struct {
	Name string
	Dims []int
	// The initial values are uniform in Center ± Bound.
	Center, Bound float64
	// Torch is PyTorch's layout of the array, or nil if this package uses the same layout.
	Torch *TorchLayout
}

// TorchLayout describes how a PyTorch state_dict stores an array.
type TorchLayout struct {
	Dims []int
	// ForEachIndex calls visit with each weight's flat index in this package's array and in PyTorch's.
	ForEachIndex func(visit func(native, torch int))
}

// FromTorch returns PyTorch's array in this package's layout.
func (p Param) FromTorch(torch []float32) device.Array {
	if p.Torch == nil {
		return device.Array{Dims: p.Dims, Data: torch}
	}
	native := make([]float32, device.CountElements(p.Dims))
	p.Torch.ForEachIndex(func(i, j int) { native[i] = torch[j] })
	return device.Array{Dims: p.Dims, Data: native}
}

// toTorch is the inverse of FromTorch. Kernel taps that this package omits are 0.
func (p Param) toTorch(native []float32) []float32 {
	if p.Torch == nil {
		return native
	}
	torch := make([]float32, device.CountElements(p.Torch.Dims))
	p.Torch.ForEachIndex(func(i, j int) { torch[j] = native[i] })
	return torch
}

// TorchDims returns the shape of PyTorch's array.
func (p Param) TorchDims() []int {
	if p.Torch == nil {
		return p.Dims
	}
	return p.Torch.Dims
}

// InitWeights draws the initial weights. Each array depends only on seed and its own Param.
func InitWeights(params []Param, seed int) []device.Array {
	return xslices.Map(params, func(p Param) device.Array {
		rng := random.Stream(seed, "initial/"+p.Name, 0)
		return device.Array{Dims: p.Dims, Data: random.Uniform(rng, device.CountElements(p.Dims), p.Center-p.Bound, p.Center+p.Bound)}
	})
}

// PrefixParams returns layer's parameters with prefix and a dot prepended to each name. An empty prefix adds nothing.
func PrefixParams(prefix string, layer Layer) []Param {
	params := layer.Params()
	for i := range params {
		params[i].Name = strings.TrimPrefix(prefix+"."+params[i].Name, ".")
	}
	return params
}

// Sequential applies layers in order. Weights are named by position, like torch.nn.Sequential's, unless a layer is Named.
type Sequential []Layer

// Params implements Layer.
func (s Sequential) Params() []Param {
	var params []Param
	for i, layer := range s {
		if _, named := layer.(Named); named {
			params = append(params, layer.Params()...)
		} else {
			params = append(params, PrefixParams(fmt.Sprint(i), layer)...)
		}
	}
	return params
}

// Apply implements Layer.
func (s Sequential) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	jvps := make([]JVP, len(s))
	for i, layer := range s {
		n := len(layer.Params())
		x, jvps[i] = layer.Apply(weights[:n], x)
		weights = weights[n:]
	}
	return x, func(t *graph.Node) *graph.Node {
		for _, jvp := range jvps {
			t = jvp(t)
		}
		return t
	}
}

// Named sets the prefix of a layer's parameter names. Name may be empty or contain dots.
type Named struct {
	Name string
	Layer
}

// Params implements Layer.
func (n Named) Params() []Param { return PrefixParams(n.Name, n.Layer) }

// Residual adds two layers' outputs. An empty Shortcut is the identity.
type Residual struct{ Main, Shortcut Sequential }

// Params implements Layer.
func (r Residual) Params() []Param { return append(r.Main.Params(), r.Shortcut.Params()...) }

// Apply implements Layer.
func (r Residual) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	a, mainJVP := r.Main.Apply(weights, x)
	b, shortcutJVP := r.Shortcut.Apply(weights[len(r.Main.Params()):], x)
	return graph.Add(a, b), func(t *graph.Node) *graph.Node { return graph.Add(mainJVP(t), shortcutJVP(t)) }
}

// ApplyLinear returns f(x) and the JVP of the linear map f, which is f applied to the tangents.
func ApplyLinear(f func(*graph.Node) *graph.Node, x *graph.Node) (*graph.Node, JVP) {
	return f(x), func(t *graph.Node) *graph.Node {
		dims := t.Shape().Dimensions
		tangentCount, rowCount := dims[0], dims[1]
		y := f(graph.Reshape(t, append([]int{tangentCount * rowCount}, dims[2:]...)...))
		return graph.Reshape(y, append([]int{tangentCount, rowCount}, y.Shape().Dimensions[1:]...)...)
	}
}

// MLP returns linear layers of the given sizes, input first, with the activation between them.
func MLP(sizes []int, activation Activation) Sequential {
	var layers Sequential
	for i := range len(sizes) - 1 {
		if i > 0 {
			layers = append(layers, activation)
		}
		layers = append(layers, Linear{In: sizes[i], Out: sizes[i+1]})
	}
	return layers
}
