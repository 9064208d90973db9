package models

import (
	"context"

	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/tensorfile"
)

// rawModel is the identity: the embedding of a row is the row itself.
type rawModel struct {
	Width int `json:"width"`
}

func (rawModel) Encoder() nets.Frozen { return nets.Freeze(nets.Sequential{}, nil) }
func (rawModel) Decoder() nets.Frozen { return nets.Freeze(nets.Sequential{}, nil) }

func fitRaw(_ context.Context, request *FitRequest) (*FitResult, error) {
	file, err := new(tensorfile.Writer).Bytes(rawModel{Width: request.Latent})
	return &FitResult{File: file}, err
}

func loadRaw(file []byte) (*Model, error) {
	var model rawModel
	_, err := tensorfile.Open(file, &model)
	return &Model{Parametric: model, Latent: model.Width, Width: model.Width}, err
}
