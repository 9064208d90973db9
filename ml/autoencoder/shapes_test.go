package autoencoder

import (
	"fmt"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/training"
)

// compileFloat64Loss returns a function of the distance from the initial weights along a fixed random direction.
// That function returns the batch's loss and its directional derivative.
func compileFloat64Loss(d *device.Device, p training.Problem, batch []device.Array) func(distance float64) (loss, slope float64) {
	n := len(p.InitialWeights)
	exec := graph.MustNewExec(d.Backend, func(in []*graph.Node) []*graph.Node {
		loss, _ := p.Loss(in[:n], in[n:])
		return append(autodiff.Gradient(loss, in[:n]...), loss)
	})
	return func(distance float64) (loss, slope float64) {
		var args []any
		var direction [][]float64
		for i, w := range p.InitialWeights {
			values := mltest.ToFloat64(w.Data)
			direction = append(direction, mltest.ToFloat64(random.Normal(random.Stream(0, "direction", i), len(values))))
			floats.AddScaled(values, distance, direction[i])
			args = append(args, tensors.FromFlatDataAndDimensions(values, w.Dims...))
		}
		for _, a := range batch {
			args = append(args, tensors.FromFlatDataAndDimensions(mltest.ToFloat64(a.Data), a.Dims...))
		}
		out := testutil.Must(exec.Call(args...))
		for i, gradient := range out[:n] {
			slope += floats.Dot(tensors.MustCopyFlatData[float64](gradient), direction[i])
		}
		return tensors.ToScalar[float64](out[n]), slope
	}
}

func TestProblem_GradientIsCorrectForEdgeCaseShapes(t *testing.T) {
	d := mltest.OpenCPU(t)
	for name, a := range map[string]Architecture{
		"one unit":   {Input: 1, Widths: []int{1}, Latent: 1},
		"bottleneck": {Input: 33, Widths: []int{40, 1, 32}, Latent: 2, Variational: true},
		"strips":     {Image: matrix.ImageShape{Channels: 3, Height: 5, Width: 17}, Widths: []int{1, 4}, Latent: 2},
		"toom-cook":  {Image: matrix.ImageShape{Channels: 1, Height: 9, Width: 21}, Widths: []int{32, 33}, Latent: 2},
		"one column": {Image: matrix.ImageShape{Channels: 2, Height: 7, Width: 2}, Widths: []int{3}, Latent: 2},
	} {
		a.Input = max(a.Input, a.Image.Size())
		a.Activation = "silu"
		for _, c := range []struct {
			rowCount   int
			hutchinson bool
		}{{1, false}, {1, true}, {17, false}, {17, true}} {
			t.Run(fmt.Sprintf("%s/%+v", name, c), func(t *testing.T) {
				objective := Objective{Alpha: 0.5, Metric: metrics.Euclidean{}, Hutchinson: c.hutchinson}
				p := testutil.Must(New(a, 0)).Problem(newUniformRows(c.rowCount, a.Input), objective)
				// These are the random streams of Trainer's first step, so the trainers below see the same batch.
				rowOrder := random.Stream(0, "shuffle", 0).Perm(c.rowCount)
				evaluate := compileFloat64Loss(d, p, p.Batch(rowOrder, random.Stream(0, "step", 0)))
				loss, slope := evaluate(0)
				distance := []float64{0}
				expected := mltest.NumericalGradient(distance, func() float64 {
					moved, _ := evaluate(distance[0])
					return moved
				})
				mltest.AssertNear(t, "slope", []float64{slope}, expected, 1e-5)
				for mixed, tolerance := range map[bool]float64{false: 1e-4, true: 2e-2} {
					schedule := training.Schedule{Epochs: 1, Batch: c.rowCount, LearningRate: 1e-3, MixedPrecision: mixed}
					trainer := mltest.Train(t, d, p, schedule, nil, 0)
					mltest.AssertNear(t, fmt.Sprint("loss with mixed ", mixed), []float64{testutil.Must(trainer.Step())}, []float64{loss}, tolerance)
					testutil.Must(trainer.Weights()) // It fails if a gradient was not finite.
				}
			})
		}
	}
}
