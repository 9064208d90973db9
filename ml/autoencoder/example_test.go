package autoencoder_test

import (
	"context"
	"fmt"
	"log"

	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/training"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// This example trains an IRAE in process. Its decoder ends close to a scaled isometry.
func Example() {
	ctx, cpu := context.Background(), must(device.Open("cpu", 1))
	defer cpu.Close()
	data := must(datasets.Generate("s-curve", 1000, 200, 0))
	model := must(autoencoder.New(autoencoder.Architecture{Input: 3, Widths: []int{32, 32}, Latent: 2, Activation: "silu"}, 0))

	problem := model.Problem(data.Train.Rows, autoencoder.Objective{Alpha: 10, Metric: metrics.Euclidean{}})
	schedule := training.Schedule{Epochs: 40, Batch: 100, LearningRate: 0.01, Cosine: true}
	trainer := must(training.New(cpu, problem, schedule, nil))
	defer trainer.Close()
	for range schedule.Steps(problem.Rows) {
		must(trainer.Step())
	}
	model.Weights = must(trainer.Weights())

	codes := must(model.Encoder().Features(ctx, cpu, data.Test.Rows))
	distortion := must(metrics.Measure(ctx, cpu, model.Decoder(), metrics.Euclidean{}, codes)).Distortion()
	fmt.Println(codes.Len(), "codes; distortion under 0.05:", distortion < 0.05)
	// Output: 200 codes; distortion under 0.05: true
}
