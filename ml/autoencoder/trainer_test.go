package autoencoder

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/training"
)

func newUniformRows(n, width int) matrix.Dense {
	return matrix.Dense{Cols: width, Data: random.Uniform(random.Stream(0, "rows", 0), n*width, 0, 1)}
}

func newSmallModel(input, width int) *Model {
	return testutil.Must(New(Architecture{Input: input, Widths: []int{width, width}, Latent: 2, Activation: "silu", Output: "sigmoid"}, 0))
}

func TestTrainer_ResumesBitIdenticallyAtAnyStep(t *testing.T) {
	const stepCount = 3 * 5 // Each of 3 epochs splits 41 rows into 4 batches of 10 and a batch of 1.
	d := mltest.OpenCPU(t)
	model := testutil.Must(New(Architecture{Input: 8, Widths: []int{16}, Latent: 2, Activation: "silu", Variational: true}, 0))
	problem := model.Problem(newUniformRows(41, 8), Objective{Alpha: 0.1, Metric: newInverseDensity(8, 2), Hutchinson: true})
	schedule := training.Schedule{Epochs: 3, Batch: 10, LearningRate: 1e-2, Cosine: true, Seed: 4}
	uninterrupted := mltest.Train(t, d, problem, schedule, nil, mltest.AllSteps)
	require.Equal(t, stepCount, uninterrupted.Curve().Len())
	expected := testutil.Must(uninterrupted.Snapshot())
	for stop := range stepCount + 1 {
		saved := testutil.Must(mltest.Train(t, d, problem, schedule, nil, stop).Snapshot())
		resumed := mltest.Train(t, d, problem, schedule, saved, mltest.AllSteps)
		assert.Equal(t, expected, testutil.Must(resumed.Snapshot()), "resumed at optimizer step %d", stop)
	}
}

// Large batches make the backend split its sums between threads.
func TestTrainer_IsDeterministicWithMultipleThreads(t *testing.T) {
	d := testutil.Must(device.Open("cpu", 4))
	t.Cleanup(d.Close)
	for _, batch := range []int{100, 1000, 5000} {
		t.Run(fmt.Sprint(batch), func(t *testing.T) {
			problem := newSmallModel(200, 100).Problem(newUniformRows(2*batch, 200), Objective{Alpha: 0.1, Metric: newInverseDensity(200, 10)})
			schedule := training.Schedule{Epochs: 1, Batch: batch, LearningRate: 1e-2}
			run := func() []byte {
				return testutil.Must(mltest.Train(t, d, problem, schedule, nil, mltest.AllSteps).Snapshot())
			}
			expected := run()
			for range 8 {
				require.True(t, bytes.Equal(expected, run()), "two runs gave different snapshots")
			}
		})
	}
}

// countingRows counts the reads of each row.
type countingRows struct {
	matrix.Dense
	reads []int
}

func (c countingRows) CopyRow(dst []float32, i int) {
	c.reads[i]++
	c.Dense.CopyRow(dst, i)
}

func TestTrainer_ReadsEachRowOncePerEpoch(t *testing.T) {
	const rowCount, epochCount = 23, 2
	for _, batchSize := range []int{1, 7, rowCount, 100} {
		rows := countingRows{newUniformRows(rowCount, 4), make([]int, rowCount)}
		problem := newSmallModel(4, 4).Problem(rows, Objective{})
		mltest.Train(t, mltest.OpenCPU(t), problem, training.Schedule{Epochs: epochCount, Batch: batchSize}, nil, mltest.AllSteps)
		assert.Equal(t, slices.Repeat([]int{epochCount}, rowCount), rows.reads, "batch size %d", batchSize)
	}
}

func TestTrainer_DivergesAtHugeLearningRate(t *testing.T) {
	problem := newSmallModel(8, 16).Problem(newUniformRows(32, 8), Objective{Alpha: 1, Metric: metrics.Euclidean{}})
	trainer := mltest.Train(t, mltest.OpenCPU(t), problem, training.Schedule{Epochs: 5, Batch: 8, LearningRate: 1e20}, nil, 1)
	_, err := trainer.Step() // The first optimizer step made the weights huge, so this loss overflows.
	assert.ErrorIs(t, err, training.ErrDiverged)
}

func TestEncoder_EmbeddingIsIndependentOfBatch(t *testing.T) {
	d := mltest.OpenCPU(t)
	model := newSmallModel(30, 64)
	const blockRowCount = 128 // Frozen.Features evaluates this many rows at once.
	rows := newUniformRows(blockRowCount+3, 30)
	together := testutil.Must(model.Encoder().Features(t.Context(), d, rows))
	backwards := make([]int, rows.Len())
	for i := range backwards {
		backwards[i] = rows.Len() - 1 - i
	}
	reversed := testutil.Must(model.Encoder().Features(t.Context(), d, matrix.Gather(rows, backwards)))
	mltest.AssertNear(t, "reversed", matrix.Gather(reversed, backwards).Data, together.Data, 1e-5)
	for _, i := range []int{0, blockRowCount - 1, rows.Len() - 1} {
		alone := testutil.Must(model.Encoder().Features(t.Context(), d, rows.Slice(i, i+1)))
		mltest.AssertNear(t, "alone", alone.Data, together.Row(i), 1e-5)
	}
}
