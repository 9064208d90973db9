package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/ml/eigen"
)

const (
	foldCount = 5
	// The shrinkage candidates are maxShrinkage·10^(−i/4) for i in [0, shrinkageCandidateCount).
	maxShrinkage            = 0.9
	shrinkageCandidateCount = 40
)

// fold is one cross-validation fold: the scatter matrix of count independent zero-mean vectors.
type fold struct {
	scatter *mat.SymDense
	count   int
}

type folds []fold

func (f folds) covariance() *mat.SymDense {
	sum := mat.NewSymDense(f[0].scatter.SymmetricDim(), nil)
	count := 0
	for _, part := range f {
		sum.AddSym(sum, part.scatter)
		count += part.count
	}
	sum.ScaleSym(1/float64(count), sum)
	return sum
}

// shrinkEigenvalues returns (1 − shrinkage)·λ + shrinkage·mean(λ) for each eigenvalue λ.
func shrinkEigenvalues(eigenvalues []float64, shrinkage float64) []float64 {
	shrunk := floats.ScaleTo(make([]float64, len(eigenvalues)), 1-shrinkage, eigenvalues)
	floats.AddConst(shrinkage*stat.Mean(eigenvalues, nil), shrunk)
	return shrunk
}

// selectShrinkage returns the candidate that maximises the Gaussian log-likelihood of the held-out folds. Ties go to the
// largest.
func (f folds) selectShrinkage(ctx context.Context) (float64, error) {
	candidate := func(index int) float64 { return maxShrinkage * math.Pow(10, -float64(index)/4) }
	losses := make([]float64, shrinkageCandidateCount)
	for k, heldOut := range f {
		others := slices.Delete(slices.Clone(f), k, k+1)
		if len(others) == 0 || mat.Trace(others.covariance()) == 0 {
			continue
		}
		axes, err := eigen.SolveDense(others.covariance())
		if err != nil {
			return 0, err
		}
		squares := make([]float64, len(axes.Values))
		for i, v := range axes.Vectors {
			axis := mat.NewVecDense(len(v), v)
			squares[i] = mat.Inner(axis, heldOut.scatter, axis)
		}
		for index := range losses {
			for i, variance := range shrinkEigenvalues(axes.Values, candidate(index)) {
				losses[index] += float64(heldOut.count)*math.Log(variance) + squares[i]/variance
			}
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
	}
	return candidate(floats.MinIdx(losses)), nil
}
