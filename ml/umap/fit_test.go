package umap

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/scores"
)

var defaultOptions = Options{Dimensions: 2, Neighbors: 15, MinDist: 0.1}

func makeOptions(change func(*Options)) Options {
	o := defaultOptions
	change(&o)
	return o
}

func loadLabels(part string) (out []int32) {
	for _, label := range readIDX(part+"-labels-idx1-ubyte", 1).Data {
		out = append(out, int32(label))
	}
	return out
}

// scoreNeighborCount is the k of the trustworthiness and k-NN scores.
const scoreNeighborCount = 5

func computeTrustworthiness(t *testing.T, d *device.Device, rows, embeddings matrix.Rows) float64 {
	rowSpace := testutil.Must(scores.NewSpace(t.Context(), d, rows, scoreNeighborCount))
	embeddingSpace := testutil.Must(scores.NewSpace(t.Context(), d, embeddings, scoreNeighborCount))
	return testutil.Must(rowSpace.Trustworthiness(t.Context(), embeddingSpace))
}

func TestFit_MatchesUmapLearnQuality(t *testing.T) {
	const n = 1500
	d := mltest.OpenCPU(t)
	train := loadImages("train")
	test := loadImages("t10k")
	train.Data = train.Data[:n*train.Cols]
	for _, expected := range mltest.LoadReference[reference](t).Quality {
		m := testutil.Must(Fit(t.Context(), d, train, makeOptions(func(o *Options) { o.Dimensions = expected.Dimensions })))
		trustworthiness := computeTrustworthiness(t, d, train, m.Embedding)
		knn := testutil.Must(scores.NewKNN(m.Embedding, loadLabels("train")[:n]))
		embeddings := testutil.Must(m.Transform(t.Context(), d, train, test))
		accuracy := testutil.Must(knn.Accuracy(t.Context(), d, embeddings, loadLabels("t10k"), []int{scoreNeighborCount}))[0]
		assert.GreaterOrEqual(t, trustworthiness, expected.Trustworthiness-0.005)
		// One accuracy on 1,000 rows has a sampling error of 1.5 percentage points; this allows twice that.
		assert.GreaterOrEqual(t, accuracy, expected.Accuracy-3)
	}
}

// Each case is at most two-dimensional, so a 2-D embedding can preserve its neighbourhoods.
func TestFit_PreservesNeighborsOfDegenerateRows(t *testing.T) {
	const n, width = 400, 10
	fill := func(row []float32, value float32) {
		for j := range row {
			row[j] = value
		}
	}
	// makePlane returns an editRow that scales the first two columns and zeroes the others.
	makePlane := func(scale float32) func(int, []float32) {
		return func(_ int, row []float32) {
			row[0] *= scale
			row[1] *= scale
			clear(row[2:])
		}
	}
	for _, c := range []struct {
		name, warning string
		// editRow modifies Gaussian row i in place.
		editRow func(i int, row []float32)
	}{
		{name: "constant columns", editRow: func(_ int, row []float32) { row[2] = 7; clear(row[3:]) }},
		{name: "huge", editRow: makePlane(1e37)},
		{name: "tiny", editRow: makePlane(1e-37)},
		{name: "a line", editRow: func(i int, row []float32) { fill(row, float32(i)) }},
		{name: "an outlier", editRow: func(i int, row []float32) {
			clear(row[2:])
			if i == 0 {
				fill(row[2:], 1e30)
			}
		}},
		{name: "four copies of each row", warning: "300 of 400 rows repeat", editRow: func(i int, row []float32) { fill(row, float32(i/4)) }},
		{name: "four distant planes", warning: "in 4 pieces", editRow: func(i int, row []float32) { fill(row[2:], float32(i%4)*100) }},
		{name: "two concentric rings", warning: "in 2 pieces", editRow: func(i int, row []float32) {
			radius := float64(1 + i%2)
			sin, cos := math.Sincos(float64(i) * 2 * math.Pi / n)
			clear(row)
			row[0], row[1] = float32(sin*radius), float32(cos*radius)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := mltest.OpenCPU(t)
			rows := mltest.NewGaussianRows(1, n, width)
			for i := range n {
				c.editRow(i, rows.Row(i))
			}
			m := testutil.Must(Fit(t.Context(), d, rows, defaultOptions))
			if c.warning == "" {
				assert.Empty(t, m.Warnings)
			} else {
				assert.Contains(t, strings.Join(m.Warnings, "\n"), c.warning)
			}
			assert.GreaterOrEqual(t, computeTrustworthiness(t, d, rows, m.Embedding), 0.98)
		})
	}
}

