package training

import "math"

// Bounds on the length of the warmup. The maximum is twice the 1/(1-β₂) optimizer steps over which Adam averages second moments.
const minWarmupSteps, maxWarmupSteps = 100, 2000

// Schedule holds the hyperparameters of a training run.
type Schedule struct {
	// Batch is the number of rows in a batch.
	Epochs, Batch int
	LearningRate  float64
	// WeightDecay is AdamW's: each step multiplies matrices and kernels by 1 − learning rate × WeightDecay.
	WeightDecay float64
	// Cosine decays the learning rate to 0 over the run. With a constant rate, a run is a prefix of any longer run.
	Cosine bool
	// Warmup raises the learning rate linearly from 0 over a tenth of the run, clamped to 100 to 2,000 steps and to half
	// of the run. Adam's first steps move every weight by the full rate, which can saturate an output permanently.
	Warmup bool
	// MixedPrecision trains on Device.WithMixedPrecision.
	MixedPrecision bool
	Seed           int
}

// Steps returns the number of optimizer steps in a run on rowCount rows. Each epoch's final partial batch takes a step too.
func (s Schedule) Steps(rowCount int) int { return s.Epochs * s.countStepsPerEpoch(rowCount) }

func (s Schedule) countStepsPerEpoch(rowCount int) int { return (rowCount + s.Batch - 1) / s.Batch }

// computeLearningRate returns the learning rate at the zero-based step of a run of stepCount optimizer steps.
func (s Schedule) computeLearningRate(step, stepCount int) float64 {
	rate := s.LearningRate
	if s.Cosine {
		rate *= (1 + math.Cos(math.Pi*float64(step)/float64(stepCount))) / 2
	}
	if s.Warmup {
		warmupSteps := min(max(float64(stepCount)/10, minWarmupSteps), maxWarmupSteps, float64(stepCount)/2)
		rate *= min(1, float64(step+1)/warmupSteps)
	}
	return rate
}
