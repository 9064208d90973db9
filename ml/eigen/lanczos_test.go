package eigen

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// makeOperator returns H·diag(value(i))·H for a Householder reflection H, so its eigenvalues are value(i).
func makeOperator(n int, value func(i int) float64) Operator {
	normal := mltest.ToFloat64(mltest.NewGaussianRows(1, 1, n).Data)
	reflect := func(v []float64) { floats.AddScaled(v, -2*floats.Dot(v, normal)/floats.Dot(normal, normal), normal) }
	return func(dst, src [][]float64) error {
		for c, v := range dst {
			copy(v, src[c])
			reflect(v)
			for i := range v {
				v[i] *= value(i)
			}
			reflect(v)
		}
		return nil
	}
}

// assertEigenpairs checks that the vectors are orthonormal, have normalised signs, and have residuals within tolerance.
func assertEigenpairs(t *testing.T, op Operator, p Pairs, tolerance float64) {
	t.Helper()
	products := vectors.New(len(p.Vectors), len(p.Vectors[0]))
	require.NoError(t, op(products, p.Vectors))
	for i, v := range p.Vectors {
		floats.AddScaled(products[i], -p.Values[i], v)
		assert.InDelta(t, 0, floats.Norm(products[i], 2), tolerance, "residual of vector %d", i)
		assert.GreaterOrEqual(t, floats.Max(v), -floats.Min(v), "sign of vector %d", i)
		require.InDelta(t, 1, floats.Dot(v, v), 1e-10, "squared norm of vector %d", i)
		for j, u := range p.Vectors[:i] {
			require.InDelta(t, 0, floats.Dot(u, v), 1e-10, "product of vectors %d and %d", i, j)
		}
	}
}

func TestLargest_FindsKnownSpectra(t *testing.T) {
	for _, c := range []struct {
		name     string
		n, count int
		// value returns eigenvalue i of the operator [n, n], in descending order.
		value func(i int) float64
	}{
		{"one entry", 1, 1, func(int) float64 { return -3 }},
		{"all eigenpairs", 70, 70, func(i int) float64 { return float64(20 - i) }},
		{"nearly all of the space", 47, 5, func(i int) float64 { return 1 - math.Pow(float64(i)/47, 4) }},
		{"clustered", 600, 3, func(i int) float64 { return 1 - float64(i)/600 }},
		{"many eigenpairs", 300, 50, func(i int) float64 { return 1 / float64(1+i) }},
		{"negative eigenvalues of larger magnitude", 200, 2, func(i int) float64 { return float64(5 - i) }},
		{"low rank", 200, 9, func(i int) float64 { return float64(max(3-i, 0)) }},
		{"zero", 50, 3, func(int) float64 { return 0 }},
		{"multiplicity 11", 300, 13, func(i int) float64 { return 1 / float64(max(i-9, 1)) }},
		{"tiny", 100, 2, func(i int) float64 { return 1e-80 / float64(1+i) }},
		{"huge", 100, 2, func(i int) float64 { return 1e80 / float64(1+i) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			op := makeOperator(c.n, c.value)
			expected := make([]float64, c.count)
			for i := range expected {
				expected[i] = c.value(i)
			}
			actual := testutil.Must(Largest(t.Context(), op, c.n, c.count, Options{}))
			mltest.AssertNear(t, "values", actual.Values, expected, 1e-10)
			assertEigenpairs(t, op, actual, 2e-8*math.Abs(expected[0]))
		})
	}
}

func TestLargest_ExcludesDeflatedVectors(t *testing.T) {
	op := makeOperator(80, func(i int) float64 { return float64(-i) })
	known := testutil.Must(Largest(t.Context(), op, 80, 2, Options{})).Vectors
	// The eigenvalues are 0, -1, -2 and so on, and known holds the eigenvectors of 0 and -1.
	actual := testutil.Must(Largest(t.Context(), op, 80, 2, Options{Deflated: known}))
	mltest.AssertNear(t, "values", actual.Values, []float64{-2, -3}, 1e-9)
}

func TestLargest_ReturnsCauseOfFailure(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	clustered := makeOperator(400, func(i int) float64 { return -math.Pow(float64(i), 6) })
	for _, c := range []struct {
		ctx      context.Context
		op       Operator
		expected error
	}{
		{cancelled, clustered, context.Canceled},
		{t.Context(), clustered, ErrNotConverged},
		{t.Context(), makeOperator(400, func(int) float64 { return math.NaN() }), errNotFinite},
	} {
		_, err := Largest(c.ctx, c.op, 400, 1, Options{})
		assert.ErrorIs(t, err, c.expected)
	}
}
