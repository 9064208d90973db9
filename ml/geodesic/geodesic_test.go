package geodesic

import (
	"context"
	"fmt"
	"math"
	"testing"

	. "github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/gmm"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
)

// conformal is the metric exp(logScale(x))·I.
type conformal func(x *Node) (logScale *Node)

func (c conformal) At(x *Node) (nets.JVP, *Node) { return func(t *Node) *Node { return t }, c(x) }

// newHalfPlaneMetric returns the hyperbolic metric I/y², times exp(shift).
func newHalfPlaneMetric(shift float64) conformal {
	return func(x *Node) *Node { return AddScalar(MulScalar(Log(sliceColumn(x, 1)), -2), shift) }
}

// newDiskMetric multiplies lengths by 20 inside a disk at the origin. The transition is about radius/100 wide.
func newDiskMetric(radius float64) conformal {
	return func(x *Node) *Node {
		inside := Logistic(MulScalar(OneMinus(DivScalar(ReduceSum(Square(x), 1), radius*radius)), 200))
		return MulScalar(inside, 2*math.Log(20))
	}
}

func newIdentityDecoder() nets.Frozen { return nets.Freeze(nets.Sequential{}, nil) }

// newReLUNetwork returns a ReLU network with the layer sizes. values alternates each layer's weights [out, in] and biases.
func newReLUNetwork(sizes []int, values ...[]float32) nets.Frozen {
	layers := nets.MLP(sizes, nets.ReLU())
	weights := nets.InitWeights(layers.Params(), 0)
	for i, p := range layers.Params() {
		weights[i] = p.FromTorch(values[i])
	}
	return nets.Freeze(layers, weights)
}

// newShearDecoder maps (x, y) to (x, y + |x|), so the preimage of a straight line has a corner.
func newShearDecoder() nets.Frozen {
	return newReLUNetwork([]int{2, 4, 2}, []float32{1, 0, -1, 0, 0, 1, 0, -1}, make([]float32, 4),
		[]float32{1, -1, 0, 0, 1, 1, 1, -1}, make([]float32, 2))
}

func freezeUntrained(layers nets.Layer, seed int) nets.Frozen {
	return nets.Freeze(layers, nets.InitWeights(layers.Params(), seed))
}

func findPaths(t testing.TB, decoder nets.Frozen, metric metrics.Metric, from, to []float32, pointCount int) Result {
	return testutil.Must(FindPaths(t.Context(), mltest.OpenCPU(t), decoder, metric, from, to, pointCount))
}

