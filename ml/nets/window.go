package nets

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Window is a square kernel that slides over an image. A tap is one position within the kernel.
type Window struct{ Size, Stride, Padding int }

// CountPositions returns the number of window positions along an axis of inputLength pixels.
func (w Window) CountPositions(inputLength int) int {
	return (inputLength+2*w.Padding-w.Size)/w.Stride + 1
}

// findActiveTaps returns the range of kernel taps that overlap an axis of inputLength pixels at some position.
// On a small feature map, the other taps only ever overlap padding.
func (w Window) findActiveTaps(inputLength int) (first, count int) {
	first = max(0, w.Padding-(w.CountPositions(inputLength)-1)*w.Stride)
	return first, min(w.Size, w.Padding+inputLength) - first
}

// listInputCoordinates returns a table [position][active tap] of the input coordinate that is read, or -1 for padding.
func (w Window) listInputCoordinates(inputLength int) [][]int {
	first, count := w.findActiveTaps(inputLength)
	positions := make([][]int, w.CountPositions(inputLength))
	for p := range positions {
		for tap := first; tap < first+count; tap++ {
			coordinate := p*w.Stride - w.Padding + tap
			if coordinate < 0 || coordinate >= inputLength {
				coordinate = -1
			}
			positions[p] = append(positions[p], coordinate)
		}
	}
	return positions
}

// listPixelIndices combines the coordinate tables of both axes into flat pixel indices, with -1 for padding.
// They are ordered by output row, output column, tap row and tap column.
func listPixelIndices(rows, columns [][]int, width int) []int32 {
	var out []int32
	for _, ys := range rows {
		for _, xs := range columns {
			for _, y := range ys {
				for _, x := range xs {
					if y < 0 || x < 0 {
						out = append(out, -1)
					} else {
						out = append(out, int32(y*width+x))
					}
				}
			}
		}
	}
	return out
}

// indicesPerZeroRow is the number of padding indices that gather the same row of zeros. With a single row, GPU threads
// would contend on its atomic gradient updates.
const indicesPerZeroRow = 32

// gatherSlots maps x [n, slots, d] to [n, len(indices), d]. An index of -1 selects zeros.
func gatherSlots(x *graph.Node, indices []int32) *graph.Node {
	n, slots, d := x.Shape().Dim(0), x.Shape().Dim(1), x.Shape().Dim(2)
	isIncreasing := slices.IsSorted(indices) && len(slices.Compact(slices.Clone(indices))) == len(indices)
	if isIncreasing && len(indices) == slots && indices[0] == 0 {
		return x
	}
	// GatherAxis would take fewer indices, but its second-order gradient is wrong, and TransposedConv needs that.
	rows := graph.Reshape(x, -1, d)
	rowIndices := make([]int32, 0, n*len(indices))
	var paddingCount int
	for image := range n {
		for _, index := range indices {
			if index < 0 {
				rowIndices = append(rowIndices, int32(n*slots+paddingCount/indicesPerZeroRow))
				paddingCount++
			} else {
				rowIndices = append(rowIndices, int32(image*slots)+index)
			}
		}
	}
	if paddingCount > 0 {
		rows = graph.Pad(rows, graph.ScalarZero(x.Graph(), x.DType()), compute.PadAxis{End: 1 + paddingCount/indicesPerZeroRow})
	}
	indexColumn := graph.Reshape(graph.Const(x.Graph(), rowIndices), -1, 1)
	return graph.Reshape(graph.Gather(rows, indexColumn), n, len(indices), d)
}

// MaxPooling takes each channel's maximum in a window. Tied maxima share the derivative equally.
type MaxPooling struct{ Window }

// OutputShape returns the shape of the output.
func (m MaxPooling) OutputShape(in matrix.ImageShape) matrix.ImageShape {
	return matrix.ImageShape{Channels: in.Channels, Height: m.CountPositions(in.Height), Width: m.CountPositions(in.Width)}
}

// Params implements Layer.
func (MaxPooling) Params() []Param { return nil }

// Apply implements Layer.
func (m MaxPooling) Apply(_ []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	dims := x.Shape().Dimensions
	n := dims[0]
	in := matrix.ImageShape{Height: dims[1], Width: dims[2], Channels: dims[3]}
	out := m.OutputShape(in)
	rows, columns := m.listInputCoordinates(in.Height), m.listInputCoordinates(in.Width)
	// Padding must never be the maximum, so its taps read another pixel of the same window.
	for _, taps := range slices.Concat(rows, columns) {
		for i, coordinate := range taps {
			if coordinate < 0 {
				taps[i] = slices.Max(taps)
			}
		}
	}
	positionCount, tapCount := n*out.Height*out.Width, len(rows[0])*len(columns[0])
	windows := func(t *graph.Node) *graph.Node { // [k, positions, taps, channels]
		gathered := gatherSlots(graph.Reshape(t, -1, in.Height*in.Width, in.Channels), listPixelIndices(rows, columns, in.Width))
		return graph.Reshape(gathered, -1, positionCount, tapCount, in.Channels)
	}
	// On the CPU, Sign is much faster than a comparison. Reshaping to fewer axes before ReduceSum speeds up its gradient.
	candidates := windows(x)
	maxima := graph.ReduceAndKeep(candidates, graph.ReduceMax, 2)
	argmaxMask := graph.StopGradient(graph.OnePlus(graph.Sign(graph.Sub(candidates, maxima))))
	jvp := func(t *graph.Node) *graph.Node {
		sums := graph.ReduceSum(graph.Reshape(graph.Mul(windows(t), argmaxMask), -1, tapCount, in.Channels), 1)
		mean := graph.Div(graph.Reshape(sums, -1, positionCount, in.Channels), graph.ReduceSum(argmaxMask, 2))
		return graph.Reshape(mean, -1, n, out.Height, out.Width, out.Channels)
	}
	return graph.Reshape(jvp(x), n, out.Height, out.Width, out.Channels), jvp
}
