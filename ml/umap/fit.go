package umap

import (
	"context"
	"errors"
	"fmt"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/sparse"
)

// ErrTooFewRows reports that the input has fewer than 2 distinct rows.
var ErrTooFewRows = errors.New("UMAP needs at least 2 distinct rows")

// Fit embeds rows. Duplicate rows count once and share an embedding. The result does not depend on the order of the rows.
func Fit(ctx context.Context, d *device.Device, rows matrix.Rows, options Options) (*Model, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	rows, err := options.Distance.MapRows(rows)
	if err != nil {
		return nil, err
	}
	points, err := distinct.New(ctx, rows)
	if err != nil {
		return nil, err
	}
	n := points.Len()
	if n < 2 {
		return nil, fmt.Errorf("%w, but the %d input rows have %d", ErrTooFewRows, rows.Len(), n)
	}
	model := &Model{Digest: points.Digest(), Warnings: append(points.Notices(), neighbors.WarnOfZeroRows(rows)...)}
	if options.Neighbors > n {
		model.addWarning("neighbors is %d, but there are only %d distinct rows, so it is %[2]d instead", options.Neighbors, n)
		options.Neighbors = n
	}
	if options.Epochs == 0 {
		options.Epochs = 500
		if n > 10_000 {
			options.Epochs = 200
		}
	}
	graph, err := newGraph(ctx, d, points, options)
	if err != nil {
		return nil, err
	}
	components := graph.Pieces()
	if len(components) > 1 {
		largest := components[sparse.FindLargest(components)]
		model.addWarning("the neighbour graph is in %d pieces, the largest with %d of %d distinct rows, "+
			"so the distances between pieces mean little; more neighbors than %d may join them",
			len(components), len(largest), n, options.Neighbors)
	}
	embeddings, err := initialiseEmbeddings(ctx, d, points, graph, components, options)
	if err != nil {
		return nil, err
	}
	rng := random.Stream(options.Seed, "umap layout", 0)
	edges := listEdges(graph)
	// After shuffling, consecutive updates touch different embeddings, so the CPU can pipeline them.
	rng.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	sgd := optimiser{forceTable: newForceTable(options.MinDist), heads: embeddings, tails: embeddings, tailWeight: 1, rngState: rng.Uint64()}
	const learningRate = 1
	if err := sgd.run(ctx, edges, options.Epochs, learningRate); err != nil {
		return nil, err
	}
	model.Options = options
	model.Embedding = matrix.Gather(embeddings, points.Place)
	return model, nil
}

func (m *Model) addWarning(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}
