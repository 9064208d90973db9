package catalog

import (
	"cmp"
	"errors"
	"maps"

	"github.com/isosweep/isosweep/config/param"
)

// BackboneParam chooses SimCLR's network for images.
const BackboneParam = "simclr.backbone"

// PaperBackbone is the value of BackboneParam that a trial without one has.
const PaperBackbone = "resnet18"

const (
	smallBackbone = "small"
	// smallAugmentationDefault is the entry of a dataset's Defaults that holds simclr.augmentation for the small backbone.
	smallAugmentationDefault = "simclr.augmentation.small"
)

// The defaults of SimCLR for rows that are not images.
const (
	tableSwapProbability = 0.5
	tableTemperature     = 0.3
)

// The numbers of features of SimCLR's networks.
const (
	resnet18FeatureCount = 512
	smallFeatureCount    = 256
	tableFeatureCount    = 256
)

func newSimCLRMetric() Metric {
	temperatures := param.Float("a number from 0.01 to 10", func(v float64) bool { return v >= 0.01 && v <= 10 })
	return Metric{
		Version: 1, validate: validateSimCLR, estimatePass: estimateSimCLRMetricPass, countFeatures: countSimCLRFeatures,
		Dependency: Dependency{Kind: SimCLRKind, Params: []param.Spec{
			{Name: "simclr.epochs", Default: 20, Domain: param.IntRange(0, 10_000), AlwaysDisplayed: true},
			{Name: "simclr.batch", Default: 128, Domain: param.IntRange(2, 4096)},
			{Name: "simclr.lr", Default: 1e-3, Domain: param.Positive()},
			{Name: "simclr.temperature", Default: 0.1, Domain: temperatures},
			{Name: "simclr.grey_jitter", Default: 0.0, Domain: param.Fraction()},
			{Name: "simclr.swap", Default: 0.0, Domain: param.Fraction()},
			{Name: BackboneParam, Default: PaperBackbone, Domain: param.OneOf(PaperBackbone, smallBackbone),
				Optional: true, AlwaysDisplayed: true},
			{Name: "simclr.augmentation", Default: "paper", Domain: param.OneOf("paper", "digits", "objects"), Optional: true},
			{Name: "simclr.schedule", Default: CosineSchedule, Domain: param.OneOf(CosineSchedule, WarmCosineSchedule), Optional: true},
		}},
	}
}

// GetBackboneDefaults returns dataDefaults with the SimCLR defaults that suit backbone.
func GetBackboneDefaults(dataDefaults param.Values, backbone string) param.Values {
	if backbone != smallBackbone {
		return dataDefaults
	}
	augmentation, _ := dataDefaults[smallAugmentationDefault].(string)
	defaults := maps.Clone(dataDefaults)
	maps.Copy(defaults, param.Values{
		"simclr.epochs": 8, "simclr.lr": 2e-3, "simclr.temperature": 0.3, "simclr.schedule": WarmCosineSchedule,
		"simclr.augmentation": cmp.Or(augmentation, "objects"),
	})
	return defaults
}

// normalizeSimCLRValues removes the optional values that equal their defaults. With 0 epochs it also resets the values that
// only training reads.
func normalizeSimCLRValues(values, dataDefaults param.Values) {
	isUntrained := values["simclr.epochs"] == 0
	for _, p := range LookupMetric("simclr").Dependency.Params {
		isIgnored := isUntrained && p.Name != "simclr.epochs" && p.Name != BackboneParam
		if p.Optional && (isIgnored || values[p.Name] == p.Default) {
			delete(values, p.Name)
		} else if isIgnored {
			values[p.Name] = dataDefaults.GetOrDefault(p)
		}
	}
}

// validateSimCLR rejects a backbone or an augmentation that does not apply to the data.
func validateSimCLR(spec TrialSpec, data DataShape) error {
	isTable := data.Channels == 0
	switch {
	case isTable && spec.Values["simclr.grey_jitter"] != 0.0:
		return errors.New("grey_jitter is for images; use swap to augment a table")
	case isTable && (spec.Values[BackboneParam] != nil || spec.Values["simclr.augmentation"] != nil):
		return errors.New("backbone and augmentation are for images; leave them out, and use swap to augment a table")
	case !isTable && spec.Values["simclr.swap"] != 0.0:
		return errors.New("swap is for tables")
	}
	return nil
}

func countSimCLRFeatures(values param.Values, data DataShape, _ Backbone) int {
	switch {
	case data.Channels == 0:
		return tableFeatureCount
	case values[BackboneParam] == smallBackbone:
		return smallFeatureCount
	}
	return resnet18FeatureCount
}

// smallPixelCost is the cost of the small backbone for each pixel of its input, counted for 28 × 28 images. As in
// estimateConvPass, work is twice the number of multiplications.
var smallPixelCost = passCost{work: 8.7e3, activations: 65, weights: 0.73e6}

func estimateSimCLRPass(backbone any, data DataShape) passCost {
	switch {
	case data.Channels == 0:
		return estimateMLPPass(data.Width, 256, 256, 256)
	case backbone == smallBackbone:
		return smallPixelCost.scale(data.countPixels())
	}
	return resnet18PixelCost.scale(data.countPixels())
}

func estimateSimCLRMetricPass(values param.Values, data DataShape) passCost {
	return estimateSimCLRPass(values[BackboneParam], data)
}
