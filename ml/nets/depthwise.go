package nets

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Depthwise convolves each channel with its own kernel of an odd Size, with a padding of Size/2 and no bias. It is only
// for frozen networks: it has a gradient with respect to the input, but not to the kernel [size, size, 1, channels].
type Depthwise struct {
	In           matrix.ImageShape
	Size, Stride int
}

// getCenterWindow returns the window that selects the pixels on which the kernel is centered.
func (d Depthwise) getCenterWindow() Window { return Window{Size: 1, Stride: d.Stride} }

// OutputShape returns the shape of the output.
func (d Depthwise) OutputShape() matrix.ImageShape {
	return Conv{In: d.In, Channels: d.In.Channels, Window: d.getCenterWindow()}.OutputShape()
}

// Params implements Layer. The kernel has the layout of a one-channel Conv in which every tap is active.
func (d Depthwise) Params() []Param {
	return Conv{In: matrix.ImageShape{Channels: 1, Height: d.Size, Width: d.Size}, Channels: d.In.Channels, Size: d.Size, Stride: 1}.Params()
}

// Apply implements Layer.
func (d Depthwise) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	convolve := func(v, kernel *graph.Node) *graph.Node {
		padding := [2]int{d.Size / 2, d.Size / 2}
		return graph.Convolve(v, kernel).ChannelGroupCount(d.In.Channels).PaddingPerDim([][2]int{padding, padding}).Done()
	}
	in, out := d.In, d.OutputShape()
	window := d.getCenterWindow()
	centers := listPixelIndices(window.listInputCoordinates(in.Height), window.listInputCoordinates(in.Width), in.Width)
	return ApplyLinear(func(v *graph.Node) *graph.Node {
		// GoMLX's gradient runs one convolution for each channel. At stride 1 the adjoint is a single convolution with the
		// flipped kernel. It is attached as the custom gradient of a term whose value is 0, and the stride is applied afterwards.
		gradientTerm := graph.IdentityWithCustomGradient(v, func(_, g *graph.Node) *graph.Node {
			return convolve(g, graph.Reverse(weights[0], 0, 1))
		})
		y := graph.Add(graph.StopGradient(convolve(v, weights[0])), graph.Sub(gradientTerm, graph.StopGradient(v)))
		strided := gatherSlots(graph.Reshape(y, -1, in.Height*in.Width, in.Channels), centers)
		return graph.Reshape(strided, -1, out.Height, out.Width, out.Channels)
	}, x)
}
