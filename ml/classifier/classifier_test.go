package classifier

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/labels"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestProblem_SkipsUnlabelledRows(t *testing.T) {
	classes := []int32{labels.None, 1, labels.None, 0}
	rows := matrix.Dense{Cols: 1, Data: []float32{10, 11, 12, 13}}
	problem := New(rows.Cols, []int{2}, classes, 0).NewProblem(rows, classes)
	require.Equal(t, 2, problem.Rows)
	expected := []device.Array{
		device.FromMatrix(matrix.Dense{Cols: 1, Data: []float32{11, 13}}),
		device.FromMatrix(matrix.Dense{Cols: 2, Data: []float32{0, 1, 1, 0}}), // The classes 1 and 0, one-hot.
	}
	assert.Equal(t, expected, problem.Batch([]int{0, 1}, nil))
}
