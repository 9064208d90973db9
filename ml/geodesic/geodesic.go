// Package geodesic compares the straight line between two embeddings with the shortest curve between them, under the
// pullback G = JᵀHJ of a metric by a decoder. For a scaled isometry the two are the same. See metrics.Pullback for G.
//
// A path is piecewise linear, and its vertices are called knots. A chord is the straight line between two consecutive decoded
// points of a path, and m is the latent size.
package geodesic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/metrics"
	"github.com/isosweep/isosweep/ml/nets"
)

// MaxPoints is the maximum number of points on a path that FindPaths returns.
const MaxPoints = 100_000

// Path is a curve in the latent space.
type Path struct {
	// Points is [pointCount, m]. Its first and last rows equal the two end points bit for bit.
	Points matrix.Dense
	// Length is ∫√(żᵀGż)dt. It can underflow to 0 under a raw density metric.
	Length float64
	// Lengths holds the arc length from the start to each point.
	Lengths []float64
}

// Result holds the two paths.
type Result struct {
	// Line is straight, with points evenly spaced in the latent space. Curve is the shortest path found, with points
	// evenly spaced in arc length.
	Line, Curve Path
	// Ratio is Line's length divided by Curve's, and at least 1. It is valid even if the lengths underflow, and is 1 if
	// the distance is 0.
	Ratio float64
	// Converged is false if the search exhausted its budget while the curve was still shortening, or if the metric varies
	// faster than the search's chords resolve. Curve's length is still accurate, but a shorter curve may exist.
	Converged bool
}

// FindPaths returns the line and the shortest curve between the embeddings from and to. Each path has pointCount points,
// including both ends. pointCount affects neither the search nor a length. The search is local, starts from the
// line and a few bent paths, has a bounded cost, and is deterministic.
func FindPaths(
	ctx context.Context, d *device.Device, decoder nets.Frozen, metric metrics.Metric, from, to []float32, pointCount int,
) (Result, error) {
	ends := matrix.Dense{Cols: len(from), Data: slices.Concat(from, to)}
	switch {
	case pointCount < 2 || pointCount > MaxPoints:
		return Result{}, fmt.Errorf("a path has from 2 to %d steps, ends included, not %d", MaxPoints, pointCount)
	case len(from) != len(to) || len(from) == 0:
		return Result{}, fmt.Errorf("the embeddings have %d and %d dimensions, and both need the decoder's latent size", len(from), len(to))
	case !ends.Finite():
		return Result{}, errors.New("an embedding contains NaN or infinity")
	}
	space, err := newLatentSpace(d, decoder, metric, len(from))
	if err != nil {
		return Result{}, err
	}
	defer space.close()
	line, err := space.measurePath(ctx, newPolyline(ends))
	if err != nil {
		return Result{}, err
	}
	if !line.isFinite() {
		return Result{}, errors.New("the decoder or the metric gives NaN or infinity on the line between the embeddings")
	}
	curve, converged := line, true
	if len(from) > 1 && line.getRelativeLength() > 0 { // In one dimension the line is the only path.
		curve, converged, err = space.findShortestPath(ctx, line)
		if err != nil {
			return Result{}, err
		}
	}
	result := Result{Ratio: 1, Converged: converged}
	result.Line, result.Curve = line.resampleByLatentDistance(pointCount), curve.resampleByArcLength(pointCount)
	if curve.isShorterThan(line) {
		result.Ratio = math.Exp(line.logLength() - curve.logLength())
	}
	return result, nil
}
