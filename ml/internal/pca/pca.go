// Package pca approximates principal components cheaply, for the initial embeddings of iterative methods. Package linear has
// the exact PCA.
package pca

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/matrix"
)

// The principal directions come from powerIterationCount steps of subspace iteration on sampleSize rows.
const (
	sampleSize          = 512
	powerIterationCount = 6
)

// ProjectApproximately projects rows on count approximate principal directions. It divides by the largest absolute value to
// prevent overflow.
func ProjectApproximately(ctx context.Context, d *device.Device, rows *distinct.Rows, count int, rng *rand.Rand) (matrix.Dense, error) {
	program, err := d.CompileRowMatmul()
	if err != nil {
		return matrix.Dense{}, err
	}
	defer program.Close()
	sample := matrix.Gather(rows, rng.Perm(rows.Len())[:min(rows.Len(), sampleSize)])
	mean := matrix.Mean(sample)
	scale := 1 / float64(rows.MaxAbs())
	centre := func(block matrix.Dense) {
		for i := range block.Len() {
			row := block.Row(i)[:len(mean)]
			for j, c := range mean {
				row[j] = float32((float64(row[j]) - float64(c)) * scale)
			}
		}
	}
	centre(sample)
	directions := vectors.New(count, sample.Cols)
	row := make([]float64, sample.Cols)
	vectors.FillNormal(rng, directions...)
	for range powerIterationCount {
		next := vectors.New(count, sample.Cols)
		for i := range sample.Len() {
			vectors.Widen(row, sample.Row(i))
			for c, direction := range directions {
				floats.AddScaled(next[c], floats.Dot(direction, row), row)
			}
		}
		eigen.Orthonormalise(next)
		directions = next
	}
	basis := matrix.New(count, sample.Cols)
	projections := matrix.New(rows.Len(), count)
	for c, direction := range directions {
		for j, v := range direction {
			basis.Row(c)[j] = float32(v)
		}
	}
	return projections, matrix.ForEachBlock(rows, sampleSize, func(first int, block matrix.Dense) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		centre(block)
		store := func(products []float32) { copy(projections.Data[first*count:], products) }
		return program.CallAndView(store, device.FromMatrix(block), device.FromMatrix(basis))
	})
}
