// Package eigen computes extreme eigenpairs of large symmetric operators, and all eigenpairs of small matrices. Results are
// bit-identical for equal input and seed.
package eigen

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// ErrNotConverged reports that a solver reached its iteration limit or could not reach its tolerance.
var ErrNotConverged = errors.New("the eigenvectors did not converge")

var errNotFinite = errors.New("the eigenproblem holds NaN or an infinity")

// Operator sets each dst[i] to A·src[i], for a symmetric A. It must not modify src.
type Operator func(dst, src [][]float64) error

// Pairs holds eigenvalues and their orthonormal eigenvectors, with signs normalised by FixSign.
type Pairs struct {
	Values  []float64
	Vectors [][]float64
}

// FixSign negates v if its entry of largest magnitude is negative.
func FixSign(v []float64) {
	if -floats.Min(v) > floats.Max(v) {
		floats.Scale(-1, v)
	}
}

// SolveDense returns all eigenpairs of a small matrix, largest value first.
func SolveDense(a mat.Symmetric) (Pairs, error) {
	if norm := mat.Norm(a, 1); math.IsNaN(norm) || math.IsInf(norm, 0) {
		return Pairs{}, errNotFinite
	}
	var solver mat.EigenSym
	if !solver.Factorize(a, true) {
		return Pairs{}, ErrNotConverged
	}
	n := a.SymmetricDim()
	var columns mat.Dense
	solver.VectorsTo(&columns)
	ascending := solver.Values(nil)
	p := Pairs{Values: make([]float64, n), Vectors: vectors.New(n, n)}
	for i, v := range p.Vectors {
		p.Values[i] = ascending[n-1-i]
		FixSign(mat.Col(v, n-1-i, &columns))
	}
	return p, nil
}

// takeFirst returns the first count pairs, and normalises their signs in place.
func (p Pairs) takeFirst(count int) Pairs {
	for _, v := range p.Vectors[:count] {
		FixSign(v)
	}
	return Pairs{Values: p.Values[:count:count], Vectors: p.Vectors[:count:count]}
}

func validateCount(count, dimension int) error {
	if count < 1 || count > dimension {
		return fmt.Errorf("cannot find %d eigenvectors in a space of %d dimensions", count, dimension)
	}
	return nil
}
