package eigen

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// projectOut subtracts from each vector of set its components along the orthonormal basis. It returns their coefficients
// [len(set), len(basis)].
func projectOut(set, basis [][]float64) [][]float64 {
	coefficients := vectors.Dots(set, basis)
	vectors.AddCombinations(set, -1, coefficients, basis)
	return coefficients
}

// Orthonormalise applies modified Gram-Schmidt with one reorthogonalisation pass, in place. A vector in the span of the
// earlier ones becomes zero.
func Orthonormalise(set [][]float64) {
	for c, v := range set {
		before := floats.Dot(v, v)
		for range 2 {
			for _, earlier := range set[:c] {
				floats.AddScaled(v, -floats.Dot(v, earlier), earlier)
			}
		}
		if after := floats.Dot(v, v); after > 1e-24*before {
			floats.Scale(1/math.Sqrt(after), v)
		} else {
			clear(v)
		}
	}
}

// extendBasis orthonormalises set against basis, in place, and returns basis with set appended. A linearly dependent vector
// is replaced by a random one, so len(basis) + len(set) must not exceed the vector length.
func extendBasis(basis, set [][]float64, rng *rand.Rand) [][]float64 {
	for block := range slices.Chunk(set, maxBlockSize) {
		// Rounding leaves a component along the basis. It is negligible only after a pass with little cancellation.
		for orthogonal := false; !orthogonal; {
			Orthonormalise(block)
			orthogonal = true
			for i, coefficients := range projectOut(block, basis) {
				if floats.Norm(block[i], 2) < 1e-13 {
					vectors.FillNormal(rng, block[i])
					orthogonal = false
				}
				if floats.Dot(coefficients, coefficients) > 0.5/float64(len(block)) {
					orthogonal = false
				}
			}
		}
		Orthonormalise(block)
		basis = append(basis, block...)
	}
	return basis
}

func cloneVectors(set [][]float64) [][]float64 {
	out := make([][]float64, len(set))
	for i, v := range set {
		out[i] = slices.Clone(v)
	}
	return out
}
