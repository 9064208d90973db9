package eigen

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/internal/vectors"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/sparse"
)

// makeRingWeights returns weights whose rows sum to 1. Each node has an edge to the next on a ring, and three to random
// nodes at most maxOffset away.
func makeRingWeights(n, maxOffset int, minWeight float64) sparse.Matrix {
	rng := random.Stream(n, "test", maxOffset)
	var entries []sparse.Entry
	for i := range n {
		weights := mltest.ToFloat64(random.Uniform(rng, 3, minWeight, 0.3))
		for _, w := range weights {
			offset := rng.IntN(2*maxOffset+1) - maxOffset
			entries = append(entries, sparse.Entry{Row: int32(i), Column: int32((i + offset + n) % n), Value: w})
		}
		entries = append(entries, sparse.Entry{Row: int32(i), Column: int32((i + 1) % n), Value: 1 - weights[0] - weights[1] - weights[2]})
	}
	return sparse.New(n, entries, sparse.Sum)
}

func TestSmallest_BothSolversMatchDenseSolver(t *testing.T) {
	for _, c := range []struct{ n, maxOffset, count int }{
		{n: 2, maxOffset: 1, count: 1},     // The smallest problem.
		{n: 9, maxOffset: 2, count: 8},     // Every nonzero eigenpair.
		{n: 120, maxOffset: 3, count: 2},   // Sparse factors.
		{n: 120, maxOffset: 60, count: 3},  // Dense factors.
		{n: 150, maxOffset: 10, count: 30}, // Several panels.
	} {
		positiveWeights := sparse.Symmetric(c.n, makeRingWeights(c.n, c.maxOffset, 0.1).Entries(), sparse.Sum)
		for name, p := range map[string]Problem{
			"laplacian":      NewLaplacianProblem(positiveWeights),
			"reconstruction": NewReconstructionProblem(makeRingWeights(c.n, c.maxOffset, -0.2), 0),
		} {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				a := mat.NewDense(c.n, c.n, nil)
				full := &mat.Dense{}
				for _, e := range p.a.Entries() {
					a.Set(int(e.Row), int(e.Column), e.Value)
				}
				full.CloneFrom(a)
				if !p.symmetric {
					full.Mul(a.T(), a)
				}
				var dense mat.EigenSym
				dense.Factorize(mat.NewSymDense(c.n, full.RawMatrix().Data), false)
				iterated := testutil.Must(newSubspaceSolver(p, c.count, random.Stream(0, "test", 0)).solveWithoutFactors(t.Context()))
				plan := testutil.Must(sparse.NewPlan(t.Context(), p.a, p.symmetric, maxFactorEntries))
				inverted := testutil.Must(solveByInverse(t.Context(), p, plan, c.count, 0))
				automatic := testutil.Must(Smallest(t.Context(), p, c.count, 0))
				nonzeroValues := dense.Values(nil)[1:]
				for _, actual := range []Pairs{iterated, inverted, automatic} {
					mltest.AssertNear(t, "values", actual.Values, nonzeroValues[:c.count], 1e-8)
					assertEigenpairs(t, p.apply, actual, 1e-6)
				}
			})
		}
	}
}

// makeRing returns a cycle of n nodes with edge weights ½.
func makeRing(n int) sparse.Matrix {
	entries := make([]sparse.Entry, n)
	for i := range entries {
		entries[i] = sparse.Entry{Row: int32(i), Column: int32((i + 1) % n), Value: 0.5}
	}
	return sparse.Symmetric(n, entries, sparse.Sum)
}

// computeRingEigenvalue returns 1 - cos(2πk/n), an eigenvalue of multiplicity 2 of the Laplacian of makeRing(n). The
// reconstruction problem has its square.
func computeRingEigenvalue(k, n float64) float64 { return 2 * math.Pow(math.Sin(k*math.Pi/n), 2) }

