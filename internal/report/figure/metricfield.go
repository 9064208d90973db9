package figure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
)

const (
	// fieldWorkBudget is the number of operations, as catalog.Cost counts them, that one field may take.
	fieldWorkBudget = 4e10
	// minGridSide and maxAutoGridSide bound the side that chooseGridSide derives from fieldWorkBudget.
	minGridSide, maxAutoGridSide = 8, 48
	// maxFieldPoints is the number of data points drawn over a field.
	maxFieldPoints = 1000
	// maxEllipsesPerSide bounds the number of ellipses along each axis of a panel.
	maxEllipsesPerSide = 12
)

// metricField holds a 2×2 metric tensor for each cell of a grid. Its panel has a sample of the data, or is a placeholder.
type metricField struct {
	panel Panel
	grid
	values []*mat.SymDense
}

// chooseGridSide returns Options.GridSide if set, or else the side at which evaluating the field costs about fieldWorkBudget.
func (b *builder) chooseGridSide(decoderTrial, metricTrial trial) int {
	if b.options.GridSide > 0 {
		return b.options.GridSide
	}
	// A cell costs about as much as one row of an optimizer step. At α = 0 training skips the metric's network, so its cost is unknown.
	decoderWork := decoderTrial.job.Cost.Work / decoderTrial.getNumericParam("batch")
	metricWork := metricTrial.job.Cost.Work / max(metricTrial.getNumericParam("batch"), 1)
	if metricTrial.getAlpha() == 0 && catalog.GetMetricInputName(metricTrial.Metric) != "" {
		return minGridSide
	}
	side := int(math.Sqrt(fieldWorkBudget / max(decoderWork, metricWork)))
	return min(max(side, minGridSide), maxAutoGridSide)
}

// buildPullbackField returns G = JᵀHJ over the latent plane of decoderTrial, where H is metricTrial's metric.
func (b *builder) buildPullbackField(decoderTrial, metricTrial trial) (f metricField) {
	f.panel = decoderTrial.buildPanel("distortion", func(p *Panel) error {
		model, err := b.loadModel(decoderTrial)
		if err != nil {
			return err
		}
		if err := b.plotEmbeddings(p, decoderTrial, sampleSize); err != nil {
			return err
		}
		return b.sampleMetric(&f, p, model.Decoder(), metricTrial, b.chooseGridSide(decoderTrial, metricTrial))
	})
	return f
}

// buildAmbientField returns a trial's metric H over the plane of a two-column dataset.
func (b *builder) buildAmbientField(t trial) (f metricField) {
	f.panel = t.buildPanel("", func(p *Panel) error {
		p.Title = t.formatMetricTitle()
		b.dataset.plotDataSpace(p, b.dataset.getFirstRows(sampleSize))
		return b.sampleMetric(&f, p, nets.Freeze(nets.Sequential{}, nil), t, b.chooseGridSide(t, t))
	})
	return f
}

// sampleMetric evaluates the pullback of metricTrial's metric on a side × side grid over the panel's points, without
// outliers, and stores it in f. The panel keeps at most maxFieldPoints points.
func (b *builder) sampleMetric(f *metricField, p *Panel, decoder nets.Frozen, metricTrial trial, side int) error {
	metric, err := b.loadMetric(metricTrial)
	if err != nil {
		return err
	}
	const trimFraction = 0.002
	p.prepareForGrid(trimFraction, maxFieldPoints)
	halfLength := max(p.X.Max-p.X.Min, p.Y.Max-p.Y.Min) / 2 // Both axes get the length of the longer one.
	for _, axis := range []*Axis{&p.X, &p.Y} {
		middle := (axis.Min + axis.Max) / 2
		axis.Min, axis.Max = middle-halfLength, middle+halfLength
	}
	f.grid = grid{p.X, p.Y, side}
	f.values, err = runOnDevice(b, func(d *device.Device) ([]*mat.SymDense, error) {
		return metrics.SamplePullback(b.ctx, d, decoder, metric, f.listCentres())
	})
	return err
}

// gatherAtPoints takes one value for each cell, and returns for each of the panel's points the value of its cell.
func (f metricField) gatherAtPoints(values []float64) []float64 {
	pointValues := make([]float64, len(f.panel.Points.X))
	for i := range pointValues {
		pointValues[i] = values[f.findCell(f.panel.Points.X[i], f.panel.Points.Y[i])]
	}
	return pointValues
}

// singularRatio is the ratio of eigenvalues below which float32 cannot distinguish G from a singular matrix.
const singularRatio = 1e-6

// computeLogDets returns log det G for each cell minus its median at the panel's points, or NaN where G is singular.
func (f metricField) computeLogDets() []float64 {
	values := make([]float64, len(f.values))
	for i, g := range f.values {
		values[i] = math.NaN()
		if greater, lesser, _ := decomposeSymmetric(g); lesser > singularRatio*greater {
			values[i] = math.Log(greater) + math.Log(lesser)
		}
	}
	median := quantile(f.gatherAtPoints(values), 0.5)
	for i := range values {
		values[i] -= median
	}
	return values
}

// buildEllipses returns equidistant ellipses around the cells of a coarser grid that contain data. All use one distance,
// at which the median long diameter is 72% of the spacing. Ellipses that had to be scaled down are dashed.
func (f metricField) buildEllipses() []Line {
	coarse := grid{f.x, f.y, min(f.side, maxEllipsesPerSide)}
	centres := f.listCentres()
	occupied := make([]bool, coarse.side*coarse.side)
	for i, x := range f.panel.Points.X {
		occupied[coarse.findCell(x, f.panel.Points.Y[i])] = true
	}
	var cells []int
	var longRadii []float64
	toFineIndex := func(i int) int { return (2*i + 1) * f.side / (2 * coarse.side) } // At the middle of coarse row or column i.
	for i := range occupied {
		cell := toFineIndex(i/coarse.side)*f.side + toFineIndex(i%coarse.side)
		greater, lesser, _ := decomposeSymmetric(f.values[cell])
		if occupied[i] && isFinite(greater) && greater > 0 {
			cells = append(cells, cell)
			longRadii = append(longRadii, 1/math.Sqrt(max(lesser, singularRatio*greater)))
		}
	}
	fullSize := Line{Class: NoClass, Colour: nearBlack}
	shrunk := Line{Label: "shrunk to fit", Class: NoClass, Colour: darkGrey, Dashed: true}
	spacing := (f.x.Max - f.x.Min) / float64(coarse.side)
	distance := 0.36 * spacing / quantile(longRadii, 0.5)
	for _, cell := range cells {
		centre := centres.Row(cell)
		e, isShrunk := newEquidistantEllipse(float64(centre[0]), float64(centre[1]), f.values[cell], distance, 0.8*spacing)
		if isShrunk {
			shrunk.appendEllipse(e, 1)
		} else {
			fullSize.appendEllipse(e, 1)
		}
	}
	return slices.DeleteFunc([]Line{fullSize, shrunk}, func(l Line) bool { return len(l.X) == 0 })
}
