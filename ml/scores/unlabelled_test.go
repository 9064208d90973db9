package scores

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestKNN_IgnoresUnlabelledRows(t *testing.T) {
	// The query at 0 is classified by the row at 1, because the nearer row has no label. The query at 8 is not scored.
	knn := testutil.Must(NewKNN(matrix.Dense{Cols: 1, Data: []float32{0, 1, 9}}, []int32{labels.None, 0, 1}))
	queries := matrix.Dense{Cols: 1, Data: []float32{0, 8, 9}}
	actual := testutil.Must(knn.Accuracy(t.Context(), mltest.OpenCPU(t), queries, []int32{0, labels.None, 1}, []int{1}))
	mltest.AssertNear(t, "accuracy", actual, []float64{100}, 0)
	actual = testutil.Must(knn.Accuracy(t.Context(), mltest.OpenCPU(t), queries.Slice(0, 1), []int32{labels.None}, []int{1}))
	assert.True(t, math.IsNaN(actual[0]), "the accuracy without labelled queries is %v", actual[0])
}
