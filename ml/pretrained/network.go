// Package pretrained turns torchvision's ImageNet classifiers into frozen feature networks, and fetches their
// weights from a Hugging Face hub.
package pretrained

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/compute/support/xslices"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// The range of the side to which images are resized. Five halvings reduce MinSize to one pixel, and the networks were
// trained at MaxSize.
const (
	MinSize = 32
	MaxSize = 224
)

// architecture is one of torchvision's models.
type architecture struct {
	name, torchvisionName string
	layers                func(in matrix.ImageShape) nets.Sequential
}

func listArchitectures() []architecture {
	return []architecture{
		{"vgg16", "vgg16", nets.VGG16},
		{"resnet18", "resnet18", nets.ResNet{Blocks: [4]int{2, 2, 2, 2}}.Layers},
		{"resnet34", "resnet34", nets.ResNet{Blocks: [4]int{3, 4, 6, 3}}.Layers},
		{"resnet50", "resnet50", nets.ResNet{Blocks: [4]int{3, 4, 6, 3}, Bottleneck: true}.Layers},
		{"convnext", "convnext_base", nets.ConvNeXt{Channels: 128, Blocks: [4]int{3, 3, 27, 3}}.Layers},
		{"mnasnet", "mnasnet0_5", nets.MNASNet},
	}
}

// ListNames returns the names of the supported networks.
func ListNames() []string {
	return xslices.Map(listArchitectures(), func(a architecture) string { return a.name })
}

func findArchitecture(name string) (architecture, error) {
	if i := slices.Index(ListNames(), name); i >= 0 {
		return listArchitectures()[i], nil
	}
	return architecture{}, fmt.Errorf("network %q is not one of %s", name, strings.Join(ListNames(), ", "))
}

func (a architecture) buildLayers(size int) nets.Sequential {
	return a.layers(matrix.ImageShape{Channels: 3, Height: size, Width: size})
}

// Check returns the error that Load would return for file with a valid shape and size. It does not retain the weights.
func Check(name string, file []byte) error {
	a, err := findArchitecture(name)
	if err != nil {
		return err
	}
	return a.readWeights(file, a.buildLayers(MinSize).Params(), func(nets.Param, []float32) {})
}

// Load returns a network that takes images of shape in as rows of values in [0, 1], resizes them to size × size, and
// outputs the pooled features of the named architecture. file is a torchvision state_dict in safetensors format, and is not retained.
func Load(name string, file []byte, in matrix.ImageShape, size int) (nets.Frozen, error) {
	a, err := findArchitecture(name)
	switch {
	case err != nil:
		return nets.Frozen{}, err
	case in.Channels != 1 && in.Channels != 3 || in.Height < 1 || in.Width < 1:
		return nets.Frozen{}, fmt.Errorf("%s takes images of 1 or 3 channels, and the data's shape is %d×%d×%d",
			name, in.Channels, in.Height, in.Width)
	case size < MinSize || size > MaxSize:
		return nets.Frozen{}, fmt.Errorf("size is %d, and must be from %d to %d", size, MinSize, MaxSize)
	}
	network := a.buildLayers(size)
	var weights []device.Array
	err = a.readWeights(file, network.Params(), func(p nets.Param, values []float32) { weights = append(weights, p.FromTorch(values)) })
	if err != nil {
		return nets.Frozen{}, err
	}
	layers := nets.Sequential{nets.Unflatten(in), nets.Bilinear(size), nets.Activation(standardizeImageNet), network}
	frozen := nets.Freeze(layers, weights)
	frozen.BlockRows = blockPixels / (size * size)
	return frozen, nil
}

// blockPixels is the number of input pixels whose features are computed at once: 128 images of MinSize, or 2 of MaxSize.
const blockPixels = 128 * MinSize * MinSize

// standardizeImageNet normalizes with ImageNet's channel means and standard deviations. It broadcasts grayscale to RGB.
func standardizeImageNet(x *graph.Node) (*graph.Node, func(x, y *graph.Node) *graph.Node) {
	perChannel := func(values ...float64) *graph.Node {
		return nets.BroadcastChannels(graph.ConstAsDType(x.Graph(), x.DType(), values), x)
	}
	slope := perChannel(1/0.229, 1/0.224, 1/0.225)
	mean := perChannel(0.485, 0.456, 0.406)
	return graph.Mul(graph.Sub(x, mean), slope), func(_, _ *graph.Node) *graph.Node { return slope }
}
