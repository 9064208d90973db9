package nets

import (
	"math"
	"slices"

	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/compute/support/xslices"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// An image row of up to maxDenseRowSize values is faster to multiply by a banded matrix than to split into windows.
	maxDenseRowSize = 128
	// Above maxIm2colPixels, the backend's convolution is used, which does not hold all windows in memory at once.
	maxIm2colPixels = 64
)

// Conv is a convolution without bias for a fixed input shape, initialized like torch.nn.Conv2d.
// Its kernel is [height, width, in, out], and omits the taps (kernel positions) that only ever overlap padding.
type Conv struct {
	In       matrix.ImageShape
	Channels int
	Window
}

// OutputShape returns the shape of the output.
func (c Conv) OutputShape() matrix.ImageShape {
	return matrix.ImageShape{Channels: c.Channels, Height: c.CountPositions(c.In.Height), Width: c.CountPositions(c.In.Width)}
}

func (c Conv) computeInitBound() float64 { return 1 / math.Sqrt(float64(c.In.Channels*c.Size*c.Size)) }

// WithBias returns the convolution followed by a bias, with the parameter names of torch.nn.Conv2d.
func (c Conv) WithBias() Sequential {
	return Sequential{Named{Layer: c}, Named{Layer: Bias{Channels: c.Channels, Bound: c.computeInitBound()}}}
}

// Params implements Layer.
func (c Conv) Params() []Param {
	firstRow, height := c.findActiveTaps(c.In.Height)
	firstColumn, width := c.findActiveTaps(c.In.Width)
	in := c.In.Channels
	forEachIndex := func(visit func(native, torch int)) {
		for tap := range height * width {
			torchRow, torchColumn := firstRow+tap/width, firstColumn+tap%width
			torchTap := torchRow*c.Size + torchColumn
			for i := range in {
				for o := range c.Channels {
					visit((tap*in+i)*c.Channels+o, (o*in+i)*c.Size*c.Size+torchTap)
				}
			}
		}
	}
	return []Param{{
		Name: "weight", Dims: []int{height, width, in, c.Channels}, Bound: c.computeInitBound(),
		Torch: &TorchLayout{Dims: []int{c.Channels, in, c.Size, c.Size}, ForEachIndex: forEachIndex},
	}}
}

// Apply implements Layer.
func (c Conv) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	return ApplyLinear(c.buildConvolution(weights[0]), x)
}

// buildConvolution returns the convolution with kernel as a linear map of batches, using the fastest algorithm for c's shape.
func (c Conv) buildConvolution(kernel *graph.Node) func(*graph.Node) *graph.Node {
	in, out := c.In, c.OutputShape()
	_, height := c.findActiveTaps(in.Height)
	isLarge := in.Width > c.Size && in.Width*in.Channels > maxDenseRowSize && in.Height*in.Width > maxIm2colPixels
	switch {
	case c.shouldUseToomCook():
		return c.buildToomCook(kernel)
	case c.Stride == 1 && height == c.Size && isLarge:
		return func(x *graph.Node) *graph.Node {
			return graph.Convolve(x, kernel).PaddingPerDim([][2]int{{c.Padding, c.Padding}, {c.Padding, c.Padding}}).Done()
		}
	}
	windows, kernelMatrix := c.buildIm2col(kernel)
	return func(x *graph.Node) *graph.Node {
		return graph.Reshape(graph.MatMul(windows(x), kernelMatrix), -1, out.Height, out.Width, out.Channels)
	}
}

