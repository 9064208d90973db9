package metrics

import (
	"context"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// tangentsPerBlock bounds memory: it is the number of tangents that pass through the decoder and a feature network at once.
const tangentsPerBlock = 128

// Measure returns distortion statistics of the decoder's exact pullback of metric at the embeddings.
func Measure(ctx context.Context, d *device.Device, decoder nets.Frozen, metric Metric, embeddings matrix.Dense) (*Tally, error) {
	var stats Tally
	err := mapGramBlocks(ctx, d, decoder, metric, embeddings, func(gram, logScale []float32) { stats.Add(gram, logScale, embeddings.Cols) })
	return &stats, err
}

// mapGramBlocks calls collect with the result of Pullback.Gram for each block of embeddings.
func mapGramBlocks(
	ctx context.Context, d *device.Device, decoder nets.Frozen, metric Metric, embeddings matrix.Dense, collect func(gram, logScale []float32),
) error {
	return d.MapBlocks(ctx, embeddings, max(1, tangentsPerBlock/embeddings.Cols), nil,
		func(_ []*graph.Node, z *graph.Node) []*graph.Node {
			x, jacobian := decoder.Apply(nil, z)
			gram, logScale := NewPullback(metric, z, x, jacobian).Gram()
			return []*graph.Node{gram, logScale}
		},
		func(out []device.Array) { collect(out[0].Data, out[1].Data) })
}

// SamplePullback returns the decoder's exact pullback G of metric at each embedding.
func SamplePullback(
	ctx context.Context, d *device.Device, decoder nets.Frozen, metric Metric, embeddings matrix.Dense,
) (pullbacks []*mat.SymDense, err error) {
	m := embeddings.Cols
	err = mapGramBlocks(ctx, d, decoder, metric, embeddings, func(gram, logScale []float32) {
		for i, s := range logScale {
			entries := make([]float64, m*m)
			scale := math.Exp(float64(s))
			for j := range entries {
				entries[j] = scale * float64(gram[i*m*m+j])
			}
			pullbacks = append(pullbacks, mat.NewSymDense(m, entries))
		}
	})
	return pullbacks, err
}
