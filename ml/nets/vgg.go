package nets

import "github.com/isosweep/isosweep/ml/matrix"

// VGG16 maps images of shape in to the 512·7·7 pooled features of configuration D of Simonyan and Zisserman (2015).
// Its weights have torchvision's names.
func VGG16(in matrix.ImageShape) Sequential {
	pool := MaxPooling{Window{Size: 2, Stride: 2}}
	var features Sequential
	for _, stage := range [][]int{{64, 64}, {128, 128}, {256, 256, 256}, {512, 512, 512}, {512, 512, 512}} {
		for i, channels := range stage {
			conv := Conv{In: in, Channels: channels, Size: 3, Stride: 1, Padding: 1}
			features = append(features, conv.WithBias())
			in = conv.OutputShape()
			// Pooling precedes ReLU, as in ResNet. The swap leaves each convolution at torchvision's index.
			if i == len(stage)-1 {
				features = append(features, pool)
				in = pool.OutputShape(in)
			}
			features = append(features, ReLU())
		}
	}
	return Sequential{Named{"features", features}, AdaptiveMeanPooling(7), Flatten()}
}
