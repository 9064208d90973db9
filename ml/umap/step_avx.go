//go:build goexperiment.simd && amd64

package umap

import (
	"simd/archsimd"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

func selectWideStep(dimensions int) stepFunc {
	if dimensions >= 8 && vectors.HasAVX2FMA() {
		return (*optimiser).stepAVX
	}
	return (*optimiser).stepGeneric
}

// stepAVX is stepGeneric for 8 or more dimensions, 8 lanes at a time. The last vector may overlap the previous one; a mask
// zeroes the differences in the lanes that were already processed.
func (o *optimiser) stepAVX(edges []edge, learningRate float32) {
	m, n := o.tails.Cols, o.tails.Len()
	maskTable := [16]float32{8: 1, 1, 1, 1, 1, 1, 1, 1}
	fullMask, lastMask := load(maskTable[:], 8), load(maskTable[:], (m-1)%8+1)
	lanes := func(j int) (int, archsimd.Float32x8) {
		if j+8 > m {
			return m - 8, lastMask
		}
		return j, fullMask
	}
	for _, edge := range edges {
		head, tail := o.heads.Row(int(edge.head)), o.tails.Row(int(edge.tail))
		negatives := o.drawNegativeSamples(n)
		var squared, pa, pb, pc, pd, pe archsimd.Float32x8
		for next := 0; next < m; next += 8 {
			j, mask := lanes(next)
			squared = addSquare(squared, load(head, j).Sub(load(tail, j)), mask)
		}
		strength := learningRate * o.attraction[tableIndex(sumLanes(squared))]
		attraction, tailAttraction := archsimd.BroadcastFloat32x8(-strength), archsimd.BroadcastFloat32x8(strength*o.tailWeight)
		a, b, c, d, e := negatives[0][:m], negatives[1][:m], negatives[2][:m], negatives[3][:m], negatives[4][:m]
		for next := 0; next < m; next += 8 {
			j, mask := lanes(next)
			v, w := load(head, j), load(tail, j)
			difference := v.Sub(w).Mul(mask)
			v = difference.MulAdd(attraction, v)
			v.Store(head[j : j+8])
			difference.MulAdd(tailAttraction, w).Store(tail[j : j+8])
			pa, pb, pc = addSquare(pa, v.Sub(load(a, j)), mask), addSquare(pb, v.Sub(load(b, j)), mask), addSquare(pc, v.Sub(load(c, j)), mask)
			pd, pe = addSquare(pd, v.Sub(load(d, j)), mask), addSquare(pe, v.Sub(load(e, j)), mask)
		}
		repulsion := func(squared float32) archsimd.Float32x8 {
			return archsimd.BroadcastFloat32x8(learningRate * o.repulsion[tableIndex(squared)])
		}
		pa, pb, pc, pd, pe = repulsion(sumLanes(pa)), repulsion(sumLanes(pb)), repulsion(sumLanes(pc)), repulsion(sumLanes(pd)),
			repulsion(sumLanes(pe))
		for next := 0; next < m; next += 8 {
			j, mask := lanes(next)
			v := load(head, j)
			sum := v.Sub(load(a, j)).MulAdd(pa, v.Sub(load(b, j)).MulAdd(pb, v.Sub(load(c, j)).Mul(pc)))
			sum = v.Sub(load(d, j)).MulAdd(pd, v.Sub(load(e, j)).MulAdd(pe, sum))
			sum.MulAdd(mask, v).Store(head[j : j+8])
		}
	}
	archsimd.ClearAVXUpperBits()
}

func load(row []float32, j int) archsimd.Float32x8 { return archsimd.LoadFloat32x8(row[j : j+8]) }

func addSquare(sum, v, mask archsimd.Float32x8) archsimd.Float32x8 {
	return v.Mul(mask).MulAdd(v, sum)
}

func sumLanes(v archsimd.Float32x8) float32 {
	four := v.GetLo().Add(v.GetHi())
	two := four.ConcatAddPairs(four)
	return two.ConcatAddPairs(two).GetElem(0)
}
