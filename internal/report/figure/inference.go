package figure

import (
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/nets"
)

// maxModels is the maximum number of trials whose models one figure runs.
const maxModels = 12

// hasDecoder reports whether the trial's model maps embeddings back to the dataset's rows, as a network or a linear method
// does unless it has an input method.
func (t trial) hasDecoder() bool {
	return !t.HasInput() && (t.isNetwork() || catalog.Models()[t.Model].IsLinear)
}

// selectModelTrials returns the first maxModels finished representatives for which predicate is true, and a sentence
// for the caption if there are more.
func (b *builder) selectModelTrials(predicate func(trial) bool) ([]trial, string) {
	representatives := b.filterRepresentatives(func(t trial) bool { return t.isDone() && predicate(t) })
	if len(representatives) > maxModels {
		return representatives[:maxModels], " Only the study's first twelve methods are drawn."
	}
	return representatives, ""
}

// loadModel loads the model of a trial for which hasDecoder is true.
func (b *builder) loadModel(t trial) (models.Parametric, error) {
	digest := t.getManifest(catalog.FitKind).Outputs[catalog.ModelBlob]
	model, err := readBlob(b, digest, func(file []byte) (*models.Model, error) { return models.Load(t.Model, file) })
	if err != nil {
		return nil, err
	}
	return model.Parametric, nil
}

// loadMetric loads the metric that a trial was scored under.
func (b *builder) loadMetric(t trial) (metrics.Metric, error) {
	if t.Metric == "identity" {
		return metrics.Euclidean{}, nil
	}
	var metric models.Metric
	if err := t.job.GetStep(catalog.ScoreKind).DecodeParams(&metric); err != nil {
		return nil, err
	}
	space := models.Space{Image: b.dataset.Image, Scaling: b.dataset.Scaling}
	if !metric.HasFile() {
		return metric.Load(nil, space)
	}
	input := jobstate.InputName(catalog.GetMetricInputName(metric.Name), catalog.ModelBlob)
	digest := t.getManifest(catalog.ScoreKind).Inputs[input]
	return readBlob(b, digest, func(file []byte) (metrics.Metric, error) { return metric.Load(file, space) })
}

func runOnDevice[T any](b *builder, run func(*device.Device) (T, error)) (result T, err error) {
	d, err := b.options.DevicePool.AcquireShared()
	if err != nil {
		return result, err
	}
	defer b.options.DevicePool.Release(d)
	return run(d)
}

// runNetwork loads a trial's model, and applies to rows the network that getNetwork takes from that model.
func (b *builder) runNetwork(t trial, getNetwork func(models.Parametric) nets.Frozen, rows matrix.Dense) (matrix.Dense, error) {
	model, err := b.loadModel(t)
	if err != nil {
		return matrix.Dense{}, err
	}
	return runOnDevice(b, func(d *device.Device) (matrix.Dense, error) { return getNetwork(model).Features(b.ctx, d, rows) })
}

// composeAutoencoder returns the model's encoder followed by its decoder.
func composeAutoencoder(model models.Parametric) nets.Frozen {
	return nets.Freeze(nets.Sequential{model.Encoder(), model.Decoder()}, nil)
}
