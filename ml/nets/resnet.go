package nets

import (
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/matrix"
)

// ResNetFeatures is the width of the output of a ResNet of basic blocks.
const ResNetFeatures = 512

// bottleneckExpansion is the ratio of a bottleneck block's output channels to its inner channels.
const bottleneckExpansion = 4

// ResNet describes a residual network (He et al., 2016) up to its pooled features.
type ResNet struct {
	// Blocks counts the blocks of each stage: {2, 2, 2, 2} for ResNet-18, and {3, 4, 6, 3} for ResNet-34 and ResNet-50.
	Blocks [4]int
	// Bottleneck selects ResNet-50's blocks of three convolutions instead of basic blocks. The output then has 2,048 features.
	Bottleneck bool
	// Observe is passed to each BatchNorm.
	Observe func(mean, variance *graph.Node)
}

// resNetConv describes a convolution of a ResNet: its output channels, kernel size and stride.
type resNetConv struct{ channels, size, stride int }

// Layers returns the network from images of shape in to feature rows. Its weights have torchvision's names.
func (r ResNet) Layers(in matrix.ImageShape) Sequential {
	stem, shape := r.buildConvNorm("conv1", "bn1", in, resNetConv{channels: 64, size: 7, stride: 2})
	pool := MaxPooling{Window{Size: 3, Stride: 2, Padding: 1}}
	// Max pooling commutes with ReLU, and pooling first reduces ReLU's input to a quarter.
	layers := Sequential{stem, pool, ReLU()}
	shape = pool.OutputShape(shape)
	for stage, blockCount := range r.Blocks {
		for blockIndex := range blockCount {
			stride := 1
			if stage > 0 && blockIndex == 0 {
				stride = 2
			}
			block, outputShape := r.buildBlock(shape, 64<<stage, stride)
			layers = append(layers, Named{fmt.Sprintf("layer%d.%d", stage+1, blockIndex), block}, ReLU())
			shape = outputShape
		}
	}
	return append(layers, MeanPooling())
}

// buildBlock returns a residual block without its final ReLU, and its output shape. Its 3 × 3 convolutions have innerChannels outputs.
func (r ResNet) buildBlock(in matrix.ImageShape, innerChannels, stride int) (Residual, matrix.ImageShape) {
	convs := []resNetConv{
		{channels: innerChannels, size: 3, stride: stride},
		{channels: innerChannels, size: 3, stride: 1},
	}
	if r.Bottleneck {
		// torchvision and timm apply stride in the 3 × 3 convolution, whereas He et al. apply it in the first 1 × 1 convolution.
		convs = []resNetConv{
			{channels: innerChannels, size: 1, stride: 1},
			{channels: innerChannels, size: 3, stride: stride},
			{channels: bottleneckExpansion * innerChannels, size: 1, stride: 1},
		}
	}
	var block Residual
	shape := in
	for i, conv := range convs {
		if i > 0 {
			block.Main = append(block.Main, ReLU())
		}
		layer, outputShape := r.buildConvNorm(fmt.Sprint("conv", i+1), fmt.Sprint("bn", i+1), shape, conv)
		block.Main = append(block.Main, layer)
		shape = outputShape
	}
	if stride > 1 || shape.Channels != in.Channels {
		projection, _ := r.buildConvNorm("downsample.0", "downsample.1", in, resNetConv{channels: shape.Channels, size: 1, stride: stride})
		block.Shortcut = Sequential{projection}
	}
	return block, shape
}

// buildConvNorm returns a convolution followed by a batch norm, and their output shape.
func (r ResNet) buildConvNorm(convName, normName string, in matrix.ImageShape, spec resNetConv) (Named, matrix.ImageShape) {
	conv := Conv{In: in, Channels: spec.channels, Size: spec.size, Stride: spec.stride, Padding: spec.size / 2}
	norm := BatchNorm{Channels: spec.channels, Observe: r.Observe}
	return Named{Layer: Sequential{Named{convName, conv}, Named{normName, norm}}}, conv.OutputShape()
}
