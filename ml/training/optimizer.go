package training

import (
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
)

// optimizer runs Adam on a Problem. The program's state has the layout of newAdamState.
type optimizer struct {
	*device.Program
	// step updates the state from one batch, and returns the loss followed by its terms.
	step func(scalars adamScalars, batch []device.Array) ([]float32, error)
}

// buildGradients returns the gradient of the loss for each weight array, and a vector of the loss followed by its terms.
func (p Problem) buildGradients(state, batch []*graph.Node) (gradients []*graph.Node, lossAndTerms *graph.Node) {
	weights := state[:len(state)/arraysPerWeight]
	loss, terms := p.Loss(weights, batch)
	return autodiff.Gradient(loss, weights...), stackLoss(loss, terms)
}

func stackLoss(loss *graph.Node, terms []*graph.Node) *graph.Node {
	return graph.Stack(append([]*graph.Node{loss}, terms...), 0)
}

// newGraphOptimizer returns an optimizer that computes both the gradients and the update in the graph. Unless hasDecay is
// set, the graph omits the weight decay.
func newGraphOptimizer(d *device.Device, p Problem, state []device.Array, hasDecay bool) (optimizer, error) {
	scalarCount := 2
	if hasDecay {
		scalarCount++
	}
	program, err := d.CompileStateful(state, len(state), func(state, in []*graph.Node) []*graph.Node {
		gradients, lossAndTerms := p.buildGradients(state, in[scalarCount:])
		return append(buildAdamUpdate(state, gradients, in[:scalarCount]), lossAndTerms)
	})
	return optimizer{program, func(scalars adamScalars, batch []device.Array) ([]float32, error) {
		inputs := []device.Array{{Data: []float32{scalars.rate}}, {Data: []float32{scalars.epsilon}}, {Data: []float32{scalars.decay}}}
		out, err := program.Call(append(inputs[:scalarCount], batch...)...)
		if err != nil {
			return nil, err
		}
		return out[0].Data, nil
	}}, err
}

// newInPlaceOptimizer returns an optimizer that computes the gradients in the graph and the update on the host.
// The device must have shared buffers.
func newInPlaceOptimizer(d *device.Device, p Problem, state []device.Array) (optimizer, error) {
	n := len(state) / arraysPerWeight
	program, shared, err := d.CompileShared(state, func(state, batch []*graph.Node) []*graph.Node {
		gradients, lossAndTerms := p.buildGradients(state, batch)
		return append(gradients, lossAndTerms)
	})
	return optimizer{program, func(scalars adamScalars, batch []device.Array) (lossAndTerms []float32, err error) {
		err = program.CallAndViewEach(func(i int, output []float32) {
			if i == n { // The n gradients precede this output.
				lossAndTerms = slices.Clone(output)
				return
			}
			arrayScalars := scalars
			if !isDecayed(p.InitialWeights[i].Dims) {
				arrayScalars.decay = 1
			}
			updateAdamInPlace(shared[i], shared[n+i], shared[2*n+i], output, arrayScalars)
		}, batch...)
		return lossAndTerms, err
	}}, err
}
