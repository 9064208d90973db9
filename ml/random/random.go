// Package random derives independent generators from a seed, so that checkpoints need not store generator state.
package random

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
)

// Stream returns the generator for a purpose and a position, such as ("shuffle", epoch). Equal arguments give the same
// sequence.
func Stream(seed int, purpose string, position int) *rand.Rand {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d/%s/%d", seed, purpose, position))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:])))
}

// Uniform returns n samples from the uniform distribution on [low, high).
func Uniform(rng *rand.Rand, n int, low, high float64) []float32 {
	out := make([]float32, n)
	for i := range out {
		// The float64 conversion prevents a fused multiply-add, whose rounding would differ between CPU architectures.
		out[i] = float32(low + float64((high-low)*rng.Float64()))
	}
	return out
}

// Normal returns n samples from the standard normal distribution.
func Normal(rng *rand.Rand, n int) []float32 {
	out := make([]float32, n)
	for i := range out {
		out[i] = float32(rng.NormFloat64())
	}
	return out
}
