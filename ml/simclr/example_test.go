package simclr_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/simclr"
	"github.com/isosweep/isosweep/ml/training"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// This example learns features of a table's rows, which can serve as a metrics.Feature.
func Example() {
	ctx := context.Background()
	cpu := must(device.Open("cpu", 1))
	defer cpu.Close()
	rows := matrix.Dense{Cols: 10, Data: random.Normal(random.Stream(0, "test", 0), 64*10)}
	var table matrix.ImageShape
	problem := simclr.NewProblem(rows, table, simclr.Options{Temperature: 0.3, SwapProbability: 0.2, Widths: []int{32, 32}})
	schedule := training.Schedule{Epochs: 50, Batch: 64, LearningRate: 1e-2}
	trainer := must(training.New(cpu, problem, schedule, nil))
	defer trainer.Close()
	var loss float64
	for range schedule.Steps(problem.Rows) {
		loss = must(trainer.Step())
	}
	model := must(simclr.FinalizeModel(ctx, cpu, must(trainer.Weights()), rows, table, 0))
	features := must(model.Features().Features(ctx, cpu, rows))
	fmt.Println(features.Len(), "rows of", features.Cols, "features; better than chance:", loss < math.Log(2*64-1)-1)
	// Output: 64 rows of 32 features; better than chance: true
}
