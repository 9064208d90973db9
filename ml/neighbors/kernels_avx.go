//go:build goexperiment.simd && amd64

package neighbors

import (
	"math/bits"
	"simd/archsimd"
)

// subtractProducts returns terms[j:j+8] - products[j:j+8].
func subtractProducts(terms, products *[32]float32, j int) archsimd.Float32x8 {
	return archsimd.LoadFloat32x8(terms[j : j+8]).Sub(archsimd.LoadFloat32x8(products[j : j+8]))
}

// maskAtMost returns a bit mask over the 32 lanes of a, b, c and d. A bit is set if its lane is at most limit.
func maskAtMost(a, b, c, d, limit archsimd.Float32x8) uint32 {
	return uint32(a.LessEqual(limit).ToBits()) | uint32(b.LessEqual(limit).ToBits())<<8 |
		uint32(c.LessEqual(limit).ToBits())<<16 | uint32(d.LessEqual(limit).ToBits())<<24
}

// selectWithinSIMD is selectWithin for the first n entries. The caller handles the rest.
func selectWithinSIMD(found []int32, terms, products []float32, limit float32) (_ []int32, n int) {
	if !archsimd.X86.AVX2() {
		return found, 0
	}
	limits, size := archsimd.BroadcastFloat32x8(limit), 0
	found, products = found[:len(terms)], products[:len(terms)]
	for ; n < len(terms)-31; n += 32 {
		h, p := (*[32]float32)(terms[n:n+32]), (*[32]float32)(products[n:n+32])
		a, b, c, d := subtractProducts(h, p, 0), subtractProducts(h, p, 8), subtractProducts(h, p, 16), subtractProducts(h, p, 24)
		if a.Min(b).Min(c.Min(d)).LessEqual(limits).ToBits() == 0 {
			continue
		}
		for mask := maskAtMost(a, b, c, d, limits); mask != 0; mask &= mask - 1 {
			found[size] = int32(n + bits.TrailingZeros32(mask))
			size++
		}
	}
	archsimd.ClearAVXUpperBits()
	return found[:size], n
}

// countWithinSIMD is countWithin for the first n entries. The caller handles the rest.
func countWithinSIMD(terms, products []float32, limit float32) (count, n int) {
	if !archsimd.X86.AVX2() {
		return 0, 0
	}
	limits := archsimd.BroadcastFloat32x8(limit)
	for products = products[:len(terms)]; n < len(terms)-31; n += 32 {
		h, p := (*[32]float32)(terms[n:n+32]), (*[32]float32)(products[n:n+32])
		count += bits.OnesCount32(maskAtMost(subtractProducts(h, p, 0), subtractProducts(h, p, 8), subtractProducts(h, p, 16),
			subtractProducts(h, p, 24), limits))
	}
	archsimd.ClearAVXUpperBits()
	return count, n
}

// normaliseSIMD sets the first n entries of row to row·scale - centre. The caller handles the rest.
func normaliseSIMD(row, centre []float32, scale float32) (n int) {
	if !archsimd.X86.AVX2() {
		return 0
	}
	scales := archsimd.BroadcastFloat32x8(scale)
	for centre = centre[:len(row)]; n < len(row)-7; n += 8 {
		archsimd.LoadFloat32x8(row[n : n+8]).Mul(scales).Sub(archsimd.LoadFloat32x8(centre[n : n+8])).Store(row[n : n+8])
	}
	archsimd.ClearAVXUpperBits()
	return n
}
