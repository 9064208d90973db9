package scores

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

func buildGeodesics(t testing.TB, rows matrix.Rows, neighbors, sources int) *Geodesics {
	return testutil.Must(NewGeodesics(t.Context(), mltest.OpenCPU(t), rows, neighbors, sources, 0))
}

func TestCorrelation_MatchesSciPy(t *testing.T) {
	expected, rows, embeddings := loadLabelFreeReference(t)
	duplicateSomeRows := func(m matrix.Dense) matrix.Dense {
		return matrix.Dense{Cols: m.Cols, Data: slices.Concat(m.Slice(5, 30).Data, m.Data)}
	}
	var actual, withRepeats []float64
	for _, k := range expected.GraphKs {
		actual = append(actual, buildGeodesics(t, rows, k, rows.Len()).Correlation(embeddings))
		geodesics := buildGeodesics(t, duplicateSomeRows(rows), k, rows.Len())
		withRepeats = append(withRepeats, geodesics.Correlation(duplicateSomeRows(embeddings)))
	}
	mltest.AssertNear(t, "correlation", actual, expected.Correlation, 1e-7)
	mltest.AssertNear(t, "with repeated rows", withRepeats, expected.Correlation, 1e-7)
}

// The chart, arc length and height, is an isometry of the roll. The cases run concurrently to test that Correlation allows it.
func TestCorrelation_IsHighOnlyForSwissRollChart(t *testing.T) {
	rng := random.Stream(0, "roll", 0)
	rows := matrix.New(0, 3)
	chart := matrix.New(0, 2)
	projection := matrix.New(0, 2)
	for range 2 * GeodesicSampleSize {
		angle := 1.5 * math.Pi * (1 + 2*rng.Float64())
		height := 21 * rng.Float32()
		x, z := float32(angle*math.Cos(angle)), float32(angle*math.Sin(angle))
		rows.Data = append(rows.Data, x, height, z)
		projection.Data = append(projection.Data, x, z)
		arcLength := float32(angle*math.Hypot(1, angle)+math.Asinh(angle)) / 2
		chart.Data = append(chart.Data, arcLength, height)
	}
	g := buildGeodesics(t, rows, 10, 50)
	var group sync.WaitGroup
	for _, c := range []struct {
		name       string
		embeddings matrix.Dense
		low, high  float64
	}{
		{"chart", chart, 0.999, 1},
		{"projection", projection, 0.1, 0.5},
		{"unrelated", mltest.NewGaussianRows(0, rows.Len(), 2), -0.05, 0.05},
	} {
		group.Go(func() {
			if actual := g.Correlation(c.embeddings); !(c.low <= actual && actual <= c.high) {
				t.Errorf("%s: actual %v, expected %v to %v", c.name, actual, c.low, c.high)
			}
		})
	}
	group.Wait()
}

func TestCorrelation_HandlesDegenerateInput(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		name             string
		rows, embeddings []float32
		expected         float64
	}{
		{"three rows", []float32{0, 1, 3}, []float32{0, -2, -6}, 1},
		{"three rows, two swapped", []float32{0, 1, 3}, []float32{0, 3, 1}, -1},
		{"a disconnected graph", []float32{0, 1, 100, 102}, []float32{0, 1, 100, 102}, 1},
		{"collapsed embeddings", []float32{0, 1, 3}, []float32{7, 7, 7}, nan},
		{"an infinite embedding", []float32{0, 1, 3}, []float32{0, 1, float32(math.Inf(1))}, nan},
		{"too few embeddings", []float32{0, 1, 3}, []float32{0, 1}, nan},
		{"two distinct rows", []float32{0, 0.1, 0.1}, []float32{0, 0.3, 0.3}, nan},
		{"equal rows", []float32{2, 2, 2}, []float32{0, 1, 3}, nan},
		{"one row", []float32{2}, []float32{0}, nan},
		{"no rows", nil, nil, nan},
	} {
		actual := buildGeodesics(t, matrix.Dense{Cols: 1, Data: c.rows}, 1, 10).Correlation(matrix.Dense{Cols: 1, Data: c.embeddings})
		assert.InDelta(t, c.expected, actual, 1e-12, c.name) // InDelta treats two NaNs as equal.
	}
}

func TestNewGeodesics_RejectsInvalidInput(t *testing.T) {
	valid, withNaN := mltest.NewGaussianRows(1, 10, 2), mltest.NewGaussianRows(1, 10, 2)
	withNaN.Data[3] = float32(math.NaN())
	for _, c := range []struct {
		rows               matrix.Dense
		neighbors, sources int
		expected           string
	}{{valid, 0, 5, "not 0 and 5"}, {valid, 5, 0, "not 5 and 0"}, {withNaN, 5, 5, "holds NaN"}} {
		_, err := NewGeodesics(t.Context(), mltest.OpenCPU(t), c.rows, c.neighbors, c.sources, 0)
		assert.ErrorContains(t, err, c.expected)
	}
}

func BenchmarkLabelFree(b *testing.B) {
	for _, size := range []struct{ rows, cols, dimensions int }{{1000, 784, 2}, {2000, 784, 2}, {1000, 784, 128}, {1000, 30, 2}} {
		d := mltest.OpenCPU(b)
		rows := mltest.NewGaussianRows(0, size.rows, size.cols)
		embeddings := mltest.NewGaussianRows(1, size.rows, size.dimensions)
		g := buildGeodesics(b, rows, 10, 100)
		for _, c := range []struct {
			name string
			run  func()
		}{
			{"neighborhoods", func() { computeNeighborhoodScores(b, rows, embeddings, 10) }},
			{"graph", func() { testutil.Must(NewGeodesics(b.Context(), d, rows, 10, 100, 0)) }},
			{"correlation", func() { g.Correlation(embeddings) }},
		} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", size.rows, size.cols, size.dimensions, c.name), func(b *testing.B) {
				for b.Loop() {
					c.run()
				}
			})
		}
	}
}
