package linear

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// references is the output of scripts/reference_linear.py. Codes holds a method's embeddings, row by row.
type references struct {
	Cases []struct {
		Width, Dimensions, Components int
		Rows                          []float32
		Methods                       map[string]struct{ Codes, Eigenvalues []float64 }
	}
}

func TestFit_MatchesScikitLearnAndSciPy(t *testing.T) {
	mltest.LoadReference[references](t).compare(t, 1e-4)
}

// compare checks each coordinate against the reference up to its sign, and for ICA also up to a permutation.
func (r references) compare(t *testing.T, tolerance float64) {
	require.NotEmpty(t, r.Cases)
	for _, c := range r.Cases {
		rows := matrix.Dense{Cols: c.Width, Data: c.Rows}
		for name, reference := range c.Methods {
			method := findMethod(t, labelledRows{rows: rows}, name)
			t.Run(fmt.Sprintf("%dx%d/%s", rows.Len(), c.Width, method.name), func(t *testing.T) {
				model := testutil.Must(method.fit(t.Context(), Options{Dimensions: c.Dimensions, Components: c.Components, Tolerance: 1e-11}))
				actual := splitColumns(encode(t, model, rows))
				expected := splitColumns(mat.NewDense(rows.Len(), c.Dimensions, reference.Codes))
				if method.name == "ica" {
					expected = matchColumns(actual, expected)
				} else {
					mltest.AssertNear(t, "eigenvalues", model.Eigenvalues, reference.Eigenvalues, tolerance)
				}
				assertNearUpToSign(t, actual, expected, tolerance)
			})
		}
	}
}

// matchColumns reorders expected so that ordered[j] is the remaining column most correlated with actual[j].
func matchColumns(actual, expected [][]float64) (ordered [][]float64) {
	expected = slices.Clone(expected)
	for _, column := range actual {
		similarity := make([]float64, len(expected))
		for i, candidate := range expected {
			similarity[i] = math.Abs(floats.Dot(column, candidate))
		}
		best := floats.MaxIdx(similarity)
		ordered = append(ordered, expected[best])
		expected = slices.Delete(expected, best, best+1)
	}
	return ordered
}
