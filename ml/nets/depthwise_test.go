package nets

import (
	"fmt"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// adjointLayer maps v to the gradient of v·Layer(x) with respect to x. Layer must be linear, and x has the shape in.
type adjointLayer struct {
	Layer
	in matrix.ImageShape
}

func (a adjointLayer) Apply(weights []*graph.Node, v *graph.Node) (*graph.Node, JVP) {
	x := graph.Identity(graph.BroadcastToDims(graph.ScalarOne(v.Graph(), v.DType()), v.Shape().Dim(0), a.in.Height, a.in.Width, a.in.Channels))
	y, _ := a.Layer.Apply(weights, x)
	return autodiff.Gradient(graph.ReduceAllSum(graph.Mul(y, v)), x)[0], nil
}

// A depthwise convolution equals a Conv whose kernel [out, in, taps] is 0 wherever out ≠ in.
func TestDepthwise_MatchesDiagonalConv(t *testing.T) {
	for _, in := range []matrix.ImageShape{
		{Channels: 20, Height: 9, Width: 8}, {Channels: 32, Height: 2, Width: 2}, {Channels: 16, Height: 1, Width: 1},
	} {
		for _, w := range []Window{{3, 1, 1}, {3, 2, 1}, {5, 2, 2}, {7, 1, 3}} {
			d, c := Depthwise{In: in, Size: w.Size, Stride: w.Stride}, Conv{In: in, Channels: in.Channels, Window: w}
			tapCount := w.Size * w.Size
			out := c.OutputShape()
			kernels := newNormalArray(0, in.Channels, tapCount).Data
			diagonal := make([]float32, in.Channels*in.Channels*tapCount)
			for i := range in.Channels {
				copy(diagonal[(i*in.Channels+i)*tapCount:], kernels[i*tapCount:][:tapCount])
			}
			depthwiseWeights := []device.Array{d.Params()[0].FromTorch(kernels)}
			convWeights := []device.Array{c.Params()[0].FromTorch(diagonal)}
			x := newNormalArray(1, 2, in.Height, in.Width, in.Channels)
			v := newNormalArray(2, 2, out.Height, out.Width, out.Channels)
			mltest.AssertNear(t, fmt.Sprint(d), applyLayer(t, d, depthwiseWeights, x), applyLayer(t, c, convWeights, x), 1e-5)
			expected := applyLayer(t, TransposedConv{c}, convWeights, v)
			mltest.AssertNear(t, fmt.Sprint("gradient of ", d), applyLayer(t, adjointLayer{d, in}, depthwiseWeights, v), expected, 1e-5)
		}
	}
}

func TestDepthwise_JVPMatchesFiniteDifferences(t *testing.T) {
	checkJVP(t, Depthwise{In: matrix.ImageShape{Channels: 3, Height: 6, Width: 5}, Size: 5, Stride: 2}, 2, 6, 5, 3)
}
