package nets

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gomlx/compute/support/xslices"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

// Frozen is a network in inference mode. It holds its weights and embeds them as constants in each graph that uses it.
type Frozen struct {
	layer   Layer
	weights []device.Array
	// BlockRows, if not 0, replaces defaultBlockRows. It bounds the memory of a network with large activations.
	BlockRows int
}

// Freeze fixes a network's weights, and folds each BatchNorm into the layer before it. That layer must be linear,
// with one array of weights whose last axis is its output channels.
func Freeze(layer Layer, weights []device.Array) Frozen {
	var f Frozen
	f.layer, _ = f.foldBatchNorms(layer, weights)
	return f
}

// foldBatchNorms returns a copy of layer without batch norms, and the rest of weights after the arrays of layer's own
// parameters. It appends the copy's weights to f.weights.
func (f *Frozen) foldBatchNorms(layer Layer, weights []device.Array) (Layer, []device.Array) {
	switch l := layer.(type) {
	case Named:
		return f.foldBatchNorms(l.Layer, weights)
	case Sequential:
		folded := make(Sequential, len(l))
		for i := range l {
			folded[i], weights = f.foldBatchNorms(l[i], weights)
		}
		return folded, weights
	case Residual:
		main, weights := f.foldBatchNorms(l.Main, weights)
		shortcut, weights := f.foldBatchNorms(l.Shortcut, weights)
		return Residual{Main: main.(Sequential), Shortcut: shortcut.(Sequential)}, weights
	case BatchNorm:
		kernel := &f.weights[len(f.weights)-1]
		kernel.Data = slices.Clone(kernel.Data)
		bias := device.Array{Dims: []int{l.Channels}, Data: make([]float32, l.Channels)}
		for c := range bias.Data {
			gamma, beta, mean, variance := weights[0].Data[c], weights[1].Data[c], weights[2].Data[c], weights[3].Data[c]
			scale := gamma / float32(math.Sqrt(float64(variance)+batchNormEpsilon))
			bias.Data[c] = beta - scale*mean
			for i := c; i < len(kernel.Data); i += l.Channels {
				kernel.Data[i] *= scale
			}
		}
		f.weights = append(f.weights, bias)
		return Bias{Channels: l.Channels}, weights[len(l.Params()):]
	}
	n := len(layer.Params())
	f.weights = append(f.weights, weights[:n]...)
	return layer, weights[n:]
}

// Params implements Layer. A frozen network has no trainable parameters.
func (Frozen) Params() []Param { return nil }

// Apply implements Layer.
func (f Frozen) Apply(_ []*graph.Node, x *graph.Node) (*graph.Node, JVP) {
	constants := xslices.Map(f.weights, func(w device.Array) *graph.Node {
		return graph.ConvertDType(graph.ConstTensor(x.Graph(), tensors.FromFlatDataAndDimensions(w.Data, w.Dims...)), x.DType())
	})
	return f.layer.Apply(constants, x)
}

// defaultBlockRows is the number of rows that Features evaluates at once.
const defaultBlockRows = 128

// BuildForward returns the network's output at x as a graph's only output. It has the signature that Device.MapBlocks takes.
func (f Frozen) BuildForward(_ []*graph.Node, x *graph.Node) []*graph.Node {
	y, _ := f.Apply(nil, x)
	return []*graph.Node{y}
}

// Features evaluates the network on d, and returns one output row for each of rows.
func (f Frozen) Features(ctx context.Context, d *device.Device, rows matrix.Rows) (matrix.Dense, error) {
	features := matrix.Dense{Cols: 1}
	err := d.MapBlocks(ctx, rows, cmp.Or(f.BlockRows, defaultBlockRows), nil, f.BuildForward, func(out []device.Array) {
		if features.Data == nil {
			features = matrix.New(rows.Len(), out[0].Dims[1]).Slice(0, 0) // It is empty, with capacity for all rows.
		}
		features.Data = append(features.Data, out[0].Data...)
	})
	return features, err
}
