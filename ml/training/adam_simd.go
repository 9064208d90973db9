//go:build goexperiment.simd

package training

import "simd"

const hasAdamInPlace = true

// updateAdamInPlace applies one Adam step to an array in host memory. Its results equal buildAdamUpdate's bit for bit,
// but it takes one pass over memory instead of ten.
func updateAdamInPlace(weights, firstMoments, secondMoments, gradients []float32, scalars adamScalars) {
	beta1, beta2 := simd.BroadcastFloat32s(adamBeta1), simd.BroadcastFloat32s(adamBeta2)
	rate, epsilon := simd.BroadcastFloat32s(scalars.rate), simd.BroadcastFloat32s(scalars.epsilon)
	decay := simd.BroadcastFloat32s(scalars.decay)
	lanes := rate.Len()
	i := 0
	for ; i+lanes <= len(gradients); i += lanes {
		g := simd.LoadFloat32s(gradients[i:])
		first := simd.LoadFloat32s(firstMoments[i:]).Mul(beta1).Add(g)
		second := simd.LoadFloat32s(secondMoments[i:]).Mul(beta2).Add(g.Mul(g))
		simd.LoadFloat32s(weights[i:]).Mul(decay).Sub(first.Div(second.Sqrt().Add(epsilon)).Mul(rate)).Store(weights[i:])
		first.Store(firstMoments[i:])
		second.Store(secondMoments[i:])
	}
	if i < len(gradients) { // The remaining elements are padded to one full vector.
		tails := [][]float32{weights[i:], firstMoments[i:], secondMoments[i:], gradients[i:]}
		padded := make([]float32, 4*lanes)
		for j, values := range tails {
			copy(padded[j*lanes:], values)
		}
		updateAdamInPlace(padded, padded[lanes:], padded[2*lanes:], padded[3*lanes:], scalars)
		for j, values := range tails[:3] {
			copy(values, padded[j*lanes:])
		}
	}
}
