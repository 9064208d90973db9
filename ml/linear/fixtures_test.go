package linear

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/manifold"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

type labelledRows struct {
	rows   matrix.Rows
	labels []int32
}

// makeClasses returns three classes that differ in the last two columns. All columns also contain four non-Gaussian nuisance
// factors of larger variance.
func makeClasses(seed, n, d int) labelledRows {
	rows := mltest.NewGaussianRows(seed, n, d)
	labels := make([]int32, n)
	nuisances := mltest.NewGaussianRows(-1, 4, d) // The same directions for every seed.
	rng := random.Stream(seed, "nuisances", 0)
	for i := range labels {
		labels[i] = int32(i % 3)
		row := rows.Row(i)
		for k := range nuisances.Len() {
			size := float32(rng.ExpFloat64()) * float32(8-k)
			for j, v := range nuisances.Row(k) {
				row[j] += size * v
			}
		}
		// Class 1 is shifted in the last column, and class 2 in the column before it.
		if labels[i] > 0 {
			row[d-int(labels[i])] += 8
		}
	}
	return labelledRows{rows, labels}
}

// method fits one dataset. prepare builds the inputs that it shares with other methods, so that measurements can exclude
// them.
type method struct {
	name    string
	prepare func()
	fit     func(context.Context, Options) (*Model, error)
}

func buildGraph(t testing.TB, rows matrix.Rows) *manifold.Graph {
	neighborCount := max(1, min(10, rows.Len()/4))
	return testutil.Must(manifold.NewGraph(t.Context(), mltest.OpenCPU(t), rows, neighborCount, 0))
}

// findMethod returns the entry of listMethods with the given name.
func findMethod(t testing.TB, set labelledRows, name string) method {
	methods := listMethods(t, set)
	return methods[slices.IndexFunc(methods, func(m method) bool { return m.name == name })]
}

func listMethods(t testing.TB, set labelledRows) []method {
	d := mltest.OpenCPU(t)
	rows := set.rows
	graph := sync.OnceValue(func() *manifold.Graph { return buildGraph(t, rows) })
	none := func() {}
	prepareGraph := func() { graph() }
	return []method{
		{"pca", none, func(ctx context.Context, o Options) (*Model, error) { return PCA(ctx, d, rows, o) }},
		{"mds", none, func(ctx context.Context, o Options) (*Model, error) { return MDS(ctx, d, rows, o) }},
		{"ica", none, func(ctx context.Context, o Options) (*Model, error) { return ICA(ctx, d, rows, o) }},
		{"lpp", prepareGraph, func(ctx context.Context, o Options) (*Model, error) { return LPP(ctx, d, rows, graph(), o) }},
		{"npe", prepareGraph, func(ctx context.Context, o Options) (*Model, error) { return NPE(ctx, d, rows, graph(), o) }},
		{"rca", none, func(ctx context.Context, o Options) (*Model, error) {
			return RCA(ctx, d, rows, DrawChunklets(set.labels, 0, 0, o.Seed), o)
		}},
		{"itml", none, func(ctx context.Context, o Options) (*Model, error) {
			return ITML(ctx, d, rows, DrawPairs(set.labels, 0, o.Seed), o)
		}},
	}
}

func toFloat64Matrix(m matrix.Dense) *mat.Dense {
	return mat.NewDense(m.Len(), m.Cols, mltest.ToFloat64(m.Data))
}

// roundToFloat32 is the inverse of toFloat64Matrix.
func roundToFloat32(m mat.Matrix) matrix.Dense { return toFloat32Matrix(toHostMatrix[float64](m)) }

// multiplyRows returns a·b, computed in float64.
func multiplyRows(a, b matrix.Dense) matrix.Dense {
	return roundToFloat32(multiplyAll(toFloat64Matrix(a), toFloat64Matrix(b)))
}

// mapColumn returns a copy of rows with transform applied to the entries of one column.
func mapColumn(rows matrix.Dense, column int, transform func(row int, v float32) float32) matrix.Dense {
	out := matrix.Clone(rows)
	for i := range out.Len() {
		out.Row(i)[column] = transform(i, out.Row(i)[column])
	}
	return out
}

func encode(t *testing.T, m *Model, rows matrix.Rows) *mat.Dense {
	embeddings := testutil.Must(m.Encoder().Features(t.Context(), mltest.OpenCPU(t), rows))
	return toFloat64Matrix(embeddings)
}

func mustLink(a, b int) Pair   { return Pair{A: a, B: b, Must: true} }
func cannotLink(a, b int) Pair { return Pair{A: a, B: b} }

func splitColumns(m *mat.Dense) (out [][]float64) {
	for j := range m.RawMatrix().Cols {
		out = append(out, mat.Col(nil, j, m))
	}
	return out
}

func flatten(m mat.Matrix) []float64 { return mat.DenseCopyOf(m).RawMatrix().Data }

func makeIdentity(n int) []float64 {
	return flatten(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
}

func multiplyAll(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

func centreColumns(rows matrix.Dense) *mat.Dense {
	x := toFloat64Matrix(rows)
	for j, column := range splitColumns(x) {
		floats.AddConst(-stat.Mean(column, nil), column)
		x.SetCol(j, column)
	}
	return x
}

// assertNearUpToSign compares each column up to its sign, with a tolerance relative to that column.
func assertNearUpToSign(t *testing.T, actual, expected [][]float64, tolerance float64) {
	t.Helper()
	for j, column := range actual {
		floats.Scale(math.Copysign(1, floats.Dot(column, expected[j])), column)
		mltest.AssertNear(t, fmt.Sprint("coordinate ", j), column, expected[j], tolerance)
	}
}
