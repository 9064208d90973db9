package manifold

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// assertWarning checks that a warning of m contains expected, or that m has no warnings if expected is empty.
func assertWarning(t *testing.T, m *Model, expected string) {
	t.Helper()
	if expected == "" {
		assert.Empty(t, m.Warnings, m.Method)
		return
	}
	assert.Contains(t, strings.Join(m.Warnings, "\n"), expected, m.Method)
}

// absCorrelation returns the absolute value of Pearson's correlation.
func absCorrelation(a, b []float64) float64 { return math.Abs(stat.Correlation(a, b, nil)) }

// Every method's first coordinate must follow the roll's arc length, for training rows and new rows. Isomap is an isometry, so
// its second coordinate must also follow the height.
func TestFit_UnrollsSwissRoll(t *testing.T) {
	const trainingCount, newCount, minCorrelation = 1200, 100, 0.95
	d := mltest.OpenCPU(t)
	roll := makeSwissRoll(trainingCount + newCount)
	arcLengths, heights := extractColumn(roll.Chart, 0), extractColumn(roll.Chart, 1)
	rows := roll.Rows.(matrix.Dense).Slice(0, trainingCount)
	newRows := roll.Rows.(matrix.Dense).Slice(trainingCount, trainingCount+newCount)
	graph := testutil.Must(NewGraph(t.Context(), d, rows, 9, 0))
	for _, method := range methods {
		for _, landmarkCount := range []int{0, 70} {
			m := testutil.Must(method.fit(t.Context(), d, rows, graph, Options{Dimensions: 2, Landmarks: landmarkCount}))
			newEmbeddings := testutil.Must(m.Transform(t.Context(), d, rows, newRows))
			embeddings := matrix.Dense{Cols: 2, Data: slices.Concat(m.Embedding.Data, newEmbeddings.Data)}
			assert.Empty(t, m.Warnings, method.name)
			assert.GreaterOrEqual(t, absCorrelation(extractColumn(embeddings, 0), arcLengths), minCorrelation, method.name)
			if m.Method == MethodIsomap {
				assert.GreaterOrEqual(t, absCorrelation(extractColumn(embeddings, 1), heights), minCorrelation)
				assert.Equal(t, landmarkCount, m.Landmarks)
			}
		}
	}
}

// In a complete graph, shortest paths are Euclidean distances, which classical MDS preserves.
func TestIsomap_PreservesDistancesOnCompleteGraph(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 45, 3)
	const neighborCount = 100 // More than there are rows, which makes the graph complete.
	g := testutil.Must(NewGraph(t.Context(), d, rows, neighborCount, 0))
	for _, landmarks := range []int{0, 7} {
		m := testutil.Must(Isomap(t.Context(), d, rows, g, Options{Dimensions: 5, Landmarks: landmarks}))
		assertWarning(t, m, "only 45 distinct rows, so it is 44")
		assertWarning(t, m, "span only 3 of the 5 dimensions")
		var actual, expected []float64
		for i := range rows.Len() {
			for j := range i {
				actual = append(actual, matrix.SquaredDistance(m.Embedding.Row(i), m.Embedding.Row(j)))
				expected = append(expected, matrix.SquaredDistance(rows.Row(i), rows.Row(j)))
			}
		}
		mltest.AssertNear(t, "squared distances", actual, expected, 1e-5)
	}
}

// On a ring, a new row shares all but one of its 20 neighbours with the adjacent training row.
func TestLaplacian_NystromPreservesRadius(t *testing.T) {
	const n, neighborCount = 100, 20
	// makeRing returns n evenly spaced points on the unit circle, rotated by shift times their spacing.
	makeRing := func(shift float64) matrix.Dense {
		ring := matrix.Dense{Cols: 2}
		for i := range n {
			sin, cos := math.Sincos((float64(i) + shift) * 2 * math.Pi / n)
			ring.Data = append(ring.Data, float32(sin), float32(cos))
		}
		return ring
	}
	d := mltest.OpenCPU(t)
	rows := makeRing(0)
	graph := testutil.Must(NewGraph(t.Context(), d, rows, neighborCount, 0))
	m := testutil.Must(Laplacian(t.Context(), d, rows, graph, Options{Dimensions: 2}))
	newEmbeddings := testutil.Must(m.Transform(t.Context(), d, rows, makeRing(0.5)))
	// The embeddings lie on a circle. Without the Nyström divisor, the mean of the neighbours would be 6% inside it.
	mltest.AssertNear(t, "squared radii", newEmbeddings.SquaredNorms(), m.Embedding.SquaredNorms(), 0.025)
}

