package catalog

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/isosweep/isosweep/config/param"
)

// The numbers of training steps that the default epochs aim for.
const (
	customMLPSteps   = 4000
	customConvSteps  = 1500
	tableSimCLRSteps = 500
)

// smallDatasetRows is the number of training rows below which a custom dataset gets smaller batches, and a table a smaller network.
const smallDatasetRows = 1000

// maxMLPPixels is the size of the largest greyscale image for which an MLP is the default network.
const maxMLPPixels = 32 * 32

// maxExactLatent is the largest latent size at which "estimator: auto" means exact. A Hutchinson probe costs about as much
// as three exact tangents, and is noisy.
const maxExactLatent = 8

// GetDataDefaults returns the defaults that depend on the data, which override those in the tables. datasetName is "" for
// a custom dataset.
func GetDataDefaults(datasetName string, data DataShape) param.Values {
	defaults := param.Values{projectionLatent: max(1, min(32, data.Width, data.Rows-1))}
	if data.Channels == 0 {
		defaults["simclr.swap"] = tableSwapProbability
		defaults["simclr.temperature"] = tableTemperature
		defaults["simclr.epochs"] = data.chooseEpochs(tableSimCLRSteps, 128, 1)
	}
	if data.Channels == 1 { // With the paper's network and views, the features of gray images score below the pixels.
		defaults[BackboneParam] = smallBackbone
	}
	if datasetName != "" {
		maps.Copy(defaults, Datasets()[datasetName].Defaults)
		return defaults
	}
	batch := 100
	if data.Rows < smallDatasetRows {
		batch = 32
	} else if data.Rows > 100_000 {
		batch = 256
	}
	steps := customMLPSteps
	if data.Channels == 0 && data.Rows < smallDatasetRows { // docs/defaults.md has the measurements behind these values.
		defaults["widths.mlp"] = []int{64}
		defaults[WeightDecayParam] = 0.3
	} else if data.Channels == 0 || data.countPixels() < 16*16 {
		width := min(256, max(64, 1<<bits.Len(uint(2*data.Width-1)))) // The power of two from twice the input's width.
		defaults["widths.mlp"] = []int{width, width, width}
	} else if (data.Channels > 1 || data.countPixels() > maxMLPPixels) && data.countDownsamplingLevels() >= 4 {
		defaults["kind"] = "conv"
		// The last feature maps have about 4 pixels a side.
		defaults["widths.conv"] = []int{16, 32, 64, 64, 64, 64}[:min(6, data.countDownsamplingLevels()-2)]
		batch = min(batch, 64)
		steps = customConvSteps
	}
	defaults["batch"] = batch
	defaults[EarlyStoppingParam] = true
	defaults["epochs"] = data.chooseEpochs(steps, batch, 5)
	// A mixture component needs several rows to have a variance.
	defaults["components"] = min(10, max(1, data.Rows/30))
	return defaults
}

// chooseEpochs returns a round number of epochs, from minEpochs to 1000, that takes about stepCount steps.
func (s DataShape) chooseEpochs(stepCount, batch, minEpochs int) int {
	stepsPerEpoch := max(1, (s.Rows+batch-1)/batch)
	epochs := min(1000, max(minEpochs, stepCount/stepsPerEpoch))
	if epochs > 20 {
		return (epochs + 5) / 10 * 10
	}
	return epochs
}

// NormalizeValues fills in the values of spec that depend on its other values, and resets those that it ignores, so that
// equivalent trials have equal specs. dataDefaults comes from GetDataDefaults.
func NormalizeValues(spec *TrialSpec, dataDefaults param.Values) {
	values := spec.Values
	normalizeNested(spec, dataDefaults)
	if spec.IsCommand() {
		*spec = spec.RestoreTypes()
		return
	}
	if spec.HasNested(InputKey) {
		dataDefaults = GetInputDefaults(dataDefaults)
	}
	if values[featureLossParam] == 0.0 {
		delete(values, featureLossParam)
	}
	if rowCount, isSet := values[regularizerBatchParam].(int); isSet && (rowCount >= values["batch"].(int) || values["alpha"] == 0.0) {
		delete(values, regularizerBatchParam)
	}
	if values["estimator"] == "auto" {
		values["estimator"] = "hutchinson"
		if spec.Latent <= maxExactLatent {
			values["estimator"] = "exact"
		}
	}
	if values["simclr.epochs"] != nil {
		normalizeSimCLRValues(values, dataDefaults)
	}
	if spec.Metric == mahalanobisMetric {
		resetUnusedProjectionValues(spec)
	}
	if reference, ok := values[WeightsParam].(string); ok {
		if file, isOnHub := parseHubFile(reference); isOnHub {
			values[WeightsParam] = file.String()
		}
	}
	if kind, ok := values["kind"].(string); ok && values["widths"] == nil {
		values["widths"] = GetDefaultWidths(dataDefaults, kind)
	}
	if schedule, ok := values["schedule"].(string); ok && values["lr"] == nil {
		values["lr"] = chooseLearningRate(values["kind"].(string), values["widths"].([]int), schedule)
	}
}

// chooseLearningRate returns the default learning rate. One Adam step changes a unit's input in proportion to the width of
// the layer before, which can saturate the output. So the rate is lower for layers of more than twice the default width,
// and for a schedule without a warm-up.
func chooseLearningRate(kind string, widths []int, schedule string) float64 {
	maxFullRateWidth := 2 * slices.Max(GetDefaultWidths(nil, kind))
	maxWidth := slices.Max(append([]int{maxFullRateWidth}, widths...))
	rate := 2e-3 * (float64(maxFullRateWidth) / float64(maxWidth))
	if schedule != WarmCosineSchedule {
		return rate / 2
	}
	return rate
}

// GetDefaultWidths returns the default widths for kind, which is "mlp" or "conv".
func GetDefaultWidths(dataDefaults param.Values, kind string) []int {
	if widths, ok := dataDefaults["widths."+kind].([]int); ok {
		return widths
	}
	if kind == "conv" {
		return []int{32, 64, 128}
	}
	return []int{256, 256, 256, 256}
}
