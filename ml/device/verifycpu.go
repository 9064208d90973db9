package device

import (
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
)

var errWrongMatmul = errors.New("GoMLX computes wrong matrix products on this processor. " +
	"Its Arm SME kernels require 512-bit vectors; set GOMLX_GO_SIMD_SME=false to disable them")

// verifyMatmul squares a matrix of small integers, which is exact in float32, and checks the result. GoMLX selects kernels
// by CPU feature flags, and an unsuitable kernel returns wrong values without an error.
func (d *Device) verifyMatmul() error {
	const n = 64 // A smaller matmul would not use the SME kernels.
	a := Array{Dims: []int{n, n}, Data: make([]float32, n*n)}
	expected := make([]float32, n*n)
	for i := range a.Data {
		a.Data[i] = float32(i % 7)
	}
	for i := range expected {
		row, column := i/n, i%n
		for k := range n {
			expected[i] += a.Data[row*n+k] * a.Data[k*n+column]
		}
	}
	program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node { return []*graph.Node{graph.MatMul(in[0], in[0])} })
	if err != nil {
		return err
	}
	defer program.Close()
	actual, err := program.Call(a)
	if err == nil && !slices.Equal(actual[0].Data, expected) {
		return errWrongMatmul
	}
	return err
}
