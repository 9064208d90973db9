package simclr

import (
	"math/rand/v2"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/training"
)

func newRandomImages(n int, shape matrix.ImageShape) matrix.Dense {
	return matrix.Dense{Cols: shape.Size(), Data: random.Uniform(random.Stream(0, "images", 0), n*shape.Size(), 0, 1)}
}

func BenchmarkSimCLR(b *testing.B) {
	gray, color := matrix.ImageShape{Channels: 1, Height: 28, Width: 28}, matrix.ImageShape{Channels: 3, Height: 32, Width: 32}
	for name, c := range map[string]struct {
		shape   matrix.ImageShape
		options Options
	}{
		"gray":        {gray, Options{Temperature: 0.1}},
		"color":       {color, Options{Temperature: 0.1}},
		"small-gray":  {gray, Options{Temperature: 0.3, Backbone: SmallBackbone, Augmentation: DigitsAugmentation}},
		"small-color": {color, Options{Temperature: 0.3, Backbone: SmallBackbone, Augmentation: ObjectsAugmentation}},
	} {
		problem := NewProblem(newRandomImages(128, c.shape), c.shape, c.options)
		b.Run(name+"/augment", func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			for b.Loop() {
				problem.Batch(rng.Perm(128), rng)
			}
		})
		b.Run(name+"/step", func(b *testing.B) {
			trainer := mltest.Train(b, mltest.OpenCPU(b), problem, training.Schedule{Epochs: 1, Batch: 128, LearningRate: 1e-3}, nil, 1)
			for b.Loop() {
				testutil.Must(trainer.Step())
			}
		})
	}
}