// buildIm2col expresses the convolution as windows(x)·kernelMatrix, where windows(x) has a row for each window. Unlike the
// backend's convolution, this matmul's gradient multiplies no zeros when the stride exceeds 1. Along a short axis, one window covers
// the full axis and the kernel is expanded to a banded matrix, so the input needs no padding.
func (c Conv) buildIm2col(kernel *graph.Node) (windows func(*graph.Node) *graph.Node, kernelMatrix *graph.Node) {
	in := c.In
	rows, columns := c.listInputCoordinates(in.Height), c.listInputCoordinates(in.Width)
	fullWidth := in.Width <= len(columns[0]) || in.Width*in.Channels <= maxDenseRowSize
	if stripWidth := c.chooseStripWidth(); fullWidth && stripWidth > 0 {
		return c.buildStripIm2col(kernel, stripWidth)
	}
	fullHeight := fullWidth && in.Height <= len(rows[0])
	rowTaps, columnTaps := buildDiagonalTapTable(len(rows[0])), buildDiagonalTapTable(len(columns[0]))
	if fullHeight {
		rowTaps = buildFullAxisTapTable(rows, in.Height)
	}
	if fullWidth {
		columnTaps = buildFullAxisTapTable(columns, in.Width)
	}
	kernelMatrix = expandKernel(kernel, rowTaps, columnTaps)
	return func(x *graph.Node) *graph.Node {
		switch n := x.Shape().Dim(0); {
		case fullHeight: // One window is the whole image.
		case fullWidth:
			x = gatherSlots(graph.Reshape(x, n, in.Height, -1), listPixelIndices(rows, [][]int{{0}}, 1))
		default:
			x = gatherSlots(graph.Reshape(x, n, -1, in.Channels), listPixelIndices(rows, columns, in.Width))
		}
		return graph.Reshape(x, -1, kernelMatrix.Shape().Dim(0))
	}, kernelMatrix
}

// tapTable describes one axis of an im2col window. A slot is one input pixel of the window, and entry [slot][output] is the
// kernel tap that connects the slot to the output, or -1 for none.
type tapTable = [][]int

// buildDiagonalTapTable describes a window with one output, in which slot i meets tap i.
func buildDiagonalTapTable(tapCount int) tapTable {
	return slices.Collect(slices.Chunk(xslices.Iota(0, tapCount), 1))
}

// buildFullAxisTapTable describes a window that covers all length inputs of an axis, and yields all outputs.
// coordinates comes from listInputCoordinates.
func buildFullAxisTapTable(coordinates [][]int, length int) tapTable {
	table := make(tapTable, length)
	for slot := range table {
		table[slot] = xslices.Map(coordinates, func(inputs []int) int { return slices.Index(inputs, slot) })
	}
	return table
}

// expandKernel arranges kernel as a matrix [slots·in, outputs·out], following the tap tables of the two axes.
func expandKernel(kernel *graph.Node, rows, columns tapTable) *graph.Node {
	dims := kernel.Shape().Dimensions
	width, in, out := dims[1], dims[2], dims[3]
	outputCount := len(rows[0]) * len(columns[0])
	var indices []int32
	for slotTaps := range slices.Chunk(listPixelIndices(rows, columns, width), outputCount) {
		for channel := range in {
			for _, tap := range slotTaps {
				if tap >= 0 {
					tap = tap*int32(in) + int32(channel)
				}
				indices = append(indices, tap)
			}
		}
	}
	return graph.Reshape(gatherSlots(graph.Reshape(kernel, 1, -1, out), indices), -1, outputCount*out)
}

// TransposedConv is the adjoint of Conv: it maps Conv's output shape to Conv's input shape.
type TransposedConv struct{ Conv }

// WithBias returns the layer followed by a bias, with the parameter names of torch.nn.ConvTranspose2d.
func (c TransposedConv) WithBias() Sequential {
	return Sequential{Named{Layer: c}, Named{Layer: Bias{Channels: c.In.Channels, Bound: c.computeInitBound()}}}
}

// Apply implements Layer.
func (c TransposedConv) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	convolve := c.buildConvolution(weights[0])
	return ApplyLinear(func(v *graph.Node) *graph.Node {
		// The gradient of a linear map is its adjoint.
		inputShape := shapes.Make(v.DType(), v.Shape().Dim(0), c.In.Height, c.In.Width, c.In.Channels)
		zeros := graph.Identity(graph.Zeros(v.Graph(), inputShape))
		seeded := graph.IdentityWithCustomGradient(convolve(zeros), func(_, _ *graph.Node) *graph.Node { return v })
		return autodiff.Gradient(graph.ReduceAllSum(seeded), zeros)[0]
	}, x)
}
