package catalog

import "github.com/isosweep/isosweep/config/param"

// addFeatureModels adds a model for the network of each feature metric, under the metric's name. The model's embedding is the
// network's features, so its latent size follows from the network.
func addFeatureModels(models map[string]Model, metrics map[string]Metric) {
	for name, metric := range metrics {
		if metric.countFeatures == nil {
			continue
		}
		models[name] = Model{
			Version: 1, Params: metric.Params, Dependencies: []Dependency{metric.Dependency},
			IsFeatureNetwork: true, IsDeterministic: true, estimateCost: estimateFeatureModelCost,
		}
	}
}

// estimateFeatureModelCost covers the score step, which passes all rows through the network. The fit only copies that network.
func estimateFeatureModelCost(spec TrialSpec, data DataShape) Cost {
	// heldOutFactor allows for the validation and test rows. A block of rows has at most blockActivations intermediate values, for
	// each of which the backend holds about bytesPerActivation.
	const heldOutFactor, blockActivations, bytesPerActivation = 1.3, 1.1e7, 24
	var pass passCost
	if estimatePass := LookupMetric(spec.Model).estimatePass; estimatePass != nil { // An imported encoder's pass is left out.
		pass = estimatePass(spec.Values, data)
	}
	data.Width = spec.Latent
	cost := estimateRawCost(spec, data)
	cost.Work += 2 * heldOutFactor * float64(data.Rows) * pass.work
	cost.Memory += 4*7*pass.weights + bytesPerActivation*min(blockActivations, 128*pass.activations)
	return cost
}

// CountFeatures returns the latent size of a spec whose model is a feature network. encoder describes the network of the
// model encoder, and is otherwise zero.
func (s TrialSpec) CountFeatures(data DataShape, encoder Backbone) int {
	return LookupMetric(s.Model).countFeatures(s.Values, data, encoder)
}

func countEncoderFeatures(_ param.Values, _ DataShape, encoder Backbone) int {
	if len(encoder.Widths) == 0 {
		return resnet18FeatureCount
	}
	return encoder.Widths[len(encoder.Widths)-1]
}
