package tsne

const (
	momentum = 0.8
	// maxStepNorm keeps a single step from moving a position far away from all others.
	maxStepNorm = 5

	// A gain grows by gainIncrement, or is multiplied by gainDecay and increased by minGain.
	gainIncrement = 0.2
	gainDecay     = 0.8
	minGain       = 0.01
)

// descentState is the state of one position in gradient descent with momentum. Each coordinate has a gain, which multiplies
// the learning rate and adapts by the delta-bar-delta rule (Jacobs, 1988).
type descentState struct{ lastStep, gains vector }

func newDescentState() descentState { return descentState{gains: vector{1, 1, 1}} }

// computeStep updates the state, and returns the step to add to the position.
func (s *descentState) computeStep(gradient vector, learningRate float32) vector {
	s.gains.x = adaptGain(s.gains.x, s.lastStep.x, gradient.x)
	s.gains.y = adaptGain(s.gains.y, s.lastStep.y, gradient.y)
	s.gains.z = adaptGain(s.gains.z, s.lastStep.z, gradient.z)
	scaledGradient := vector{s.gains.x * gradient.x, s.gains.y * gradient.y, s.gains.z * gradient.z}.scale(learningRate)
	s.lastStep = s.lastStep.scale(momentum).subtract(scaledGradient).clipNorm(maxStepNorm)
	return s.lastStep
}

// adaptGain raises gain if the direction of lastStep still decreases the objective, and otherwise lowers it.
func adaptGain(gain, lastStep, gradient float32) float32 {
	if (lastStep > 0) != (gradient > 0) {
		return gain + gainIncrement
	}
	return gain*gainDecay + minGain
}
