package sparse

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/random"
)

// makeEdges returns edgesPerNode edges from each node: one to the next node, and the others at most maxOffset ahead. Values
// are below 0.1, and entries may be duplicates.
func makeEdges(n, edgesPerNode, maxOffset int) (entries []Entry) {
	rng := random.Stream(n, "test", maxOffset)
	for i := range n {
		offset := 1
		for range edgesPerNode {
			entries = append(entries, Entry{int32(i), int32((i + offset) % n), rng.Float64() / 10})
			offset = 1 + rng.IntN(maxOffset)
		}
	}
	return entries
}

func toDense(n int, entries []Entry) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for _, e := range entries {
		m.RawRowView(int(e.Row))[e.Column] += e.Value
	}
	return m
}

func makeGaussian(count, n int) [][]float64 {
	return slices.Collect(slices.Chunk(mltest.ToFloat64(mltest.NewGaussianRows(1, count, n).Data), n))
}

func TestMatrix_OperationsMatchDense(t *testing.T) {
	const n = 12
	entries := makeEdges(n, 6, n)
	m := New(n, entries, Sum)
	a := toDense(n, entries)
	var symmetric, identityMinus, permuted mat.Dense
	symmetric.Add(a, a.T())
	identityMinus.Sub(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), a)
	order := random.Stream(0, "test", 0).Perm(n)
	permuted.Apply(func(i, j int, _ float64) float64 { return a.At(order[i], order[j]) }, a)
	for name, c := range map[string]struct {
		actual   Matrix
		expected mat.Matrix
	}{
		"new":            {m, a},
		"transposed":     {m.Transposed(), a.T()},
		"symmetric":      {Symmetric(n, entries, Sum), &symmetric},
		"identity minus": {m.IdentityMinus(), &identityMinus},
		"permuted":       {m.Permute(order), &permuted},
	} {
		if actual := toDense(n, c.actual.Entries()); !mat.EqualApprox(actual, c.expected, 1e-15) {
			t.Errorf("%s: actual\n%.2f\nexpected\n%.2f", name, mat.Formatted(actual), mat.Formatted(c.expected))
		}
	}
}

// Both kernels must set y to a·m·x + b·z + c·y.
func TestStepRecurrence_MatchesMultiplyVector(t *testing.T) {
	const n, a, b, c = 30, 2, 3, 5
	m := New(n, makeEdges(n, 4, 9), Sum)
	set := makeGaussian(3*PanelWidth, n)
	x, y, z := set[:PanelWidth], set[PanelWidth:2*PanelWidth], set[2*PanelWidth:]
	toPanel := func(columns [][]float64) Panel {
		panel := make(Panel, n)
		panel.Load(columns)
		return panel
	}
	for _, stepRecurrence := range []func(y, x, z Panel, a, b, c float64){m.StepRecurrence, m.stepRecurrenceScalar} {
		result := toPanel(y)
		stepRecurrence(result, toPanel(x), toPanel(z), a, b, c)
		actual := vectors.New(PanelWidth, n)
		result.Store(actual)
		for column := range actual {
			expected := make([]float64, n)
			m.MultiplyVector(expected, x[column])
			for i, product := range expected {
				expected[i] = a*product + b*z[column][i] + c*y[column][i]
			}
			mltest.AssertNear(t, "y", actual[column], expected, 1e-14)
		}
	}
}

func TestSolve_HasSmallResidual(t *testing.T) {
	for _, c := range []struct{ n, edgesPerNode, maxOffset int }{
		{n: 1, edgesPerNode: 1, maxOffset: 1},
		{n: 5, edgesPerNode: 1, maxOffset: 1},     // A ring.
		{n: 300, edgesPerNode: 3, maxOffset: 4},   // A narrow band.
		{n: 600, edgesPerNode: 4, maxOffset: 60},  // A wide band.
		{n: 500, edgesPerNode: 4, maxOffset: 499}, // No band, so the factors fill in.
	} {
		n := c.n
		entries := makeEdges(n, c.edgesPerNode, c.maxOffset)
		for symmetric, w := range map[bool]Matrix{false: New(n, entries, Sum), true: Symmetric(n, entries, Sum)} {
			m := w.IdentityMinus()
			plan := testutil.Must(NewPlan(t.Context(), m, symmetric, math.Inf(1)))
			f := testutil.Must(plan.Factorise(t.Context(), m))
			for transposed, a := range map[bool]Matrix{false: m, true: m.Transposed()} {
				solutions := makeGaussian(3, n) // Solve overwrites the right-hand sides, which the loop below generates again.
				actual := make([]float64, n)
				f.Solve(solutions, transposed)
				for i, expected := range makeGaussian(3, n) {
					a.MultiplyVector(actual, solutions[i])
					mltest.AssertNear(t, fmt.Sprint(c, symmetric, transposed), actual, expected, 1e-13)
				}
			}
		}
	}
}

