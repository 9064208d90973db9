package models

import (
	"context"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// BlockRows is the number of rows that pass through a network at once.
const BlockRows = 512

// Parametric is a model with an encoder and a decoder: an autoencoder, or a linear projection.
type Parametric interface {
	Encoder() nets.Frozen
	Decoder() nets.Frozen
}

// NonParametric is a model without a decoder. Most embed new rows relative to their training rows, as UMAP and Isomap do.
// A feature network ignores trainingRows.
type NonParametric interface {
	Transform(ctx context.Context, d *device.Device, trainingRows, rows matrix.Rows) (matrix.Dense, error)
}

// Model is a fitted model. Exactly one of Parametric and NonParametric is set.
type Model struct {
	Parametric    Parametric
	NonParametric NonParametric
	// Embedding holds the embeddings of the training rows of a model that needs those rows to embed new ones.
	Embedding matrix.Dense
	// Latent is the number of dimensions of an embedding.
	Latent int
	// Width is the number of values in an input row, or 0 for a model that needs its training rows.
	Width int
	// Scaling converts the values in a user's file to the rows that the model takes.
	Scaling datasets.Scaling
}

// NeedsTrainingRows reports whether Encode reads its trainingRows.
func (m *Model) NeedsTrainingRows() bool { return m.Embedding.Cols > 0 }

// BuildRoundTrip returns the graph that maps rows [n, d] to their embeddings [n, m], and to the mean squared errors [n] of
// their reconstructions.
func BuildRoundTrip(m Parametric) func(_ []*graph.Node, x *graph.Node) []*graph.Node {
	encoder, decoder := m.Encoder(), m.Decoder()
	return func(_ []*graph.Node, x *graph.Node) []*graph.Node {
		z, _ := encoder.Apply(nil, x)
		return []*graph.Node{z, buildReconstructionError(decoder, z, x)}
	}
}

func buildReconstructionError(decoder nets.Frozen, z, x *graph.Node) *graph.Node {
	decoded, _ := decoder.Apply(nil, z)
	return graph.ReduceMean(graph.Square(graph.Sub(decoded, x)), 1)
}

// Encode returns the embeddings of rows, which must be scaled. See NeedsTrainingRows.
func (m *Model) Encode(ctx context.Context, d *device.Device, trainingRows, rows matrix.Rows) (matrix.Dense, error) {
	if m.NonParametric != nil {
		return m.NonParametric.Transform(ctx, d, trainingRows, rows)
	}
	if rows.Width() != m.Width {
		return matrix.Dense{}, fmt.Errorf("the rows have width %d, and the model needs %d", rows.Width(), m.Width)
	}
	return m.Parametric.Encoder().Features(ctx, d, rows)
}

// ComputeReconstructionErrors returns the mean squared error of each row's reconstruction from its embedding. The model must be parametric.
func (m *Model) ComputeReconstructionErrors(
	ctx context.Context, d *device.Device, rows matrix.Rows, embeddings matrix.Dense,
) (rowErrors []float32, err error) {
	decoder := m.Parametric.Decoder()
	program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node {
		return []*graph.Node{buildReconstructionError(decoder, in[0], in[1])}
	})
	if err != nil {
		return nil, err
	}
	defer program.Close()
	err = matrix.ForEachBlock(rows, BlockRows, func(first int, block matrix.Dense) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		z := embeddings.Slice(first, first+block.Len())
		return program.CallAndView(func(out []float32) { rowErrors = append(rowErrors, out...) }, device.FromMatrix(z), device.FromMatrix(block))
	})
	return rowErrors, err
}
