package linear

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/matrix"
)

// minWithinFraction is the floor on a direction's within-chunklet variance, as a fraction of its total variance.
const minWithinFraction = 1e-6

// RCA is relevant component analysis (Bar-Hillel, Hertz, Shental and Weinshall, 2003). A chunklet lists the indices of rows
// that share an unknown class. P whitens the within-chunklet covariance C, so A = C⁻¹. To keep C well conditioned with few
// chunklets, it is shrunk towards the covariance of independent columns, by default with the weight that cross-validation
// selects.
func RCA(ctx context.Context, d *device.Device, rows matrix.Rows, chunklets [][]int, options Options) (*Model, error) {
	degreesOfFreedom, err := countDegreesOfFreedom(chunklets, rows.Len())
	if err != nil {
		return nil, err
	}
	return fitInSubspace(ctx, d, rows, options, options.resolveComponentCount(), dualOnlyIfWide, func(s *subspace) (*Model, error) {
		standardiser, err := s.computeStandardiser()
		if err != nil {
			return nil, err
		}
		within, err := s.computeWithinScatter(chunklets, standardiser)
		if err != nil {
			return nil, err
		}
		shrinkage := options.Shrinkage
		if shrinkage == 0 {
			shrinkage, err = within.selectShrinkage(ctx)
			if err != nil {
				return nil, err
			}
		}
		axes, err := eigen.SolveDense(within.covariance())
		if err != nil {
			return nil, err
		}
		if r := len(s.variances); degreesOfFreedom < r {
			s.warnings = append(s.warnings, fmt.Sprintf("the chunklets vary in at most %d of the %d directions, "+
				"so RCA weighs the others alike; more or larger chunklets would help", degreesOfFreedom, r))
		}
		var factor mat.Dense
		factor.Mul(stackRows(axes.Vectors), standardiser)
		for i, variance := range shrinkEigenvalues(axes.Values, shrinkage) {
			row := factor.RawRowView(i)
			floats.Scale(1/math.Sqrt(max(variance, minWithinFraction*floats.Dot(row, row))), row)
		}
		model, err := s.buildMetricModel(&factor, options.Dimensions)
		if err != nil {
			return nil, err
		}
		model.Shrinkage = shrinkage
		return model, nil
	})
}

// countDegreesOfFreedom returns Σ (size − 1) over the non-empty chunklets. It returns an error if that is 0, or if a row
// index is repeated or outside [0, n).
func countDegreesOfFreedom(chunklets [][]int, n int) (int, error) {
	degreesOfFreedom := 0
	seen := make([]bool, n)
	for c, chunklet := range chunklets {
		for _, i := range chunklet {
			if i < 0 || i >= n {
				return 0, fmt.Errorf("chunklet %d has the row index %d, but the training rows are numbered 0 to %d", c+1, i, n-1)
			}
			if seen[i] {
				return 0, fmt.Errorf("row %d occurs twice in the chunklets; merge the chunklets that share it", i)
			}
			seen[i] = true
		}
		degreesOfFreedom += max(len(chunklet)-1, 0)
	}
	if degreesOfFreedom == 0 {
		return 0, errors.New("RCA needs a chunklet of 2 rows or more, and there is none; give must-links, or labels that some rows share")
	}
	return degreesOfFreedom, nil
}

// computeWithinScatter returns the within-chunklet scatter of standardise·z, split into cross-validation folds. Each row
// after a chunklet's first gives one Helmert contrast with the mean of the preceding rows. The contrasts are uncorrelated,
// and their scatter equals the scatter about the chunklet means.
func (s *subspace) computeWithinScatter(chunklets [][]int, standardiser *mat.Dense) (folds, error) {
	z, err := s.whitenRows()
	if err != nil {
		return nil, err
	}
	contrasts := matrix.Dense{Cols: z.Cols}
	sum := make([]float64, z.Cols)
	for _, chunklet := range chunklets {
		clear(sum)
		for precedingCount, i := range chunklet {
			if k := float64(precedingCount); k > 0 {
				for j, v := range z.Row(i) {
					contrasts.Data = append(contrasts.Data, float32((k*float64(v)-sum[j])/math.Sqrt(k*(k+1))))
				}
			}
			addScaled(sum, 1, z.Row(i))
		}
	}
	if floats.Max(contrasts.SquaredNorms()) <= equalRowThreshold*float64(z.Cols) {
		return nil, errors.New("the rows within each chunklet are equal, so RCA's within-chunklet covariance is 0; " +
			"give chunklets of different rows")
	}
	count := contrasts.Len()
	parts := make(folds, min(foldCount, count))
	for k := range parts {
		from := k * count / len(parts)
		to := (k + 1) * count / len(parts)
		scatter, err := s.sumOuterProducts(to-from, func(v []float64, i int) { addScaled(v, 1, contrasts.Row(from+i)) })
		if err != nil {
			return nil, err
		}
		var standard mat.Dense
		standard.Product(standardiser, mat.DenseCopyOf(scatter), standardiser.T())
		parts[k] = fold{mat.NewSymDense(z.Cols, standard.RawMatrix().Data), to - from}
	}
	return parts, nil
}
