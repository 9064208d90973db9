package linear

import (
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// assertWarnings checks that m has one warning per expected substring, in order.
func assertWarnings(t *testing.T, m *Model, expected ...string) {
	t.Helper()
	assert.True(t, slices.EqualFunc(m.Warnings, expected, strings.Contains), "actual warnings %q, expected %q", m.Warnings, expected)
}

func TestFit_InvariantToOffsetsConstantColumnsAndStorage(t *testing.T) {
	const n, d = 90, 9
	set := makeClasses(1, n, d)
	// Multiples of 1/64 stay exact in float32 after adding 2¹⁶.
	rows := mltest.MapEntries(set.rows.(matrix.Dense), func(_, _ int, v float32) float32 { return float32(math.Round(float64(v)*64)) / 64 })
	pixels := matrix.Pixels{Cols: d}
	asFloats := matrix.New(n, d)
	for _, v := range rows.Data {
		pixels.Data = append(pixels.Data, byte(max(0, min(255, 128+2*v))))
	}
	for i := range n {
		pixels.CopyRow(asFloats.Row(i), i)
	}
	padWithConstants := func(width int) matrix.Dense {
		return mltest.MapEntries(matrix.New(n, width), func(i, j int, _ float32) float32 {
			if j >= d {
				return 1e6 + float32(j)/7
			}
			return rows.Row(i)[j]
		})
	}
	for _, c := range []struct {
		name              string
		baseline, variant matrix.Rows
	}{
		{"a large offset", rows, mltest.MapEntries(rows, func(_, _ int, v float32) float32 { return v + 1<<16 })},
		{"constant columns", rows, padWithConstants(d + 3)},
		{"more constant columns than rows", rows, padWithConstants(200)},
		{"pixels", asFloats, pixels},
	} {
		baseline := listMethods(t, labelledRows{c.baseline, set.labels})
		for k, method := range listMethods(t, labelledRows{c.variant, set.labels}) {
			t.Run(c.name+"/"+method.name, func(t *testing.T) {
				o := Options{Dimensions: 2}
				actual := testutil.Must(method.fit(t.Context(), o))
				expected := testutil.Must(baseline[k].fit(t.Context(), o))
				// The mean is stored in float32, so its rounding error may shift all embeddings equally.
				centredEmbeddings := func(m *Model, rows matrix.Rows) []float64 {
					embeddings := roundToFloat32(encode(t, m, rows))
					return flatten(centreColumns(embeddings))
				}
				mltest.AssertNear(t, "embeddings", centredEmbeddings(actual, c.variant), centredEmbeddings(expected, c.baseline), 1e-4)
			})
		}
	}
}

// Every case has rank 3 once centred. Centring four distinct rows leaves three independent directions.
func TestFit_RejectsLatentAboveRank(t *testing.T) {
	makeRank3Rows := func(n, d int, offset float32) matrix.Dense {
		rows := multiplyRows(mltest.NewGaussianRows(1, n, 3), mltest.NewGaussianRows(2, 3, d))
		return mltest.MapEntries(rows, func(_, _ int, v float32) float32 { return v + offset })
	}
	fourRows := mltest.NewGaussianRows(1, 4, 20)
	for name, rows := range map[string]matrix.Dense{
		"three columns":     mltest.NewGaussianRows(1, 30, 3),
		"four rows":         fourRows,
		"duplicate rows":    {Cols: 20, Data: slices.Repeat(fourRows.Data, 2)[:7*20]}, // 7 rows, of which 4 are distinct.
		"dependent columns": makeRank3Rows(60, 10, 0),
		"with an offset":    makeRank3Rows(60, 10, 1000),
		"many columns":      makeRank3Rows(120, 100, 10),
		"wide":              makeRank3Rows(20, 500, 1000),
	} {
		labels := make([]int32, rows.Len())
		labels[0] = 1 // A second class gives ITML cannot-links.
		for _, method := range listMethods(t, labelledRows{rows, labels}) {
			t.Run(name+"/"+method.name, func(t *testing.T) {
				_, err := method.fit(t.Context(), Options{Dimensions: 4})
				assert.ErrorContains(t, err, "rank 3 once centred; lower latent to 3")
				assert.Equal(t, 3, testutil.Must(method.fit(t.Context(), Options{Dimensions: 3})).Rank())
			})
		}
	}
}

// Pixels that are nonzero in only a few images have tiny variances, and some are exactly linearly dependent.
func TestPCA_SparseColumnsDoNotInflateRank(t *testing.T) {
	source := mltest.NewGaussianRows(1, 200, 60)
	rows := mltest.MapEntries(source, func(i, j int, v float32) float32 {
		switch {
		case j < 30:
			return v
		case i == j%20 || i == (j+1)%20:
			return float32(math.Pow(0.6, float64(j-30)))
		}
		return 0
	})
	_, err := PCA(t.Context(), mltest.OpenCPU(t), rows, Options{Dimensions: 60})
	// The 30 dense columns have rank 30. The 30 sparse columns are multiples of 20 sums of adjacent indicator columns. Those
	// sums form a cycle of even length, so they have rank 19.
	assert.ErrorContains(t, err, "rank 49 ")
}

func TestFit_RejectsInvalidInput(t *testing.T) {
	valid := mltest.NewGaussianRows(1, 30, 3)
	infinite := mapColumn(valid, 1, func(int, float32) float32 { return float32(math.Inf(1)) })
	tinyColumn := mapColumn(valid, 1, func(_ int, v float32) float32 { return v * 1e-15 })
	offsetColumn := mapColumn(valid, 1, func(_ int, v float32) float32 { return v*0.7 + 1<<24 })
	subnormal := mltest.MapEntries(valid, func(_, _ int, v float32) float32 { return v * 1e-41 })
	for _, c := range []struct {
		rows     matrix.Dense
		o        Options
		expected string
	}{
		{valid, Options{}, "latent is 0"},
		{valid, Options{Dimensions: 2, Components: 1}, "components is 1"},
		{valid, Options{Dimensions: 2, Iterations: -1}, "iterations is -1"},
		{valid, Options{Dimensions: 2, Tolerance: math.NaN()}, "tolerance is NaN"},
		{valid, Options{Dimensions: 2, Shrinkage: 2}, "shrinkage is 2"},
		{valid, Options{Dimensions: 2, Gamma: math.Inf(1)}, "gamma is +Inf"},
		{valid.Slice(0, 1), Options{Dimensions: 1}, "at least 2 training rows"},
		{matrix.New(5, 3), Options{Dimensions: 1}, "rows are equal"},
		// At 2²⁴, adjacent float32 values are 2 apart.
		{matrix.Dense{Cols: 1, Data: []float32{1 << 24, 1<<24 + 2, 1 << 24}}, Options{Dimensions: 1}, "float32's rounding"},
		{infinite, Options{Dimensions: 1}, "column 2 holds a NaN or an infinity"},
		{tinyColumn, Options{Dimensions: 3}, "column 2 is ignored, as its spread"},
		{offsetColumn, Options{Dimensions: 3}, "column 2 is ignored, as it varies"},
		{subnormal, Options{Dimensions: 1}, "overflows float32"},
	} {
		_, err := ICA(t.Context(), mltest.OpenCPU(t), c.rows, c.o)
		assert.ErrorContains(t, err, c.expected)
	}
}

func TestFit_WideRowsAllocateNoSquareMatrix(t *testing.T) {
	const d = 10_000
	for _, method := range listMethods(t, makeClasses(1, 24, d)) {
		method.prepare()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		testutil.Must(method.fit(t.Context(), Options{Dimensions: 2}))
		runtime.ReadMemStats(&after)
		assert.LessOrEqual(t, after.TotalAlloc-before.TotalAlloc, uint64(d*d), "%s allocated over a byte per entry of a d×d matrix", method.name)
	}
}

func TestFit_StopsOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, method := range listMethods(t, makeClasses(1, 30, 4)) {
		_, err := method.fit(ctx, Options{Dimensions: 2})
		assert.ErrorIs(t, err, context.Canceled, method.name)
	}
}