func TestFindPaths_MatchesKnownGeodesics(t *testing.T) {
	identity := metrics.Euclidean{}
	globe := nets.Freeze(sphere{}, nil)
	linear := newReLUNetwork([]int{2, 3}, []float32{1, 0, 0, 20, 1, 1}, []float32{5, 5, 5})
	verticalPlane := newReLUNetwork([]int{2, 3}, []float32{1, 0, 0, 0, 0, 1}, make([]float32, 3))
	// Under the height metric the refractive index is n = √(1 + h²), and Snell's law n·cos θ = 1 gives the ray h = e^x.
	// These are the antiderivatives in h of the length along that ray, and along a vertical line.
	rayIntegral := func(h float64) float64 { return (h*h/2 + math.Log(h)) / math.Sqrt(20) }
	verticalIntegral := func(h float64) float64 { return (h*math.Hypot(1, h) + math.Asinh(h)) / 2 / math.Sqrt(20) }
	// This decoder has the slope -1 below 0, and 3 above.
	oneDimensional := newReLUNetwork([]int{1, 2, 1}, []float32{1, -1}, []float32{0, 0}, []float32{3, 1}, []float32{0})
	for name, c := range map[string]struct {
		decoder                 nets.Frozen
		metric                  metrics.Metric
		from, to                []float32
		lineLength, curveLength float64
		// midpoint halves the curve's arc length. It is not checked if it is nil.
		midpoint  []float32
		tolerance float64
	}{
		"linear": { // The decoded ends differ by (3, 20, 4).
			decoder: linear, metric: identity, from: []float32{0, 0}, to: []float32{3, 1},
			lineLength: math.Sqrt(9 + 400 + 16), curveLength: math.Sqrt(9 + 400 + 16), midpoint: []float32{1.5, 0.5}, tolerance: 1e-6,
		},
		"great circle": { // The line follows the latitude 1, and the curve's length is the haversine distance.
			decoder: globe, metric: identity, from: []float32{-1, 1}, to: []float32{1, 1},
			lineLength: 2 * math.Cos(1), curveLength: 2 * math.Asin(math.Cos(1)*math.Sin(1)),
			midpoint: []float32{0, float32(math.Atan(math.Tan(1) / math.Cos(1)))}, tolerance: 3e-4,
		},
		"half plane": { // The geodesic is an arc of radius √10 about (0, 0), of length acosh(1 + 6²/2).
			decoder: newIdentityDecoder(), metric: newHalfPlaneMetric(0), from: []float32{-3, 1}, to: []float32{3, 1},
			lineLength: 6, curveLength: math.Acosh(19), midpoint: []float32{0, float32(math.Sqrt(10))}, tolerance: 3e-4,
		},
		"height": {
			decoder: verticalPlane, metric: metrics.Height{}, from: []float32{0, 1}, to: []float32{1, math.E},
			lineLength:  (verticalIntegral(math.E) - verticalIntegral(1)) * math.Hypot(1, 1/(math.E-1)),
			curveLength: rayIntegral(math.E) - rayIntegral(1), tolerance: 1e-4,
		},
		"ReLU decoder": { // The decoded line is a V through (-1, 1), (0, 0) and (2, 2), and the decoded curve is straight.
			decoder: newShearDecoder(), metric: identity, from: []float32{-1, 0}, to: []float32{2, 0},
			lineLength: 3 * math.Sqrt2, curveLength: math.Hypot(3, 1), midpoint: []float32{0.5, 1}, tolerance: 2e-3,
		},
		"ReLU features": { // The same network is now the metric.
			decoder: newIdentityDecoder(), metric: metrics.Feature{Network: newShearDecoder()}, from: []float32{-1, 0}, to: []float32{2, 0},
			lineLength: 3 * math.Sqrt2, curveLength: math.Hypot(3, 1), midpoint: []float32{0.5, 1}, tolerance: 2e-3,
		},
		"disk": { // The line is a saddle point. The shortest path consists of two tangents and an arc.
			decoder: newIdentityDecoder(), metric: newDiskMetric(1), from: []float32{-2, 0}, to: []float32{2, 0},
			lineLength: 2 + 20*2, curveLength: 2*math.Sqrt(3) + math.Pi/3, tolerance: 1e-2,
		},
		"disk smaller than a segment": {
			decoder: newIdentityDecoder(), metric: newDiskMetric(0.05), from: []float32{-2, 0}, to: []float32{2, 0},
			lineLength: 3.9 + 20*0.1, curveLength: 4, tolerance: 1e-2,
		},
		"one dimension": {
			decoder: oneDimensional, metric: identity, from: []float32{-1}, to: []float32{1},
			lineLength: 1 + 3, curveLength: 1 + 3, midpoint: []float32{1.0 / 3}, tolerance: 1e-6,
		},
	} {
		t.Run(name, func(t *testing.T) {
			actual := findPaths(t, c.decoder, c.metric, c.from, c.to, 3)
			mltest.AssertNear(t, "line", []float64{actual.Line.Length}, []float64{c.lineLength}, c.tolerance)
			mltest.AssertNear(t, "curve", []float64{actual.Curve.Length}, []float64{c.curveLength}, c.tolerance)
			mltest.AssertNear(t, "ratio", []float64{actual.Ratio}, []float64{c.lineLength / c.curveLength}, 2*c.tolerance)
			if c.midpoint != nil {
				mltest.AssertNear(t, "midpoint", actual.Curve.Points.Row(1), c.midpoint, 10*c.tolerance)
			}
			assert.True(t, actual.Converged)
		})
	}
}

