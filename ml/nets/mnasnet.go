package nets

import "github.com/isosweep/isosweep/ml/matrix"

// MNASNet maps images of shape in to the 1280 pooled features of MnasNet-B1 (Tan et al., 2019) with width multiplier 0.5.
// Its weights have the names of torchvision's mnasnet0_5.
func MNASNet(in matrix.ImageShape) Sequential {
	// conv and depthwise append a convolution and its batch norm to layers, and set in to their output shape.
	conv := func(layers Sequential, channels, size, stride int) Sequential {
		c := Conv{In: in, Channels: channels, Size: size, Stride: stride, Padding: size / 2}
		in = c.OutputShape()
		return append(layers, c, BatchNorm{Channels: channels})
	}
	depthwise := func(layers Sequential, size, stride int) Sequential {
		d := Depthwise{In: in, Size: size, Stride: stride}
		in = d.OutputShape()
		return append(layers, d, BatchNorm{Channels: in.Channels})
	}
	// bottleneck completes an inverted residual block: it follows expansion with a depthwise convolution and a projection.
	bottleneck := func(expansion Sequential, size, stride, channels int) Sequential {
		block := depthwise(append(expansion, ReLU()), size, stride)
		return conv(append(block, ReLU()), channels, 1, 1)
	}
	layers := bottleneck(conv(nil, 16, 3, 2), 3, 1, 8)
	// Each entry is a stack of inverted residual blocks, of which only the first has the stride.
	for _, s := range []struct{ channels, size, stride, expansion, blockCount int }{
		{16, 3, 2, 3, 3}, {24, 5, 2, 3, 3}, {40, 5, 2, 6, 3}, {48, 3, 1, 6, 2}, {96, 5, 2, 6, 4}, {160, 3, 1, 6, 1},
	} {
		block := func(stride int) Named {
			return Named{"layers", bottleneck(conv(nil, s.expansion*in.Channels, 1, 1), s.size, stride, s.channels)}
		}
		stack := Sequential{Sequential{block(s.stride)}}
		for range s.blockCount - 1 {
			stack = append(stack, Residual{Main: Sequential{block(1)}})
		}
		layers = append(layers, stack)
	}
	return Sequential{Named{"layers", append(conv(layers, 1280, 1, 1), ReLU())}, MeanPooling()}
}
