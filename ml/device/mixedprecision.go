package device

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
)

// minBFloat16Dim is the minimum size of all three dimensions of a matmul that runs in bfloat16. Smaller matmuls get no
// faster, and some of them write or read a low-dimensional embedding, which 8 significant bits would quantize coarsely.
const minBFloat16Dim = 32

// WithMixedPrecision returns a view of d whose large float32 matmuls round their operands to bfloat16 and accumulate in
// float32. Batched matmuls, such as the one in metrics.Pullback.Gram, and all other operations stay in float32.
// The view shares d's backend and must not be closed separately.
func (d *Device) WithMixedPrecision() *Device {
	inner := d.Backend.(*rewritingBackend)
	rewrite := func(f compute.Function) compute.Function { return &bfloat16Rewriter{inner.rewrite(f)} }
	mixed := *d
	mixed.Backend = &rewritingBackend{inner.Backend, rewrite}
	return &mixed
}

type bfloat16Rewriter struct{ compute.Function }

// DotGeneral implements compute.Function.
func (f *bfloat16Rewriter) DotGeneral(a compute.Value, aContracting, aBatch []int, b compute.Value, bContracting, bBatch []int,
	config compute.DotGeneralConfig,
) (compute.Value, error) {
	var c errorChain
	if len(aBatch) == 0 && f.isLargeOperand(a, aContracting) && f.isLargeOperand(b, bContracting) {
		a, b = c.check(f.ConvertDType(a, dtypes.BFloat16)), c.check(f.ConvertDType(b, dtypes.BFloat16))
		config.AccumulatorDType, config.OutputDType = dtypes.Float32, dtypes.Float32
	}
	return c.check(f.Function.DotGeneral(a, aContracting, aBatch, b, bContracting, bBatch, config)), c.err
}

func (f *bfloat16Rewriter) isLargeOperand(x compute.Value, contracting []int) bool {
	shape, err := f.Shape(x)
	if err != nil || shape.DType != dtypes.Float32 {
		return false
	}
	contractingSize := 1
	for _, axis := range contracting {
		contractingSize *= shape.Dimensions[axis]
	}
	return contractingSize >= minBFloat16Dim && shape.Size()/contractingSize >= minBFloat16Dim
}
