package device

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/support/xslices"
)

const (
	// minContractingSize is the contracting size below which the CPU backend's a·bᵀ kernel is slow, so a·b is used.
	minContractingSize = 16
	// Transposing a matrix whose row count is a multiple of cacheAliasingRows writes to few cache sets. Such a transpose is up to ten
	// times slower than transposing blocks of transposeBlockRows rows.
	cacheAliasingRows, transposeBlockRows = 256, 32
)

// matmulRewriter removes transposes and copies from the CPU backend's matmuls. The backend has kernels for a·b and a·bᵀ.
// For the aᵀ·b of a weight gradient it would transpose both operands element by element, and autodiff often adds a
// transpose of the result.
type matmulRewriter struct {
	compute.Function
	// matmuls and transposes map each matmul or transpose result built so far to its inputs.
	matmuls    map[compute.Value]matmul
	transposes map[compute.Value]transposeNode
}

type transposeNode struct {
	input       compute.Value
	permutation []int
}

func newMatmulRewriter(f compute.Function) compute.Function {
	return &matmulRewriter{f, map[compute.Value]matmul{}, map[compute.Value]transposeNode{}}
}

// operand is a matmul input with the layout [batch, free, contracting], or [batch, contracting, free] if transposed is set.
type operand struct {
	compute.Value
	batchDims, freeDims []int
	contractingSize     int
	transposed          bool
}

type matmul struct {
	a, b   operand
	config compute.DotGeneralConfig
}

// parseOperand returns false unless x, or the input of the transpose that produced x, has one of operand's two layouts.
func (f *matmulRewriter) parseOperand(x compute.Value, contracting, batch []int) (operand, bool) {
	if t, ok := f.transposes[x]; ok {
		toInputAxes := func(axes []int) []int { return xslices.Map(axes, func(axis int) int { return t.permutation[axis] }) }
		usedAxes := toInputAxes(slices.Concat(contracting, batch))
		freeAxes := slices.DeleteFunc(slices.Clone(t.permutation), func(axis int) bool { return slices.Contains(usedAxes, axis) })
		original, ok := f.parseOperand(t.input, toInputAxes(contracting), toInputAxes(batch))
		if ok && slices.IsSorted(freeAxes) {
			return original, true
		}
	}
	shape, _ := f.Shape(x) // An invalid value has no axes, and the backend reports it later.
	dims := shape.Dimensions
	batchRank, contractingRank := len(batch), len(contracting)
	if contractingRank == 0 || !slices.Equal(batch, xslices.Iota(0, batchRank)) {
		return operand{}, false
	}
	if split := len(dims) - contractingRank; slices.Equal(contracting, xslices.Iota(split, contractingRank)) {
		return operand{x, dims[:batchRank], dims[batchRank:split], CountElements(dims[split:]), false}, true
	}
	if split := batchRank + contractingRank; slices.Equal(contracting, xslices.Iota(batchRank, contractingRank)) {
		return operand{x, dims[:batchRank], dims[split:], CountElements(dims[batchRank:split]), true}, true
	}
	return operand{}, false
}

// DotGeneral implements compute.Function.
func (f *matmulRewriter) DotGeneral(a compute.Value, aContracting, aBatch []int, b compute.Value, bContracting, bBatch []int,
	config compute.DotGeneralConfig,
) (compute.Value, error) {
	left, leftOK := f.parseOperand(a, aContracting, aBatch)
	right, rightOK := f.parseOperand(b, bContracting, bBatch)
	if !leftOK || !rightOK {
		return f.Function.DotGeneral(a, aContracting, aBatch, b, bContracting, bBatch, config)
	}
	return f.buildMatmul(matmul{left, right, config})
}

