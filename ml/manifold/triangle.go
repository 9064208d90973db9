package manifold

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// lowerTriangle is a symmetric matrix with a zero diagonal. Row i stores the i entries left of the diagonal.
type lowerTriangle [][]float32

// multiply sets each dst[c] to scale·t·src[c]. It converts four rows at a time to float64, and by symmetry also uses them as
// columns.
func (t lowerTriangle) multiply(ctx context.Context, dst [][]float64, scale float64, src [][]float64) error {
	const band = 4
	rowBuffers := vectors.New(band, len(t))
	prefixes := make([][]float64, len(src))
	sums := make([][]float64, len(src))
	weights := make([][]float64, len(src))
	for _, v := range dst {
		clear(v)
	}
	for first := 0; first < len(t); first += band {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Each row is longer than the previous row in its buffer, so the entries after it are still 0.
		last := min(first+band, len(t))
		for offset, row := range t[first:last] {
			vectors.Widen(rowBuffers[offset], row)
		}
		for c := range src {
			prefixes[c] = src[c][:last]
			sums[c] = dst[c][:last]
			weights[c] = src[c][first:last]
		}
		vectors.AddCombinations(sums, scale, weights, rowBuffers[:last-first])
		for c, products := range vectors.Dots(prefixes, rowBuffers[:last-first]) {
			floats.AddScaled(dst[c][first:last], scale, products)
		}
	}
	return nil
}