// On the y axis of the half plane, the arc length from y = 1 is log y.
func TestFindPaths_ReturnsPointsAndArcLengths(t *testing.T) {
	actual := findPaths(t, newIdentityDecoder(), newHalfPlaneMetric(0), []float32{0, 1}, []float32{0, 4}, 4)
	mltest.AssertNear(t, "line", actual.Line.Points.Data, []float32{0, 1, 0, 2, 0, 3, 0, 4}, 1e-6)
	mltest.AssertNear(t, "lengths", actual.Line.Lengths, []float64{0, math.Log(2), math.Log(3), math.Log(4)}, 1e-5)
	mltest.AssertNear(t, "curve", actual.Curve.Points.Data, []float32{0, 1, 0, float32(math.Cbrt(4)), 0, float32(math.Cbrt(16)), 0, 4}, 1e-4)
}

// The ends and the lengths are the same as in the "half plane" case of TestFindPaths_MatchesKnownGeodesics.
func TestFindPaths_RatioIsInvariantToMetricScale(t *testing.T) {
	for _, shift := range []float64{-5000, -300, 300} {
		actual := findPaths(t, newIdentityDecoder(), newHalfPlaneMetric(shift), []float32{-3, 1}, []float32{3, 1}, 3)
		mltest.AssertNear(t, fmt.Sprint("ratio at ", shift), []float64{actual.Ratio}, []float64{6 / math.Acosh(19)}, 1e-3)
		mltest.AssertNear(t, fmt.Sprint("length at ", shift), []float64{actual.Line.Length}, []float64{6 * math.Exp(shift/2)}, 1e-4)
	}
}

// No path avoids the barrier, so a curve shorter than the line means that the barrier fell between two sample points.
func TestFindPaths_IncludesThinBarrierInLength(t *testing.T) {
	const height, width = 50, 0.01
	barrier := conformal(func(x *Node) *Node {
		// Lengths are multiplied by 1 + height·exp(-(x/width)²), whose second term integrates to height·width·√π.
		gaussian := Exp(Neg(Square(DivScalar(sliceColumn(x, 0), width))))
		return MulScalar(Log1p(MulScalar(gaussian, height)), 2)
	})
	actual := findPaths(t, newIdentityDecoder(), barrier, []float32{-1, 0}, []float32{2, 0}, 5)
	expected := 3 + height*width*math.Sqrt(math.Pi)
	mltest.AssertNear(t, "lengths", []float64{actual.Line.Length, actual.Curve.Length}, []float64{expected, expected}, 1e-3)
}

// Chords between embeddings one ULP apart are dominated by rounding error.
func TestFindPaths_HandlesEndsOneULPApart(t *testing.T) {
	actual := findPaths(t, newShearDecoder(), metrics.Euclidean{}, []float32{1, 1}, []float32{1 + 0x1p-23, 1}, 3)
	mltest.AssertNear(t, "lengths", []float64{actual.Line.Length, actual.Curve.Length},
		[]float64{math.Sqrt2 * 0x1p-23, math.Sqrt2 * 0x1p-23}, 1e-6)
}

// As under a raw density, the scale grows by orders of magnitude between the last two points of a uniform grid.
func TestFindPaths_IntegratesSteepScale(t *testing.T) {
	const rate = 5000 // Lengths are multiplied by exp(rate·x), which integrates to 1/rate.
	steep := conformal(func(x *Node) *Node { return MulScalar(sliceColumn(x, 0), 2*rate) })
	actual := findPaths(t, newIdentityDecoder(), steep, []float32{-1, 0}, []float32{0, 0}, 3)
	mltest.AssertNear(t, "lengths", []float64{actual.Line.Length, actual.Curve.Length}, []float64{1.0 / rate, 1.0 / rate}, 2e-3)
	mltest.AssertNear(t, "midpoint", actual.Curve.Points.Row(1)[:1], []float32{-math.Ln2 / rate}, 1e-2)
}

func TestFindPaths_ReportsUnresolvedMetricAsNotConverged(t *testing.T) {
	// The line circles the equator about 300 times, which the chords cannot resolve.
	decoder := nets.Freeze(nets.Sequential{newReLUNetwork([]int{2, 2}, []float32{2000, 0, 0, 1}, []float32{0, 0}), sphere{}}, nil)
	assert.False(t, findPaths(t, decoder, metrics.Euclidean{}, []float32{0, 0}, []float32{1, 0}, 2).Converged)
}

