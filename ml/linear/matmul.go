package linear

import (
	"context"
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/device"
)

const (
	// stripRows is the height of the strips in which a Gram matrix is computed, which skips most of its lower triangle.
	stripRows = 160
	// maxHostMultiplications is the matmul size up to which computing on the host is faster than compiling a graph.
	maxHostMultiplications = 1 << 16
)

// matmulRunner runs the large matmuls of one fit on a device. Each matmul returns an error once ctx is cancelled.
type matmulRunner struct {
	ctx    context.Context
	device *device.Device
	// matmul computes a·b, and matmulTransposed a·bᵀ. aᵀ·b is avoided because it is several times slower on the CPU backend.
	matmul, matmulTransposed *graph.Exec
	// gramStrips computes a·aᵀ in strips of stripRows rows, each from the diagonal to the last column.
	gramStrips *graph.Exec
}

func newMatmulRunner(ctx context.Context, d *device.Device) *matmulRunner {
	contract := func(axis int) *graph.Exec {
		return graph.MustNewExec(d.Backend, func(a, b *graph.Node) *graph.Node {
			return graph.DotGeneral(a, []int{1}, nil, b, []int{axis}, nil)
		}).SetMaxCache(-1)
	}
	strips := graph.MustNewExec(d.Backend, func(a *graph.Node) (strips []*graph.Node) {
		for firstRow, size := 0, a.Shape().Dim(0); firstRow < size; firstRow += stripRows {
			strip := graph.Slice(a, graph.AxisRange(firstRow, min(firstRow+stripRows, size)))
			rest := graph.Slice(a, graph.AxisRange(firstRow, size))
			strips = append(strips, graph.DotGeneral(strip, []int{1}, nil, rest, []int{1}, nil))
		}
		return strips
	}).SetMaxCache(-1)
	return &matmulRunner{ctx: ctx, device: d, matmul: contract(0), matmulTransposed: contract(1), gramStrips: strips}
}

func (runner *matmulRunner) close() {
	runner.matmul.Finalize()
	runner.matmulTransposed.Finalize()
	runner.gramStrips.Finalize()
}

func uploadMatrix[T float](runner *matmulRunner, h hostMatrix[T]) (*tensors.Tensor, error) {
	buffer, err := runner.device.BufferFromFlatData(0, h.data, shapes.Make(dtypes.FromGenericsType[T](), h.rowCount(), h.cols))
	if err != nil {
		return nil, err
	}
	return tensors.FromBuffer(buffer)
}

func freeTensors(ts ...*tensors.Tensor) { device.Free(ts) }

// withProduct calls read with op(a, b), where op is runner.matmul or runner.matmulTransposed. product is valid only
// during the call.
func withProduct[T float](runner *matmulRunner, op *graph.Exec, a, b hostMatrix[T], read func(product []T)) error {
	tensor, err := uploadMatrix(runner, b)
	if err != nil {
		return err
	}
	defer freeTensors(tensor)
	return withTensorProduct(runner, op, a, tensor, read)
}

// withTensorProduct is withProduct for a b that is already on the device.
func withTensorProduct[T float](runner *matmulRunner, op *graph.Exec, a hostMatrix[T], b *tensors.Tensor, read func(product []T)) error {
	if err := runner.ctx.Err(); err != nil {
		return err
	}
	left, err := uploadMatrix(runner, a)
	if err != nil {
		return err
	}
	defer freeTensors(left)
	product, err := op.Call1(left, b)
	if err != nil {
		return err
	}
	defer freeTensors(product)
	return tensors.ConstFlatData(product, read)
}

// multiply returns a·b.
func multiply[T float](runner *matmulRunner, a, b hostMatrix[T]) (hostMatrix[T], error) {
	if len(a.data)*b.cols <= maxHostMultiplications {
		var product mat.Dense
		product.Mul(a.toGonum(), b.toGonum())
		return toHostMatrix[T](&product), nil
	}
	out := hostMatrix[T]{cols: b.cols}
	err := withProduct(runner, runner.matmul, a, b, func(product []T) { out.data = slices.Clone(product) })
	return out, err
}

// addGram adds block·blockᵀ to sum.
func addGram[T float](runner *matmulRunner, sum *mat.SymDense, block hostMatrix[T]) error {
	tensor, err := uploadMatrix(runner, block)
	if err != nil {
		return err
	}
	defer freeTensors(tensor)
	strips, err := runner.gramStrips.Call(tensor)
	if err != nil {
		return err
	}
	defer freeTensors(strips...)
	upper := sum.RawSymmetric()
	size := block.rowCount()
	for k, strip := range strips {
		firstRow := k * stripRows
		err := tensors.ConstFlatData(strip, func(values []T) {
			product := hostMatrix[T]{size - firstRow, values}
			for i := range product.rowCount() {
				from := product.row(i)[i:]
				into := upper.Data[(firstRow+i)*(upper.Stride+1):][:len(from)]
				for j, v := range from {
					into[j] += float64(v)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return runner.ctx.Err()
}
