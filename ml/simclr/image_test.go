package simclr

import (
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
)

var smallOptions = Options{Temperature: 0.3, Backbone: SmallBackbone, Augmentation: DigitsAugmentation}

// For the frozen network f and a direction v, the JVP must equal (f(x+hv) - f(x-hv))/2h. The gradient of ½‖f(x)‖² is
// Jᵀf(x), so its dot product with v must equal the dot product of f(x) with that difference.
func TestSmallBackbone_TrainsAndMatchesFiniteDifferences(t *testing.T) {
	for name, shape := range map[string]matrix.ImageShape{
		"MNIST":              {Channels: 1, Height: 28, Width: 28},
		"one pixel":          {Channels: 1, Height: 1, Width: 1},
		"tiny":               {Channels: 3, Height: 2, Width: 5},
		"one row":            {Channels: 3, Height: 1, Width: 40},
		"odd and non-square": {Channels: 1, Height: 37, Width: 7},
		"pooled feature map": {Channels: 3, Height: 50, Width: 90},
	} {
		t.Run(name, func(t *testing.T) {
			const rowCount, h = 3, 1e-8
			rows := newRandomImages(rowCount, shape)
			network := trainFeatureNetwork(t, rows, shape, smallOptions, 1, rowCount)
			toTensor := func(m matrix.Dense) *tensors.Tensor {
				return tensors.FromFlatDataAndDimensions(mltest.ToFloat64(m.Data), m.Len(), m.Cols)
			}
			out := testutil.Must(graph.CallOnceN(mltest.OpenCPU(t).Backend, func(x, v *graph.Node) []*graph.Node {
				features, jvp := network.Apply(nil, x)
				above, _ := network.Apply(nil, graph.Add(x, graph.MulScalar(v, h)))
				below, _ := network.Apply(nil, graph.Sub(x, graph.MulScalar(v, h)))
				difference := graph.DivScalar(graph.Sub(above, below), 2*h)
				gradient := autodiff.Gradient(graph.MulScalar(graph.ReduceAllSum(graph.Square(features)), 0.5), x)[0]
				dotRows := func(a, b *graph.Node) *graph.Node { return graph.ReduceSum(graph.Mul(a, b), 1) }
				return []*graph.Node{jvp(graph.InsertAxes(v, 0)), difference, dotRows(gradient, v), dotRows(features, difference)}
			}, toTensor(rows), toTensor(mltest.NewGaussianRows(0, rowCount, shape.Size()))))
			getValues := tensors.MustCopyFlatData[float64]
			actualJVP, expectedJVP := getValues(out[0]), getValues(out[1])
			actualSlopes, expectedSlopes := getValues(out[2]), getValues(out[3])
			assert.Len(t, actualJVP, rowCount*256)
			assert.NotContains(t, expectedSlopes, 0.0)
			mltest.AssertNear(t, "JVP", actualJVP, expectedJVP, 1e-5)
			mltest.AssertNear(t, "gradient", actualSlopes, expectedSlopes, 1e-5)
		})
	}
}

func TestSmallBackbone_ResumesExactly(t *testing.T) {
	d := mltest.OpenCPU(t)
	shape := matrix.ImageShape{Channels: 1, Height: 8, Width: 8}
	rows := newRandomImages(8, shape)
	schedule := training.Schedule{Epochs: 2, Batch: 4, LearningRate: 2e-3, Cosine: true, Warmup: true}
	trainToSnapshot := func(snapshot []byte, stepCount int) []byte {
		trainer := mltest.Train(t, d, NewProblem(rows, shape, smallOptions), schedule, snapshot, stepCount)
		return testutil.Must(trainer.Snapshot())
	}
	afterOneStep := trainToSnapshot(nil, 1)
	assert.Equal(t, trainToSnapshot(nil, mltest.AllSteps), trainToSnapshot(afterOneStep, mltest.AllSteps))
}

func TestUnmarshal_RejectsUnknownBackbone(t *testing.T) {
	var w tensorfile.Writer
	file := testutil.Must(w.Bytes(description{ImageShape: &matrix.ImageShape{Channels: 1, Height: 8, Width: 8}, Backbone: "huge"}))
	_, err := Unmarshal(file)
	assert.ErrorContains(t, err, `backbone "huge" is unknown`)
}

func TestOptionsValidate_NamesInvalidValue(t *testing.T) {
	image := matrix.ImageShape{Channels: 1, Height: 8, Width: 8}
	var table matrix.ImageShape
	assert.ErrorContains(t, Options{Backbone: "huge"}.Validate(image), `backbone "huge" is unknown`)
	assert.ErrorContains(t, Options{Augmentation: "faces"}.Validate(image), `augmentation "faces" is unknown`)
	assert.ErrorContains(t, Options{Backbone: SmallBackbone}.Validate(table), `backbone "small" needs images`)
	assert.ErrorContains(t, Options{Augmentation: DigitsAugmentation}.Validate(table), `augmentation "digits" needs images`)
}
