package figure

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/starter"
)

const logDetCaption = "G is the metric pulled back through the decoder. G matters only up to a factor, so each map has its median " +
	"over the embeddings (dots) subtracted. Red regions hold more of the data's area than they take up in the plane, " +
	"and blue ones less. Logarithms are natural, the colours are clipped at the ends of the scale, " +
	"and a cell where G is singular has no value. An expensive metric has a coarser grid."

// maxLogDetRange bounds the shared colour scale, so that one extreme map does not make all others look white.
const maxLogDetRange = 6

const ellipsesCaption = "The points of each ellipse are equally far from its centre under %s, by one distance within a panel. " +
	"A dashed one has its true shape, but is shrunk to fit."

// buildGeometryFigures draws the metrics that networks pull back to their latent planes and, for two-column data, the
// metrics themselves.
func (b *builder) buildGeometryFigures() (figures []Figure) {
	representatives, truncationNote := b.selectModelTrials(func(t trial) bool { return t.isNetwork() && t.hasDecoder() && t.Latent == 2 })
	var ownFields []metricField
	for _, t := range representatives {
		ownFields = append(ownFields, b.buildPullbackField(t, t))
	}
	metricTrials := b.selectMetricTrials()
	if len(ownFields) > 0 {
		caption := "An isometry's map is white throughout." + truncationNote
		figures = append(figures, buildLogDetFigure("logdet", "log det G of each method, under its own metric", caption, ownFields))
		if len(metricTrials) > 0 {
			figures = append(figures, b.buildMetricComparison(representatives, ownFields, metricTrials))
		}
		caption = fmt.Sprintf(ellipsesCaption, "the method's own G") + " An isometry has equal circles." + truncationNote
		figures = append(figures, b.buildEllipseFigure("ellipses", "Equidistant ellipses in the latent plane", caption, ownFields))
	}
	if len(metricTrials) > 0 && b.dataset.err == nil && b.dataset.Train.Rows.Width() == 2 {
		var fields []metricField
		for _, t := range metricTrials {
			fields = append(fields, b.buildAmbientField(t))
		}
		caption := fmt.Sprintf(ellipsesCaption, "the metric H")
		figures = append(figures, b.buildEllipseFigure("ellipses-data", "Equidistant ellipses in the data's plane", caption, fields))
	}
	return figures
}

// selectMetricTrials returns one finished trial for each metric except the identity, with m = 2 if possible.
func (b *builder) selectMetricTrials() (representatives []trial) {
	// The metric of a trial with an input does not apply to the dataset's rows.
	hasDrawableMetric := func(t trial) bool { return t.isDone() && t.Metric != "" && t.Metric != "identity" && !t.HasInput() }
	for _, t := range b.filterRepresentatives(hasDrawableMetric) {
		if i := slices.IndexFunc(representatives, func(other trial) bool { return other.Metric == t.Metric }); i < 0 {
			representatives = append(representatives, t)
		} else if representatives[i].Latent != 2 && t.Latent == 2 {
			representatives[i] = t
		}
	}
	return representatives
}

// buildMetricComparison draws log det G under the identity and under each of metricTrials' metrics, over one trial's decoder.
// It prefers a VAE, as the paper does, then a plain autoencoder, then the first trial. ownFields is parallel to representatives.
func (b *builder) buildMetricComparison(representatives []trial, ownFields []metricField, metricTrials []trial) Figure {
	decoderIndex := slices.IndexFunc(representatives, func(t trial) bool { return t.Model == "vae" })
	if decoderIndex < 0 {
		decoderIndex = max(0, slices.IndexFunc(representatives, func(t trial) bool { return t.Model == "ae" }))
	}
	decoder := representatives[decoderIndex]
	var fields []metricField
	identityTrial := trial{Trial: &starter.Trial{Metric: "identity"}}
	for _, t := range append([]trial{identityTrial}, metricTrials...) {
		f := ownFields[decoderIndex]
		if t.Metric != cmp.Or(decoder.Metric, "identity") {
			f = b.buildPullbackField(decoder, t)
		}
		f.panel.Title = t.formatMetricTitle()
		f.panel.Subtitle = "decoder of trial " + decoder.ID
		if t.ID != "" && t.ID != decoder.ID {
			f.panel.Subtitle += ", metric of " + t.ID
			f.panel.TrialIDs = []string{decoder.ID, t.ID}
		}
		fields = append(fields, f)
	}
	caption := "The decoder is that of " + decoder.formatTitle() + "."
	return buildLogDetFigure("logdet-metrics", "log det G under each metric, over one decoder", caption, fields)
}

func buildLogDetFigure(id, title, caption string, fields []metricField) Figure {
	figure := Figure{
		ID: id, Section: GeometrySection, Title: title, Caption: caption + " " + logDetCaption, ColumnCount: chooseColumnCount(len(fields)),
	}
	maxMagnitude := 1.0
	for _, f := range fields {
		p := f.panel
		if p.MissingReason == "" {
			values := f.computeLogDets()
			p.HeatMap = &HeatMap{ColumnCount: f.side, RowCount: f.side}
			for _, v := range values {
				p.HeatMap.Values = append(p.HeatMap.Values, float32(v))
			}
			p.Points = &Points{X: p.Points.X, Y: p.Points.Y, Colour: nearBlack}
			pointValues := f.gatherAtPoints(values)
			maxMagnitude = max(maxMagnitude, quantile(pointValues, 0.99), -quantile(pointValues, 0.01))
			if !slices.ContainsFunc(values, isFinite) {
				p = p.toPlaceholder(errors.New("the metric G is singular over the whole plane"))
			}
		}
		figure.Panels = append(figure.Panels, p)
	}
	figure.Scale = newDivergingScale("log det G, less its median", min(math.Ceil(maxMagnitude), maxLogDetRange))
	return figure
}

func (b *builder) buildEllipseFigure(id, title, caption string, fields []metricField) Figure {
	figure := Figure{ID: id, Section: GeometrySection, Title: title, Caption: caption}
	for _, f := range fields {
		p := f.panel
		if p.MissingReason == "" {
			p.Lines = f.buildEllipses()
			p.Points = &Points{X: p.Points.X, Y: p.Points.Y}
			b.dataset.colourPoints(p.Points)
		}
		figure.Panels = append(figure.Panels, p)
	}
	return b.dataset.addLegend(figure)
}
