package models

import (
	"context"
	"fmt"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// networkTensor holds the bytes of the network's own safetensors file, inside the file of a feature model.
const networkTensor = "network"

// featureDescription is the header of a feature model's file.
type featureDescription struct {
	Metric
	Image  matrix.ImageShape `json:"image,omitzero"`
	Width  int               `json:"width"`
	Latent int               `json:"latent"`
}

// featureModel embeds a row as the features of a frozen network. It has no decoder, and does not need its training rows.
type featureModel struct {
	network nets.Frozen
	// latent is the number of features that the model's file declares.
	latent int
}

func (m featureModel) Transform(ctx context.Context, d *device.Device, _, rows matrix.Rows) (matrix.Dense, error) {
	features, err := m.network.Features(ctx, d, rows)
	if err == nil && rows.Len() > 0 && features.Cols != m.latent {
		return matrix.Dense{}, fmt.Errorf("the network has %d features, and its model declares %d", features.Cols, m.latent)
	}
	return features, err
}

// defineFeatureModel defines the model whose network is that of the metric called metricName. input names the shared step
// that provides the network.
func defineFeatureModel(metricName, input string) definition {
	fit := func(ctx context.Context, request *FitRequest) (*FitResult, error) {
		description := featureDescription{Image: request.Data.Image, Width: request.Data.Train.Rows.Width()}
		if err := request.DecodeParams(&description); err != nil {
			return nil, err
		}
		description.Name = metricName
		network, err := request.ReadModel(ctx, input)
		if err != nil {
			return nil, err
		}
		var writer tensorfile.Writer
		tensorfile.Put(&writer, networkTensor, network, len(network))
		file, err := writer.Bytes(description)
		return &FitResult{File: file}, err
	}
	return definition{fit: fit, load: loadFeatureModel}
}

func loadFeatureModel(file []byte) (*Model, error) {
	var description featureDescription
	reader, err := tensorfile.Open(file, &description)
	if err != nil {
		return nil, err
	}
	networkFile, _ := tensorfile.Get[uint8](reader, networkTensor)
	space := Space{Image: description.Image, Scaling: datasets.ReadScaling(reader)}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	network, err := description.LoadFeatureNetwork(networkFile, space)
	return &Model{NonParametric: featureModel{network, description.Latent}, Latent: description.Latent, Width: description.Width}, err
}
