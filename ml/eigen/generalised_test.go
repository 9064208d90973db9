package eigen

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
)

// For any invertible F, F·diag(values)·Fᵀ and FFᵀ have the generalised eigenvalues in values.
func TestSolveGeneralised_FindsKnownEigenvalues(t *testing.T) {
	const n = 5
	values := []float64{7, 2, 0.5, 0, -3}
	f := mat.NewDense(n, n, mltest.ToFloat64(mltest.NewGaussianRows(1, n, n).Data))
	var product mat.Dense
	product.Product(f, mat.NewDiagDense(n, values), f.T())
	var b mat.SymDense
	b.SymOuterK(1, f)
	actual := testutil.Must(SolveGeneralised(mat.NewSymDense(n, product.RawMatrix().Data), &b))
	mltest.AssertNear(t, "values", actual.Values, values, 1e-10)
	v := mat.NewDense(n, n, slices.Concat(actual.Vectors...))
	var va, vb mat.Dense
	va.Product(v, &product, v.T())
	vb.Product(v, &b, v.T())
	identity := mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))
	assert.True(t, mat.EqualApprox(&va, mat.NewDiagDense(n, values), 1e-9), "VaVᵀ is %v, expected diag(values)", va.RawMatrix().Data)
	assert.True(t, mat.EqualApprox(&vb, identity, 1e-9), "VbVᵀ is %v, expected I", vb.RawMatrix().Data)
}

func TestSolveGeneralised_RequiresPositiveDefiniteMatrix(t *testing.T) {
	for name, b := range map[string][]float64{"singular": {1, 1, 1, 1}, "indefinite": {1, 0, 0, -1}, "zero": {0, 0, 0, 0}} {
		_, err := SolveGeneralised(mat.NewSymDense(2, nil), mat.NewSymDense(2, b))
		assert.ErrorIs(t, err, ErrNotDefinite, name)
	}
}
