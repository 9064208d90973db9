package nets

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
)

// minStripWidth is the minimum number of output columns in a strip. Narrower strips are no faster than the full width.
const minStripWidth = 4

// chooseStripWidth returns the number of output columns in each of two or more equal vertical strips, or 0 if none fits.
func (c Conv) chooseStripWidth() int {
	width := c.OutputShape().Width
	for n := minStripWidth; n <= width/2; n++ {
		if width%n == 0 && c.computeSpan(n) < c.In.Width {
			return n
		}
	}
	return 0
}

// computeSpan returns the number of input pixels that windowCount consecutive windows cover along an axis.
func (w Window) computeSpan(windowCount int) int { return (windowCount-1)*w.Stride + w.Size }

// buildStripIm2col is buildIm2col for an image with few channels. Each window covers one vertical strip, so the banded
// matrix has fewer zeros than the matrix of a full-width window.
func (c Conv) buildStripIm2col(kernel *graph.Node, stripWidth int) (windows func(*graph.Node) *graph.Node, kernelMatrix *graph.Node) {
	in := c.In
	rows := c.listInputCoordinates(in.Height)
	span := c.computeSpan(stripWidth)
	columns := Window{Size: c.Size, Stride: c.Stride}.listInputCoordinates(span)
	kernelMatrix = expandKernel(kernel, buildDiagonalTapTable(len(rows[0])), buildFullAxisTapTable(columns, span))
	return func(x *graph.Node) *graph.Node {
		n := x.Shape().Dim(0)
		padding := compute.PadAxis{Start: c.Padding * in.Channels, End: c.Padding * in.Channels}
		x = graph.Pad(graph.Reshape(x, n*in.Height, -1), graph.ScalarZero(x.Graph(), x.DType()), compute.PadAxis{}, padding)
		var strips []*graph.Node
		var stripIndices [][]int
		for i := range c.OutputShape().Width / stripWidth {
			left := i * stripWidth * c.Stride * in.Channels
			strips = append(strips, graph.Slice(x, graph.AxisRange(), graph.AxisRange(left, left+span*in.Channels)))
			stripIndices = append(stripIndices, []int{i})
		}
		x = graph.Reshape(graph.Concatenate(strips, 1), n, -1, span*in.Channels)
		return graph.Reshape(gatherSlots(x, listPixelIndices(rows, stripIndices, len(strips))), -1, kernelMatrix.Shape().Dim(0))
	}, kernelMatrix
}
