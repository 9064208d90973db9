//go:build goexperiment.simd && amd64

package tsne

import (
	"simd/archsimd"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// sumRepulsion is sumRepulsionScalar on one block at a time.
func (s *sourceList) sumRepulsion(target vector) (force vector, kernelSum float32) {
	if !vectors.HasAVX2FMA() {
		return s.sumRepulsionScalar(target)
	}
	one := archsimd.BroadcastFloat32x8(1)
	targetX := archsimd.BroadcastFloat32x8(target.x)
	targetY := archsimd.BroadcastFloat32x8(target.y)
	targetZ := archsimd.BroadcastFloat32x8(target.z)
	var forceX, forceY, forceZ, kernelSums archsimd.Float32x8
	blocks := s.blocks
	for i := range blocks {
		block := &blocks[i]
		dx := targetX.Sub(archsimd.LoadFloat32x8Array(&block.x))
		dy := targetY.Sub(archsimd.LoadFloat32x8Array(&block.y))
		dz := targetZ.Sub(archsimd.LoadFloat32x8Array(&block.z))
		denominator := dx.MulAdd(dx, one)
		denominator = dy.MulAdd(dy, denominator)
		denominator = dz.MulAdd(dz, denominator)
		kernel := one.Div(denominator)
		weightedKernel := kernel.Mul(archsimd.LoadFloat32x8Array(&block.mass))
		kernelSums = kernelSums.Add(weightedKernel)
		strength := weightedKernel.Mul(kernel)
		forceX = dx.MulAdd(strength, forceX)
		forceY = dy.MulAdd(strength, forceY)
		forceZ = dz.MulAdd(strength, forceZ)
	}
	// Two rounds of pairwise sums leave one partial sum of each of the four registers in each 128-bit half.
	halves := forceX.ConcatAddPairsGrouped(forceY).ConcatAddPairsGrouped(forceZ.ConcatAddPairsGrouped(kernelSums))
	var totals [4]float32
	halves.GetLo().Add(halves.GetHi()).StoreArray(&totals)
	archsimd.ClearAVXUpperBits()
	return vector{totals[0], totals[1], totals[2]}, totals[3]
}
