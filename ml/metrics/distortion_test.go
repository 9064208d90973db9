package metrics

import (
	"math"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/gmm"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

type measurement struct {
	exact, hutchinson float32
	// gradients holds the gradients of both estimates with respect to the scale factors.
	gradients []float32
	stats     Tally
}

// measureScaling measures a decoder whose Jacobian at row i is diag(scaleFactors[i]) and whose output is scaleFactors[i].
func measureScaling(t *testing.T, metric Metric, scaleFactors matrix.Dense) (m measurement) {
	program := testutil.Must(mltest.OpenCPU(t).Compile(nil, func(_, in []*graph.Node) []*graph.Node {
		s := in[0]
		p := NewPullback(metric, s, s, func(v *graph.Node) *graph.Node { return graph.Mul(v, graph.InsertAxes(s, 0)) })
		exact, hutchinson := p.ComputeExact(), p.EstimateHutchinson(in[1])
		gram, logScale := p.Gram()
		return []*graph.Node{exact, hutchinson, gram, logScale, autodiff.Gradient(exact, s)[0], autodiff.Gradient(hutchinson, s)[0]}
	}))
	defer program.Close()
	probes := mltest.NewGaussianRows(0, scaleFactors.Len(), scaleFactors.Cols)
	out := testutil.Must(program.Call(device.FromMatrix(scaleFactors), device.FromMatrix(probes)))
	exact, hutchinson, gram, logScale, exactGradient, hutchinsonGradient := out[0], out[1], out[2], out[3], out[4], out[5]
	m.stats.Add(gram.Data, logScale.Data, scaleFactors.Cols)
	m.exact, m.hutchinson = exact.Data[0], hutchinson.Data[0]
	m.gradients = slices.Concat(exactGradient.Data, hutchinsonGradient.Data)
	return m
}

// G is diag(scaleFactors)², and F = mean Tr(G²) / (mean Tr G)². Tally.Distortion is m·F - 1.
func TestPullback_MatchesKnownDistortions(t *testing.T) {
	for _, c := range []struct {
		name         string
		latent       int
		scaleFactors []float32
		expected     float32
	}{
		{"G = cI", 3, []float32{5, 5, 5}, 1.0 / 3},
		{"G = diag(1, 4)", 2, []float32{1, 2}, (1.0 + 16) / (5 * 5)},
		{"I and 4I", 2, []float32{1, 1, 2, 2}, (2.0 + 32) / 2 / (5 * 5)},
		{"a tiny G", 2, []float32{1e-12, 2e-12}, (1.0 + 16) / (5 * 5)},
	} {
		actual := measureScaling(t, Euclidean{}, matrix.Dense{Cols: c.latent, Data: slices.Repeat(c.scaleFactors, 20_000)})
		mltest.AssertNear(t, c.name+", exact", []float32{actual.exact}, []float32{c.expected}, 1e-4)
		mltest.AssertNear(t, c.name+", Hutchinson", []float32{actual.hutchinson}, []float32{c.expected}, 0.03)
		mltest.AssertNear(t, c.name+", tally", []float64{actual.stats.Distortion() + 1}, []float64{float64(c.latent) * float64(c.expected)}, 1e-6)
		assert.True(t, matrix.Dense{Cols: 1, Data: actual.gradients}.Finite(), "%s: the gradient is not finite", c.name)
	}
}

func TestPullback_ConstantDecoderHasZeroGradientAndNaNDistortion(t *testing.T) {
	actual := measureScaling(t, Euclidean{}, matrix.New(4, 2))
	assert.Equal(t, make([]float32, len(actual.gradients)), actual.gradients)
	assert.Zero(t, actual.exact)
	assert.Zero(t, actual.hutchinson)
	assert.True(t, math.IsNaN(actual.stats.Distortion()), "got distortion %v", actual.stats.Distortion())
}

// scaledMetric multiplies a metric by exp(logFactor).
type scaledMetric struct {
	Metric
	logFactor float64
}

func (s scaledMetric) At(x *graph.Node) (nets.JVP, *graph.Node) {
	jvp, logScale := s.Metric.At(x)
	return jvp, graph.AddScalar(logScale, s.logFactor)
}

func TestPullback_IsInvariantToMetricScale(t *testing.T) {
	mixture := &gmm.Model{Means: matrix.New(1, 2), Weights: []float64{1}, Variances: []float64{1}, Median: -3}
	metric := InverseDensity{Mixture: mixture, Epsilon: 2}
	scaleFactors := mltest.NewGaussianRows(1, 30, 2)
	expected := measureScaling(t, metric, scaleFactors)
	mltest.AssertNear(t, "tally", []float64{expected.stats.Distortion() + 1}, []float64{2 * float64(expected.exact)}, 1e-5)
	for _, logFactor := range []float64{-300, 3, 300} {
		actual := measureScaling(t, scaledMetric{metric, logFactor}, scaleFactors)
		mltest.AssertNear(t, "F", []float32{actual.exact, actual.hutchinson}, []float32{expected.exact, expected.hutchinson}, 1e-3)
		mltest.AssertNear(t, "gradients", actual.gradients, expected.gradients, 1e-3)
	}
}

func TestTally_MedianRank(t *testing.T) {
	for name, c := range map[string]struct {
		gram                  []float32
		rank, eigenvalueRatio float64
	}{
		"eigenvalues 4 and 1": {gram: []float32{4, 0, 0, 1}, rank: 2, eigenvalueRatio: 0.25},
		"proportional rows":   {gram: []float32{1, 2, 2, 4}, rank: 1, eigenvalueRatio: 0},
		"zero matrix":         {gram: []float32{0, 0, 0, 0}, rank: 0, eigenvalueRatio: 0},
	} {
		var stats Tally
		stats.Add(c.gram, []float32{0}, 2)
		rank, eigenvalueRatio := stats.MedianRank()
		assert.Equal(t, c.rank, rank, name)
		assert.InDelta(t, c.eigenvalueRatio, eigenvalueRatio, 1e-12, name)
	}
}

// One of four embeddings has e⁹⁰⁰ times the scale of the others, so the effective sample size is 1.
func TestTally_EffectiveShare(t *testing.T) {
	var stats Tally
	grams, logScales := []float32{1, 1, 1, 1}, []float32{900, 0, 0, 0}
	stats.Add(grams, logScales, 1)
	assert.Equal(t, 1.0/4, stats.EffectiveSampleFraction())
}
