package linear

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/matrix"
)

var errOverflow = errors.New("the learned map overflows float32; rescale the columns towards 1")

// buildModel returns the model whose factor P maps x to t·z, up to the sign of each row, for t [k, r]. The embedding is the
// first m ≤ k entries of t·z.
func (s *subspace) buildModel(t mat.Matrix, m int) (*Model, error) {
	factor, err := s.toInputSpace(t, -1)
	if err != nil {
		return nil, err
	}
	// The decoder is a least-squares fit. z is whitened and the embedding's coordinates are nearly uncorrelated, so the
	// normal equations are well conditioned once the rows of t are normalised.
	unitRows := toHostMatrix[float64](t).slice(0, m)
	norms := make([]float64, m)
	for i := range norms {
		norms[i] = floats.Norm(unitRows.row(i), 2)
		floats.Scale(1/norms[i], unitRows.row(i))
	}
	var covariance, solution mat.Dense
	covariance.Mul(unitRows.toGonum(), unitRows.toGonum().T())
	if err := solution.Solve(&covariance, unitRows.toGonum()); err != nil {
		return nil, fmt.Errorf("the embedding's coordinates are linearly dependent; lower latent: %w", err)
	}
	decoder, err := s.toInputSpace(&solution, 1)
	if err != nil {
		return nil, err
	}
	for i := range factor.rowCount() {
		sign := findLeadingSign(factor.row(i))
		floats.Scale(sign, factor.row(i))
		if i < m {
			floats.Scale(sign/norms[i], decoder.row(i))
		}
	}
	model := &Model{Mean: convertFloats[float32](s.data.mean), Factor: toFloat32Matrix(factor),
		Reconstruction: transpose(toFloat32Matrix(decoder)), Warnings: s.warnings}
	model.Projection = model.Factor.Slice(0, m)
	if !model.Factor.Finite() || !model.Reconstruction.Finite() {
		return nil, errOverflow
	}
	return model, nil
}

// buildMetricModel returns the model whose metric is the Euclidean distance of t·z, and whose embedding is the top m
// principal components of t·z. It rotates P to those axes, which does not change A = PᵀP.
func (s *subspace) buildMetricModel(t *mat.Dense, m int) (*Model, error) {
	var covariance mat.SymDense
	covariance.SymOuterK(1, t)
	axes, err := eigen.SolveDense(&covariance)
	if err != nil {
		return nil, err
	}
	var rotated mat.Dense
	rotated.Mul(stackRows(axes.Vectors), t)
	model, err := s.buildModel(&rotated, m)
	if err != nil {
		return nil, err
	}
	model.Eigenvalues = axes.Values[:m]
	return model, nil
}

func toFloat32Matrix(h hostMatrix[float64]) matrix.Dense {
	return matrix.Dense{Cols: h.cols, Data: convertFloats[float32](h.data)}
}
