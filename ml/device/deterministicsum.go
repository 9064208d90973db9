package device

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

const (
	// The CUDA backend sums up to maxOrderedRows leading rows in a fixed order. Longer sums are split into chunks of rowsPerChunk.
	maxOrderedRows, rowsPerChunk = 511, 256
	// fixedPointScale is the integer that represents a scatter's largest update. An int64 holds the sum of 2²² such updates.
	fixedPointScale = 1 << 40
	// minScatterMagnitude prevents a division by zero when all updates are zero.
	minScatterMagnitude = 1e-20
)

// deterministicSumRewriter replaces the operations that the CUDA backend implements with atomic float additions.
// Their rounding depends on thread order, which would make training irreproducible.
type deterministicSumRewriter struct{ compute.Function }

func newDeterministicSumRewriter(f compute.Function) compute.Function {
	return &deterministicSumRewriter{f}
}

// ReduceSum implements compute.Function. It computes a long float32 sum over leading axes in stages.
func (f *deterministicSumRewriter) ReduceSum(x compute.Value, axes ...int) (compute.Value, error) {
	shape, err := f.Shape(x)
	if err != nil {
		return nil, err
	}
	// x is viewed as a matrix whose rows are summed, which is valid if no reduced axis follows a retained one.
	rowCount, columnCount := 1, 1
	reducesLeadingAxes := true
	var outputDims []int
	for axis, n := range shape.Dimensions {
		if len(axes) == 0 || slices.Contains(axes, axis) {
			rowCount *= n
			reducesLeadingAxes = reducesLeadingAxes && (columnCount == 1 || n == 1)
		} else {
			columnCount *= n
			outputDims = append(outputDims, n)
		}
	}
	if !reducesLeadingAxes || rowCount <= maxOrderedRows || shape.DType != dtypes.Float32 {
		return f.Function.ReduceSum(x, axes...)
	}
	var c errorChain
	x = c.check(f.Reshape(x, rowCount, columnCount))
	chunkCount := (rowCount + rowsPerChunk - 1) / rowsPerChunk
	if paddingRows := chunkCount*rowsPerChunk - rowCount; paddingRows > 0 {
		zero := c.check(f.Constant([]float32{0}))
		x = c.check(f.Pad(x, zero, compute.PadAxis{End: paddingRows}, compute.PadAxis{}))
	}
	chunks := c.check(f.Reshape(x, chunkCount, rowsPerChunk, columnCount))
	chunkSums := c.check(f.Function.ReduceSum(chunks, 1))
	sums := c.check(f.ReduceSum(chunkSums, 0))
	return c.check(f.Reshape(sums, outputDims...)), c.err
}

// ScatterSum implements compute.Function. It adds the updates as fixed-point integers, whose sum is independent of order.
// One non-finite update corrupts all results.
func (f *deterministicSumRewriter) ScatterSum(
	operand, indices, updates compute.Value, indexAxis int, windowAxes, insertedAxes, operandAxes []int, sorted, unique bool,
) (compute.Value, error) {
	shape, err := f.Shape(operand)
	if err != nil || unique || shape.DType != dtypes.Float32 {
		return f.Function.ScatterSum(operand, indices, updates, indexAxis, windowAxes, insertedAxes, operandAxes, sorted, unique)
	}
	var c errorChain
	maxMagnitude := c.check(f.ReduceMax(c.check(f.Abs(updates))))
	maxMagnitude = c.check(f.Max(maxMagnitude, c.check(f.Constant([]float32{minScatterMagnitude}))))
	quantum := c.check(f.Div(maxMagnitude, c.check(f.Constant([]float32{fixedPointScale}))))
	quantized := c.check(f.ConvertDType(c.check(f.Div(updates, quantum)), dtypes.Int64))
	zeros := c.check(f.BroadcastInDim(c.check(f.Constant([]int64{0})), shapes.Make(dtypes.Int64, shape.Dimensions...), nil))
	sums := c.check(f.Function.ScatterSum(zeros, indices, quantized, indexAxis, windowAxes, insertedAxes, operandAxes, sorted, unique))
	dequantized := c.check(f.Mul(c.check(f.ConvertDType(sums, dtypes.Float32)), quantum))
	return c.check(f.Add(operand, dequantized)), c.err
}
