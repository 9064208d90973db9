package linear

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/sparse"
)

var errNoGraph = errors.New("LPP and NPE need the neighbour graph of the training rows")

// rowsPerComponent limits the default subspace dimension to prevent overfitting: one component per row could fit any graph.
const rowsPerComponent = 4

// LPP is locality preserving projections (He and Niyogi, 2003), the linear form of Laplacian eigenmaps. With W the graph's
// affinity matrix, D its degree matrix and L = D − W, the rows c of P solve XᵀLX·c = λ·XᵀDX·c for the smallest λ. Each
// coordinate has a mean square of 1 when the graph's nodes are weighted by D.
func LPP(ctx context.Context, d *device.Device, rows matrix.Rows, graph *manifold.Graph, options Options) (*Model, error) {
	return fitLocal(ctx, d, rows, graph, options, func(s *subspace, z matrix.Dense) (cost *mat.SymDense, weights []float64, err error) {
		if _, err := graph.ViewNodeRows(ctx, rows); err != nil {
			return nil, nil, err
		}
		// ZᵀLZ is computed as Σ w·(zᵢ − zⱼ)(zᵢ − zⱼ)ᵀ over the edges, which avoids cancellation when neighbours are close.
		affinity := graph.ComputeAffinity()
		edges := slices.DeleteFunc(affinity.Entries(), func(e sparse.Entry) bool { return e.Row >= e.Column })
		cost, err = s.sumOuterProducts(len(edges), func(v []float64, i int) {
			root := math.Sqrt(edges[i].Value)
			addScaled(v, root, z.Row(int(edges[i].Row)))
			addScaled(v, -root, z.Row(int(edges[i].Column)))
		})
		return cost, affinity.RowSums(), err
	})
}

// NPE is neighbourhood preserving embedding (He, Cai, Yan and Zhang, 2005), the linear form of locally linear embedding.
// With W the graph's barycentric weights and M = (I − W)ᵀ(I − W), the rows c of P solve XᵀMX·c = λ·XᵀX·c for the
// smallest λ. Each coordinate has a mean square of 1 over the graph's nodes.
func NPE(ctx context.Context, d *device.Device, rows matrix.Rows, graph *manifold.Graph, options Options) (*Model, error) {
	return fitLocal(ctx, d, rows, graph, options, func(s *subspace, z matrix.Dense) (cost *mat.SymDense, weights []float64, err error) {
		barycentric, err := graph.ComputeBarycentricWeights(ctx, rows)
		if err != nil {
			return nil, nil, err
		}
		cost, err = s.sumOuterProducts(z.Len(), func(v []float64, i int) {
			addScaled(v, 1, z.Row(i))
			neighborNodes, neighborWeights := barycentric.Row(i)
			for k, other := range neighborNodes {
				addScaled(v, -neighborWeights[k], z.Row(int(other)))
			}
		})
		return cost, slices.Repeat([]float64{1}, z.Len()), err
	})
}

// A localCost maps the whitened coordinates Z [nodes, r] to the cost matrix C [r, r] and the node weights D [nodes].
type localCost func(s *subspace, z matrix.Dense) (cost *mat.SymDense, weights []float64, err error)

// fitLocal solves C·c = λ·ZᵀDZ·c for the options.Dimensions smallest λ.
func fitLocal(
	ctx context.Context, d *device.Device, rows matrix.Rows, graph *manifold.Graph, options Options, computeCost localCost,
) (*Model, error) {
	if graph == nil || len(graph.NodeOfRow) != rows.Len() {
		return nil, errNoGraph
	}
	defaultComponents := max(options.Dimensions, min(options.resolveComponentCount(), graph.Len()/rowsPerComponent))
	maxComponents := cmp.Or(options.Components, defaultComponents)
	return fitInSubspace(ctx, d, rows, options, maxComponents, dualOnlyIfWide, func(s *subspace) (*Model, error) {
		z, err := s.whitenRows()
		if err != nil {
			return nil, err
		}
		z = matrix.Gather(z, graph.RowOfNode)
		cost, weights, err := computeCost(s, z)
		if err != nil {
			return nil, err
		}
		weightedScatter, err := s.sumOuterProducts(z.Len(), func(v []float64, i int) { addScaled(v, math.Sqrt(weights[i]), z.Row(i)) })
		if err != nil {
			return nil, err
		}
		solutions, err := eigen.SolveGeneralised(cost, weightedScatter)
		if err != nil {
			return nil, err
		}
		slices.Reverse(solutions.Values)
		slices.Reverse(solutions.Vectors)
		t := stackRows(solutions.Vectors[:options.Dimensions])
		t.Scale(math.Sqrt(floats.Sum(weights)), t)
		model, err := s.buildModel(t, options.Dimensions)
		if err != nil {
			return nil, err
		}
		model.Eigenvalues = solutions.Values[:options.Dimensions]
		return model, nil
	})
}
