// Package autoencoder implements plain and variational autoencoders, with optional isometric regularization.
// F is the distortion measure that metrics.Pullback.ComputeExact defines, and m is the latent size.
package autoencoder

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
)

// Model is an autoencoder with its weights.
type Model struct {
	Architecture Architecture
	// Weights holds the initial weights until the caller assigns the trained ones.
	Weights []device.Array
	network network
}

// New returns an untrained model.
func New(a Architecture, seed int) (*Model, error) {
	n, err := a.build()
	if err != nil {
		return nil, err
	}
	return &Model{Architecture: a, network: n, Weights: nets.InitWeights(n.params(), seed)}, nil
}

// Encoder returns the network from rows to embeddings, which for a VAE are the posterior means.
func (m *Model) Encoder() nets.Frozen {
	if !m.network.variational {
		return nets.Freeze(m.network.encoder, m.Weights)
	}
	selectMean := nets.LinearMap(func(meanAndLogVariance *graph.Node) *graph.Node { return graph.Split(meanAndLogVariance, 1, 2)[0] })
	return nets.Freeze(nets.Sequential{m.network.encoder, selectMean}, m.Weights)
}

// Decoder returns the network from embeddings to rows.
func (m *Model) Decoder() nets.Frozen {
	return nets.Freeze(m.network.decoder, m.Weights[len(m.network.encoder.Params()):])
}

// Marshal returns the model as a safetensors file. It is the state_dict of a PyTorch module with two
// Sequentials, "encoder" and "decoder".
func (m *Model) Marshal() ([]byte, error) {
	return nets.MarshalWeights(m.Architecture, m.network.params(), m.Weights)
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) (*Model, error) {
	var m Model
	r, err := tensorfile.Open(data, &m.Architecture)
	if err != nil {
		return nil, err
	}
	m.network, err = m.Architecture.build()
	if err != nil {
		return nil, err
	}
	m.Weights, err = nets.ReadWeights(r, m.network.params())
	return &m, err
}

// Mixing weights are uniform in this range, so that F also covers points between embeddings and slightly beyond them.
const minMixWeight, maxMixWeight = -0.2, 1.2

// Problem returns the problem of minimizing objective from the model's current weights. rows must have the model's input width.
// Each row of the training curve holds one batch's data term and F.
func (m *Model) Problem(rows matrix.Rows, objective Objective) training.Problem {
	buffer := matrix.New(0, rows.Width())
	latent := m.Architecture.Latent
	return training.Problem{
		InitialWeights: m.Weights, Rows: rows.Len(), TermCount: 2,
		Batch: func(indices []int, rng *rand.Rand) []device.Array {
			n := len(indices)
			buffer = matrix.GatherInto(buffer, rows, indices)
			inputs := []device.Array{ // These are the fields of batch, in order.
				device.FromMatrix(buffer),
				{Dims: []int{n, 1}, Data: random.Uniform(rng, n, minMixWeight, maxMixWeight)},
				{Dims: []int{n, latent}, Data: random.Normal(rng, n*latent)},
				{Dims: []int{n, latent}, Data: random.Normal(rng, n*latent)},
			}
			if objective.Guide != nil {
				inputs = append(inputs, device.FromMatrix(matrix.Gather(objective.Guide.targets, indices)))
			}
			if objective.FeatureLoss != nil {
				inputs = append(inputs, device.FromMatrix(matrix.Gather(objective.FeatureLoss.targets, indices)))
			}
			return inputs
		},
		Loss: func(weights, in []*graph.Node) (*graph.Node, []*graph.Node) {
			b := batch{x: in[0], mix: in[1], probes: in[2], noise: in[3]}
			if objective.Guide != nil {
				b.guideTargets = in[4]
			}
			if objective.FeatureLoss != nil {
				b.featureTargets = in[len(in)-1]
			}
			loss, dataTerm, distortion := objective.buildLoss(m.network, weights, b)
			return loss, []*graph.Node{dataTerm, distortion}
		},
	}
}

// ValidationProblem returns the training.Problem.Validation on held-out rows, to which the Guide and FeatureLoss of objective
// must refer. Its loss is the whole objective, so weights that reconstruct well but are not yet isometric pay for their F.
//
// A VAE's learned standard deviation takes thousands of steps to converge, and until then the ELBO improves even while the
// networks overfit. The loss therefore replaces it by the optimal one.
func (m *Model) ValidationProblem(rows matrix.Rows, objective Objective) *training.Problem {
	objective.usesOptimalScale = true
	problem := m.Problem(rows, objective)
	return &problem
}
