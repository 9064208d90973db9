package models

import (
	"context"

	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/tsne"
)

func fitTSNE(ctx context.Context, request *FitRequest) (*FitResult, error) {
	var params struct {
		Perplexity float64
		Distance   neighbors.Distance
	}
	if err := request.DecodeParams(&params); err != nil {
		return nil, err
	}
	options := tsne.Options{Dimensions: request.Latent, Perplexity: params.Perplexity, Seed: request.Seed, Distance: params.Distance}
	if err := options.Validate(); err != nil {
		return nil, ParamError{err}
	}
	model, err := tsne.Fit(ctx, request.Device, request.Data.Train.Rows, options)
	if err != nil {
		return nil, err
	}
	file, err := model.Marshal()
	return &FitResult{File: file, Warnings: model.Warnings, Values: map[string]float64{"kl_divergence": model.Divergence}}, err
}

func loadTSNE(file []byte) (*Model, error) {
	model, err := tsne.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	return &Model{NonParametric: model, Embedding: model.Embedding, Latent: model.Embedding.Cols}, nil
}
