package umap

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/random"
)

// Transform embeds new rows; trainingRows must be the input of the fit. A row's embedding does not depend on the other new
// rows, and a row that equals a training row gets that row's embedding. Each call rebuilds the neighbour index, so pass many
// rows at once.
func (m *Model) Transform(ctx context.Context, d *device.Device, trainingRows, rows matrix.Rows) (matrix.Dense, error) {
	trainingRows, rows, err := m.Options.Distance.MapTransformInputs(trainingRows, rows)
	if err != nil {
		return matrix.Dense{}, err
	}
	points, queries, err := distinct.NewTransformInputs(ctx, trainingRows, rows, m.Digest, m.Embedding.Len())
	if err != nil {
		return matrix.Dense{}, err
	}
	o := m.Options
	embeddings := matrix.New(queries.Len(), m.Embedding.Cols)
	sgd := optimiser{forceTable: newForceTable(o.MinDist), tails: matrix.Gather(m.Embedding, points.InputIndices)}
	baseState := random.Stream(o.Seed, "umap transform", 0).Uint64()
	var embedErr error
	err = neighbors.SearchApproximate(ctx, d, points, queries, o.Neighbors, o.Seed, func(q int, found []neighbors.Neighbor) {
		if embedErr == nil {
			// Seeding by the row's hash makes the result independent of its index in the batch.
			sgd.heads = embeddings.Slice(q, q+1)
			sgd.rngState = baseState ^ queries.Hash(q)
			embedErr = sgd.embedRow(ctx, found[:o.Neighbors], o.Epochs)
		}
	})
	if err != nil {
		return matrix.Dense{}, err
	}
	return matrix.Gather(embeddings, queries.Place), embedErr
}

// embedRow initialises the single row of o.heads to the weighted mean of its neighbours' embeddings, and optimises it for
// epochs/3 epochs at learning rate 0.25.
func (o *optimiser) embedRow(ctx context.Context, found []neighbors.Neighbor, epochs int) error {
	if found[0].SquaredDistance == 0 {
		o.tails.CopyRow(o.heads.Data, found[0].Index)
		return nil
	}
	weights := computeMemberships(found, 0, len(found))
	total := floats.Sum(weights)
	edges := make([]edge, len(found))
	for i, n := range found {
		edges[i] = newEdge(0, n.Index, weights[i])
		for j, v := range o.tails.Row(n.Index) {
			o.heads.Data[j] += float32(weights[i]/total) * v
		}
	}
	return o.run(ctx, edges, epochs/3, 0.25)
}
