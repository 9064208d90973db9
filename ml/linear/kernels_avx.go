//go:build goexperiment.simd && amd64

package linear

import (
	"simd/archsimd"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

func load(v []float64, j int) archsimd.Float64x4 { return archsimd.LoadFloat64x4(v[j : j+4]) }

func loadDifference(row []float32, origin []float64, j int) archsimd.Float64x4 {
	return archsimd.LoadFloat32x4(row[j : j+4]).ConvertToFloat64().Sub(load(origin, j))
}

// accumulateMomentsSIMD adds row − origin to sums and its square to squares, for the first j columns. The caller handles the
// rest.
func accumulateMomentsSIMD(sums, squares []float64, row []float32, origin []float64) (j int) {
	if !vectors.HasAVX2FMA() {
		return 0
	}
	n := len(row)
	row, sums, squares, origin = row[:n:n], sums[:n:n], squares[:n:n], origin[:n:n]
	for ; j < n-3; j += 4 {
		g := loadDifference(row, origin, j)
		g.Add(load(sums, j)).Store(sums[j : j+4])
		g.Mul(g).Add(load(squares, j)).Store(squares[j : j+4])
	}
	archsimd.ClearAVXUpperBits()
	return j
}

// subtractMeanSIMD sets the first j entries of dst to row − mean. The caller handles the rest.
func subtractMeanSIMD[T float](dst []T, row []float32, mean []float64) (j int) {
	if !vectors.HasAVX2FMA() {
		return 0
	}
	n := len(dst)
	row, mean = row[:n:n], mean[:n:n]
	switch dst := any(dst[:n:n]).(type) {
	case []float32:
		for ; j < n-3; j += 4 {
			loadDifference(row, mean, j).ConvertToFloat32().Store(dst[j : j+4])
		}
	case []float64:
		for ; j < n-3; j += 4 {
			loadDifference(row, mean, j).Store(dst[j : j+4])
		}
	}
	archsimd.ClearAVXUpperBits()
	return j
}

// selectGramKernel returns a function that sets the upper triangle of out [width, width] to blockᵀ·block, or nil if width is
// outside [8, 64] or the CPU lacks AVX2 or FMA. The kernel computes 4×8 tiles; those at the edges may overlap earlier ones.
func selectGramKernel(width int) func(out, block hostMatrix[float64]) {
	if !vectors.HasAVX2FMA() || width < 8 || width > 64 {
		return nil
	}
	return func(out, block hostMatrix[float64]) {
		for firstRow := 0; firstRow < width; firstRow += 4 {
			for firstColumn := firstRow; firstColumn < width; firstColumn += 8 {
				computeGramTile(out, block, min(firstRow, width-4), min(firstColumn, width-8))
			}
		}
		archsimd.ClearAVXUpperBits()
	}
}

func computeGramTile(out, block hostMatrix[float64], firstRow, firstColumn int) {
	var a0, a1, b0, b1, c0, c1, d0, d1 archsimd.Float64x4
	for offset := 0; offset < len(block.data); offset += block.cols {
		u, v := (*[4]float64)(block.data[offset+firstRow:offset+firstRow+4]), (*[8]float64)(block.data[offset+firstColumn:offset+firstColumn+8])
		v0, v1 := load(v[:], 0), load(v[:], 4)
		a, b := archsimd.BroadcastFloat64x4(u[0]), archsimd.BroadcastFloat64x4(u[1])
		a0, a1, b0, b1 = a.MulAdd(v0, a0), a.MulAdd(v1, a1), b.MulAdd(v0, b0), b.MulAdd(v1, b1)
		c, d := archsimd.BroadcastFloat64x4(u[2]), archsimd.BroadcastFloat64x4(u[3])
		c0, c1, d0, d1 = c.MulAdd(v0, c0), c.MulAdd(v1, c1), d.MulAdd(v0, d0), d.MulAdd(v1, d1)
	}
	for k, sum := range [8]archsimd.Float64x4{a0, a1, b0, b1, c0, c1, d0, d1} {
		sum.Store(out.row(firstRow + k/2)[firstColumn+k%2*4:])
	}
}
