package nets

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/matrix"
)

// LinearMap is a layer that applies a linear function without weights to a batch.
type LinearMap func(x *graph.Node) *graph.Node

// Params implements Layer.
func (LinearMap) Params() []Param { return nil }

// Apply implements Layer.
func (f LinearMap) Apply(_ []*graph.Node, x *graph.Node) (*graph.Node, JVP) { return ApplyLinear(f, x) }

// Unflatten reshapes channel-major rows to images [n, height, width, channels].
func Unflatten(s matrix.ImageShape) LinearMap {
	return func(x *graph.Node) *graph.Node {
		return graph.TransposeAllAxes(graph.Reshape(x, -1, s.Channels, s.Height, s.Width), 0, 2, 3, 1)
	}
}

// Flatten reshapes images to channel-major rows.
func Flatten() LinearMap {
	return func(x *graph.Node) *graph.Node {
		return graph.Reshape(graph.TransposeAllAxes(x, 0, 3, 1, 2), x.Shape().Dim(0), -1)
	}
}

// MeanPooling is global average pooling: it maps images to rows of channel means.
func MeanPooling() LinearMap {
	return func(x *graph.Node) *graph.Node { return graph.ReduceMean(x, 1, 2) }
}

// BroadcastChannels reshapes vector [channels] so that it broadcasts along the last axis of x.
func BroadcastChannels(vector, x *graph.Node) *graph.Node {
	return graph.ExpandLeftToRank(vector, x.Rank())
}

// Bias adds a learned value to each channel. The initial values are uniform in ±Bound.
type Bias struct {
	Channels int
	Bound    float64
}

// Params implements Layer.
func (b Bias) Params() []Param {
	return []Param{{Name: "bias", Dims: []int{b.Channels}, Bound: b.Bound}}
}

// Apply implements Layer.
func (Bias) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	return graph.Add(x, BroadcastChannels(weights[0], x)), func(t *graph.Node) *graph.Node { return t }
}
