package pretrained

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/training"
)

func getGrayShape() matrix.ImageShape { return matrix.ImageShape{Channels: 1, Height: 28, Width: 28} }

func newGrayRows(n int) matrix.Dense {
	return matrix.Dense{Cols: getGrayShape().Size(), Data: random.Uniform(random.Stream(0, "rows", 0), n*getGrayShape().Size(), 0, 1)}
}

func TestLoad_RejectsInvalidShapeAndSize(t *testing.T) {
	for _, c := range []struct {
		in       matrix.ImageShape
		size     int
		expected string
	}{
		{matrix.ImageShape{Channels: 2, Height: 8, Width: 8}, 64, "1 or 3 channels, and the data's shape is 2×8×8"},
		{matrix.ImageShape{Channels: 1}, 64, "1×0×0"},
		{getGrayShape(), 31, "size is 31, and must be from 32 to 224"},
		{getGrayShape(), 225, "size is 225"},
	} {
		_, err := Load("mnasnet", nil, c.in, c.size)
		assert.ErrorContains(t, err, c.expected)
	}
}

func TestLoad_GrayscaleMatchesRGBWithEqualChannels(t *testing.T) {
	file := newRandomStateDict("mnasnet").serialize()
	image := newGrayRows(1).Data
	features := func(channels int) []float32 {
		network := testutil.Must(Load("mnasnet", file, matrix.ImageShape{Channels: channels, Height: 28, Width: 28}, 40))
		row := device.Array{Dims: []int{1, channels * len(image)}, Data: slices.Repeat(image, channels)}
		program := testutil.Must(mltest.OpenCPU(t).Compile([]device.Array{row}, func(x, _ []*graph.Node) []*graph.Node {
			y, _ := network.Apply(nil, x[0])
			return []*graph.Node{y}
		}))
		defer program.Close()
		return testutil.Must(program.Call())[0].Data
	}
	actual := features(1)
	require.Len(t, actual, 1280) // The width of nets.MNASNet's output.
	require.NotZero(t, slices.Max(actual))
	mltest.AssertNear(t, "features", actual, features(3), 1e-5)
}

func TestLoad_HasTheFeatureCountOfTheCatalog(t *testing.T) {
	for _, name := range ListNames() {
		network := testutil.Must(Load(name, newRandomStateDict(name).serialize(), getGrayShape(), MinSize))
		features := testutil.Must(network.Features(t.Context(), mltest.OpenCPU(t), newGrayRows(1)))
		require.Equal(t, catalog.TrialSpec{Model: name}.CountFeatures(catalog.DataShape{}, catalog.Backbone{}), features.Cols, name)
	}
}

// startTrainer runs the first optimizer step of the paper's IRAE at m = 2 on grayscale images, under the named network's metric.
func startTrainer(t testing.TB, name string, size, batch int, hutchinson bool) *training.Trainer {
	metric := metrics.Feature{Network: testutil.Must(Load(name, newRandomStateDict(name).serialize(), getGrayShape(), size))}
	a := autoencoder.Architecture{Input: getGrayShape().Size(), Widths: []int{256, 256, 256, 256},
		Latent: 2, Activation: "relu", Output: "sigmoid"}
	objective := autoencoder.Objective{Alpha: 1, Metric: metric, Hutchinson: hutchinson}
	schedule := training.Schedule{Epochs: 1, Batch: batch, LearningRate: 1e-4}
	problem := testutil.Must(autoencoder.New(a, 0)).Problem(newGrayRows(batch), objective)
	return mltest.Train(t, mltest.OpenCPU(t), problem, schedule, nil, 1)
}

func TestLoad_TrainsIRAEWithBothEstimators(t *testing.T) {
	for _, hutchinson := range []bool{false, true} {
		trainer := startTrainer(t, "mnasnet", MinSize, 4, hutchinson)
		testutil.Must(trainer.Snapshot())       // It fails if a gradient was not finite.
		distortion := trainer.Curve().Row(0)[1] // A row of the curve holds the data term and the distortion measure F.
		assert.Positive(t, distortion)
		if !hutchinson { // The exact F is at least 1/m, and an estimate can be lower.
			assert.GreaterOrEqual(t, distortion, float32(0.5))
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for _, name := range ListNames() {
		for _, size := range []int{32, 64} {
			for _, estimator := range []string{"exact", "hutchinson"} {
				b.Run(fmt.Sprintf("%s/%d/%s", name, size, estimator), func(b *testing.B) {
					trainer := startTrainer(b, name, size, 100, estimator == "hutchinson")
					testutil.Must(trainer.Step()) // The first step compiles the graph.
					for b.Loop() {
						testutil.Must(trainer.Step())
					}
				})
			}
		}
	}
}