func TestFindPaths_HandlesZeroDistance(t *testing.T) {
	constant := newReLUNetwork([]int{2, 1}, []float32{0, 0}, []float32{1})
	for name, c := range map[string]struct {
		decoder    nets.Frozen
		to         []float32
		embeddings []float32
	}{
		"equal ends":       {newShearDecoder(), []float32{1, 2}, []float32{1, 2, 1, 2, 1, 2}},
		"constant decoder": {constant, []float32{3, 2}, []float32{1, 2, 2, 2, 3, 2}},
	} {
		path := Path{Points: matrix.Dense{Cols: 2, Data: c.embeddings}, Lengths: make([]float64, 3)}
		expected := Result{Line: path, Curve: path, Ratio: 1, Converged: true}
		assert.Equal(t, expected, findPaths(t, c.decoder, metrics.Euclidean{}, []float32{1, 2}, c.to, 3), name)
	}
}

func TestFindPaths_InvariantsHoldOnUntrainedNetworks(t *testing.T) {
	image := matrix.ImageShape{Channels: 1, Height: 4, Width: 4}
	conv := nets.Conv{In: image, Channels: 3, Size: 4, Stride: 2, Padding: 1}
	mlp := func(m int) nets.Layer { return nets.MLP([]int{m, 24, 24, image.Size()}, nets.ReLU()) }
	mixture := &gmm.Model{Means: mltest.NewGaussianRows(9, 2, image.Size()), Weights: []float64{0.5, 0.5},
		Variances: []float64{1, 2}, Median: -28, Deviation: 2}
	features := freezeUntrained(nets.Sequential{nets.Unflatten(image), conv, nets.MaxPooling{Size: 2, Stride: 1}, nets.Flatten()}, 0)
	for seed, c := range []struct {
		latent  int
		decoder nets.Layer
		metric  metrics.Metric
	}{
		{2, mlp(2), metrics.Euclidean{}},
		{128, mlp(128), metrics.Height{}},
		{3, mlp(3), metrics.InverseDensity{Mixture: mixture, Epsilon: 1}},
		{3, mlp(3), metrics.InverseDensity{Mixture: mixture, Epsilon: 1e300, Raw: true}},
		{2, mlp(2), metrics.Feature{Network: features}},
		{4, nets.Sequential{nets.Linear{In: 4, Out: conv.OutputShape().Size()}, nets.Unflatten(conv.OutputShape()),
			nets.ReLU(), nets.TransposedConv{Conv: conv}, nets.Flatten()}, metrics.Euclidean{}},
	} {
		t.Run(fmt.Sprintf("%d %T", c.latent, c.metric), func(t *testing.T) {
			decoder := freezeUntrained(c.decoder, seed)
			ends := mltest.NewGaussianRows(seed, 2, c.latent)
			for i := range ends.Data {
				ends.Data[i] *= 3
			}
			const pointCount = 6
			actual := findPaths(t, decoder, c.metric, ends.Row(0), ends.Row(1), pointCount)
			if !(0 < actual.Curve.Length && actual.Curve.Length < actual.Line.Length) {
				t.Errorf("got a curve of %v and a line of %v, expected a shorter curve", actual.Curve.Length, actual.Line.Length)
			}
			mltest.AssertNear(t, "arc lengths", actual.Curve.Lengths, floats.Span(make([]float64, pointCount), 0, actual.Curve.Length), 1e-9)
			expected := actual // With only the two end points, the lengths and the ratio must be the same.
			for _, p := range []*Path{&expected.Line, &expected.Curve} {
				assert.Equal(t, ends.Data, matrix.Gather(p.Points, []int{0, pointCount - 1}).Data)
				p.Points, p.Lengths = ends, []float64{0, p.Length}
			}
			assert.Equal(t, expected, findPaths(t, decoder, c.metric, ends.Row(0), ends.Row(1), 2))
		})
	}
}

