package catalog

import (
	"math"
	"slices"

	"github.com/isosweep/isosweep/config/param"
)

// passCost describes a forward pass of one row through a network.
type passCost struct {
	// work counts the multiplications, activations the intermediate values, and weights the network's parameters.
	work, activations, weights float64
}

// resnet18PixelCost is the cost of ResNet-18 for each pixel of its input, fitted to measured steps.
var resnet18PixelCost = passCost{work: 30e3, activations: 80, weights: 4.5e6}

// scale converts a cost for each pixel to that of an image with pixelCount pixels.
func (p passCost) scale(pixelCount int) passCost {
	return passCost{p.work * float64(pixelCount), p.activations * float64(pixelCount), p.weights}
}

func estimateMLPPass(inputWidth int, widths ...int) (pass passCost) {
	for _, width := range widths {
		pass.weights += float64(inputWidth * width)
		pass.activations += float64(inputWidth+width) / 2
		inputWidth = width
	}
	pass.work = pass.weights
	return pass
}

// estimateConvPass covers a 4 × 4 convolution of stride 2 for each of channelCounts, and then a dense layer to latent values.
func estimateConvPass(data DataShape, channelCounts []int, latent int) (pass passCost) {
	const kernelSize = 4 * 4
	inputChannels := data.Channels
	side := int(math.Sqrt(float64(data.countPixels())))
	for _, channels := range channelCounts {
		side /= 2
		pass.weights += float64(kernelSize * inputChannels * channels)
		// Gathering and scattering the windows costs about as much as the matmul, hence the factor 2.
		pass.work += float64(2 * side * side * kernelSize * inputChannels * channels)
		pass.activations += float64(side * side * (kernelSize*inputChannels + channels))
		inputChannels = channels
	}
	dense := estimateMLPPass(side*side*inputChannels, latent)
	return passCost{pass.work + dense.work, pass.activations + dense.activations, pass.weights + dense.weights}
}

// Backbone describes the layers of an imported encoder, from which its cost is estimated. The zero value has no layers.
type Backbone struct {
	// Channels is the number of input channels, or 0 for an MLP.
	Channels int `json:"channels,omitempty"`
	// Widths lists the layers up to the features. It is empty for SimCLR's ResNet-18.
	Widths []int `json:"widths,omitempty"`
}

func (b Backbone) estimatePass(inputWidth int) passCost {
	input := DataShape{Width: inputWidth, Channels: b.Channels}
	last := len(b.Widths) - 1
	switch {
	case b.Channels == 0:
		return estimateMLPPass(inputWidth, b.Widths...)
	case len(b.Widths) == 0:
		return estimateSimCLRPass(nil, input)
	}
	return estimateConvPass(input, b.Widths[:last], b.Widths[last])
}

// estimateTrainingCost returns the cost of training networkCount networks with Adam, if each row of a batch makes passCount
// passes of the given cost. values holds batch, epochs and optionally precision.
func estimateTrainingCost(values param.Values, data DataShape, pass passCost, networkCount, passCount float64) Cost {
	batch := max(1, min(values["batch"].(int), data.Rows))
	rowPasses := float64(batch) * passCount
	weights := networkCount * pass.weights
	if values["precision"] == "bfloat16" { // This assumes a processor with bfloat16 instructions.
		pass.work *= 0.6
	}
	return Cost{
		Steps: values["epochs"].(int) * ((data.Rows + batch - 1) / batch),
		// A multiplication takes 6 operations with its gradients. The other terms are Adam and the overhead of a call.
		Work: 6*rowPasses*pass.work + 150*weights + 2e7,
		// In float32: the weights, moments, gradients and a checkpoint's copies, then the activations and their gradients.
		Memory:     4 * (16*weights + 4*rowPasses*pass.activations),
		MemoryHint: "lower widths, batch, latent or size",
	}
}

func estimateSimCLRCost(values param.Values, data DataShape) Cost {
	cost := estimateTrainingCost(values, data, estimateSimCLRPass(values["backbone"], data), 1, 2)
	if values["backbone"] == smallBackbone { // Its views and batch normalization take about as long as its matmuls.
		cost.Work *= 2
	}
	cost.Memory *= 2 // In a long run the garbage collector lets the heap grow to twice the live data.
	return cost
}

func estimateClassifierCost(values param.Values, data DataShape) Cost {
	return estimateTrainingCost(values, data, estimateMLPPass(data.Width, values["widths"].([]int)...), 1, 1)
}

// minScoringTangents is the smallest number of tangents that scoring passes through a feature network at once.
const minScoringTangents = 128

func estimateAutoencoderCost(spec TrialSpec, data DataShape, encoder Backbone) Cost {
	widths := spec.Values["widths"].([]int)
	pass := estimateMLPPass(data.Width, append(slices.Clip(widths), spec.Latent)...)
	if spec.Values["kind"] == "conv" {
		pass = estimateConvPass(data, widths, spec.Latent)
	}
	tangentCount := float64(spec.Latent)
	if spec.Values["estimator"] == "hutchinson" {
		tangentCount = 2.5
	}
	// Each row passes through the encoder and the decoder. The regularizer decodes a mixed embedding and its tangents.
	batch := float64(min(spec.Values["batch"].(int), data.Rows))
	passCount := 2.0
	regularizedRows := 0.0
	if spec.Simplify().Metric != "" {
		regularizedRows = batch
		if rowCount, isSet := spec.Values[regularizerBatchParam].(int); isSet {
			regularizedRows = min(batch, float64(rowCount))
		}
		passCount += (1 + tangentCount) * (regularizedRows / batch)
	}
	cost := estimateTrainingCost(spec.Values, data, pass, 2, passCount)
	if spec.Values[EarlyStoppingParam] == true { // In float32: the best weights of both networks, and a checkpoint's copies.
		cost.Memory += 4 * 4 * 2 * pass.weights
	}

	featurePass := encoder.estimatePass(data.Width)
	if estimatePass := LookupMetric(spec.Metric).estimatePass; estimatePass != nil {
		featurePass = estimatePass(spec.Values, data)
	}
	if featurePass.work > 0 {
		// The frozen feature network takes each row forwards, and each tangent forwards and backwards.
		cost.Work += 2 * regularizedRows * (1 + 2*tangentCount) * featurePass.work
		featureLossPasses := 0.0
		if spec.Values[featureLossParam] != nil { // Each reconstruction passes forwards and backwards.
			featureLossPasses = 2 * batch
		}
		cost.Work += 2 * featureLossPasses * featurePass.work
		// Scoring holds all tangents of an embedding at once, whatever batch and alpha are.
		peakPasses := max(regularizedRows*(2+2*tangentCount)+featureLossPasses, float64(max(spec.Latent, minScoringTangents)))
		cost.Memory += 4 * (7*featurePass.weights + peakPasses*featurePass.activations)
	}
	return cost
}
