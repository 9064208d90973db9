package manifold

import (
	"context"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/matrix"
)

// LLE fits locally linear embedding (Roweis and Saul, 2000). With W the barycentric weights, the columns of the embedding
// are the unit eigenvectors of (I - W)ᵀ(I - W) for the smallest eigenvalues after 0. rows must be the input of NewGraph.
func LLE(ctx context.Context, _ *device.Device, rows matrix.Rows, graph *Graph, options Options) (*Model, error) {
	nodes, err := graph.validateFit(ctx, rows, options)
	if err != nil {
		return nil, err
	}
	edges, anchor, sinkCount := connectSinks(graph.Directed)
	w, err := computeBarycentricWeights(ctx, nodes, edges)
	if err != nil {
		return nil, err
	}
	pairs, err := findSmallestEigenpairs(ctx, eigen.NewReconstructionProblem(w, anchor), options)
	if err != nil {
		return nil, err
	}
	model := newModel(MethodLLE, graph, options, pairs.Values, pairs.Vectors)
	if sinkCount > 1 {
		model.addWarning("%d groups of rows have all their neighbours among themselves, so nothing would fix their codes; "+
			"%d short links were made mutual to tie them together; more neighbors than %d may avoid that",
			sinkCount, len(edges.Columns)-len(graph.Directed.Columns), graph.Neighbors)
	}
	model.warnOfBottleneck(pairs.Vectors)
	return model, nil
}

// extendBarycentric is the out-of-sample extension of LLE: it combines the embeddings of a new row's neighbours with the
// row's barycentric weights. It skips rows that equal a training row.
func (m *Model) extendBarycentric(
	ctx context.Context, embeddings matrix.Dense, neighborhoods []neighborhood, trainingRows, rows matrix.Rows,
) error {
	solver := weightSolver{points: trainingRows}
	row := make([]float32, rows.Width())
	weights := make([]float64, m.Neighbors)
	for q, n := range neighborhoods {
		if err := ctx.Err(); err != nil {
			return err
		}
		if n.distances[0] > 0 {
			rows.CopyRow(row, q)
			solver.solve(weights, row, n.rows)
			m.interpolate(embeddings.Row(q), n.rows, weights)
		}
	}
	return nil
}
