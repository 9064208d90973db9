package simclr

import (
	"context"
	"fmt"
	"strings"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/random"
)

// The batch norms' statistics are averaged over up to maxCalibrationBatches batches of calibrationBatchSize rows.
const maxCalibrationBatches, calibrationBatchSize = 10, 256

// Backbone selects the network that computes the features of images.
type Backbone string

const (
	// ResNet18Backbone is the paper's network. It has 512 features.
	ResNet18Backbone Backbone = ""
	// SmallBackbone has three strided convolutions, and a fourth over the whole feature map. It has 256 features.
	SmallBackbone Backbone = "small"
)

// smallWidths lists the output channels of SmallBackbone's convolutions.
var smallWidths = [...]int{32, 64, 128, smallFeatureCount}

const (
	smallFeatureCount = 256
	// A feature map of more than maxMapSide² pixels is averaged to maxMapSide × maxMapSide before SmallBackbone's last
	// convolution, whose weight count would otherwise grow with the image.
	maxMapSide = 8
)

func (b Backbone) validate() error {
	if b != ResNet18Backbone && b != SmallBackbone {
		return fmt.Errorf("backbone %q is unknown; use %q, or omit backbone for ResNet-18", b, SmallBackbone)
	}
	return nil
}

// buildLayers returns the network from channel-major rows to features. observe may be nil, and is passed to each batch norm.
func (b Backbone) buildLayers(image matrix.ImageShape, observe func(mean, variance *graph.Node)) nets.Sequential {
	if b == SmallBackbone {
		return buildSmallNetwork(image, observe)
	}
	r := nets.ResNet{Blocks: [4]int{2, 2, 2, 2}, Observe: observe} // Its weights have the names of torchvision's resnet18.
	return nets.Sequential{nets.Unflatten(image), nets.Named{Layer: r.Layers(image)}}
}

func buildSmallNetwork(image matrix.ImageShape, observe func(mean, variance *graph.Node)) nets.Sequential {
	layers := nets.Sequential{nets.Unflatten(image)}
	shape := image
	// appendBlock appends the convolution of smallWidths[index] channels with its batch norm and ReLU, and updates shape.
	appendBlock := func(index int, window nets.Window) {
		conv := nets.Conv{In: shape, Channels: smallWidths[index], Window: window}
		norm := nets.BatchNorm{Channels: conv.Channels, Observe: observe}
		layers = append(layers,
			nets.Named{Name: fmt.Sprint("conv", index+1), Layer: conv}, nets.Named{Name: fmt.Sprint("bn", index+1), Layer: norm}, nets.ReLU())
		shape = conv.OutputShape()
	}
	appendBlock(0, nets.Window{Size: 4, Stride: 2, Padding: 1})
	appendBlock(1, nets.Window{Size: 4, Stride: 2, Padding: 1})
	appendBlock(2, nets.Window{Size: 3, Stride: 2, Padding: 1})
	if shape.Height*shape.Width > maxMapSide*maxMapSide {
		layers = append(layers, nets.AdaptiveMeanPooling(maxMapSide))
		shape.Height, shape.Width = maxMapSide, maxMapSide
	}
	// A nets.Window is square and the feature map need not be, so the map becomes the channels of a single pixel.
	shape = matrix.ImageShape{Channels: shape.Size(), Height: 1, Width: 1}
	layers = append(layers, nets.LinearMap(func(x *graph.Node) *graph.Node { return graph.Reshape(x, x.Shape().Dim(0), 1, 1, -1) }))
	appendBlock(3, nets.Window{Size: 1, Stride: 1})
	return append(layers, nets.Flatten())
}

// inferBackbone identifies a backbone for image by its number of weight arrays.
func inferBackbone(image matrix.ImageShape, weights []device.Array) Backbone {
	if len(weights) == len(SmallBackbone.buildLayers(image, nil).Params()) {
		return SmallBackbone
	}
	return ResNet18Backbone
}

// calibrateBatchNorms sets the running statistics from rows without augmentation, which is the input at inference.
func (m *Model) calibrateBatchNorms(ctx context.Context, d *device.Device, rows matrix.Rows, seed int) error {
	var statistics []*device.Array // In the order of the layers, a mean and then a variance.
	for i, p := range m.buildBackbone().Params() {
		if strings.Contains(p.Name, ".running_") {
			m.weights[i].Data = make([]float32, device.CountElements(p.Dims))
			statistics = append(statistics, &m.weights[i])
		}
	}
	batchSize := min(calibrationBatchSize, rows.Len())
	batchCount := min(maxCalibrationBatches, rows.Len()/batchSize)
	sample := matrix.Gather(rows, random.Stream(seed, "calibration", 0).Perm(rows.Len())[:batchCount*batchSize])
	return d.MapBlocks(ctx, sample, batchSize, m.weights,
		func(weights []*graph.Node, x *graph.Node) (observed []*graph.Node) {
			observe := func(mean, variance *graph.Node) { observed = append(observed, mean, variance) }
			m.Backbone.buildLayers(m.Image, observe).Apply(weights, x)
			return observed
		},
		func(observed []device.Array) {
			for i, statistic := range statistics {
				for c, v := range observed[i].Data {
					statistic.Data[c] += v / float32(batchCount)
				}
			}
		})
}
