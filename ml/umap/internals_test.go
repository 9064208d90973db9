package umap

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// reference holds umap-learn's results, from scripts/reference_umap.py. Each entry of Curves is min_dist, a and b.
type reference struct {
	Rows, Graph []float32
	Curves      [][3]float64
	Quality     []struct {
		Dimensions                int
		Trustworthiness, Accuracy float64
	}
}

func TestFitCurve_MatchesUmapLearn(t *testing.T) {
	for _, curve := range mltest.LoadReference[reference](t).Curves {
		minDist, expected := curve[0], curve[1:]
		a, b := fitCurve(minDist)
		mltest.AssertNear(t, fmt.Sprint("min_dist ", minDist), []float64{a, b}, expected, 1e-4)
	}
}

func TestNewGraph_MatchesUmapLearn(t *testing.T) {
	expected := mltest.LoadReference[reference](t)
	rows := matrix.Dense{Cols: 4, Data: expected.Rows}
	options := Options{Neighbors: 6, Epochs: 1e9} // With this many epochs, newGraph keeps even the weakest edges.
	g := testutil.Must(newGraph(t.Context(), mltest.OpenCPU(t), rows, options))
	actual := matrix.New(g.Len(), g.Len())
	for _, e := range g.Entries() {
		actual.Row(int(e.Row))[e.Column] += float32(e.Value)
	}
	mltest.AssertNear(t, "weights", actual.Data, expected.Graph, 1e-4)
}

// With the similarity q = 1/(1 + a·d²ᵇ) at distance d, −d·attraction is the derivative of log q, and d·repulsion is the
// derivative of log(1 − q).
func TestForceTable_MatchesNumericalGradients(t *testing.T) {
	f := newForceTable(0.1)
	a, b := fitCurve(0.1)
	for _, d := range []float64{0.6, 1, 3, 40} {
		x := []float64{d}
		q := func() float64 { return 1 / (1 + a*math.Pow(x[0], 2*b)) }
		offset := tableIndex(float32(d * d))
		mltest.AssertNear(t, "attraction", []float64{-d * float64(f.attraction[offset])},
			mltest.NumericalGradient(x, func() float64 { return math.Log(q()) }), 0.01)
		mltest.AssertNear(t, "repulsion", []float64{d * float64(f.repulsion[offset])},
			mltest.NumericalGradient(x, func() float64 { return math.Log(1 - q()) }), 0.01)
	}
}

func TestEmbedSpectral_MatchesDenseSolver(t *testing.T) {
	const n, m = 300, 3
	g := testutil.Must(newGraph(t.Context(), mltest.OpenCPU(t), mltest.NewGaussianRows(1, n, 3), Options{Neighbors: 10}))
	degrees := g.RowSums()
	normalisedAffinity := mat.NewSymDense(n, nil)
	for _, e := range g.Entries() {
		normalisedAffinity.SetSym(int(e.Row), int(e.Column), e.Value/math.Sqrt(degrees[e.Row]*degrees[e.Column]))
	}
	var eigen mat.EigenSym
	var expected mat.Dense
	eigen.Factorize(normalisedAffinity, true)
	eigen.VectorsTo(&expected)
	// The start vectors are noise, so only the iteration can find the eigenvectors.
	startColumns := mltest.NewGaussianRows(2, n, m+extraPrincipalComponents)
	eigenvectors := testutil.Must(embedSpectral(t.Context(), g, startColumns, m, random.Stream(0, "test", 0)))
	// gonum sorts the eigenvalues of the normalised affinity in ascending order, and the last eigenvector is trivial.
	const firstNontrivial = n - 2
	for c, actual := range eigenvectors {
		cosine := floats.Dot(actual, mat.Col(nil, firstNontrivial-c, &expected))
		assert.Greater(t, math.Abs(cosine), 0.999, "eigenvector %d", c)
	}
}

// The dimensions select the 2-D, 3-D and AVX steps; 20 is not a multiple of the 8 AVX lanes.
func TestSelectStep_MatchesGenericStep(t *testing.T) {
	f := newForceTable(0.1)
	edges := []edge{{head: 0, tail: 1}, {head: 5, tail: 0}, {head: 2, tail: 7}, {head: 7, tail: 3}}
	for _, m := range []int{2, 3, 8, 20, 128} {
		for _, tailWeight := range []float32{0, 1} {
			actual, expected := mltest.NewGaussianRows(1, 8, m), mltest.NewGaussianRows(1, 8, m)
			selectStep(m)(&optimiser{forceTable: f, heads: actual, tails: actual, tailWeight: tailWeight}, edges, 0.5)
			(&optimiser{forceTable: f, heads: expected, tails: expected, tailWeight: tailWeight}).stepGeneric(edges, 0.5)
			mltest.AssertNear(t, fmt.Sprint(m, " dimensions"), actual.Data, expected.Data, 1e-5)
		}
	}
}

// In 201 epochs, an edge is sampled ⌊201·weight⌋ times. A weight of 1 is stored as 1 − 2⁻³².
func TestSampleEdges_IsProportionalToWeight(t *testing.T) {
	var o optimiser
	edges := []edge{newEdge(0, 0, 1), newEdge(1, 0, 0.334), newEdge(2, 0, 0.011), newEdge(3, 0, 0.004)}
	actual := make([]int, 4)
	for epoch := range 201 {
		for _, e := range o.sampleEdges(edges, epoch) {
			actual[e.head]++
		}
	}
	assert.Equal(t, []int{200, 67, 2, 0}, actual)
}
