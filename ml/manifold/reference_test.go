package manifold

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// reference holds scikit-learn's results, from scripts/reference_manifold.py. Fitted and New map a method name to the
// embeddings of the training rows (Rows) and of the new rows (Others).
type reference struct {
	Cases []struct {
		Name         string
		Neighbors    int
		Rows, Others matrix.Dense
		Fitted, New  map[string]matrix.Dense
	}
}

func extractColumn(m matrix.Dense, j int) []float64 {
	values := make([]float64, m.Len())
	for i := range values {
		values[i] = float64(m.Row(i)[j])
	}
	return values
}

// compare checks every column against the reference up to its sign, which must be the same for training rows and new rows.
func (r reference) compare(t *testing.T, tolerance float64) {
	require.NotEmpty(t, r.Cases)
	d := mltest.OpenCPU(t)
	for _, c := range r.Cases {
		g := testutil.Must(NewGraph(t.Context(), d, c.Rows, c.Neighbors, 0))
		for _, method := range methods {
			t.Run(c.Name+"/"+method.name, func(t *testing.T) {
				expectedEmbeddings := c.Fitted[method.name]
				m := testutil.Must(method.fit(t.Context(), d, c.Rows, g, Options{Dimensions: expectedEmbeddings.Cols}))
				embeddings := testutil.Must(m.Transform(t.Context(), d, c.Rows, c.Others))
				for j := range expectedEmbeddings.Cols {
					actual := extractColumn(m.Embedding, j)
					actualNew := extractColumn(embeddings, j)
					expected := extractColumn(expectedEmbeddings, j)
					if floats.Dot(actual, expected) < 0 {
						floats.Scale(-1, actual)
						floats.Scale(-1, actualNew)
					}
					mltest.AssertNear(t, fmt.Sprint("column ", j), actual, expected, tolerance)
					if expected, ok := c.New[method.name]; ok {
						mltest.AssertNear(t, fmt.Sprint("new column ", j), actualNew, extractColumn(expected, j), tolerance)
					}
				}
			})
		}
	}
}

func TestFitAndTransform_MatchScikitLearn(t *testing.T) {
	mltest.LoadReference[reference](t).compare(t, 1e-5)
}
