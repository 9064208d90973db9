package eigen

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ErrNotDefinite reports that a matrix that must be positive definite is indefinite, or singular to float64 precision.
var ErrNotDefinite = errors.New("the matrix is not positive definite")

// ComputeWhitener returns a W for which W·b·Wᵀ = I, and so WᵀW = b⁻¹. Row i is b's eigenvector i divided by √λᵢ.
func ComputeWhitener(b mat.Symmetric) (*mat.Dense, error) {
	p, err := SolveDense(b)
	if err != nil {
		return nil, err
	}
	n := len(p.Values)
	if !(p.Values[n-1] > 1e-15*p.Values[0]) {
		return nil, ErrNotDefinite
	}
	w := mat.NewDense(n, n, nil)
	for i, v := range p.Vectors {
		floats.ScaleTo(w.RawRowView(i), 1/math.Sqrt(p.Values[i]), v)
	}
	return w, nil
}

// SolveGeneralised returns all solutions of a·v = λ·b·v for small matrices, largest λ first. b must be positive definite. The
// vectors are b-orthonormal: vᵀ·b·v = 1.
func SolveGeneralised(a, b mat.Symmetric) (Pairs, error) {
	w, err := ComputeWhitener(b)
	if err != nil {
		return Pairs{}, err
	}
	var reduced mat.Dense
	reduced.Product(w, mat.DenseCopyOf(a), w.T())
	n := a.SymmetricDim()
	p, err := SolveDense(mat.NewSymDense(n, reduced.RawMatrix().Data))
	if err != nil {
		return Pairs{}, err
	}
	for i, v := range p.Vectors {
		var back mat.VecDense
		back.MulVec(w.T(), mat.NewVecDense(n, v))
		p.Vectors[i] = back.RawVector().Data
		FixSign(p.Vectors[i])
	}
	return p, nil
}