func TestComputeEnergy_GradientMatchesFiniteDifferences(t *testing.T) {
	s := testutil.Must(newLatentSpace(mltest.OpenCPU(t), freezeUntrained(nets.MLP([]int{2, 8, 3}, nets.SiLU()), 0), metrics.Height{}, 2))
	defer s.close()
	d := newDeformation(bendLine(polyline{{-4, 1}, {5, 3}}, 0.7, 0).subdivideEvenly(2))
	x := mltest.ToFloat64(mltest.NewGaussianRows(0, d.countParams(), 1).Data)
	floats.Scale(0.3, x)
	computeEnergy := func() energy { return testutil.Must(s.computeEnergy(t.Context(), d.apply(x), 2)) }
	actual, expected := make([]float64, len(x)), make([]float64, len(x))
	d.backpropagate(actual, computeEnergy().gradient)
	const h = 1e-2 // The graph is in float32.
	for i, v := range x {
		x[i] = v + h
		above := computeEnergy().log
		x[i] = v - h
		expected[i] = (above - computeEnergy().log) / (2 * h)
		x[i] = v
	}
	mltest.AssertNear(t, "gradient", actual, expected, 2e-3)
}

func TestFindPaths_RejectsInvalidInput(t *testing.T) {
	valid := []float32{1, 2}
	for _, c := range []struct {
		from, to   []float32
		pointCount int
		expected   string
	}{
		{valid, valid, 1, "from 2 to 100000 steps"},
		{valid, valid, MaxPoints + 1, "from 2 to 100000 steps"},
		{valid, []float32{1}, 2, "2 and 1 dimensions"},
		{nil, nil, 2, "0 and 0 dimensions"},
		{valid, []float32{1, float32(math.Inf(1))}, 2, "an embedding contains NaN"},
		{[]float32{1, 2, 3}, []float32{1, 2, 4}, 2, "do not accept embeddings of 3 dimensions"},
		// The half-plane metric is NaN for y < 0.
		{valid, []float32{1, -9}, 2, "on the line between the embeddings"},
	} {
		_, err := FindPaths(t.Context(), mltest.OpenCPU(t), newShearDecoder(), newHalfPlaneMetric(0), c.from, c.to, c.pointCount)
		assert.ErrorContains(t, err, c.expected)
	}
}

// countdownContext reports cancellation once remainingCalls, which each call of Err decrements, is negative.
type countdownContext struct {
	context.Context
	remainingCalls int
}

func (e *countdownContext) Err() error {
	e.remainingCalls--
	if e.remainingCalls < 0 {
		return context.Canceled
	}
	return nil
}

func TestFindPaths_StopsOnCancellation(t *testing.T) {
	for callCount := 0; callCount < 200; callCount += 8 {
		ctx := &countdownContext{t.Context(), callCount}
		_, err := FindPaths(ctx, mltest.OpenCPU(t), newIdentityDecoder(), newHalfPlaneMetric(0), []float32{-3, 1}, []float32{3, 1}, 2)
		assert.ErrorIs(t, err, context.Canceled, "after %d calls of Err", callCount)
		assert.LessOrEqual(t, -ctx.remainingCalls, 2, "calls of Err that reported cancellation, after %d that did not", callCount)
	}
}

func BenchmarkFindPaths(b *testing.B) {
	mlp := func(m int) nets.Frozen {
		return freezeUntrained(nets.MLP([]int{m, 256, 256, 256, 256, 784}, nets.ReLU()), 0)
	}
	image := matrix.ImageShape{Channels: 1, Height: 28, Width: 28}
	resnet := freezeUntrained(nets.Sequential{nets.Unflatten(image), nets.ResNet{Blocks: [4]int{2, 2, 2, 2}}.Layers(image)}, 0)
	for _, latent := range []int{2, 128} {
		for _, metric := range []metrics.Metric{metrics.Euclidean{}, metrics.Feature{Network: resnet}} {
			b.Run(fmt.Sprintf("%d/%T", latent, metric), func(b *testing.B) {
				decoder, ends := mlp(latent), mltest.NewGaussianRows(0, 2, latent)
				for b.Loop() {
					findPaths(b, decoder, metric, ends.Row(0), ends.Row(1), 10)
				}
			})
		}
	}
}
