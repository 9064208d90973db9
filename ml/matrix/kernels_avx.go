//go:build goexperiment.simd && amd64

package matrix

import "simd/archsimd"

// The SIMD kernels process the first n entries of their input and return n. The caller handles the rest.

func loadAsFloat64(v []float32, i int) archsimd.Float64x4 {
	return archsimd.LoadFloat32x4(v[i : i+4]).ConvertToFloat64()
}

// squaredDistanceSIMD returns the squared distance between a[:n] and b[:n].
func squaredDistanceSIMD(a, b []float32) (sum float64, n int) {
	if !archsimd.X86.AVX2() {
		return 0, 0
	}
	var even, odd archsimd.Float64x4
	for b = b[:len(a)]; n < len(a)-7; n += 8 {
		d, e := loadAsFloat64(a, n).Sub(loadAsFloat64(b, n)), loadAsFloat64(a, n+4).Sub(loadAsFloat64(b, n+4))
		even, odd = even.Add(d.Mul(d)), odd.Add(e.Mul(e))
	}
	var lanes [4]float64
	even.Add(odd).Store(lanes[:])
	archsimd.ClearAVXUpperBits()
	return lanes[0] + lanes[1] + lanes[2] + lanes[3], n
}

// convertPixelsSIMD sets dst[:n] to pixels[:n]/255.
func convertPixelsSIMD(dst []float32, pixels []byte) (n int) {
	if !archsimd.X86.AVX2() {
		return 0
	}
	scale := archsimd.BroadcastFloat32x8(1.0 / 255)
	for ; n < len(pixels)-15; n += 8 {
		archsimd.LoadUint8x16(pixels[n : n+16]).ExtendLo8ToUint32().BitsToInt32().ConvertToFloat32().Mul(scale).Store(dst[n : n+8])
	}
	archsimd.ClearAVXUpperBits()
	return n
}

// maxAbsBitsSIMD returns the bit pattern of the largest absolute value in values[:n].
func maxAbsBitsSIMD(values []float32) (largest uint32, n int) {
	if !archsimd.X86.AVX2() {
		return 0, 0
	}
	var laneMax archsimd.Uint32x8
	absMask := archsimd.BroadcastUint32x8(1<<31 - 1)
	for ; n < len(values)-7; n += 8 {
		laneMax = laneMax.Max(archsimd.LoadFloat32x8(values[n : n+8]).ToBits().And(absMask))
	}
	four := laneMax.GetLo().Max(laneMax.GetHi())
	largest = max(four.GetElem(0), four.GetElem(1), four.GetElem(2), four.GetElem(3))
	archsimd.ClearAVXUpperBits()
	return largest, n
}

// accumulateSIMD adds values[:n] to sums[:n].
func accumulateSIMD(sums []float64, values []float32) (n int) {
	if !archsimd.X86.AVX2() {
		return 0
	}
	for sums = sums[:len(values)]; n < len(values)-3; n += 4 {
		archsimd.LoadFloat64x4(sums[n : n+4]).Add(loadAsFloat64(values, n)).Store(sums[n : n+4])
	}
	archsimd.ClearAVXUpperBits()
	return n
}
