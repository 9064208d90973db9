package figure

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/linear"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/models"
	"github.com/isosweep/isosweep/ml/random"
)

func TestComputeLogDets_MatchesLinearDecoder(t *testing.T) {
	d := Must(device.Open("cpu", 1))
	defer d.Close()
	// x = (2z₁, z₁ + z₂, 3z₂), so JᵀJ = [5 1; 1 10], whose determinant is 49. The height metric is H = (1 + x₃²)/20 · I,
	// so det G = 49 · ((1 + 9z₂²)/20)².
	model := linear.Model{Mean: make([]float32, 3), Reconstruction: matrix.Dense{Cols: 2, Data: []float32{2, 0, 1, 1, 0, 3}}}
	computeExpected := func(z2 float64) float64 { return math.Log(49) + 2*math.Log((1+9*z2*z2)/20) }
	// The grid has unit cells. The only point is in its bottom row, at whose centre z₂ = 0.5.
	const side = 3
	field := metricField{grid: grid{x: Axis{Max: side}, y: Axis{Max: side}, side: side}}
	field.panel.Points = &Points{X: Floats{2.9}, Y: Floats{0.1}}
	field.values = Must(metrics.SamplePullback(t.Context(), d, model.Decoder(), metrics.Height{}, field.listCentres()))
	for cell, actual := range field.computeLogDets() {
		expected := computeExpected(float64(cell/side) + 0.5)
		assert.InDelta(t, expected, math.Log(mat.Det(field.values[cell])), 1e-5, "log det G")
		assert.InDelta(t, expected-computeExpected(0.5), actual, 1e-5, "log det G minus its value at the only point")
	}
	const centreCell = side * side / 2
	field.values[centreCell] = mat.NewSymDense(2, []float64{1, 2, 2, 4})
	assert.True(t, math.IsNaN(field.computeLogDets()[centreCell]), "a singular G must give NaN")
}

func TestBuild_SurfaceStudy(t *testing.T) {
	s := runStudy(t, "dataset: {name: s-curve, limit: 200}\nnetwork: {widths: [16], activation: tanh}\ntrain: {epochs: 5, lr: 0.01}\n"+
		"methods: [{model: ae}, {model: irae, metric: height}]", nil)
	const side = 9
	report := s.buildReport(t, Options{GridSide: side})
	assert.Equal(t, []string{
		"latent-2d", "pareto-distortion", "surface", "logdet", "logdet-metrics", "ellipses", "decoded", "reconstructions",
		"curves-autoencoders-m2",
	}, report.listIDs())

	t.Run("embeddings are coloured by x3", func(t *testing.T) {
		panels := report.getFigure(t, "surface").Panels // The data, the flattened surface, and then each method.
		dataPanel, embeddingPanel := panels[0], panels[2]
		assert.Equal(t, "x3", dataPanel.Y.Label)
		assert.Equal(t, dataPanel.Points.Y, embeddingPanel.Points.Values)
	})

	t.Run("log det maps match finite differences", func(t *testing.T) {
		d := Must(device.Open("cpu", 1))
		defer d.Close()
		for _, c := range []struct {
			figureID, model, metric string
			panelIndex              int
		}{
			{figureID: "logdet", panelIndex: 0, model: "ae", metric: "identity"},
			{figureID: "logdet", panelIndex: 1, model: "irae", metric: "height"},
			{figureID: "logdet-metrics", panelIndex: 0, model: "ae", metric: "identity"},
			{figureID: "logdet-metrics", panelIndex: 1, model: "ae", metric: "height"},
		} {
			panel := report.getFigure(t, c.figureID).Panels[c.panelIndex]
			modelFile := s.readBlob(t, s.getOutputDigest(c.model, catalog.FitKind, catalog.ModelBlob))
			decoder := Must(models.Load(c.model, modelFile)).Parametric.Decoder()
			decode := func(z1, z2 float32) []float32 {
				return Must(decoder.Features(t.Context(), d, matrix.Dense{Cols: 2, Data: []float32{z1, z2}})).Data
			}
			estimateLogDet := func(cell int) float64 {
				z1 := float32(panel.X.Min + (float64(cell%side)+0.5)/side*(panel.X.Max-panel.X.Min))
				z2 := float32(panel.Y.Min + (float64(cell/side)+0.5)/side*(panel.Y.Max-panel.Y.Min))
				return estimatePullbackLogDet(decode, c.metric, z1, z2)
			}
			// A map has its median subtracted, so only differences between cells are comparable.
			const centreCell = side * side / 2
			for _, cell := range []int{2, 16, 30, 58, 75} { // These are spread over the grid.
				expected := estimateLogDet(cell) - estimateLogDet(centreCell)
				actual := panel.HeatMap.Values[cell] - panel.HeatMap.Values[centreCell]
				assert.InDelta(t, expected, actual, 0.01, c.figureID+" of "+panel.Title)
			}
		}
	})
}

