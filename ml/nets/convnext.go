package nets

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/matrix"
)

// ConvNeXt describes the network of Liu et al. (2022) up to its pooled features, of which there are 8·Channels.
type ConvNeXt struct {
	// Channels is the first stage's width. ConvNeXt-Base has 128, and Blocks of {3, 3, 27, 3}.
	Channels int
	Blocks   [4]int
}

// Layers returns the network from images of shape in to feature rows. Its weights have torchvision's names.
func (c ConvNeXt) Layers(in matrix.ImageShape) Sequential {
	norm := func(channels int) Layer { return LayerNorm{Channels: channels, Epsilon: 1e-6} }
	var features Sequential
	for stage, blockCount := range c.Blocks {
		channels := c.Channels << stage
		downsample := Conv{In: in, Channels: channels, Size: 2, Stride: 2}
		if stage == 0 {
			downsample.Window = Window{Size: 4, Stride: 4}
			features = append(features, Sequential{downsample.WithBias(), norm(channels)})
		} else {
			features = append(features, Sequential{norm(in.Channels), downsample.WithBias()})
		}
		in = downsample.OutputShape()
		// named gives a layer the name of its position in torchvision's CNBlock.
		named := func(position int, layer Layer) Named { return Named{fmt.Sprint("block.", position), layer} }
		block := Residual{Main: Sequential{
			named(0, Depthwise{In: in, Size: 7, Stride: 1}), named(0, Bias{Channels: channels}),
			named(2, norm(channels)),
			named(3, Linear{In: channels, Out: 4 * channels}), Activation(gelu), named(5, Linear{In: 4 * channels, Out: channels}),
			Named{Layer: layerScale(channels)},
		}}
		features = append(features, slices.Repeat(Sequential{block}, blockCount))
	}
	return Sequential{Named{"features", features}, MeanPooling()}
}

// gelu is x·Φ(x), with the exact Φ.
func gelu(x *graph.Node) (*graph.Node, func(x, y *graph.Node) *graph.Node) {
	cdf := func(x *graph.Node) *graph.Node {
		return graph.MulScalar(graph.OnePlus(graph.Erf(graph.MulScalar(x, 1/math.Sqrt2))), 0.5)
	}
	return graph.Mul(x, cdf(x)), func(x, _ *graph.Node) *graph.Node {
		density := graph.Exp(graph.AddScalar(graph.MulScalar(graph.Mul(x, x), -0.5), -0.5*math.Log(2*math.Pi)))
		return graph.Add(cdf(x), graph.Mul(x, density))
	}
}

// layerScale multiplies each channel by a learned weight. Its value is the number of channels.
type layerScale int

func (s layerScale) Params() []Param {
	return []Param{{Name: "layer_scale", Dims: []int{int(s), 1, 1}, Center: 1}}
}

func (layerScale) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	factors := graph.Reshape(weights[0], -1)
	scale := func(v *graph.Node) *graph.Node { return graph.Mul(v, BroadcastChannels(factors, v)) }
	return scale(x), scale
}