func TestFit_SeparatesFewRows(t *testing.T) {
	d := mltest.OpenCPU(t)
	for _, n := range []int{2, 3, 5, 14} {
		for _, dimensions := range []int{1, 2, 128} {
			rows := mltest.NewGaussianRows(1, n, 1+n%3)
			m := testutil.Must(Fit(t.Context(), d, rows, makeOptions(func(o *Options) { o.Dimensions = dimensions })))
			embeddings := testutil.Must(m.Transform(t.Context(), d, rows, mltest.NewGaussianRows(2, 3, rows.Cols)))
			label := fmt.Sprintf("%d rows in %d dimensions", n, dimensions)
			distinctEmbeddings := testutil.Must(distinct.New(t.Context(), m.Embedding))
			assert.Equal(t, n, distinctEmbeddings.Len(), label)
			assert.True(t, embeddings.Finite(), label)
			require.Len(t, m.Warnings, 1, label)
			assert.Contains(t, m.Warnings[0], fmt.Sprintf("only %d distinct rows", n))
		}
	}
}

func TestFitAndTransform_DependOnlyOnRowsAndSeed(t *testing.T) {
	const newCount = 40
	d := mltest.OpenCPU(t)
	twoThreads := testutil.Must(device.Open("cpu", 2))
	defer twoThreads.Close()
	// The neighbour search is approximate above 8,192 rows.
	for name, n := range map[string]int{"exact search": 200, "approximate search": 8300} {
		t.Run(name, func(t *testing.T) {
			allRows := mltest.MakeRows(n+newCount, 12, func(_, col int, v float32) float32 { return v / float32(1+col*col) })
			rows := allRows.Slice(0, n)
			queries := allRows.Slice(n-1, n+newCount) // Query 0 is the last training row.
			fit := func(d *device.Device, rows matrix.Dense, seed int) *Model {
				options := defaultOptions
				options.Epochs = 30
				options.Seed = seed
				return testutil.Must(Fit(t.Context(), d, rows, options))
			}
			transform := func(m *Model, queries matrix.Dense) matrix.Dense {
				return testutil.Must(m.Transform(t.Context(), d, rows, queries))
			}
			m := fit(d, rows, 0)
			file := testutil.Must(m.Marshal())
			assert.Equal(t, file, testutil.Must(fit(twoThreads, rows, 0).Marshal()), "two threads")
			reversed := fit(d, mltest.ReverseRows(rows), 0).Embedding
			assert.Equal(t, m.Embedding, mltest.ReverseRows(reversed), "training rows reversed")
			assert.NotEqual(t, m.Embedding, fit(d, rows, 1).Embedding, "another seed")

			expected := transform(m, queries)
			reversed = transform(testutil.Must(Unmarshal(file)), mltest.ReverseRows(queries))
			assert.Equal(t, expected, mltest.ReverseRows(reversed), "queries reversed, with the unmarshalled model")
			assert.Equal(t, expected.Slice(9, 10), transform(m, queries.Slice(9, 10)), "a single query")
			assert.Equal(t, m.Embedding.Row(n-1), expected.Row(0), "a training row")
		})
	}
}

func TestFitAndTransform_RejectInvalidInput(t *testing.T) {
	d := mltest.OpenCPU(t)
	rows := mltest.NewGaussianRows(1, 30, 3)
	withNaN := matrix.Dense{Cols: 3, Data: slices.Clone(rows.Data)}
	withNaN.Row(4)[1] = float32(math.NaN())
	m := testutil.Must(Fit(t.Context(), d, rows, defaultOptions))
	fit := func(rows matrix.Dense, o Options) error { _, err := Fit(t.Context(), d, rows, o); return err }
	transform := func(trainingRows, rows matrix.Dense) error {
		_, err := m.Transform(t.Context(), d, trainingRows, rows)
		return err
	}
	for _, c := range []struct {
		actual   error
		expected string
	}{
		{fit(withNaN, defaultOptions), "row 4 holds NaN"},
		{fit(matrix.New(0, 3), defaultOptions), "the 0 input rows have 0"},
		{fit(matrix.New(50, 3), defaultOptions), "2 distinct rows, but the 50 input rows have 1"},
		{fit(rows, makeOptions(func(o *Options) { o.Dimensions = 0 })), "dimensions is 0"},
		{fit(rows, makeOptions(func(o *Options) { o.Neighbors = 1 })), "neighbors is 1"},
		{fit(rows, makeOptions(func(o *Options) { o.MinDist = math.NaN() })), "min_dist is NaN"},
		{fit(rows, makeOptions(func(o *Options) { o.Epochs = -1 })), "epochs is -1"},
		{transform(rows, withNaN), "row 4 holds NaN"},
		{transform(rows, matrix.New(1, 4)), "4 columns"},
		{transform(mltest.ReverseRows(rows), rows), "from the model's training rows"},
	} {
		assert.ErrorContains(t, c.actual, c.expected)
	}
}

func TestFit_StopsAtDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := Fit(ctx, mltest.OpenCPU(t), mltest.NewGaussianRows(1, 100, 3), makeOptions(func(o *Options) { o.Epochs = 1e9 }))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
