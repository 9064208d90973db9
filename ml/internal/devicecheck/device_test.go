// Package devicecheck compares a device with the one-thread CPU backend. scripts/check-cuda.sh runs it on a GPU.
package devicecheck

import (
	"bytes"
	"flag"
	"testing"
	"time"

	"github.com/gomlx/compute/support/xslices"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/datasets/fashionsample"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/gmm"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/scores"
	"github.com/isosweep/isosweep/ml/simclr"
	"github.com/isosweep/isosweep/ml/training"
)

var deviceName = flag.String("device", "cpu", "the device to check, with two threads")

// openDevicesAndDataset returns the device under test, the reference CPU and a sample of Fashion-MNIST.
func openDevicesAndDataset(t *testing.T) (target, cpu *device.Device, data *datasets.Dataset) {
	target, err := device.Open(*deviceName, 2)
	require.NoError(t, err)
	t.Cleanup(target.Close)
	files := map[string][]byte{}
	for _, file := range []string{"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"} {
		files[file] = testutil.Must(fashionsample.ReadFile(file))
	}
	data = testutil.Must(datasets.Read(files))
	require.NoError(t, data.HoldOut(1050, 0, 0))
	return target, mltest.OpenCPU(t), data
}

func fitMixture(t *testing.T, d *device.Device, data *datasets.Dataset) *gmm.Model {
	return testutil.Must(gmm.Fit(t.Context(), d, data.Train.Rows, gmm.Options{Components: 10, Regularizer: 1e-6}))
}

func TestMixture(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	actual, expected := fitMixture(t, target, data), fitMixture(t, cpu, data)
	mltest.AssertNear(t, "means", actual.Means.Data, expected.Means.Data, 1e-2)
	mltest.AssertNear(t, "variances", actual.Variances, expected.Variances, 1e-2)
}

func TestKNN(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	dense := func(rows matrix.Rows) matrix.Dense { return matrix.Gather(rows, xslices.Iota(0, rows.Len())) }
	knn := testutil.Must(scores.NewKNN(dense(data.Train.Rows), data.Train.Labels))
	accuracy := func(d *device.Device) []float64 {
		return testutil.Must(knn.Accuracy(t.Context(), d, dense(data.Test.Rows), data.Test.Labels, []int{1, 5, 20}))
	}
	mltest.AssertNear(t, "accuracy", accuracy(target), accuracy(cpu), 0)
}

// checkTraining compares a few optimizer steps on both devices, checks that a resumed run is bit-identical, and
// returns the CPU's weights.
func checkTraining(t *testing.T, target, cpu *device.Device, problem training.Problem, batchSize int) []device.Array {
	return checkSchedule(t, target, cpu, problem, training.Schedule{Epochs: 2, Batch: batchSize, LearningRate: 1e-4})
}

func checkSchedule(t *testing.T, target, cpu *device.Device, problem training.Problem, schedule training.Schedule) []device.Array {
	const stepCount = 6
	train := func(d *device.Device, snapshot []byte, stepCount int) *training.Trainer {
		return mltest.Train(t, d, problem, schedule, snapshot, stepCount)
	}
	actual, expected := train(target, nil, stepCount), train(cpu, nil, stepCount)
	mltest.AssertNear(t, "curve", actual.Curve().Data, expected.Curve().Data, 1e-2)
	halfwaySnapshot := testutil.Must(train(target, nil, stepCount/2).Snapshot())
	resumed := train(target, halfwaySnapshot, stepCount/2)
	if !bytes.Equal(testutil.Must(resumed.Snapshot()), testutil.Must(actual.Snapshot())) {
		t.Error("the resumed run's snapshot differs from the uninterrupted run's")
	}
	if *deviceName != "cpu" {
		startTime := time.Now()
		testutil.Must(actual.Step())
		t.Logf("an optimizer step took %v", time.Since(startTime))
	}
	return testutil.Must(expected.Weights())
}

func TestAutoencoders(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	identity := metrics.Euclidean{}
	invden := metrics.InverseDensity{Mixture: fitMixture(t, cpu, data), Epsilon: 1}
	type (
		architecture = autoencoder.Architecture
		objective    = autoencoder.Objective
	)
	for name, c := range map[string]struct {
		architecture architecture
		objective    objective
	}{
		"ae":                  {architecture{Activation: "tanh"}, objective{Metric: identity}},
		"identity":            {architecture{Activation: "relu"}, objective{Alpha: 0.01, Metric: identity}},
		"identity hutchinson": {architecture{Activation: "elu"}, objective{Alpha: 0.01, Metric: identity, Hutchinson: true}},
		"invden":              {architecture{Activation: "silu"}, objective{Alpha: 0.01, Metric: invden}},
		"irvae hutchinson":    {architecture{Activation: "silu", Variational: true}, objective{Alpha: 100, Metric: invden, Hutchinson: true}},
		"vae":                 {architecture{Activation: "relu", Variational: true}, objective{Metric: identity}},
		"height":              {architecture{Activation: "silu"}, objective{Alpha: 0.01, Metric: metrics.Height{}}},
		"conv":                {architecture{Activation: "silu", Image: data.Image}, objective{Alpha: 0.01, Metric: identity}},
	} {
		t.Run(name, func(t *testing.T) {
			a := c.architecture
			a.Input, a.Latent = 784, 2
			a.Output = "sigmoid"
			a.Widths = []int{256, 256, 256, 256}
			if a.Image.Size() > 0 {
				a.Widths = []int{8, 16}
			}
			model := testutil.Must(autoencoder.New(a, 0))
			model.Weights = checkTraining(t, target, cpu, model.Problem(data.Train.Rows, c.objective), 100)
			embeddings := testutil.Must(model.Encoder().Features(t.Context(), cpu, data.Test.Rows))
			targetEmbeddings := testutil.Must(model.Encoder().Features(t.Context(), target, data.Test.Rows))
			mltest.AssertNear(t, "embeddings", targetEmbeddings.Data, embeddings.Data, 1e-4)
			distortion := func(d *device.Device) []float64 {
				return []float64{testutil.Must(metrics.Measure(t.Context(), d, model.Decoder(), c.objective.Metric, embeddings)).Distortion()}
			}
			mltest.AssertNear(t, "distortion", distortion(target), distortion(cpu), 1e-2)
		})
	}
}

func TestSimCLR_ImagesAndFeatureMetric(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	weights := checkTraining(t, target, cpu, simclr.NewProblem(data.Train.Rows, data.Image, simclr.Options{Temperature: 0.1}), 40)
	backbone := testutil.Must(simclr.FinalizeModel(t.Context(), cpu, weights, data.Train.Rows, data.Image, 0))
	metric := metrics.Feature{Network: backbone.Features()}
	model := newSmallModel(matrix.ImageShape{}, 64)
	checkTraining(t, target, cpu, model.Problem(data.Train.Rows, autoencoder.Objective{Alpha: 0.01, Metric: metric}), 30)
}