func TestFit_InvariantToScaleOffsetAndDuplicates(t *testing.T) {
	const n = 150
	// These values have so few significant bits that every transformation below is exact in float32.
	original := mltest.MakeRows(n, 3, func(_, col int, v float32) float32 { return float32(math.Round(float64(v) * 4096 / float64(1+col))) })
	d := mltest.OpenCPU(t)
	for _, method := range methods {
		fit := func(rows matrix.Dense) *Model {
			graph := testutil.Must(NewGraph(t.Context(), d, rows, 8, 0))
			return testutil.Must(method.fit(t.Context(), d, rows, graph, Options{Dimensions: 2}))
		}
		expected := fit(original).Embedding
		for _, c := range []struct {
			name, warning string
			rows, cols    int
			scale, offset float32
		}{
			{name: "constant columns", rows: n, cols: 5, scale: 1, offset: 7},
			{name: "more columns than rows", rows: n, cols: 200, scale: 1},
			{name: "huge", rows: n, cols: 3, scale: 0x1p110},
			{name: "tiny", rows: n, cols: 12, scale: 0x1p-120},
			{name: "far from 0", rows: n, cols: 12, scale: 1, offset: 8e6},
			{name: "more copies than neighbours", rows: 12 * n, cols: 3, scale: 1, warning: "1650 of 1800 rows repeat"},
		} {
			t.Run(method.name+"/"+c.name, func(t *testing.T) {
				m := fit(mltest.MakeRows(c.rows, c.cols, func(row, col int, _ float32) float32 {
					if col >= original.Cols {
						return c.offset
					}
					return original.Row(row % n)[col]*c.scale + c.offset
				}))
				assertWarning(t, m, c.warning)
				actual := mltest.ToFloat64(m.Embedding.Slice(c.rows-n, c.rows).Data)
				if m.Method == MethodIsomap { // Only Isomap's embeddings have the units of the rows.
					floats.Scale(1/float64(c.scale), actual)
				}
				mltest.AssertNear(t, "embeddings", actual, mltest.ToFloat64(expected.Data), 1e-4)
			})
		}
	}
}

func TestFit_WarnsOnDegenerateGraphs(t *testing.T) {
	d := mltest.OpenCPU(t)
	// Row 0 lies between two clusters. It has edges to both, and no incoming edge.
	dumbbell := mltest.NewGaussianRows(1, 61, 3)
	for i := range dumbbell.Len() {
		if i%2 == 0 {
			dumbbell.Row(i)[0] -= 20
		} else {
			dumbbell.Row(i)[0] += 20
		}
	}
	clear(dumbbell.Row(0))
	outlier := mltest.NewGaussianRows(1, 100, 3)
	for j := range outlier.Row(0) {
		outlier.Row(0)[j] *= 1e30
	}
	for _, c := range []struct {
		name      string
		rows      matrix.Dense
		neighbors int
		// warnings holds a part of the expected warning of Isomap, Laplacian and LLE, in that order; "" means no warning.
		warnings [3]string
	}{
		{"sink components", dumbbell, 12, [3]string{"", "nearly cut", "2 groups of rows have all their neighbours"}},
		{"two components", makeClusters(2, 40, 3), 6, [3]string{"in 2 pieces", "part 40 of 80 distinct rows", "part 40 of 80 distinct rows"}},
		{"many components", makeClusters(300, 4, 3), 3, [3]string{"in 300 pieces", "in 300 pieces", "in 300 pieces"}},
		{"one neighbour", mltest.NewGaussianRows(1, 500, 2), 1, [3]string{"pieces", "pieces", "groups of rows"}},
		{"an outlier", outlier, 8, [3]string{"span only 1 of the 2", "", ""}},
		{"three rows", mltest.NewGaussianRows(1, 3, 2), 10, [3]string{"only 3", "only 3", "only 3"}},
	} {
		g := testutil.Must(NewGraph(t.Context(), d, c.rows, c.neighbors, 0))
		for i, method := range methods {
			t.Run(c.name+"/"+method.name, func(t *testing.T) {
				m := testutil.Must(method.fit(t.Context(), d, c.rows, g, Options{Dimensions: 2}))
				assertWarning(t, m, c.warnings[i])
				testutil.Must(m.Transform(t.Context(), d, c.rows, mltest.NewGaussianRows(3, 5, c.rows.Cols)))
				assert.True(t, m.Embedding.Finite())
				assert.Greater(t, stat.StdDev(extractColumn(m.Embedding, 0), nil), 1e-3, "the first coordinate collapsed")
			})
		}
	}
}

