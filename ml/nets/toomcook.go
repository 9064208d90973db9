package nets

import (
	"math"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"
)

const (
	// toomCookTileSize is the maximum number of outputs in a tile. At 4 the relative error in float32 is 1e-6, and it
	// doubles with each further output.
	toomCookTileSize = 4
	// The transforms cost more than they save if an output side exceeds maxToomCookSide, or with fewer than minToomCookChannels.
	maxToomCookSide, minToomCookChannels = 8, 32
	// If output pixels × input channels × output channels exceeds maxToomCookSize, the kernels do not fit in the cache.
	maxToomCookSize = 1 << 18
)

// toomCook is a convolution along one axis, of stride 1 and padded with zeros, as output·((kernel·taps) ⊙ (input·pixels)).
// A tile of n outputs takes n + taps - 1 multiplications instead of n·taps (Toom 1963; for networks, Lavin and Gray 2016).
type toomCook struct{ input, kernel, output mat.Matrix }

func newToomCook(length int, w Window) toomCook {
	if length == 2 && w.Size == 3 { // Karatsuba's algorithm takes three multiplications.
		return toomCook{
			input:  mat.NewDense(3, 2, []float64{1, 1, 0, 1, 1, 0}),
			kernel: mat.NewDense(3, 3, []float64{0, 1, 0, 0, -1, 1, 1, -1, 0}),
			output: mat.NewDense(2, 3, []float64{1, 1, 0, 1, 0, 1}),
		}
	}
	outputCount, overlap := w.CountPositions(length), w.Size-1
	tileCount := (outputCount + toomCookTileSize - 1) / toomCookTileSize
	productCount := outputCount + overlap*tileCount
	padded := mat.NewDense(outputCount+overlap, productCount, nil)
	kernel := mat.NewDense(productCount, w.Size, nil)
	output := mat.NewDense(productCount, outputCount, nil)
	for first := 0; first < outputCount; first += toomCookTileSize {
		offset := first + overlap*(first/toomCookTileSize) // The index of the tile's first product.
		n := min(toomCookTileSize, outputCount-first)
		pointCount := n + overlap
		// A Vandermonde matrix of distinct points is invertible.
		_ = padded.Slice(first, first+pointCount, offset, offset+pointCount).(*mat.Dense).Inverse(vandermonde(pointCount, pointCount))
		kernel.Slice(offset, offset+pointCount, 0, w.Size).(*mat.Dense).Copy(vandermonde(pointCount, w.Size))
		output.Slice(offset, offset+pointCount, first, first+n).(*mat.Dense).Copy(vandermonde(pointCount, n))
	}
	return toomCook{input: padded.Slice(w.Padding, w.Padding+length, 0, productCount).T(), kernel: kernel, output: output.T()}
}

// vandermonde returns the matrix that maps a homogeneous polynomial's coefficients to its values at evenly spaced angles,
// for which interpolation is well conditioned.
func vandermonde(pointCount, coefficientCount int) *mat.Dense {
	v := mat.NewDense(pointCount, coefficientCount, nil)
	v.Apply(func(i, j int, _ float64) float64 {
		sin, cos := math.Sincos(math.Pi * float64(i) / float64(pointCount))
		return math.Pow(sin, float64(j)) * math.Pow(cos, float64(coefficientCount-1-j))
	}, v)
	return v
}

// shouldUseToomCook reports whether buildToomCook supports c and is faster. It supports a ResNet's 3×3 convolutions and
// an autoencoder's 4×4 ones.
func (c Conv) shouldUseToomCook() bool {
	in, out := c.In, c.OutputShape()
	is3x3 := c.Window == Window{Size: 3, Stride: 1, Padding: 1}
	is4x4 := c.Window == Window{Size: 4, Stride: 2, Padding: 1} && in.Height%2 == 0 && in.Width%2 == 0
	return (is3x3 || is4x4) && min(out.Height, out.Width) > 1 && max(out.Height, out.Width) <= maxToomCookSide &&
		min(in.Channels, c.Channels) >= minToomCookChannels && in.Channels*out.Size() <= maxToomCookSize
}

// buildToomCook returns the convolution as a linear map of batches. All its matmuls have a batch axis, which keeps them
// in float32 under mixed precision: interpolation would amplify bfloat16's rounding error.
func (c Conv) buildToomCook(kernel *graph.Node) func(*graph.Node) *graph.Node {
	// A stride of 2 equals a stride of 1 on the padded image viewed as a grid of 2×2-pixel blocks.
	out := c.OutputShape()
	height, width := c.In.Height, c.In.Width
	window := c.Window
	if c.Stride == 2 {
		height, width = out.Height+1, out.Width+1
		window = Window{Size: 2, Stride: 1}
	}
	rows, columns := newToomCook(height, window), newToomCook(width, window)
	kernelBlocks := reshapeToBlocks(kernel, 1, window.Size, window.Size, c.Stride)
	kernels := transformGrid(rows.kernel, columns.kernel, graph.Reshape(kernelBlocks, window.Size*window.Size, -1, c.Channels))
	return func(x *graph.Node) *graph.Node {
		n := x.Shape().Dim(0)
		if c.Stride == 2 {
			border := compute.PadAxis{Start: 1, End: 1}
			x = graph.Pad(x, graph.ScalarZero(x.Graph(), x.DType()), compute.PadAxis{}, border, border)
		}
		x = transformGrid(rows.input, columns.input, reshapeToBlocks(x, n, height, width, c.Stride))
		y := transformGrid(rows.output, columns.output, batchMatmul(x, kernels))
		return graph.Reshape(graph.Transpose(y, 0, 1), n, out.Height, out.Width, c.Channels)
	}
}

// reshapeToBlocks maps n images of height × width blocks, each of side × side pixels, to [height·width, n, side²·channels].
func reshapeToBlocks(x *graph.Node, n, height, width, side int) *graph.Node {
	return graph.Reshape(graph.TransposeAllAxes(graph.Reshape(x, n, height, side, width, -1), 1, 3, 0, 2, 4), height*width, n, -1)
}

// transformGrid applies the matrices rows and columns along the two axes of a grid, which is flattened in axis 0 of x.
func transformGrid(rows, columns mat.Matrix, x *graph.Node) *graph.Node {
	var kronecker mat.Dense
	kronecker.Kronecker(rows, columns)
	raw, dims := kronecker.RawMatrix(), x.Shape().Dimensions
	matrix := graph.Reshape(graph.ConstAsDType(x.Graph(), x.DType(), raw.Data), 1, raw.Rows, raw.Cols)
	return graph.Reshape(batchMatmul(matrix, graph.Reshape(x, 1, dims[0], -1)), -1, dims[1], dims[2])
}

// batchMatmul maps a [n, i, k] and b [n, k, j] to [n, i, j].
func batchMatmul(a, b *graph.Node) *graph.Node {
	return graph.DotGeneral(a, []int{2}, []int{0}, b, []int{1}, []int{0})
}