// makeGrid returns a side×side lattice graph.
func makeGrid(side int32) Matrix {
	var entries []Entry
	for i := range side {
		for j := range side - 1 {
			horizontal := Entry{Row: i*side + j, Column: i*side + j + 1, Value: 0.2}
			vertical := Entry{Row: j*side + i, Column: (j+1)*side + i, Value: 0.2}
			entries = append(entries, horizontal, vertical)
		}
	}
	return Symmetric(int(side*side), entries, Sum)
}

// In natural order, a grid's factor is a band matrix with side³ entries.
func TestNewPlan_ReducesFillOnGrid(t *testing.T) {
	const side, symmetric = 100, true
	const bandEntryCount = float64(side * side * side)
	m := makeGrid(side)
	plan := testutil.Must(NewPlan(t.Context(), m, symmetric, math.Inf(1)))
	assert.LessOrEqual(t, plan.EntryCount, bandEntryCount/4)
	assert.Nil(t, testutil.Must(NewPlan(t.Context(), m, symmetric, bandEntryCount/10)), "the plan exceeds maxEntries")
}

func TestEccentricity_ReachesOppositeCornerOfGrid(t *testing.T) {
	const side = 100
	assert.Equal(t, 2*(side-1), makeGrid(side).Eccentricity(0))
}

func TestShortestPaths_MatchGonum(t *testing.T) {
	for _, c := range []struct{ n, maxOffset, stride int }{
		{n: 2, maxOffset: 1, stride: 1},
		{n: 150, maxOffset: 5, stride: 1},
		{n: 200, maxOffset: 199, stride: 3}, // Every third node is a source.
	} {
		m := Symmetric(c.n, makeEdges(c.n, 3, c.maxOffset), math.Min)
		g := simple.NewWeightedUndirectedGraph(0, math.Inf(1))
		for _, e := range m.Entries() {
			g.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(e.Row), T: simple.Node(e.Column), W: e.Value})
		}
		var sources, seen []int
		for i := 0; i < c.n; i += c.stride {
			sources = append(sources, i)
		}
		const unit = 0.25
		err := m.BatchShortestPaths(t.Context(), sources, unit, func(batch []int, paths []Lanes) {
			for lane, offset := range batch {
				tree := path.DijkstraFrom(simple.Node(sources[offset]), g)
				actual := make([]float64, c.n)
				expected := make([]float64, c.n)
				for i := range expected {
					actual[i] = float64(paths[i][lane]) * unit
					expected[i] = tree.WeightTo(int64(i))
				}
				mltest.AssertNear(t, "one source", m.ShortestPaths(sources[offset]), expected, 1e-14)
				mltest.AssertNear(t, "many sources", actual, expected, 1e-6)
				seen = append(seen, sources[offset])
			}
		})
		require.NoError(t, err)
		assert.ElementsMatch(t, sources, seen)
	}
}

func TestRelaxEdges_MatchesScalar(t *testing.T) {
	actual := make([]Lanes, 4)
	rng := random.Stream(0, "test", 0)
	for i := range actual {
		actual[i] = Lanes(random.Uniform(rng, len(Lanes{}), 0, 1))
	}
	expected := slices.Clone(actual)
	columns := []int32{3, 1}
	lengths := []float32{0.2, 0.1}
	// The first relaxation decreases some distances, and repeating it changes nothing.
	for _, decreases := range []bool{true, false} {
		assert.Equal(t, decreases, relaxEdges(actual, 0, columns, lengths))
		assert.Equal(t, decreases, relaxEdgesScalar(expected, 0, columns, lengths))
		assert.Equal(t, expected, actual)
	}
}

func BenchmarkFactorGrid(b *testing.B) {
	const symmetric = true
	m := makeGrid(300).IdentityMinus()
	for b.Loop() {
		plan := testutil.Must(NewPlan(b.Context(), m, symmetric, math.Inf(1)))
		testutil.Must(plan.Factorise(b.Context(), m))
	}
}
