package gmm

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// fitMixture also passes the model through Marshal and Unmarshal.
func fitMixture(t testing.TB, rows matrix.Rows, components int, regularizer float64) *Model {
	m := testutil.Must(Fit(t.Context(), mltest.OpenCPU(t), rows, Options{Components: components, Regularizer: regularizer}))
	return testutil.Must(Unmarshal(testutil.Must(m.Marshal())))
}

func computeLogDensity(t *testing.T, m *Model, rows matrix.Dense) []float32 {
	program := testutil.Must(mltest.OpenCPU(t).Compile(nil,
		func(_, in []*graph.Node) []*graph.Node { return []*graph.Node{m.LogDensity(in[0])} }))
	defer program.Close()
	return testutil.Must(program.Call(device.FromMatrix(rows)))[0].Data
}

func TestFit_MatchesScikitLearn(t *testing.T) {
	expected := mltest.LoadReference[struct {
		Rows, Means, LogDensity []float32
		Weights, Variances      []float64
	}](t)
	rows := matrix.Dense{Cols: 5, Data: expected.Rows}
	actual := fitMixture(t, rows, 3, 1e-6)
	order := []int{0, 1, 2} // The reference lists the components by increasing variance.
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(actual.Variances[a], actual.Variances[b]) })
	// The reference runs EM to full convergence, whereas Fit stops at a change of 1e-3.
	mltest.AssertNear(t, "means", matrix.Gather(actual.Means, order).Data, expected.Means, 5e-3)
	for i, c := range order {
		mltest.AssertNear(t, "weight and variance", []float64{actual.Weights[c], actual.Variances[c]},
			[]float64{expected.Weights[i], expected.Variances[i]}, 1e-2)
	}
	sorted := slices.Sorted(slices.Values(expected.LogDensity))
	middle := len(sorted) / 2 // The number of rows is even.
	assert.InEpsilon(t, (sorted[middle-1]+sorted[middle])/2, actual.Median, 2e-3)

	reference := &Model{Means: matrix.Dense{Cols: 5, Data: expected.Means}, Weights: expected.Weights, Variances: expected.Variances}
	mltest.AssertNear(t, "log density", computeLogDensity(t, reference, rows), expected.LogDensity, 1e-5)
}

func TestFit_SinglePointVarianceEqualsRegularizer(t *testing.T) {
	actual := fitMixture(t, matrix.Dense{Cols: 1, Data: []float32{9999, 0}}, 2, 0.1)
	mltest.AssertNear(t, "variances", actual.Variances, []float64{0.1, 0.1}, 1e-9)
}

func TestFit_VariancesAreTranslationInvariant(t *testing.T) {
	rows := mltest.NewGaussianRows(0, 3000, 4)
	expected := fitMixture(t, rows, 1, 1e-6).Variances
	for i := range rows.Data {
		rows.Data[i] += 5000
	}
	mltest.AssertNear(t, "variances", fitMixture(t, rows, 1, 1e-6).Variances, expected, 1e-3)
}

func TestFit_DegenerateRowsGiveFiniteDensities(t *testing.T) {
	constantColumn := mltest.NewGaussianRows(0, 50, 3)
	for i := range constantColumn.Len() {
		constantColumn.Row(i)[1] = 7
	}
	for name, rows := range map[string]matrix.Dense{
		"a constant column":          constantColumn,
		"all rows equal":             {Cols: 3, Data: slices.Repeat([]float32{1, 2, 3}, 20)},
		"fewer points than clusters": {Cols: 1, Data: slices.Repeat([]float32{0, 1}, 20)},
	} {
		m := fitMixture(t, rows, 4, 1e-6)
		logDensities := matrix.Dense{Cols: 1, Data: computeLogDensity(t, m, rows)}
		assert.True(t, logDensities.Finite(), "%s: got log densities %v", name, logDensities.Data)
		assert.False(t, math.IsNaN(m.Median+m.Deviation), "%s: got median %v and deviation %v", name, m.Median, m.Deviation)
	}
}

func TestFit_RejectsMoreComponentsThanRows(t *testing.T) {
	_, err := Fit(t.Context(), mltest.OpenCPU(t), mltest.NewGaussianRows(0, 3, 2), Options{Components: 4, Regularizer: 1})
	assert.ErrorContains(t, err, "needs from 1 to 3 components")
}