// estimatePullbackLogDet returns log det JᵀHJ at (z1, z2), where J holds the central differences of decode. H is
// (1 + x₃²)/20 · I for the metric "height", and otherwise I.
func estimatePullbackLogDet(decode func(z1, z2 float32) []float32, metric string, z1, z2 float32) float64 {
	const h = 0.01
	right, left := decode(z1+h, z2), decode(z1-h, z2)
	above, below := decode(z1, z2+h), decode(z1, z2-h)
	jacobian := mat.NewDense(3, 2, nil)
	for i := range 3 {
		jacobian.Set(i, 0, float64(right[i]-left[i])/(2*h))
		jacobian.Set(i, 1, float64(above[i]-below[i])/(2*h))
	}
	var g mat.Dense
	g.Mul(jacobian.T(), jacobian)
	if metric == "height" {
		x3 := float64(decode(z1, z2)[2])
		g.Scale((1+x3*x3)/20, &g)
	}
	return math.Log(mat.Det(&g))
}

// evaluateQuadraticForm returns vᵀgv for each vertex of line, where v is the vertex minus (x, y).
func evaluateQuadraticForm(line Line, x, y float64, g mat.Matrix) (values []float64) {
	for i := range line.X {
		v := mat.NewVecDense(2, []float64{float64(line.X[i]) - x, float64(line.Y[i]) - y})
		values = append(values, mat.Inner(v, g, v))
	}
	return values
}

func TestNewEquidistantEllipse_HasConstantDistance(t *testing.T) {
	const centreX, centreY, distance = 3, -1, 2
	for name, c := range map[string]struct {
		g                           []float64
		maxRadius, expectedDistance float64
	}{
		"axis-aligned":           {g: []float64{4, 0, 0, 1}, maxRadius: 10, expectedDistance: distance},
		"circle":                 {g: []float64{1, 0, 0, 1}, maxRadius: 10, expectedDistance: distance},
		"rotated":                {g: []float64{2, -1.5, -1.5, 3}, maxRadius: 10, expectedDistance: distance},
		"narrow":                 {g: []float64{1, 0.9, 0.9, 1}, maxRadius: 10, expectedDistance: distance},
		"shrunk from radius 2":   {g: []float64{4, 0, 0, 1}, maxRadius: 1, expectedDistance: distance / 2},
		"in the null space of g": {g: []float64{1, 2, 2, 4}, maxRadius: 1, expectedDistance: 0},
	} {
		t.Run(name, func(t *testing.T) {
			g := mat.NewSymDense(2, c.g)
			e, isShrunk := newEquidistantEllipse(centreX, centreY, g, distance, c.maxRadius)
			assert.Equal(t, c.expectedDistance < distance, isShrunk)
			var line Line
			line.appendEllipse(e, 1)
			assert.Equal(t, line.X[0], line.X[ellipseSegmentCount], "the outline must be closed")
			assert.Equal(t, line.Y[0], line.Y[ellipseSegmentCount], "the outline must be closed")
			for _, actual := range evaluateQuadraticForm(line, centreX, centreY, g) {
				assert.InDelta(t, c.expectedDistance*c.expectedDistance, actual, 1e-4, "squared distance")
			}
		})
	}
}

func TestBuildContours_MatchesKnownGaussian(t *testing.T) {
	// For standard normal a and b, (5 + 2a, −3 + a + b/2) has the covariance [4 2; 2 1.25].
	inverseCovariance := mat.NewDense(2, 2, []float64{1.25, -2, -2, 4})
	const pointCount = 50_000
	noise := random.Normal(random.Stream(0, "gaussian", 0), 2*pointCount)
	points := new(Points)
	for pair := range slices.Chunk(noise, 2) {
		a, b := pair[0], pair[1]
		points.X = append(points.X, 5+2*a)
		points.Y = append(points.Y, -3+a+b/2)
	}
	dataset := shuffledDataset{labels: make(Ints, pointCount), classes: make([]Class, 2)}
	dataset.labels[0] = 1 // Class 1 has one point, which is too few for a contour.
	lines := dataset.buildContours(points, []float64{1, 2})
	require.Len(t, lines, 1)

	// The line has the inner outline, one NaN, and the outer outline.
	squaredDistances := evaluateQuadraticForm(lines[0], 5, -3, inverseCovariance)
	const gapIndex = ellipseSegmentCount + 1
	for _, squared := range squaredDistances[:gapIndex] {
		assert.InDelta(t, 1, math.Sqrt(squared), 0.03, "standard deviations from the mean")
	}
	assert.True(t, math.IsNaN(squaredDistances[gapIndex]))
	for _, squared := range squaredDistances[gapIndex+1:] {
		assert.InDelta(t, 2, math.Sqrt(squared), 0.03, "standard deviations from the mean")
	}
}