func TestFitAndTransform_AreDeterministic(t *testing.T) {
	const n, newCount, maxFileBytesPerRow = 600, 40, 200
	d := mltest.OpenCPU(t)
	twoThreads := testutil.Must(device.Open("cpu", 2))
	defer twoThreads.Close()
	allRows := mltest.MakeRows(n+newCount, 12, func(_, col int, v float32) float32 { return v / float32(1+col) })
	rows := allRows.Slice(0, n)
	queries := allRows.Slice(n-1, n+newCount) // Query 0 is the last training row.
	for _, method := range methods {
		t.Run(method.name, func(t *testing.T) {
			fit := func(d *device.Device, rows matrix.Dense, seed int) *Model {
				graph := testutil.Must(NewGraph(t.Context(), d, rows, 10, seed))
				return testutil.Must(method.fit(t.Context(), d, rows, graph, Options{Dimensions: 3, Seed: seed}))
			}
			transform := func(m *Model, queries matrix.Dense) matrix.Dense {
				return testutil.Must(m.Transform(t.Context(), d, rows, queries))
			}
			m := fit(d, rows, 0)
			file := testutil.Must(m.Marshal())
			assert.Equal(t, file, testutil.Must(fit(twoThreads, rows, 0).Marshal()), "two threads")
			assert.LessOrEqual(t, len(file), maxFileBytesPerRow*n, "the file must not hold an [n, n] matrix")
			reversed := fit(d, mltest.ReverseRows(rows), 0).Embedding
			assert.Equal(t, m.Embedding, mltest.ReverseRows(reversed), "training rows reversed")
			mltest.AssertNear(t, "another seed", fit(d, rows, 1).Embedding.Data, m.Embedding.Data, 1e-4)

			expected := transform(m, queries)
			reversed = transform(testutil.Must(Unmarshal(file)), mltest.ReverseRows(queries))
			assert.Equal(t, expected, mltest.ReverseRows(reversed), "queries reversed, with the unmarshalled model")
			assert.Equal(t, expected.Slice(9, 10), transform(m, queries.Slice(9, 10)), "a single query")
			assert.Equal(t, m.Embedding.Row(n-1), expected.Row(0), "a training row")
			assert.Zero(t, transform(m, queries.Slice(0, 0)).Len(), "no queries")
		})
	}
}

func TestIsomap_WorksWithApproximateSearch(t *testing.T) {
	const n = MaxExactRows + 1
	d := mltest.OpenCPU(t)
	all := mltest.MakeRows(n+20, 9, func(_, col int, v float32) float32 { return v / float32(1+col*col) })
	rows := all.Slice(0, n)
	queries := all.Slice(n-1, n+20) // Query 0 is the last training row.
	graph := testutil.Must(NewGraph(t.Context(), d, rows, 10, 0))
	m := testutil.Must(Isomap(t.Context(), d, rows, graph, Options{Dimensions: 1, Landmarks: 32}))
	embeddings := testutil.Must(m.Transform(t.Context(), d, rows, queries))
	mltest.AssertNear(t, "a training row", embeddings.Row(0), m.Embedding.Row(n-1), 0)
	// Column 0 has the largest variance, so the embedding must follow it.
	assert.GreaterOrEqual(t, absCorrelation(extractColumn(m.Embedding, 0), extractColumn(rows, 0)), 0.9)
	assert.GreaterOrEqual(t, absCorrelation(extractColumn(embeddings, 0), extractColumn(queries, 0)), 0.9)
}

