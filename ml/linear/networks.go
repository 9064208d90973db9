package linear

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// Encoder maps rows [d] to embeddings [m]. It subtracts Mean before the matmul, so a large offset loses no precision.
func (m *Model) Encoder() nets.Frozen {
	negated := make([]float32, len(m.Mean))
	for j, v := range m.Mean {
		negated[j] = -v
	}
	return nets.Freeze(nets.Sequential{nets.Bias{Channels: len(negated)}, newMatmulLayer(m.Projection)},
		[]device.Array{{Dims: []int{len(negated)}, Data: negated}, device.FromMatrix(m.Projection)})
}

// Decoder maps embeddings [m] to rows [d].
func (m *Model) Decoder() nets.Frozen {
	return nets.Freeze(nets.Sequential{newMatmulLayer(m.Reconstruction), nets.Bias{Channels: len(m.Mean)}},
		[]device.Array{device.FromMatrix(m.Reconstruction), {Dims: []int{len(m.Mean)}, Data: m.Mean}})
}

// Metric maps x to P·x. As the network of a metrics.Feature it gives the metric H = A. Its JVP is one matmul with P.
func (m *Model) Metric() nets.Frozen {
	return nets.Freeze(newMatmulLayer(m.Factor), []device.Array{device.FromMatrix(m.Factor)})
}

// matmulLayer is the linear layer x·Wᵀ without a bias, for W [out, in].
type matmulLayer struct{ in, out int }

func newMatmulLayer(w matrix.Dense) matmulLayer { return matmulLayer{in: w.Cols, out: w.Len()} }

func (l matmulLayer) Params() []nets.Param {
	return []nets.Param{{Name: "weight", Dims: []int{l.out, l.in}}}
}

func (matmulLayer) Apply(weights []*graph.Node, x *graph.Node) (*graph.Node, nets.JVP) {
	return nets.ApplyLinear(func(rows *graph.Node) *graph.Node {
		return graph.DotGeneral(rows, []int{1}, nil, weights[0], []int{1}, nil)
	}, x)
}
