// Package vectors multiplies sets of float64 vectors in host memory. The iterative solvers modify their vectors between
// matmuls, so copying them to a device would cost more than the arithmetic.
package vectors

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// blockLength is the number of entries per vector in one cache block.
const blockLength = 512

// New returns count zero vectors of the given length.
func New(count, length int) [][]float64 {
	vectors := make([][]float64, count)
	for i := range vectors {
		vectors[i] = make([]float64, length)
	}
	return vectors
}

// FillNormal fills each vector of set, in order, with standard normal samples.
func FillNormal(rng *rand.Rand, set ...[]float64) {
	for _, v := range set {
		for i := range v {
			v[i] = rng.NormFloat64()
		}
	}
}

// Dots returns the matrix [len(a), len(b)] of dot products a[i]·b[j]. Entries of b[j] beyond len(a[0]) are ignored.
func Dots(a, b [][]float64) [][]float64 {
	out := New(len(a), len(b))
	for from := 0; from < len(a[0]); from += blockLength {
		to := min(from+blockLength, len(a[0]))
		j := 0
		for ; j+4 <= len(b); j += 4 {
			for i, u := range a {
				dotFour((*[4]float64)(out[i][j:]), u[from:to], b[j][from:], b[j+1][from:], b[j+2][from:], b[j+3][from:])
			}
		}
		for ; j < len(b); j++ {
			for i, u := range a {
				out[i][j] += floats.Dot(u[from:to], b[j][from:to])
			}
		}
	}
	return out
}

// AddCombinations adds scale·Σⱼ weights[i][j]·basis[j] to each dst[i]. Entries of basis[j] beyond len(dst[0]) are ignored.
func AddCombinations(dst [][]float64, scale float64, weights, basis [][]float64) {
	for from := 0; from < len(dst[0]); from += blockLength {
		to := min(from+blockLength, len(dst[0]))
		j := 0
		for ; j+4 <= len(basis); j += 4 {
			for i, u := range dst {
				addFour(u[from:to], scale, (*[4]float64)(weights[i][j:]), basis[j][from:], basis[j+1][from:], basis[j+2][from:], basis[j+3][from:])
			}
		}
		for ; j < len(basis); j++ {
			for i, u := range dst {
				floats.AddScaled(u[from:to], scale*weights[i][j], basis[j][from:to])
			}
		}
	}
}

// ComputeCombinations returns Σⱼ weights[i][j]·basis[j] for each i.
func ComputeCombinations(weights, basis [][]float64) [][]float64 {
	out := New(len(weights), len(basis[0]))
	AddCombinations(out, 1, weights, basis)
	return out
}

// dotFourScalar adds the dot products of u with a, b, c and d to sums. It is the portable form of dotFour.
func dotFourScalar(sums *[4]float64, u, a, b, c, d []float64) {
	for j, v := range [4][]float64{a, b, c, d} {
		sums[j] += floats.Dot(u, v[:len(u)])
	}
}

// addFourScalar adds scale times the weighted sum of a, b, c and d to u. It is the portable form of addFour.
func addFourScalar(u []float64, scale float64, weights *[4]float64, a, b, c, d []float64) {
	for j, v := range [4][]float64{a, b, c, d} {
		floats.AddScaled(u, scale*weights[j], v[:len(u)])
	}
}

// Widen converts src to float64 in dst[:len(src)].
func Widen(dst []float64, src []float32) {
	dst = dst[:len(src)]
	for i := widenSIMD(dst, src); i < len(src); i++ {
		dst[i] = float64(src[i])
	}
}
