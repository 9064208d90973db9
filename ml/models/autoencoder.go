package models

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/training"
)

func defineAutoencoder(isVariational bool) definition {
	fit := func(ctx context.Context, request *FitRequest) (*FitResult, error) {
		return fitAutoencoder(ctx, request, isVariational)
	}
	return definition{fit: fit, load: loadAutoencoder}
}

func fitAutoencoder(ctx context.Context, request *FitRequest, isVariational bool) (*FitResult, error) {
	var params struct {
		Kind, Activation, Estimator string
		Widths                      []int
		Alpha                       float64
		GuideWeight                 float64 `json:"guide_weight"`
		FeatureLossWeight           float64 `json:"feature_loss_weight"`
		RegularizerBatch            int     `json:"regularizer_batch"`
		EarlyStopping               bool    `json:"early_stopping"`
	}
	if err := request.DecodeParams(&params); err != nil {
		return nil, err
	}
	data := request.Data
	architecture := autoencoder.Architecture{
		Input: data.Train.Rows.Width(), Widths: params.Widths, Latent: request.Latent,
		Activation: params.Activation, Variational: isVariational,
	}
	if data.Image.Size() > 0 || data.Bounded {
		architecture.Output = "sigmoid"
	}
	if params.Kind == "conv" {
		architecture.Image = data.Image
	}
	model, err := autoencoder.New(architecture, request.Seed)
	if err != nil {
		return nil, ParamError{fmt.Errorf("network: %w", err)}
	}
	if request.HasInput("init") {
		if err := copyInitialWeights(ctx, request, model); err != nil {
			return nil, err
		}
	}
	metric, err := request.LoadMetric(ctx)
	if err != nil {
		return nil, err
	}
	objective := autoencoder.Objective{Alpha: params.Alpha, Metric: metric, Hutchinson: params.Estimator == "hutchinson"}
	objective.RegularizerBatch = params.RegularizerBatch
	if request.HasInput("guide") {
		embeddings, err := request.ReadGuide(ctx, "train")
		if err != nil {
			return nil, err
		}
		objective.Guide = autoencoder.NewGuide(embeddings, params.GuideWeight)
	}
	if featureMetric, hasFeatures := metric.(metrics.Feature); hasFeatures && params.FeatureLossWeight > 0 {
		objective.FeatureLoss, err = autoencoder.NewFeatureLoss(ctx, request.Device, featureMetric.Network, data.Train.Rows,
			params.FeatureLossWeight)
		if err != nil {
			return nil, err
		}
	}
	problem := model.Problem(data.Train.Rows, objective)
	if params.EarlyStopping {
		problem.Validation, err = buildValidationProblem(ctx, request, model, objective)
		if err != nil {
			return nil, err
		}
	}
	model.Weights, err = request.Train(ctx, problem)
	if err != nil {
		return nil, err
	}
	file, err := model.Marshal()
	return &FitResult{File: file}, err
}

// buildValidationProblem returns objective, which refers to the training rows, on the validation rows.
func buildValidationProblem(
	ctx context.Context, request *FitRequest, model *autoencoder.Model, objective autoencoder.Objective,
) (_ *training.Problem, err error) {
	rows := request.Data.Validation.Rows
	if rows.Len() == 0 {
		return nil, ParamError{errors.New("early_stopping needs validation rows, and the dataset has none")}
	}
	if objective.Guide != nil {
		embeddings, err := request.ReadGuide(ctx, "validation")
		if err != nil {
			return nil, err
		}
		objective.Guide = objective.Guide.WithEmbeddings(embeddings)
	}
	if objective.FeatureLoss != nil {
		objective.FeatureLoss, err = objective.FeatureLoss.WithRows(ctx, request.Device, rows)
	}
	return model.ValidationProblem(rows, objective), err
}

// copyInitialWeights gives model the weights of the stored autoencoder in the input "init".
func copyInitialWeights(ctx context.Context, request *FitRequest, model *autoencoder.Model) error {
	file, err := request.ReadModel(ctx, "init")
	if err != nil {
		return err
	}
	stored, err := autoencoder.Unmarshal(file)
	if err != nil {
		return ParamError{fmt.Errorf("init must be an autoencoder (ae, irae, vae or irvae): %w", err)}
	}
	storedText, _ := json.Marshal(stored.Architecture) // An Architecture holds only integers, strings and booleans.
	expectedText, _ := json.Marshal(model.Architecture)
	if !bytes.Equal(storedText, expectedText) {
		return ParamError{fmt.Errorf("init has the network %s, and this method has %s; make them equal", storedText, expectedText)}
	}
	model.Weights = stored.Weights
	return nil
}

func loadAutoencoder(file []byte) (*Model, error) {
	model, err := autoencoder.Unmarshal(file)
	if err != nil {
		return nil, err
	}
	return &Model{Parametric: model, Latent: model.Architecture.Latent, Width: model.Architecture.Input}, nil
}
