package nets

import (
	"fmt"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

func newNormalArray(seed int, dims ...int) device.Array {
	return device.Array{Dims: dims, Data: random.Normal(random.Stream(seed, "normal", 0), device.CountElements(dims))}
}

func applyLayer(t *testing.T, layer Layer, weights []device.Array, x device.Array) []float32 {
	program := testutil.Must(mltest.OpenCPU(t).Compile(weights, func(weights, in []*graph.Node) []*graph.Node {
		y, _ := layer.Apply(weights, in[0])
		return []*graph.Node{y}
	}))
	defer program.Close()
	return testutil.Must(program.Call(x))[0].Data
}

// listConvCases covers each of Conv's algorithms.
func listConvCases() (all []Conv) {
	// These shapes select im2col with full axes, strips or single windows, and the backend's convolution.
	// A Window is {Size, Stride, Padding}.
	for _, in := range []matrix.ImageShape{
		{Channels: 1, Height: 9, Width: 7}, {Channels: 3, Height: 2, Width: 16}, {Channels: 2, Height: 5, Width: 23},
		{Channels: 3, Height: 1, Width: 1}, {Channels: 40, Height: 2, Width: 2}, {Channels: 40, Height: 1, Width: 5},
		{Channels: 40, Height: 5, Width: 1}, {Channels: 40, Height: 4, Width: 5}, {Channels: 20, Height: 9, Width: 8},
	} {
		for _, w := range []Window{{3, 1, 1}, {3, 2, 1}, {1, 2, 0}, {7, 2, 3}, {4, 2, 2}} {
			all = append(all, Conv{In: in, Channels: 3, Window: w})
		}
	}
	// These shapes have at least minToomCookChannels, and select Toom-Cook.
	for _, in := range []matrix.ImageShape{
		{Channels: 32, Height: 2, Width: 2}, {Channels: 32, Height: 2, Width: 3},
		{Channels: 33, Height: 4, Width: 5}, {Channels: 32, Height: 7, Width: 8},
	} {
		doubled := matrix.ImageShape{Channels: in.Channels, Height: 2 * in.Height, Width: 2 * in.Width}
		all = append(all, Conv{In: in, Channels: 32, Window: Window{3, 1, 1}}, Conv{In: doubled, Channels: 32, Window: Window{4, 2, 1}})
	}
	return all
}

func TestConvAndTransposedConv_MatchNaiveConvolution(t *testing.T) {
	for _, c := range listConvCases() {
		in, out := c.In, c.OutputShape()
		param := c.Params()[0]
		kernel := newNormalArray(0, param.Torch.Dims...).Data
		x := newNormalArray(1, 2, in.Height, in.Width, in.Channels)
		v := newNormalArray(2, 2, out.Height, out.Width, out.Channels)
		forward, adjoint := make([]float32, len(v.Data)), make([]float32, len(x.Data))
		// Images are [n, height, width, channels], and PyTorch's kernel is [out, in, size, size].
		tapsPerFilter := in.Channels * c.Size * c.Size
		for outIndex := range forward {
			pixel, outChannel := outIndex/out.Channels, outIndex%out.Channels
			image, outRow, outColumn := outIndex/out.Size(), pixel/out.Width%out.Height, pixel%out.Width
			for tap := range tapsPerFilter {
				inChannel, tapRow, tapColumn := tap/c.Size/c.Size, tap/c.Size%c.Size, tap%c.Size
				inRow, inColumn := outRow*c.Stride-c.Padding+tapRow, outColumn*c.Stride-c.Padding+tapColumn
				if inRow >= 0 && inRow < in.Height && inColumn >= 0 && inColumn < in.Width {
					inIndex := image*in.Size() + (inRow*in.Width+inColumn)*in.Channels + inChannel
					weight := kernel[outChannel*tapsPerFilter+tap]
					forward[outIndex] += weight * x.Data[inIndex]
					adjoint[inIndex] += weight * v.Data[outIndex]
				}
			}
		}
		weights := []device.Array{param.FromTorch(kernel)}
		mltest.AssertNear(t, fmt.Sprint(c), applyLayer(t, c, weights, x), forward, 1e-5)
		mltest.AssertNear(t, fmt.Sprint("transpose of ", c), applyLayer(t, TransposedConv{c}, weights, v), adjoint, 1e-5)
	}
}

func TestMaxPooling_IgnoresPadding(t *testing.T) {
	// All pixels are negative, so zero padding would be the maximum of every window.
	x := device.Array{Dims: []int{1, 3, 3, 1}, Data: []float32{-1, -2, -9, -4, -5, -6, -7, -3, -3}}
	mltest.AssertNear(t, "maxima", applyLayer(t, MaxPooling{Window{3, 2, 1}}, nil, x), []float32{-1, -2, -3, -3}, 1e-7)
}

func TestImageLayers_JVPMatchesFiniteDifferences(t *testing.T) {
	in := matrix.ImageShape{Channels: 3, Height: 6, Width: 5}
	conv := Conv{In: in, Channels: 4, Window: Window{3, 2, 1}}
	resnet := ResNet{Blocks: [4]int{1, 1, 1, 1}}.Layers(in)
	for name, layer := range map[string]Layer{
		"conv and transpose": Sequential{conv.WithBias(), Activation(tanh), TransposedConv{conv}.WithBias(), Flatten()},
		"max pool":           MaxPooling{Window{3, 2, 1}},
		"frozen resnet":      Freeze(resnet, InitWeights(resnet.Params(), 0)),
	} {
		t.Run(name, func(t *testing.T) { checkJVP(t, Sequential{Unflatten(in), layer}, 2, in.Size()) })
	}
}

func TestImageLayers_GradientsMatchFiniteDifferences(t *testing.T) {
	conv := Conv{In: matrix.ImageShape{Channels: 2, Height: 5, Width: 4}, Channels: 3, Window: Window{3, 1, 1}}
	wide := Conv{In: matrix.ImageShape{Channels: 33, Height: 4, Width: 4}, Channels: 3, Window: Window{3, 2, 1}}
	// The pooled image is 3×2, and TransposedConv{wide} takes 2×2.
	cropToTwoRows := LinearMap(func(x *graph.Node) *graph.Node { return graph.Slice(x, graph.AxisRange(), graph.AxisRangeFromStart(2)) })
	layer := Sequential{conv, BatchNorm{Channels: 3}, MaxPooling{Window{3, 2, 1}}, cropToTwoRows, TransposedConv{wide}, Activation(tanh)}
	// values and dims describe the graph's arguments: the input, and then the weights.
	values := [][]float64{mltest.ToFloat64(newNormalArray(0, 3, 5, 4, 2).Data)}
	dims := [][]int{{3, 5, 4, 2}}
	for _, w := range InitWeights(layer.Params(), 0) {
		values, dims = append(values, mltest.ToFloat64(w.Data)), append(dims, w.Dims)
	}
	exec := graph.MustNewExec(mltest.OpenCPU(t).Backend, func(in []*graph.Node) []*graph.Node {
		y, _ := layer.Apply(in[1:], in[0])
		loss := graph.ReduceAllSum(graph.Mul(y, graph.Sin(graph.IotaFull(y.Graph(), y.Shape()))))
		return append([]*graph.Node{loss}, autodiff.Gradient(loss, in...)...)
	})
	run := func() []*tensors.Tensor {
		args := make([]any, len(values))
		for i := range args {
			args[i] = tensors.FromFlatDataAndDimensions(values[i], dims[i]...)
		}
		return testutil.Must(exec.Call(args...))
	}
	for i, gradient := range run()[1:] {
		expected := mltest.NumericalGradient(values[i], func() float64 { return tensors.ToScalar[float64](run()[0]) })
		mltest.AssertNear(t, fmt.Sprint("argument ", i), tensors.MustCopyFlatData[float64](gradient), expected, 1e-6)
	}
}
