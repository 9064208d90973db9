//go:build !goexperiment.simd

package training

const hasAdamInPlace = false

func updateAdamInPlace(_, _, _, _ []float32, _ adamScalars) {
	panic("updateAdamInPlace requires GOEXPERIMENT=simd")
}
