//go:build goexperiment.simd && amd64

package vectors

import (
	"math"
	"simd/archsimd"
)

// HasAVX2FMA reports whether the CPU supports the AVX2 and FMA instructions.
func HasAVX2FMA() bool { return archsimd.X86.AVX2() && archsimd.X86.FMA() }

func load(v []float64, i int) archsimd.Float64x4 { return archsimd.LoadFloat64x4(v[i : i+4]) }

func dotFour(sums *[4]float64, u, a, b, c, d []float64) {
	if !HasAVX2FMA() {
		dotFourScalar(sums, u, a, b, c, d)
		return
	}
	n, i := len(u), 0
	u, a, b, c, d = u[:n:n], a[:n:n], b[:n:n], c[:n:n], d[:n:n]
	var sa, sb, sc, sd archsimd.Float64x4
	for ; i < n-3; i += 4 {
		v := load(u, i)
		sa, sb, sc, sd = v.MulAdd(load(a, i), sa), v.MulAdd(load(b, i), sb), v.MulAdd(load(c, i), sc), v.MulAdd(load(d, i), sd)
	}
	ab, cd := sa.ConcatAddPairsGrouped(sb), sc.ConcatAddPairsGrouped(sd)
	total := ab.SetHi(cd.GetLo()).Add(cd.SetLo(ab.GetHi()))
	total.Add(load(sums[:], 0)).Store(sums[:])
	archsimd.ClearAVXUpperBits()
	for ; i < n; i++ {
		sums[0] += u[i] * a[i]
		sums[1] += u[i] * b[i]
		sums[2] += u[i] * c[i]
		sums[3] += u[i] * d[i]
	}
}

func addFour(u []float64, scale float64, weights *[4]float64, a, b, c, d []float64) {
	if !HasAVX2FMA() {
		addFourScalar(u, scale, weights, a, b, c, d)
		return
	}
	n, i := len(u), 0
	u, a, b, c, d = u[:n:n], a[:n:n], b[:n:n], c[:n:n], d[:n:n]
	w := [4]float64{scale * weights[0], scale * weights[1], scale * weights[2], scale * weights[3]}
	wa, wb := archsimd.BroadcastFloat64x4(w[0]), archsimd.BroadcastFloat64x4(w[1])
	wc, wd := archsimd.BroadcastFloat64x4(w[2]), archsimd.BroadcastFloat64x4(w[3])
	for ; i < n-3; i += 4 {
		wd.MulAdd(load(d, i), wc.MulAdd(load(c, i), wb.MulAdd(load(b, i), wa.MulAdd(load(a, i), load(u, i))))).Store(u[i : i+4])
	}
	archsimd.ClearAVXUpperBits()
	// The remainder also uses FMA, so that an entry's rounding does not depend on its index.
	for ; i < n; i++ {
		u[i] = math.FMA(w[3], d[i], math.FMA(w[2], c[i], math.FMA(w[1], b[i], math.FMA(w[0], a[i], u[i]))))
	}
}

// widenSIMD converts the first i entries of src. The caller handles the rest.
func widenSIMD(dst []float64, src []float32) (i int) {
	if !HasAVX2FMA() {
		return 0
	}
	for ; i < len(src)-3; i += 4 {
		archsimd.LoadFloat32x4(src[i : i+4]).ConvertToFloat64().Store(dst[i : i+4])
	}
	archsimd.ClearAVXUpperBits()
	return i
}
