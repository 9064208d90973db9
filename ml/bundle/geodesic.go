package bundle

import (
	"context"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/geodesic"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/models"
)

// Geodesic holds the two paths between two embeddings. LineRows and CurveRows are their points, decoded as by Decode.
type Geodesic struct {
	geodesic.Result
	LineRows, CurveRows []float64
}

// Geodesic compares the straight line between two embeddings with the shortest curve under the model's metric, which is the
// identity for a model without one. Each path has pointCount points. Lengths are measured in the space of scaled rows, or
// of the input method's embeddings.
func (b *Bundle) Geodesic(ctx context.Context, d *device.Device, from, to []float32, pointCount int) (g Geodesic, err error) {
	if err := b.requireDecoder(); err != nil {
		return g, err
	}
	if len(from) != b.Model.Latent || len(to) != b.Model.Latent {
		return g, fmt.Errorf("the embeddings have %d and %d dimensions, and the model has %d", len(from), len(to), b.Model.Latent)
	}
	metric, err := b.loadMetric()
	if err != nil {
		return g, err
	}
	g.Result, err = geodesic.FindPaths(ctx, d, b.lastLink.Parametric.Decoder(), metric, from, to, pointCount)
	if err != nil {
		return g, err
	}
	points := matrix.Dense{Cols: len(from), Data: slices.Concat(g.Line.Points.Data, g.Curve.Points.Data)}
	rows, err := b.Model.Parametric.Decoder().Features(ctx, d, points)
	if err != nil {
		return g, err
	}
	values := b.restoreUnits(nil, rows)
	g.LineRows, g.CurveRows = values[:len(values)/2], values[len(values)/2:]
	return g, nil
}

func (b *Bundle) loadMetric() (_ metrics.Metric, err error) {
	var file []byte
	if b.Metric.HasFile() {
		file, err = b.readOptionalFile(MetricFile)
		if err != nil {
			return nil, err
		}
	}
	if b.inputBundle != nil {
		return b.Metric.Load(file, models.Space{})
	}
	return b.Metric.Load(file, models.Space{Image: b.Input.Image, Scaling: b.Model.Scaling})
}
