package simclr

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/scores"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
)

// trainFeatureNetwork trains a model, marshals and unmarshals it, and returns its feature network.
func trainFeatureNetwork(t *testing.T, rows matrix.Rows, image matrix.ImageShape, o Options, epochs, batch int) nets.Frozen {
	d := mltest.OpenCPU(t)
	schedule := training.Schedule{Epochs: epochs, Batch: batch, LearningRate: 3e-3}
	weights := testutil.Must(mltest.Train(t, d, NewProblem(rows, image, o), schedule, nil, mltest.AllSteps).Weights())
	return finalizeAndReload(t, d, weights, rows, image).Features()
}

// finalizeAndReload returns the result of FinalizeModel after a round trip through Marshal and Unmarshal.
func finalizeAndReload(t *testing.T, d *device.Device, weights []device.Array, rows matrix.Rows, image matrix.ImageShape) *Model {
	model := testutil.Must(FinalizeModel(t.Context(), d, weights, rows, image, 0))
	return testutil.Must(Unmarshal(testutil.Must(model.Marshal())))
}

func TestTableView_SwapsValuesWithinColumns(t *testing.T) {
	const n, columns = 3, 2000
	rows := matrix.New(n, columns)
	for i := range rows.Data {
		rows.Data[i] = float32(i) // Each value identifies its row and column.
	}
	for _, swap := range []float64{0, 0.3, 1} {
		problem := NewProblem(rows, matrix.ImageShape{}, Options{SwapProbability: swap, Widths: []int{1}})
		views := problem.Batch([]int{0, 1, 2}, random.Stream(0, "views", 0))[0].Data
		actual := make([]float64, n) // The fractions of values from the row itself, the next row and the one after.
		for i, v := range views {
			sourceRow, sourceColumn := int(v)/columns, int(v)%columns
			viewedRow := i / columns % n // The batch holds two views of each row.
			require.Equal(t, i%columns, sourceColumn, "swap %v", swap)
			actual[(sourceRow-viewedRow+n)%n] += 1 / float64(len(views))
		}
		mltest.AssertNear(t, fmt.Sprint("swap ", swap), actual, []float64{1 - swap, swap / 2, swap / 2}, 0.03)
	}
}

// Six columns encode the class redundantly, so it survives swaps. The other columns are independent noise of higher variance.
func TestTraining_LearnsCorrelatedColumns(t *testing.T) {
	const n, trainRowCount = 600, 300
	rows, labels := mltest.NewGaussianRows(0, n, 30), make([]int32, n)
	for i := range labels {
		labels[i] = int32(i % 2)
		for j := range 6 {
			rows.Row(i)[j] = 0.3*rows.Row(i)[j] + float32(labels[i]) - 0.5
		}
	}
	accuracy := func(epochs int) float64 {
		network := trainFeatureNetwork(t, rows.Slice(0, trainRowCount), matrix.ImageShape{},
			Options{Temperature: 0.5, SwapProbability: 0.5, Widths: []int{32, 16}}, epochs, 60)
		features := testutil.Must(network.Features(t.Context(), mltest.OpenCPU(t), rows))
		knn := testutil.Must(scores.NewKNN(features.Slice(0, trainRowCount), labels[:trainRowCount]))
		return testutil.Must(knn.Accuracy(t.Context(), mltest.OpenCPU(t), features.Slice(trainRowCount, n), labels[trainRowCount:], []int{5}))[0]
	}
	untrainedPercent, trainedPercent := accuracy(0), accuracy(60)
	assert.GreaterOrEqual(t, trainedPercent, 90.0)
	assert.GreaterOrEqual(t, trainedPercent, untrainedPercent+15)
}

func TestTableFeatureMetric_HasFullRank(t *testing.T) {
	rows := mltest.NewGaussianRows(0, 32, 40)
	network := trainFeatureNetwork(t, rows, matrix.ImageShape{}, Options{Temperature: 0.5, SwapProbability: 0.3}, 10, rows.Len())
	identityDecoder := nets.Freeze(nets.Sequential{}, nil)
	stats := testutil.Must(metrics.Measure(t.Context(), mltest.OpenCPU(t), identityDecoder, metrics.Feature{Network: network}, rows))
	rank, _ := stats.MedianRank()
	assert.Equal(t, float64(rows.Cols), rank)
}

func TestTraining_DegenerateTablesGiveFiniteFeatures(t *testing.T) {
	for name, rows := range map[string]matrix.Dense{
		"one column":             mltest.NewGaussianRows(0, 8, 1),
		"one row":                mltest.NewGaussianRows(0, 1, 3),
		"two rows":               mltest.NewGaussianRows(0, 2, 3),
		"a last batch of one":    mltest.NewGaussianRows(0, 5, 3),
		"a constant column":      {Cols: 2, Data: []float32{1, 0, 2, 0, 3, 0}},
		"only constant columns":  matrix.New(6, 3),
		"more columns than rows": mltest.NewGaussianRows(0, 3, 500),
	} {
		network := trainFeatureNetwork(t, rows, matrix.ImageShape{},
			Options{Temperature: 0.1, SwapProbability: 0.3, Widths: []int{9, 8, 7}}, 20, 4)
		actual := testutil.Must(network.Features(t.Context(), mltest.OpenCPU(t), rows))
		assert.Equal(t, 7, actual.Cols, name)
		assert.Equal(t, rows.Len(), actual.Len(), name)
		assert.True(t, actual.Finite(), name)
	}
}

func TestUnmarshal_RejectsOtherFileType(t *testing.T) {
	_, err := Unmarshal(testutil.Must(tensorfile.MarshalMatrices(nil)))
	assert.ErrorContains(t, err, "not a SimCLR model")
}
