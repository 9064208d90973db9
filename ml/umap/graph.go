package umap

import (
	"context"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/sparse"
)

// newGraph returns the fuzzy union of the rows' neighbourhoods: directed weights u and v combine to u + v - uv. The rows
// must be distinct. The graph is symmetric, and its weights are in (0, 1].
func newGraph(ctx context.Context, d *device.Device, rows matrix.Rows, o Options) (sparse.Matrix, error) {
	n := rows.Len()
	k := o.Neighbors - 1
	directed := make([]sparse.Entry, n*k)
	err := neighbors.SearchAllPairsApproximate(ctx, d, rows, o.Neighbors, o.Seed, func(i int, found []neighbors.Neighbor) {
		others := found[1:o.Neighbors]
		for j, w := range computeMemberships(others, math.Sqrt(others[0].SquaredDistance), o.Neighbors) {
			directed[i*k+j] = sparse.Entry{Row: int32(i), Column: int32(others[j].Index), Value: w}
		}
	})
	if err != nil {
		return sparse.Matrix{}, err
	}
	joined := sparse.Symmetric(n, directed, func(u, v float64) float64 { return u + v - u*v })
	// The optimiser would never sample a weaker edge, so such an edge must not join two connected components.
	strong := slices.DeleteFunc(joined.Entries(), func(e sparse.Entry) bool { return e.Value*float64(max(o.Epochs, 200)) < 1 })
	return sparse.New(n, strong, sparse.Sum), nil
}

// computeMemberships returns exp(-(distance - ρ)/σ) for each neighbour, with σ chosen so that their sum is log₂ k.
func computeMemberships(found []neighbors.Neighbor, rho float64, k int) []float64 {
	offsets, weights := make([]float64, len(found)), make([]float64, len(found))
	var mean float64
	for i, n := range found {
		offsets[i] = math.Sqrt(n.SquaredDistance) - rho
		mean += (offsets[i] + rho) / float64(k)
	}
	// The sum is convex and decreasing in 1/σ, so Newton's method from 0 approaches the root from below. If too many
	// neighbours tie at ρ there is no root, and σ stops at 1/1000 of the mean distance.
	target := math.Log2(float64(k))
	maxInverseSigma := 1000 / mean
	for inverseSigma := 0.0; ; {
		excess := -target
		slope := 0.0
		for i, difference := range offsets {
			weights[i] = math.Exp(-difference * inverseSigma)
			excess += weights[i]
			slope += difference * weights[i]
		}
		if excess < 1e-6 || inverseSigma == maxInverseSigma {
			return weights
		}
		inverseSigma = min(inverseSigma+excess/slope, maxInverseSigma)
	}
}

// listEdges returns every edge of g, in both directions.
func listEdges(g sparse.Matrix) []edge {
	edges := make([]edge, len(g.Columns))
	for offset, e := range g.Entries() {
		edges[offset] = newEdge(int(e.Row), int(e.Column), e.Value)
	}
	return edges
}
