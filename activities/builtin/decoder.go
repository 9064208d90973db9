package builtin

import (
	"context"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/training"
	"github.com/isosweep/isosweep/step"
)

// percentileSampleRows is the number of training rows from which the percentile of the reconstruction error is estimated.
const percentileSampleRows = 2000

// scoreDecoder records the reconstruction error, and the distortion under the identity metric and under the trial's metric.
func (s *stepRun) scoreDecoder(ctx context.Context, model *models.Model, data *datasets.Dataset, embeddings splitEmbeddings) error {
	metric, err := s.loadMetric(ctx, data, model.Latent)
	if err != nil {
		return err
	}
	sample := sampleIndices(data.Train.Rows.Len(), percentileSampleRows)
	sampleErrors, err := model.ComputeReconstructionErrors(ctx, s.Device, matrix.Gather(data.Train.Rows, sample),
		matrix.Gather(embeddings["train"], sample))
	if err != nil {
		return err
	}
	if !(matrix.Dense{Cols: 1, Data: sampleErrors}).Finite() {
		return training.ErrDiverged
	}
	slices.Sort(sampleErrors)
	s.SetValue(step.ReconstructionErrorP99Value, float64(sampleErrors[len(sampleErrors)*99/100]))
	for _, split := range listHeldOutSplits(data) {
		rowErrors, err := model.ComputeReconstructionErrors(ctx, s.Device, split.Rows, embeddings[split.Name])
		if err != nil {
			return err
		}
		mse := computeMean(rowErrors)
		if math.IsNaN(mse) || math.IsInf(mse, 0) {
			return training.ErrDiverged
		}
		s.SetScore(split.Name, "mse", mse)
		if err := s.scoreDistortion(ctx, model, metric, split.Name, embeddings[split.Name]); err != nil {
			return err
		}
	}
	return nil
}

// scoreDistortion records how far the decoder is from an isometry at the embeddings of a split, with the diagnostics that
// apply to metric.
func (s *stepRun) scoreDistortion(
	ctx context.Context, model *models.Model, metric metrics.Metric, split string, embeddings matrix.Dense,
) error {
	identityStats, err := s.measureDistortion(ctx, model, metrics.Euclidean{}, embeddings)
	if err != nil {
		return err
	}
	s.SetScore(split, "identity_distortion", identityStats.Distortion())
	if _, isIdentity := metric.(metrics.Euclidean); isIdentity {
		s.SetScore(split, "distortion", identityStats.Distortion())
		return nil
	}
	stats, err := s.measureDistortion(ctx, model, metric, embeddings)
	if err != nil {
		return err
	}
	s.SetScore(split, "distortion", stats.Distortion())
	if _, isFeatureMetric := metric.(metrics.Feature); !isFeatureMetric {
		s.SetScore(split, "effective_share", stats.EffectiveSampleFraction())
		return nil
	}
	rank, minEigenvalue := stats.MedianRank()
	identityRank, _ := identityStats.MedianRank()
	s.SetScore(split, "rank", rank)
	s.SetScore(split, "identity_rank", identityRank)
	s.SetScore(split, "least_eigenvalue", minEigenvalue)
	return nil
}

// measureDistortion measures the decoder at a sample of embeddings. Each costs one Jacobian-vector product (JVP) for each
// latent dimension, so the sample's size follows from a budget of JVPs, which is smaller for a feature network.
func (s *stepRun) measureDistortion(
	ctx context.Context, model *models.Model, metric metrics.Metric, embeddings matrix.Dense,
) (*metrics.Tally, error) {
	jvpBudget, minSampleSize := 40_000, 100
	if _, isFeatureMetric := metric.(metrics.Feature); isFeatureMetric {
		jvpBudget, minSampleSize = 2_000, 64
	}
	sample := sampleIndices(embeddings.Len(), max(minSampleSize, jvpBudget/embeddings.Cols))
	return metrics.Measure(ctx, s.Device, model.Parametric.Decoder(), metric, matrix.Gather(embeddings, sample))
}
