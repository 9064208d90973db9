package catalog

import (
	"errors"
	"slices"

	"github.com/isosweep/isosweep/config/param"
)

// The parameters that name a file with a network. The key of the step that reads one contains the file's digest.
const (
	WeightsParam = "weights"
	EncoderParam = "encoder"
)

// Metric describes a Riemannian metric on the data space.
type Metric struct {
	Version int
	Params  []param.Spec
	// Dependency is the shared step whose model defines the metric. It is zero if the metric is a fixed formula.
	Dependency Dependency
	// validate, if set, returns an error if the metric cannot be used on the data.
	validate func(TrialSpec, DataShape) error
	// estimatePass is set for a metric with a feature network, unless that network is imported from another study.
	estimatePass func(param.Values, DataShape) passCost
	// countFeatures is set if the feature network is also a model. The Backbone describes an imported network.
	countFeatures func(param.Values, DataShape, Backbone) int
}

// AllParams returns the parameters of the metric and of its dependency.
func (m Metric) AllParams() []param.Spec {
	return slices.Concat(m.Params, m.Dependency.Params, m.listLossParams())
}

// featureLossParam weights the reconstruction error in the feature space of the metric.
const featureLossParam = "feature_loss_weight"

// listLossParams returns the parameters that the metric adds to a fit, and that scoring does not read.
func (m Metric) listLossParams() []param.Spec {
	if m.estimatePass == nil && m.countFeatures == nil {
		return nil
	}
	return []param.Spec{{Name: featureLossParam, Default: 0.0, Domain: param.NonNegative(), Optional: true, AlwaysDisplayed: true}}
}

// GetMetricInputName returns the name of the input from which a step loads the model of a metric, or "" if it has none.
func GetMetricInputName(metric string) string { return LookupMetric(metric).Dependency.Kind }

// listMetrics returns the table of metrics. The linear entries of models can define the mahalanobis metric.
func listMetrics(models map[string]Model) map[string]Metric {
	return map[string]Metric{
		"identity": {Version: 1},
		"height":   {Version: 1, validate: validateHeightData},
		"invden": {
			Version: 1,
			Params: []param.Spec{
				{Name: "epsilon", Default: 1.0, Domain: param.Positive(), AlwaysDisplayed: true},
				{Name: "density", Default: "tempered", Domain: param.OneOf("tempered", "raw")},
			},
			Dependency: Dependency{Kind: GMMKind, Params: []param.Spec{
				{Name: "components", Default: 10, Domain: param.IntRange(1, 256)},
			}},
		},
		mahalanobisMetric: newMahalanobisMetric(models),
		"simclr":          newSimCLRMetric(),
		"classifier": {
			Version: 1,
			estimatePass: func(values param.Values, data DataShape) passCost {
				return estimateMLPPass(data.Width, values["classifier.widths"].([]int)...)
			},
			countFeatures: func(values param.Values, _ DataShape, _ Backbone) int {
				widths := values["classifier.widths"].([]int)
				return widths[len(widths)-1]
			},
			Dependency: Dependency{Kind: ClassifierKind, Params: []param.Spec{
				{Name: "classifier.dataset", Default: "", Domain: newNameDomain(listDatasets())},
				{Name: "classifier.path", Default: "", Domain: param.PathOr("a directory", nil)},
				{Name: "classifier.widths", Default: []int{256, 64}, Domain: param.IntList(1, 16)},
				{Name: "classifier.epochs", Default: 10, Domain: param.IntRange(1, 10_000)},
				{Name: "classifier.batch", Default: 100, Domain: param.IntRange(1, 65_536)},
				{Name: "classifier.lr", Default: 1e-3, Domain: param.Positive()},
			}},
		},
		"encoder": {
			Version: 2, countFeatures: countEncoderFeatures,
			Dependency: Dependency{Kind: EncoderKind, Params: []param.Spec{
				{Name: EncoderParam, Required: true, Default: "", Domain: newStoredModelDomain()},
			}},
		},
		"resnet18": newPretrainedMetric("resnet18", 512, resnet18PixelCost, "hf:timm/resnet18.tv_in1k"),
		"resnet34": newPretrainedMetric("resnet34", 512, passCost{work: 60e3, activations: 100, weights: 21e6}, "hf:timm/resnet34.tv_in1k"),
		"resnet50": newPretrainedMetric("resnet50", 2048, passCost{work: 110e3, activations: 220, weights: 24e6}, "hf:timm/resnet50.a1_in1k"),
		"vgg16":    newPretrainedMetric("vgg16", 25_088, passCost{work: 230e3, activations: 80, weights: 15e6}, "hf:timm/vgg16.tv_in1k"),
		"convnext": newPretrainedMetric("convnext", 1024, passCost{work: 306e3, activations: 500, weights: 88e6}, ""),
		"mnasnet":  newPretrainedMetric("mnasnet", 1280, passCost{work: 11e3, activations: 25, weights: 1e6}, ""),
	}
}

// newPretrainedMetric describes the feature metric of an ImageNet network. pixelCost is the cost for each pixel of its
// input, fitted to measured steps. If defaultWeights is "", a method must name a weights file.
func newPretrainedMetric(network string, featureCount int, pixelCost passCost, defaultWeights string) Metric {
	weights := param.Spec{
		Name: WeightsParam, Default: defaultWeights, Required: defaultWeights == "",
		Domain: param.PathOr("a safetensors file in torchvision's naming, or hf:OWNER/REPO[@REVISION][/FILE]", hubReference),
	}
	return Metric{
		Version:       1,
		Params:        []param.Spec{{Name: "size", Default: 64, Domain: param.IntRange(32, 224)}},
		Dependency:    Dependency{Kind: WeightsKind, Fixed: param.Values{"network": network}, Params: []param.Spec{weights}},
		validate:      validateImageData,
		countFeatures: func(param.Values, DataShape, Backbone) int { return featureCount },
		estimatePass: func(values param.Values, _ DataShape) passCost {
			size := values["size"].(int)
			return pixelCost.scale(size * size)
		},
	}
}

func validateImageData(_ TrialSpec, data DataShape) error {
	if data.Channels == 0 {
		return errors.New("it needs images")
	}
	return nil
}

func validateHeightData(_ TrialSpec, data DataShape) error {
	if data.Channels > 0 || data.Width < 3 {
		return errors.New("it needs points of three dimensions, as s-curve and swiss-roll have")
	}
	return nil
}
