package simclr

import (
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/random"
)

// reference holds the results of write_simclr_reference in scripts/references.py, whose arguments the tests repeat.
type reference struct {
	Image, Projections []float32
	Loss               float32
	Changed            map[string][]float32
}

func runGraph(t *testing.T, weights []device.Array, x device.Array, f func(weights []*graph.Node, x *graph.Node) *graph.Node) []float32 {
	program := testutil.Must(mltest.OpenCPU(t).Compile(weights, func(weights, in []*graph.Node) []*graph.Node {
		return []*graph.Node{f(weights, in[0])}
	}))
	defer program.Close()
	return testutil.Must(program.Call(x))[0].Data
}

func TestNTXent_MatchesPyTorch(t *testing.T) {
	expected := mltest.LoadReference[reference](t)
	actual := runGraph(t, nil, device.Array{Dims: []int{8, 4}, Data: expected.Projections}, func(_ []*graph.Node, x *graph.Node) *graph.Node {
		return ntXent(x, 0.2)
	})
	mltest.AssertNear(t, "loss", actual, []float32{expected.Loss}, 1e-5)
}

func TestAugmentations_MatchTorchvision(t *testing.T) {
	expected := mltest.LoadReference[reference](t)
	a := augmenter{shape: matrix.ImageShape{Channels: 3, Height: 6, Width: 5}}
	const flip = true
	box := cropBox{top: 1, left: 2, height: 4, width: 3}
	for name, change := range map[string]func(image []float32){
		"crop":        func(image []float32) { a.resizedCrop(image, expected.Image, box, flip) },
		"blur":        func(image []float32) { a.blur(image, 0.8) },
		"brightness":  func(image []float32) { splitChannels(image).adjustBrightness(1.3) },
		"contrast":    func(image []float32) { splitChannels(image).adjustContrast(1.3) },
		"saturation":  func(image []float32) { splitChannels(image).adjustSaturation(0.7) },
		"grey jitter": func(image []float32) { jitterGray(image, 1.3, 0.7) },
		"grey":        func(image []float32) { splitChannels(image).adjustSaturation(0) },
		"hue up":      func(image []float32) { splitChannels(image).adjustHue(0.1) },
		"hue down":    func(image []float32) { splitChannels(image).adjustHue(-0.1) },
	} {
		actual := slices.Clone(expected.Image)
		change(actual)
		mltest.AssertNear(t, name, actual, expected.Changed[name], 1e-5)
	}
}

func TestWriteView_StaysInUnitRange(t *testing.T) {
	for seed := range 300 {
		rng := random.Stream(seed, "view", 0)
		shape := matrix.ImageShape{Channels: 1, Height: 1 + rng.IntN(9), Width: 1 + rng.IntN(9)}
		if seed%2 == 1 {
			shape.Channels = 3
		}
		for _, augmentation := range []Augmentation{PaperAugmentation, DigitsAugmentation, ObjectsAugmentation} {
			a := newAugmenter(shape, Options{Augmentation: augmentation, GreyJitter: 0.5})
			view := slices.Repeat([]float32{-1}, shape.Size()) // A value that writeView skips stays out of range.
			a.writeView(view, random.Uniform(rng, len(view), 0, 1), rng)
			if !(slices.Min(view) >= 0 && slices.Max(view) <= 1) {
				t.Fatalf("shape %v, augmentation %q: got %v", shape, augmentation, view)
			}
		}
	}
}

// With a single batch, the measured statistics are that batch's own, so folding them in must change nothing.
func TestFinalizeModel_MatchesTrainingModeFeatures(t *testing.T) {
	d := mltest.OpenCPU(t)
	shape := matrix.ImageShape{Channels: 3, Height: 12, Width: 10}
	rows := newRandomImages(40, shape)
	for _, backbone := range []Backbone{ResNet18Backbone, SmallBackbone} {
		weights := NewProblem(rows, shape, Options{Temperature: 0.1, Backbone: backbone}).InitialWeights
		model := finalizeAndReload(t, d, weights, rows, shape)
		assert.Equal(t, backbone, model.Backbone)
		expected := runGraph(t, weights, device.FromMatrix(rows), func(weights []*graph.Node, x *graph.Node) *graph.Node {
			features, _ := backbone.buildLayers(shape, nil).Apply(weights, x)
			return features
		})
		mltest.AssertNear(t, "features", testutil.Must(model.Features().Features(t.Context(), d, rows)).Data, expected, 1e-3)
	}
}

func TestTraining_HandlesTinyAndNonSquareImages(t *testing.T) {
	for _, shape := range []matrix.ImageShape{{Channels: 3, Height: 2, Width: 4}, {Channels: 1, Height: 7, Width: 64}} {
		rows := newRandomImages(3, shape)
		network := trainFeatureNetwork(t, rows, shape, Options{Temperature: 0.1}, 1, rows.Len())
		actual := testutil.Must(network.Features(t.Context(), mltest.OpenCPU(t), rows))
		assert.Equal(t, nets.ResNetFeatures, actual.Cols, shape)
		assert.True(t, actual.Finite(), shape)
		assert.NotEqual(t, actual.Row(0), actual.Row(1), shape)
	}
}
