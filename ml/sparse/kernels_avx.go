//go:build goexperiment.simd && amd64

package sparse

import (
	"simd/archsimd"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

func (m Matrix) stepRecurrence(y, x, z Panel, a, b, c float64) {
	if !vectors.HasAVX2FMA() {
		m.stepRecurrenceScalar(y, x, z, a, b, c)
		return
	}
	load := archsimd.LoadFloat64x4
	wa, wb, wc := archsimd.BroadcastFloat64x4(a), archsimd.BroadcastFloat64x4(b), archsimd.BroadcastFloat64x4(c)
	for i := range y {
		var low, high archsimd.Float64x4
		columns, values := m.Row(i)
		for offset, j := range columns {
			w, v := archsimd.BroadcastFloat64x4(values[offset]), &x[j]
			low, high = w.MulAdd(load(v[:4]), low), w.MulAdd(load(v[4:]), high)
		}
		out, own := &y[i], &z[i]
		low.MulAdd(wa, load(own[:4]).MulAdd(wb, load(out[:4]).Mul(wc))).Store(out[:4])
		high.MulAdd(wa, load(own[4:]).MulAdd(wb, load(out[4:]).Mul(wc))).Store(out[4:])
	}
	archsimd.ClearAVXUpperBits()
}

func relaxEdges(paths []Lanes, node int32, columns []int32, lengths []float32) bool {
	if !vectors.HasAVX2FMA() {
		return relaxEdgesScalar(paths, node, columns, lengths)
	}
	load := archsimd.LoadFloat32x8
	own := &paths[node]
	a, b, c, d := load(own[:8]), load(own[8:16]), load(own[16:24]), load(own[24:])
	for offset, j := range columns {
		w, v := archsimd.BroadcastFloat32x8(lengths[offset]), &paths[j]
		a, b, c, d = a.Min(w.Add(load(v[:8]))), b.Min(w.Add(load(v[8:16]))), c.Min(w.Add(load(v[16:24]))), d.Min(w.Add(load(v[24:])))
	}
	shorter := a.Less(load(own[:8])).Or(b.Less(load(own[8:16]))).Or(c.Less(load(own[16:24]))).Or(d.Less(load(own[24:]))).ToBits() != 0
	a.Store(own[:8])
	b.Store(own[8:16])
	c.Store(own[16:24])
	d.Store(own[24:])
	archsimd.ClearAVXUpperBits()
	return shorter
}
