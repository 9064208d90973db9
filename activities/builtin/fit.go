package builtin

import (
	"context"
	"errors"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/step"
)

// fitModel outputs the model of a trial.
func fitModel(ctx context.Context, s *stepRun) error {
	var params struct {
		Model  string
		Latent int
	}
	data, err := s.loadDataset(ctx, &params)
	if err != nil {
		return err
	}
	if err := s.inheritResultWarnings(ctx); err != nil {
		return err
	}
	result, err := models.Fit(ctx, params.Model, &models.FitRequest{
		FitEnvironment: fitEnvironment{s, data, params.Latent},
		Device:         s.Device, Data: data, Latent: params.Latent, Seed: s.Seed,
	})
	if _, isParamError := errors.AsType[models.ParamError](err); isParamError {
		return config.BadInput("%w", err)
	}
	if err != nil {
		return err
	}
	s.AddResultWarnings(result.Warnings...)
	for name, value := range result.Values {
		s.SetScore(step.FitPrefix, name, value)
	}
	return s.setImportableModelOutput(result.File)
}

// fitEnvironment implements models.FitEnvironment.
type fitEnvironment struct {
	*stepRun
	data   *datasets.Dataset
	latent int
}

func (e fitEnvironment) HasInput(input string) bool { return e.Inputs[input] != "" }

func (e fitEnvironment) ReadModel(ctx context.Context, input string) ([]byte, error) {
	return e.ReadInput(ctx, input, catalog.ModelBlob)
}

func (e fitEnvironment) LoadMetric(ctx context.Context) (metrics.Metric, error) {
	return e.loadMetric(ctx, e.data, e.latent)
}

// loadMetric returns the metric that the step's parameters name, or the identity, for embeddings of latent dimensions.
func (s *stepRun) loadMetric(ctx context.Context, data *datasets.Dataset, latent int) (metrics.Metric, error) {
	var metric models.Metric
	if err := s.DecodeParams(&metric); err != nil {
		return nil, err
	}
	input := catalog.GetMetricInputName(metric.Name)
	if input == "" {
		return metric.Load(nil, getSpace(data))
	}
	file, err := s.ReadInput(ctx, input, catalog.ModelBlob)
	if err != nil {
		return nil, err
	}
	if input == catalog.ProjectionInput {
		if projection, err := linear.Unmarshal(file); err == nil && projection.Rank() < latent {
			return nil, config.BadInput("its projection has rank %d, and a metric for latent %d needs at least that; "+
				"lower latent, or raise subspace under mahalanobis", projection.Rank(), latent)
		}
	}
	return metric.Load(file, getSpace(data))
}

func getSpace(data *datasets.Dataset) models.Space {
	return models.Space{Image: data.Image, Scaling: data.Scaling}
}
