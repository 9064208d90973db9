package neighbors

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestCosine_MatchesScikitLearn(t *testing.T) {
	reference := mltest.LoadReference[struct {
		Points, Queries []float32
		Distances       []float64
		Indices         []int
	}](t)
	points, queries, err := Cosine.MapTransformInputs(
		matrix.Dense{Cols: 12, Data: reference.Points}, matrix.Dense{Cols: 12, Data: reference.Queries})
	require.NoError(t, err)
	var indices []int
	var distances []float64
	visit := func(_ int, found []Neighbor) {
		for _, neighbor := range found {
			indices = append(indices, neighbor.Index)
			distances = append(distances, neighbor.SquaredDistance/2)
		}
	}
	require.NoError(t, SearchApproximate(t.Context(), mltest.OpenCPU(t), points, queries, points.Len(), 0, visit))
	assert.Equal(t, reference.Indices, indices)
	mltest.AssertNear(t, "distances", distances, reference.Distances, 1e-6)
	assert.Len(t, WarnOfZeroRows(points), 1)
	assert.Empty(t, WarnOfZeroRows(queries))
}

func TestCosine_NormalizesExtremeMagnitudes(t *testing.T) {
	rows := testutil.Must(Cosine.MapRows(matrix.Dense{Cols: 2, Data: []float32{3e-30, 4e-30, 1.5e38, 2e38, 0, 0}}))
	mltest.AssertNear(t, "rows", matrix.Clone(rows).Data, []float32{0.6, 0.8, 0, 0.6, 0.8, 0, 0, 0, 1}, 1e-6)
}

func TestMapRows_RejectsUnknownDistance(t *testing.T) {
	_, err := Distance("manhattan").MapRows(matrix.New(1, 1))
	assert.EqualError(t, err, `distance is "manhattan", and must be euclidean or cosine`)
}
