package models

import (
	"context"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/training"
)

// FitRequest holds the inputs of Fit.
type FitRequest struct {
	FitEnvironment
	Device *device.Device
	Data   *datasets.Dataset
	// Latent is the number of dimensions of the embedding.
	Latent int
	Seed   int
}

// FitEnvironment provides the inputs that only some models need.
type FitEnvironment interface {
	// DecodeParams fills a struct from the model's parameters, as JSON decoding does.
	DecodeParams(params any) error
	// HasInput reports whether the fit has an optional input, such as "guide" or "init".
	HasInput(input string) bool
	// ReadGuide returns the embeddings of a split, "train" or "validation", under the method of the input "guide".
	ReadGuide(ctx context.Context, split string) (matrix.Dense, error)
	// ReadModel returns the file of a shared input, such as "graph".
	ReadModel(ctx context.Context, input string) ([]byte, error)
	// LoadMetric returns the metric of the isometric regularizer.
	LoadMetric(ctx context.Context) (metrics.Metric, error)
	// ReadConstraints returns the user's pairs of training rows, or nil if they are to be drawn from the labels.
	ReadConstraints(ctx context.Context) ([]linear.Pair, error)
	// Train minimizes the loss of problem, and returns the selected weights. It owns the schedule and the checkpoints.
	Train(ctx context.Context, problem training.Problem) ([]device.Array, error)
}

// FitResult is a fitted model.
type FitResult struct {
	// File is the model in the safetensors format.
	File []byte
	// Warnings lists what a user of the model has to know, such as that its neighbor graph was not connected.
	Warnings []string
	// Values describes the fit with named numbers, such as its rank.
	Values map[string]float64
}

// ParamError is an error of Fit that is caused by the parameters.
type ParamError struct{ error }