// The smallest eigenvalue of the reconstruction problem is below the rounding error of the matrix.
func TestSmallest_ResolvesClusteredEigenvalues(t *testing.T) {
	const n = 40_000
	first := computeRingEigenvalue(1, n)
	second := computeRingEigenvalue(2, n)
	actual := testutil.Must(Smallest(t.Context(), NewLaplacianProblem(makeRing(n)), 3, 0))
	mltest.AssertNear(t, "laplacian", actual.Values, []float64{first, first, second}, 1e-6)
	actual = testutil.Must(Smallest(t.Context(), NewReconstructionProblem(makeRing(n), 0), 3, 0))
	mltest.AssertNear(t, "reconstruction", actual.Values, []float64{first * first, first * first, second * second}, 1e-6)
}

// Two rings joined by an edge of weight 1e-30 have a second numerical null vector, followed by each ring's own eigenpairs.
func TestSmallest_DeflatesNearNullVector(t *testing.T) {
	const n = 400
	entries := makeRing(n).Entries()
	for _, e := range makeRing(n / 2).Entries() {
		entries = append(entries, sparse.Entry{Row: e.Row + n, Column: e.Column + n, Value: e.Value})
	}
	entries = append(entries, sparse.Entry{Row: 0, Column: n, Value: 1e-30}, sparse.Entry{Row: n, Column: 0, Value: 1e-30})
	w := sparse.New(n+n/2, entries, sparse.Sum)
	gap := computeRingEigenvalue(1, n)
	for expected, p := range map[float64]Problem{gap: NewLaplacianProblem(w), gap * gap: NewReconstructionProblem(w, 0)} {
		actual := testutil.Must(Smallest(t.Context(), p, 3, 0))
		mltest.AssertNear(t, "values", actual.Values, []float64{0, expected, expected}, 1e-6)
		assertEigenpairs(t, p.apply, actual, 1e-7)
	}
}

// The weights are biased away from the anchor, so the left null vector is about 1e-35 there.
func TestSmallest_ReplacesIllConditionedAnchor(t *testing.T) {
	const n = 200
	var entries []sparse.Entry
	for i := range int32(n) {
		entries = append(entries, sparse.Entry{Row: i, Column: max(i-1, 0), Value: 0.4},
			sparse.Entry{Row: i, Column: min(i+1, n-1), Value: 0.6})
	}
	p := NewReconstructionProblem(sparse.New(n, entries, sparse.Sum), 0)
	assertEigenpairs(t, p.apply, testutil.Must(Smallest(t.Context(), p, 2, 0)), 1e-7)
}

// A long ring has too small a spectral gap for initialDegreeBudget.
func TestSubspaceSolver_ReportsNonConvergence(t *testing.T) {
	solver := newSubspaceSolver(NewLaplacianProblem(makeRing(3000)), 2, random.Stream(0, "test", 0))
	converged := testutil.Must(solver.iterate(t.Context(), smallestTolerance, initialDegreeBudget))
	assert.False(t, converged)
}

func TestPseudoInverse_ReportsInaccurateFactors(t *testing.T) {
	const n = 3000
	p := NewLaplacianProblem(makeRing(n))
	plan := testutil.Must(sparse.NewPlan(t.Context(), p.a, p.symmetric, maxFactorEntries))
	inverse := testutil.Must(newPseudoInverse(t.Context(), p, plan, 0))
	inverse.anchor++ // The factors no longer match the regularised matrix.
	assert.ErrorIs(t, inverse.apply(vectors.New(1, n), [][]float64{p.NullVector}), ErrNotConverged)
}

func BenchmarkSmallest(b *testing.B) {
	for name, p := range map[string]Problem{"narrow": NewReconstructionProblem(makeRingWeights(20_000, 30, 0), 0),
		"wide": NewReconstructionProblem(makeRingWeights(20_000, 10_000, 0), 0)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				testutil.Must(Smallest(b.Context(), p, 2, 0))
			}
		})
	}
}
