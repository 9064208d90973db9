package models

import (
	"context"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
)

// linearParams holds the parameters of all linear models. Those that a model does not take are 0.
type linearParams struct {
	Subspace, Iterations, Chunklets, Pairs int
	ChunkletSize                           int `json:"chunklet_size"`
	Shrinkage, Gamma                       float64
}

func (p linearParams) getOptions(request *FitRequest) linear.Options {
	return linear.Options{
		Dimensions: request.Latent, Seed: request.Seed,
		Components: p.Subspace, Iterations: p.Iterations, Shrinkage: p.Shrinkage, Gamma: p.Gamma,
	}
}

// linearFit learns the projection of one linear model.
type linearFit func(context.Context, *FitRequest, linearParams) (*linear.Model, error)

func defineLinear(fitProjection linearFit) definition {
	fit := func(ctx context.Context, request *FitRequest) (*FitResult, error) {
		var params linearParams
		if err := request.DecodeParams(&params); err != nil {
			return nil, err
		}
		model, err := fitProjection(ctx, request, params)
		if err != nil {
			return nil, err
		}
		values := map[string]float64{"rank": float64(model.Rank())}
		if model.Constraints != nil {
			values["constraints_met"] = model.Constraints.Met
		}
		file, err := model.Marshal()
		return &FitResult{File: file, Warnings: model.Warnings, Values: values}, err
	}
	return definition{fit: fit, load: loadLinear}
}

func loadLinear(file []byte) (*Model, error) {
	model, err := linear.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	return &Model{Parametric: model, Latent: model.Projection.Len(), Width: model.Projection.Cols}, nil
}

// fitOnRows adapts a method that needs only the training rows.
func fitOnRows(method func(context.Context, *device.Device, matrix.Rows, linear.Options) (*linear.Model, error)) linearFit {
	return func(ctx context.Context, request *FitRequest, params linearParams) (*linear.Model, error) {
		return method(ctx, request.Device, request.Data.Train.Rows, params.getOptions(request))
	}
}

// fitOnGraph adapts a method that also needs the neighbor graph.
func fitOnGraph(
	method func(context.Context, *device.Device, matrix.Rows, *manifold.Graph, linear.Options) (*linear.Model, error),
) linearFit {
	return func(ctx context.Context, request *FitRequest, params linearParams) (*linear.Model, error) {
		graph, err := readGraph(ctx, request)
		if err != nil {
			return nil, err
		}
		return method(ctx, request.Device, request.Data.Train.Rows, graph, params.getOptions(request))
	}
}

func fitRCA(ctx context.Context, request *FitRequest, params linearParams) (*linear.Model, error) {
	pairs, err := request.ReadConstraints(ctx)
	if err != nil {
		return nil, err
	}
	chunklets := linear.FindChunklets(pairs)
	if pairs == nil {
		chunklets = linear.DrawChunklets(request.Data.Train.Labels, params.Chunklets, params.ChunkletSize, request.Seed)
	}
	return linear.RCA(ctx, request.Device, request.Data.Train.Rows, chunklets, params.getOptions(request))
}

func fitITML(ctx context.Context, request *FitRequest, params linearParams) (*linear.Model, error) {
	pairs, err := request.ReadConstraints(ctx)
	if err != nil {
		return nil, err
	}
	if pairs == nil {
		pairs = linear.DrawPairs(request.Data.Train.Labels, params.Pairs, request.Seed)
	}
	return linear.ITML(ctx, request.Device, request.Data.Train.Rows, pairs, params.getOptions(request))
}
