package manifold

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/sparse"
)

var casesFlag = flag.Int("cases", 48, "number of random cases in the property test")

// makeIllConditionedRows returns one of six kinds of numerically difficult rows, and a neighbour count.
func makeIllConditionedRows(seed int) (rows matrix.Dense, k int) {
	rng := random.Stream(seed, "test", 0)
	n := 30 + rng.IntN(90)
	width := 1 + rng.IntN(4)*rng.IntN(5)
	side := 2 + rng.IntN(12)
	lattice := func(row, col int, _ float32) float32 {
		switch col {
		case 0:
			return float32(row / side)
		case 1:
			return float32(row % side)
		}
		return 0
	}
	gaussian := func(_, _ int, v float32) float32 { return v }
	tiedIntegers := func(_, _ int, v float32) float32 { return float32(math.Round(4 * float64(v))) }
	heavyTails := func(_, _ int, v float32) float32 { return float32(math.Exp(5 * float64(v))) }
	tightClusters := func(row, col int, v float32) float32 { return v/1e3 + float32(row%side*(col+1)%7) }
	growingScale := func(row, _ int, v float32) float32 { return v * float32(math.Pow(1.5, float64(row))) }
	kinds := []mltest.EntryFunc{gaussian, tiedIntegers, lattice, heavyTails, tightClusters, growingScale}
	rows = mltest.MapEntries(mltest.NewGaussianRows(seed, n, width), kinds[seed%len(kinds)])
	return rows, 1 + rng.IntN(12)
}

// computeSingularValues returns the singular values of I - W in ascending order.
func computeSingularValues(w sparse.Matrix) []float64 {
	a := mat.NewDense(w.Len(), w.Len(), nil)
	for _, e := range w.IdentityMinus().Entries() {
		a.Set(int(e.Row), int(e.Column), e.Value)
	}
	var svd mat.SVD
	svd.Factorize(a, mat.SVDNone)
	values := svd.Values(nil)
	slices.Reverse(values)
	return values
}

// The cost |(I - W)v| of each column v must equal the corresponding singular value from a dense SVD. W is the
// normalised affinity D^-½·A·D^-½ for Laplacian eigenmaps, with v scaled by D^½, and the barycentric weights for LLE.
func TestFit_MatchesDenseSVDOnIllConditionedRows(t *testing.T) {
	d := mltest.OpenCPU(t)
	// These seeds give several eigenvalues near 0.
	seeds := []int{419, 779, 1073, 2776, 5956}
	for seed := range *casesFlag {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rows, k := makeIllConditionedRows(seed)
			g := testutil.Must(NewGraph(t.Context(), d, rows, k, 0))
			edges, _, _ := connectSinks(g.Directed)
			barycentricWeights := testutil.Must(computeBarycentricWeights(t.Context(), matrix.GatherView(rows, g.RowOfNode), edges))
			affinity := g.ComputeAffinity()
			degrees, entries := affinity.RowSums(), affinity.Entries()
			for offset, e := range entries {
				entries[offset].Value /= math.Sqrt(degrees[e.Row] * degrees[e.Column])
			}
			options := Options{Dimensions: min(1+seed%5, g.Len()-1)}
			laplacian := testutil.Must(Laplacian(t.Context(), d, rows, g, options))
			lle := testutil.Must(LLE(t.Context(), d, rows, g, options))
			normalisedAffinity := sparse.New(g.Len(), entries, sparse.Sum)
			for m, w := range map[*Model]sparse.Matrix{laplacian: normalisedAffinity, lle: barycentricWeights} {
				nonzeroValues := computeSingularValues(w)[1:]
				for j, expected := range nonzeroValues[:m.Embedding.Cols] {
					v := matrix.GatherSlice(extractColumn(m.Embedding, j), 1, g.RowOfNode)
					product := make([]float64, g.Len())
					if m.Method == MethodLaplacian {
						for node, degree := range degrees {
							v[node] *= math.Sqrt(degree)
						}
					}
					w.MultiplyVector(product, v)
					assert.InDelta(t, expected, floats.Distance(product, v, 2), 1e-6, "%s, cost of column %d", m.Method, j)
					assert.InDelta(t, 1, floats.Norm(v, 2), 1e-6, "%s, norm of column %d", m.Method, j)
				}
			}
		})
	}
}