// buildMatmul computes the matmul directly or as the transpose of the swapped matmul, whichever transposes fewer elements.
func (f *matmulRewriter) buildMatmul(product matmul) (compute.Value, error) {
	var c errorChain
	a, b := product.a, product.b
	rowCount, columnCount := CountElements(a.freeDims), CountElements(b.freeDims)
	swappedCost := rowCount * columnCount // The number of elements that are transposed if the operands are swapped.
	if b.transposed {
		swappedCost += b.contractingSize * columnCount
	}
	swapped := a.transposed && swappedCost < a.contractingSize*rowCount
	if swapped {
		a, b = b, a
	}
	transposed := b.transposed || b.contractingSize < minContractingSize
	batchAxes := xslices.Iota(0, min(1, len(a.batchDims)))
	leftAxis, rightAxis := len(batchAxes)+1, len(batchAxes)+1
	if transposed {
		rightAxis--
	}
	left := f.reshapeToMatrices(&c, a, false)
	right := f.reshapeToMatrices(&c, b, transposed)
	y := c.check(f.Function.DotGeneral(left, []int{leftAxis}, batchAxes, right, []int{rightAxis}, batchAxes, product.config))
	if swapped {
		y = f.transposeMatrices(&c, y)
	}
	y = c.check(f.Reshape(y, slices.Concat(product.a.batchDims, product.a.freeDims, product.b.freeDims)...))
	f.matmuls[y] = product
	return y, c.err
}

// reshapeToMatrices merges x's axes into at most one batch, one free and one contracting axis, in the layout that
// transposed selects.
func (f *matmulRewriter) reshapeToMatrices(c *errorChain, x operand, transposed bool) compute.Value {
	dims := []int{CountElements(x.freeDims), x.contractingSize}
	if x.transposed {
		slices.Reverse(dims)
	}
	if len(x.batchDims) > 0 {
		dims = slices.Insert(dims, 0, CountElements(x.batchDims))
	}
	v := c.check(f.Reshape(x.Value, dims...))
	if x.transposed == transposed {
		return v
	}
	return f.transposeMatrices(c, v)
}

// transposeMatrices swaps the last two axes of x.
func (f *matmulRewriter) transposeMatrices(c *errorChain, x compute.Value) compute.Value {
	shape, _ := f.Shape(x)
	n := shape.Rank() - 2
	if n < 0 {
		return x // An earlier operation failed, and c holds its error.
	}
	batch, rowCount, columnCount := shape.Dimensions[:n:n], shape.Dimensions[n], shape.Dimensions[n+1]
	if rowCount%cacheAliasingRows != 0 {
		return c.check(f.Function.Transpose(x, append(xslices.Iota(0, n), n+1, n)...))
	}
	blocks := c.check(f.Reshape(x, CountElements(batch), rowCount/transposeBlockRows, transposeBlockRows, columnCount))
	blocks = c.check(f.Function.Transpose(blocks, 0, 1, 3, 2))
	blocks = c.check(f.Function.Transpose(blocks, 0, 2, 1, 3))
	return c.check(f.Reshape(blocks, append(batch, columnCount, rowCount)...))
}

// Transpose implements compute.Function. It replaces the transpose of a matmul by a matmul of the swapped operands.
func (f *matmulRewriter) Transpose(x compute.Value, permutation ...int) (compute.Value, error) {
	if slices.IsSorted(permutation) {
		return x, nil
	}
	if product, ok := f.matmuls[x]; ok {
		batchRank, leftRank := len(product.a.batchDims), len(product.a.freeDims)
		swappingPermutation := slices.Concat(
			xslices.Iota(0, batchRank), xslices.Iota(batchRank+leftRank, len(product.b.freeDims)), xslices.Iota(batchRank, leftRank))
		if slices.Equal(permutation, swappingPermutation) {
			return f.buildMatmul(matmul{product.b, product.a, product.config})
		}
	}
	y, err := f.Function.Transpose(x, permutation...)
	f.transposes[y] = transposeNode{x, slices.Clone(permutation)}
	return y, err
}

// Reshape implements compute.Function. It drops a reshape that changes nothing, which would block the backend's fusions.
func (f *matmulRewriter) Reshape(x compute.Value, dims ...int) (compute.Value, error) {
	if shape, err := f.Shape(x); err == nil && slices.Equal(shape.Dimensions, dims) {
		return x, nil
	}
	return f.Function.Reshape(x, dims...)
}

// Identity implements compute.Function. It drops the copy that a stop-gradient or a custom gradient leaves in a graph.
func (f *matmulRewriter) Identity(x compute.Value) (compute.Value, error) { return x, nil }
