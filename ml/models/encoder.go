package models

import (
	"errors"
	"slices"

	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/classifier"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/simclr"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// ImportedEncoder is a network from another study, whose features define the encoder metric.
type ImportedEncoder struct {
	Network nets.Frozen
	// InputWidth is the number of values in an input row, and Scaling is how the other study scaled them.
	InputWidth int
	Scaling    datasets.Scaling
	// Channels is the number of input channels, or 0 for an MLP.
	Channels int
	// LayerWidths lists the layers up to the features. It is empty for a ResNet.
	LayerWidths []int
}

var errNotAnEncoder = errors.New("it is not an autoencoder (ae, irae, vae or irvae), " +
	"a SimCLR network or a classifier that isosweep trained")

// embeddingInputTensor is present in the file of a model that was fitted on the embeddings of another method.
const embeddingInputTensor = "input.is_embedding"

// MarkEmbeddingInput adds the tensor by which LoadEncoder recognizes, and rejects, such a model.
func MarkEmbeddingInput(writer *tensorfile.Writer) {
	tensorfile.Put(writer, embeddingInputTensor, []uint8{1}, 1)
}

// LoadEncoder parses the file of an autoencoder, a SimCLR network or a classifier.
func LoadEncoder(file []byte) (*ImportedEncoder, error) {
	reader, err := tensorfile.Open(file, &struct{}{})
	if err != nil {
		return nil, errNotAnEncoder
	}
	if reader.Has(embeddingInputTensor) {
		return nil, errors.New("it was fitted on the embedding of another method, so it cannot take a dataset's rows")
	}
	encoder, err := parseEncoder(file)
	if err != nil {
		return nil, err
	}
	encoder.Scaling = datasets.ReadScaling(reader)
	if err := reader.Err(); err != nil {
		return nil, err
	}
	return encoder, encoder.Scaling.Validate(encoder.InputWidth)
}

// parseEncoder tries each kind of network, since a file does not name its kind.
func parseEncoder(file []byte) (*ImportedEncoder, error) {
	if model, err := autoencoder.Unmarshal(file); err == nil {
		a := model.Architecture
		widths := append(slices.Clone(a.Widths), a.Latent)
		return &ImportedEncoder{Network: model.Encoder(), InputWidth: a.Input, Channels: a.Image.Channels, LayerWidths: widths}, nil
	}
	if model, err := simclr.Unmarshal(file); err == nil {
		width := model.Image.Size()
		if width == 0 {
			width = model.Sizes[0]
		}
		return &ImportedEncoder{Network: model.Features(), InputWidth: width, Channels: model.Image.Channels,
			LayerWidths: model.ListWidths()}, nil
	}
	if model, err := classifier.Unmarshal(file); err == nil {
		return &ImportedEncoder{Network: model.Features(), InputWidth: model.Sizes[0], LayerWidths: model.Sizes[1 : len(model.Sizes)-1]}, nil
	}
	return nil, errNotAnEncoder
}
