package models

import (
	"context"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/umap"
)

// manifoldMethod is the signature of Isomap, Laplacian eigenmaps and LLE.
type manifoldMethod func(context.Context, *device.Device, matrix.Rows, *manifold.Graph, manifold.Options) (*manifold.Model, error)

func defineManifold(method manifoldMethod) definition {
	fit := func(ctx context.Context, request *FitRequest) (*FitResult, error) {
		var params struct{ Landmarks int }
		if err := request.DecodeParams(&params); err != nil {
			return nil, err
		}
		graph, err := readGraph(ctx, request)
		if err != nil {
			return nil, err
		}
		options := manifold.Options{Dimensions: request.Latent, Landmarks: params.Landmarks}
		model, err := method(ctx, request.Device, request.Data.Train.Rows, graph, options)
		if err != nil {
			return nil, err
		}
		values := map[string]float64{}
		if model.Landmarks > 0 {
			values["landmarks"] = float64(model.Landmarks)
		}
		file, err := model.Marshal()
		return &FitResult{File: file, Warnings: model.Warnings, Values: values}, err
	}
	return definition{fit: fit, load: loadManifold}
}

func readGraph(ctx context.Context, request *FitRequest) (*manifold.Graph, error) {
	file, err := request.ReadModel(ctx, "graph")
	if err != nil {
		return nil, err
	}
	return manifold.UnmarshalGraph(file)
}

func loadManifold(file []byte) (*Model, error) {
	model, err := manifold.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	return &Model{NonParametric: model, Embedding: model.Embedding, Latent: model.Embedding.Cols}, nil
}

func fitUMAP(ctx context.Context, request *FitRequest) (*FitResult, error) {
	var params struct {
		Neighbors int
		MinDist   float64 `json:"min_dist"`
		Distance  neighbors.Distance
	}
	if err := request.DecodeParams(&params); err != nil {
		return nil, err
	}
	options := umap.Options{
		Dimensions: request.Latent, Neighbors: params.Neighbors, MinDist: params.MinDist, Seed: request.Seed, Distance: params.Distance,
	}
	model, err := umap.Fit(ctx, request.Device, request.Data.Train.Rows, options)
	if err != nil {
		return nil, err
	}
	file, err := model.Marshal()
	return &FitResult{File: file, Warnings: model.Warnings}, err
}

func loadUMAP(file []byte) (*Model, error) {
	model, err := umap.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	return &Model{NonParametric: model, Embedding: model.Embedding, Latent: model.Embedding.Cols}, nil
}
