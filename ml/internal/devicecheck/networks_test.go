package devicecheck

import (
	"flag"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/classifier"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/training"
)

var checkPretrained = flag.Bool("pretrained", false, "check the ImageNet architectures too, which takes a while")

func newSmallModel(image matrix.ImageShape, widths ...int) *autoencoder.Model {
	a := autoencoder.Architecture{Input: 784, Image: image, Widths: widths, Latent: 2, Activation: "silu", Output: "sigmoid"}
	return testutil.Must(autoencoder.New(a, 0))
}

func TestFloat32AndMixedPrecision(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	for _, model := range []*autoencoder.Model{newSmallModel(matrix.ImageShape{}, 64, 64), newSmallModel(data.Image, 32, 32)} {
		problem := model.Problem(data.Train.Rows, autoencoder.Objective{Alpha: 0.01, Metric: metrics.Euclidean{}})
		firstWeights := map[bool][]float32{} // The first array of weights, by MixedPrecision.
		for _, mixed := range []bool{false, true} {
			schedule := training.Schedule{Epochs: 1, Batch: 32, LearningRate: 1e-4, MixedPrecision: mixed}
			firstWeights[mixed] = checkSchedule(t, target, cpu, problem, schedule)[0].Data
		}
		mltest.AssertNear(t, "weights in bfloat16", firstWeights[true], firstWeights[false], 3e-2)
	}
}

func TestFeatureMetrics(t *testing.T) {
	target, cpu, data := openDevicesAndDataset(t)
	classifierModel := classifier.New(784, []int{64, 16}, data.Train.Labels, 0)
	classifierModel.Weights = checkTraining(t, target, cpu, classifierModel.NewProblem(data.Train.Rows, data.Train.Labels), 100)
	networks := map[string]nets.Frozen{"classifier": classifierModel.Features(), "encoder": newSmallModel(matrix.ImageShape{}, 32).Encoder()}
	if *checkPretrained {
		in := matrix.ImageShape{Channels: 1, Height: 32, Width: 32}
		for name, layers := range map[string]nets.Sequential{
			"vgg16": nets.VGG16(in), "mnasnet": nets.MNASNet(in), "resnet34": nets.ResNet{Blocks: [4]int{3, 4, 6, 3}}.Layers(in),
			"convnext": nets.ConvNeXt{Channels: 32, Blocks: [4]int{1, 1, 2, 1}}.Layers(in),
		} {
			layers = nets.Sequential{nets.Unflatten(data.Image), nets.Bilinear(in.Height), layers}
			params := layers.Params()
			for i := range params {
				params[i].Bound *= 2 // Otherwise activations vanish before the last layer.
			}
			networks[name] = nets.Freeze(layers, nets.InitWeights(params, 0))
		}
	}
	for name, network := range networks {
		t.Run(name, func(t *testing.T) {
			objective := autoencoder.Objective{Alpha: 0.01, Metric: metrics.Feature{Network: network}}
			checkTraining(t, target, cpu, newSmallModel(matrix.ImageShape{}, 32).Problem(data.Train.Rows, objective), 10)
		})
	}
}
