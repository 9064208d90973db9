package autoencoder

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// Architecture describes an encoder, Input → Widths → Latent, and its mirror image as the decoder.
type Architecture struct {
	Input  int   `json:"input"`
	Widths []int `json:"widths"`
	Latent int   `json:"latent"`
	// Image, if not zero, is the input's shape and makes the hidden layers convolutions, with Widths as their channel counts.
	// Each has a 4×4 kernel and halves the height and the width.
	Image      matrix.ImageShape `json:"image,omitzero"`
	Activation string            `json:"activation"`
	// Output is the decoder's last activation, or "" for none.
	Output string `json:"output"`
	// Variational doubles the encoder's output to a mean and a log variance, and gives the decoder a learned scale.
	Variational bool `json:"variational,omitempty"`
}

// initialLogScale is the initial log standard deviation of a VAE's decoder, about the error of a trained model on images.
// Starting from 0, Adam would need 15,000 optimizer steps at the paper's learning rate to reach it.
const initialLogScale = -1.5

// network holds the layers that an Architecture describes.
type network struct {
	encoder, decoder nets.Sequential
	variational      bool
}

func (a Architecture) build() (network, error) {
	sizes := slices.Concat([]int{a.Input}, a.Widths, []int{a.Latent})
	if slices.Min(sizes) < 1 {
		return network{}, fmt.Errorf("layer sizes %v must all be at least 1", sizes)
	}
	activation, err := nets.ParseActivation(a.Activation)
	if err != nil {
		return network{}, err
	}
	n := network{variational: a.Variational}
	encoderWidth := a.Latent
	if a.Variational {
		encoderWidth *= 2
	}
	if a.Image == (matrix.ImageShape{}) {
		n.encoder = nets.MLP(slices.Concat(sizes[:len(sizes)-1], []int{encoderWidth}), activation)
		slices.Reverse(sizes)
		n.decoder = nets.MLP(sizes, activation)
	} else {
		n.encoder, n.decoder, err = a.buildConvLayers(activation, encoderWidth)
		if err != nil {
			return network{}, err
		}
	}
	if a.Output != "" {
		output, err := nets.ParseActivation(a.Output)
		if err != nil {
			return network{}, err
		}
		n.decoder = append(n.decoder, output)
	}
	return n, nil
}

func (a Architecture) buildConvLayers(activation nets.Activation, encoderWidth int) (encoder, decoder nets.Sequential, err error) {
	shape := a.Image
	if shape.Size() != a.Input || min(shape.Height, shape.Width)>>len(a.Widths) < 1 {
		return nil, nil, fmt.Errorf("image shape %v must have %d values, and sides that can be halved %d times", shape, a.Input, len(a.Widths))
	}
	encoder, decoder = nets.Sequential{nets.Unflatten(shape)}, nets.Sequential{nets.Flatten()}
	for _, channels := range a.Widths {
		conv := nets.Conv{In: shape, Channels: channels, Size: 4, Stride: 2, Padding: 1}
		encoder = append(encoder, conv.WithBias(), activation)
		decoder = append(nets.Sequential{activation, nets.TransposedConv{Conv: conv}.WithBias()}, decoder...)
		shape = conv.OutputShape()
	}
	encoder = append(encoder, nets.Flatten(), nets.Linear{In: shape.Size(), Out: encoderWidth})
	decoder = append(nets.Sequential{nets.Linear{In: a.Latent, Out: shape.Size()}, nets.Unflatten(shape)}, decoder...)
	return encoder, decoder, nil
}

func (n network) params() []nets.Param {
	params := append(nets.PrefixParams("encoder", n.encoder), nets.PrefixParams("decoder", n.decoder)...)
	if n.variational {
		params = append(params, nets.Param{Name: "log_scale", Dims: []int{1}, Center: initialLogScale})
	}
	return params
}

func (n network) decode(weights []*graph.Node, z *graph.Node) (*graph.Node, nets.JVP) {
	return n.decoder.Apply(weights[len(n.encoder.Params()):], z)
}