func TestCountLandmarks_AppliesDefaultsAndLimit(t *testing.T) {
	assert.Equal(t, maxAllPairsNodes, CountLandmarks(maxAllPairsNodes, Options{Dimensions: 2}))
	assert.Equal(t, defaultLandmarkCount, CountLandmarks(maxAllPairsNodes+1, Options{Dimensions: 2}))
	assert.Equal(t, 3000, CountLandmarks(60_000, Options{Dimensions: 300}), "10 landmarks per dimension")
	assert.Equal(t, 40, CountLandmarks(500, Options{Dimensions: 2, Landmarks: 40}))
	assert.Equal(t, 500, CountLandmarks(500, Options{Dimensions: 2, Landmarks: 9999}))
}

func extractError[T any](_ T, err error) error { return err }

func TestFitAndTransform_RejectInvalidInput(t *testing.T) {
	ctx := t.Context()
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 30, 3)
	nonFinite := matrix.Clone(rows)
	nonFinite.Row(4)[0] = float32(math.Inf(1))
	huge := mltest.MakeRows(30, 40, func(row, _ int, _ float32) float32 { return float32(row) * 1e37 })
	g := testutil.Must(NewGraph(ctx, d, rows, 5, 0))
	m := testutil.Must(LLE(ctx, d, rows, g, Options{Dimensions: 2}))
	corrupt := *g
	corrupt.NodeOfRow = []int{g.Len()} // One past the last node.
	for _, c := range []struct {
		actual   error
		expected string
	}{
		{extractError(NewGraph(ctx, d, nonFinite, 5, 0)), "row 4 holds NaN or an infinity"},
		{extractError(NewGraph(ctx, d, rows, 0, 0)), "neighbors is 0"},
		{extractError(NewGraph(ctx, d, matrix.New(50, 3), 5, 0)), "2 distinct rows, but the 50 input rows have 1"},
		{extractError(Laplacian(ctx, d, rows, g, Options{})), "dimensions are 0"},
		{extractError(LLE(ctx, d, rows, g, Options{Dimensions: 30})), "30 distinct rows allow at most 29"},
		{extractError(LLE(ctx, d, mltest.ReverseRows(rows), g, Options{Dimensions: 2})), "from those that the neighbour graph was built from"},
		{extractError(Isomap(ctx, d, rows, g, Options{Dimensions: 2, Landmarks: 2})), "landmarks is 2"},
		{extractError(Isomap(ctx, d, rows, g, Options{Dimensions: 2, Landmarks: -1})), "landmarks is -1"},
		{extractError(Isomap(ctx, d, huge, testutil.Must(NewGraph(ctx, d, huge, 5, 0)), Options{Dimensions: 1})), "scale the rows down"},
		{extractError(m.Transform(ctx, d, rows, nonFinite)), "row 4 holds NaN"},
		{extractError(m.Transform(ctx, d, rows, huge)), "40 columns"},
		{extractError(m.Transform(ctx, d, mltest.ReverseRows(rows), rows)), "from the model's training rows"},
		{extractError(Unmarshal(testutil.Must(g.Marshal()))), `no F32 tensor "embedding"`},
		{extractError(UnmarshalGraph(testutil.Must(m.Marshal()))), `no I32 tensor "source"`},
		{extractError(UnmarshalGraph(testutil.Must(corrupt.Marshal()))), "are inconsistent"},
	} {
		assert.ErrorContains(t, c.actual, c.expected)
	}
}

// countdownContext reports cancellation after Err has been called *remaining times.
type countdownContext struct {
	context.Context
	remaining *int
}

func (c countdownContext) Err() error {
	*c.remaining--
	if *c.remaining < 0 {
		return context.Canceled
	}
	return nil
}

// The test cancels each fit after a growing number of ctx.Err calls, until the fit finishes first. A complete fit must check
// ctx more than once per row.
func TestFit_StopsAtEveryCancellationCheck(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := makeHelix(300)
	g := testutil.Must(NewGraph(t.Context(), d, rows, 6, 0))
	for _, method := range methods {
		for checks := 0; ; checks += 1 + checks/20 {
			remaining := checks
			_, err := method.fit(countdownContext{t.Context(), &remaining}, d, rows, g, Options{Dimensions: 1})
			if err == nil && remaining >= 0 && checks > rows.Len() {
				break
			}
			require.ErrorIs(t, err, context.Canceled, "%s, after %d checks", method.name, checks)
		}
	}
}
