package device

import (
	"testing"

	"github.com/gomlx/compute"
	"github.com/stretchr/testify/assert"
)

// wrongMatmul simulates a matmul kernel that returns wrong values of the right shape.
type wrongMatmul struct{ compute.Function }

func (f wrongMatmul) DotGeneral(
	a compute.Value, _, _ []int, b compute.Value, _, _ []int, _ compute.DotGeneralConfig,
) (compute.Value, error) {
	return f.Mul(a, b)
}

func TestVerifyMatmul_DetectsWrongKernel(t *testing.T) {
	d, _ := openCPU(t)
	faulty := *d
	rewrite := func(f compute.Function) compute.Function { return wrongMatmul{f} }
	faulty.Backend = &rewritingBackend{d.Backend.(*rewritingBackend).Backend, rewrite}
	assert.NoError(t, d.verifyMatmul())
	assert.ErrorIs(t, faulty.verifyMatmul(), errWrongMatmul)
}
