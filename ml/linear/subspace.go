package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/matrix"
)

// subspace is the span of the r leading principal components. Every method learns a linear map of the whitened coordinates z
// = Λ^(-1/2)·U·(x − mean), whose covariance is I regardless of the number and scales of the columns.
type subspace struct {
	*matmulRunner
	data *centredRows
	// variances is the diagonal of Λ [r], and axes is U [r, d].
	variances []float64
	axes      hostMatrix[float64]
	warnings  []string
}

// dualOnlyIfWide is the maxDualRows with which fitInSubspace decomposes XXᵀ only if there are more columns than rows.
const dualOnlyIfWide = 0

// A learner fits a model within a subspace.
type learner func(*subspace) (*Model, error)

// fitInSubspace runs learn in the span of up to maxComponents principal components. It returns an error if the rank of the
// data is below options.Dimensions. The components are computed from XXᵀ if n < d or n ≤ maxDualRows, and otherwise from
// XᵀX.
func fitInSubspace(
	ctx context.Context, d *device.Device, rows matrix.Rows, options Options, maxComponents, maxDualRows int, learn learner,
) (*Model, error) {
	if err := options.validate(rows); err != nil {
		return nil, err
	}
	data, err := newCentredRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	runner := newMatmulRunner(ctx, d)
	defer runner.close()
	n, width := rows.Len(), rows.Width()
	dual := n < width || n <= maxDualRows
	maxComponents = min(maxComponents, n-1, width)
	principal, err := scatter{runner, data, dual}.findPrincipalAxes(maxComponents)
	if err != nil {
		return nil, err
	}
	rank := len(principal.Values)
	if rank == 0 {
		return nil, errors.New("the training rows differ by no more than float32's rounding; subtract each column's offset from the data")
	}
	floats.Scale(1/float64(n-1), principal.Values)
	s := &subspace{matmulRunner: runner, data: data, variances: principal.Values, axes: newHostMatrix[float64](rank, width)}
	if rank < maxComponents {
		s.warnings = data.warnIgnoredColumns(s.variances[0])
	}
	if rank < options.Dimensions {
		cause := fmt.Sprintf("latent is %d, but the %d training rows of %d columns have rank %d once centred; lower latent to %d or less",
			options.Dimensions, n, width, rank, rank)
		return nil, errors.New(strings.Join(append([]string{cause}, s.warnings...), "; "))
	}
	for i, axis := range principal.Vectors {
		floats.ScaleTo(s.axes.row(i), findLeadingSign(axis), axis)
	}
	return learn(s)
}

// findLeadingSign returns the sign of the first entry whose magnitude is within a relative 1e-6 of the largest.
func findLeadingSign(v []float64) float64 {
	largest := floats.Norm(v, math.Inf(1))
	for _, x := range v {
		if math.Abs(x) >= largest*(1-1e-6) {
			return math.Copysign(1, x)
		}
	}
	return 1
}

// scaleMatrix returns Λ^(power/2) [r, r].
func (s *subspace) scaleMatrix(power float64) *mat.DiagDense {
	diagonal := make([]float64, len(s.variances))
	for i, v := range s.variances {
		diagonal[i] = math.Pow(v, power/2)
	}
	return mat.NewDiagDense(len(diagonal), diagonal)
}

// toInputSpace returns t·Λ^(power/2)·U [k, d] for t [k, r]. With power = −1 it converts a map of z to a map of x − mean.
func (s *subspace) toInputSpace(t mat.Matrix, power float64) (hostMatrix[float64], error) {
	scaled := toHostMatrix[float64](t)
	scales := s.scaleMatrix(power).RawBand().Data
	for i := range scaled.rowCount() {
		floats.Mul(scaled.row(i), scales)
	}
	return multiply(s.matmulRunner, scaled, s.axes)
}

// whitenRows returns Z [n, r], the whitened coordinates of the training rows.
func (s *subspace) whitenRows() (matrix.Dense, error) {
	whiten := newHostMatrix[float32](s.axes.rowCount(), s.axes.cols)
	z := matrix.New(s.data.rows.Len(), s.axes.rowCount())
	for i, scale := range s.scaleMatrix(-1).RawBand().Data {
		for j, v := range s.axes.row(i) {
			whiten.row(i)[j] = float32(scale * v)
		}
	}
	tensor, err := uploadMatrix(s.matmulRunner, whiten)
	if err != nil {
		return z, err
	}
	defer freeTensors(tensor)
	err = forEachRowBlock(s.data, func(first int, block hostMatrix[float32]) error {
		return withTensorProduct(s.matmulRunner, s.matmulTransposed, block, tensor, func(product []float32) {
			copy(z.Data[first*z.Cols:], product)
		})
	})
	if err == nil && !z.Finite() {
		err = errOverflow
	}
	return z, err
}

// computeStandardiser returns S [r, r] such that distances between the vectors S·z equal the distances between the rows with
// each column scaled to variance 1, restricted to the subspace. These distances do not depend on the columns' units.
func (s *subspace) computeStandardiser() (*mat.Dense, error) {
	// If the columns were independent, z would have the covariance Λ^(-1/2)·U·diag(variance)·UᵀΛ^(-1/2).
	root := newHostMatrix[float64](s.axes.rowCount(), s.axes.cols)
	for i, variance := range s.variances {
		for j, v := range s.axes.row(i) {
			root.row(i)[j] = v * math.Sqrt(s.data.variance[j]/variance)
		}
	}
	independent := mat.NewSymDense(root.rowCount(), nil)
	if err := addGram(s.matmulRunner, independent, root); err != nil {
		return nil, err
	}
	return eigen.ComputeWhitener(independent)
}
