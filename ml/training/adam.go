package training

import (
	"math"
	"slices"

	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/device"
)

// PyTorch's defaults for Adam (Kingma and Ba, 2015).
const (
	adamBeta1   = 0.9
	adamBeta2   = 0.999
	adamEpsilon = 1e-8
)

// arraysPerWeight is the number of state arrays for each array of weights: the weights and their two moments.
const arraysPerWeight = 3

// newAdamState returns the initial optimizer state: all weights, then all first moments, then all second moments.
// The moments omit their factors 1-β, which computeAdamScalars applies instead. That saves two passes over memory.
func newAdamState(weights []device.Array) []device.Array {
	state := slices.Clone(weights)
	for range arraysPerWeight - 1 {
		for _, w := range weights {
			state = append(state, device.Array{Dims: w.Dims, Data: make([]float32, len(w.Data))})
		}
	}
	return state
}

// adamScalars holds the factors of one optimizer step.
type adamScalars struct {
	// rate and epsilon have Adam's bias corrections folded in.
	rate, epsilon float32
	// decay is AdamW's factor 1 − learning rate × weight decay (Loshchilov and Hutter, 2019).
	decay float32
}

// computeAdamScalars returns the factors of the zero-based optimizer step.
func computeAdamScalars(learningRate, weightDecay float64, step int) adamScalars {
	t := float64(step + 1)
	firstCorrection := (1 - adamBeta1) / (1 - math.Pow(adamBeta1, t))
	secondCorrection := math.Sqrt((1 - adamBeta2) / (1 - math.Pow(adamBeta2, t)))
	return adamScalars{
		rate:    float32(learningRate * firstCorrection / secondCorrection),
		epsilon: float32(adamEpsilon / secondCorrection),
		decay:   float32(1 - learningRate*weightDecay),
	}
}

// isDecayed reports whether weight decay applies to an array with the dimensions dims. It applies to matrices and kernels,
// and not to vectors such as a bias or the scale of a VAE's decoder.
func isDecayed(dims []int) bool { return len(dims) > 1 }

// buildAdamUpdate returns the graph of the state after one step. scalars holds the rate, epsilon and optionally the decay.
func buildAdamUpdate(state, gradients, scalars []*Node) []*Node {
	n := len(gradients)
	rate, epsilon := scalars[0], scalars[1]
	next := make([]*Node, arraysPerWeight*n)
	for i, g := range gradients {
		weights := state[i]
		if len(scalars) > 2 && isDecayed(weights.Shape().Dimensions) {
			weights = Mul(weights, scalars[2])
		}
		firstMoment := Add(MulScalar(state[n+i], adamBeta1), g)
		secondMoment := Add(MulScalar(state[2*n+i], adamBeta2), Mul(g, g))
		next[i] = Sub(weights, Mul(Div(firstMoment, Add(Sqrt(secondMoment), epsilon)), rate))
		next[n+i], next[2*n+i] = firstMoment, secondMoment
	}
	return next
}
