package autoencoder

import (
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/training"
)

func BenchmarkStep(b *testing.B) {
	rows := newUniformRows(2000, 784)
	gray := matrix.ImageShape{Channels: 1, Height: 28, Width: 28}
	resnet := nets.Sequential{nets.Unflatten(gray), nets.ResNet{Blocks: [4]int{2, 2, 2, 2}}.Layers(gray)}
	frozenResNet := nets.Freeze(resnet, nets.InitWeights(resnet.Params(), 0))
	identity := Objective{Alpha: 0.01, Metric: metrics.Euclidean{}}
	for _, c := range []struct {
		name, activation string
		latent           int
		objective        Objective
	}{
		{"ae", "relu", 2, Objective{}},
		{"identity", "relu", 2, identity},
		{"identity-silu", "silu", 2, identity},
		{"invden", "relu", 2, Objective{Alpha: 0.01, Metric: newInverseDensity(784, 10)}},
		{"resnet18", "relu", 2, Objective{Alpha: 0.01, Metric: metrics.Feature{Network: frozenResNet}}},
		{"hutchinson", "relu", 16, Objective{Alpha: 0.01, Metric: metrics.Euclidean{}, Hutchinson: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			a := Architecture{Input: 784, Widths: []int{256, 256, 256, 256}, Latent: c.latent, Activation: c.activation, Output: "sigmoid"}
			schedule := training.Schedule{Epochs: 1, Batch: 100, LearningRate: 1e-4}
			trainer := mltest.Train(b, mltest.OpenCPU(b), testutil.Must(New(a, 0)).Problem(rows, c.objective), schedule, nil, 1)
			for b.Loop() {
				testutil.Must(trainer.Step())
			}
		})
	}
}

func BenchmarkConvStep(b *testing.B) {
	image := matrix.ImageShape{Channels: 3, Height: 32, Width: 32}
	a := Architecture{Input: image.Size(), Image: image, Widths: []int{32, 64, 128}, Latent: 128, Activation: "relu", Output: "sigmoid"}
	problem := testutil.Must(New(a, 0)).Problem(newUniformRows(200, image.Size()),
		Objective{Alpha: 0.01, Metric: metrics.Euclidean{}, Hutchinson: true})
	trainer := mltest.Train(b, mltest.OpenCPU(b), problem, training.Schedule{Epochs: 1, Batch: 100, LearningRate: 1e-4}, nil, 1)
	for b.Loop() {
		testutil.Must(trainer.Step())
	}
}
