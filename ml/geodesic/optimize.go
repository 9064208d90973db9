package geodesic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

const (
	// The optimization has converged when the last convergenceWindow evaluations together lowered the log energy by
	// less than minImprovement.
	minImprovement, convergenceWindow = 1e-3, 10
	// The chords resolve the metric if their total length is within this fraction of the measured length.
	chordTolerance = 0.02
)

// optimizedPath is the result of one L-BFGS run.
type optimizedPath struct {
	measuredPath
	// converged is false if the run reached its evaluation limit. resolved is true if the chords met chordTolerance.
	converged, resolved bool
}

// optimizePath minimizes the energy from start with at most maxEvaluations evaluations, and measures the best path.
func (s *latentSpace) optimizePath(ctx context.Context, start polyline, chordsPerSegment, maxEvaluations int) (optimizedPath, error) {
	o := objective{
		space: s, chordsPerSegment: chordsPerSegment, deformation: newDeformation(start),
		bestPath: start, bestEnergy: energy{log: math.Inf(1)},
	}
	problem := optimize.Problem{
		Func:   func(x []float64) float64 { return o.evaluate(ctx, x).log },
		Grad:   func(dst, x []float64) { o.deformation.backpropagate(dst, o.evaluate(ctx, x).gradient) },
		Status: o.checkConvergence,
	}
	settings := optimize.Settings{FuncEvaluations: maxEvaluations, GradientThreshold: 1e-5}
	// Minimize's errors report a failed line search, which is the normal end at a non-smooth point or at float32's precision.
	result, _ := optimize.Minimize(problem, make([]float64, o.deformation.countParams()), &settings, &optimize.LBFGS{Store: 30})
	if o.err != nil {
		return optimizedPath{}, o.err
	}
	measured, err := s.measurePath(ctx, o.bestPath)
	if err != nil {
		return optimizedPath{}, err
	}
	converged := result != nil && result.Status != optimize.FunctionEvaluationLimit
	resolved := math.Abs(o.bestEnergy.logLength-measured.logLength()) < chordTolerance
	return optimizedPath{measured, converged, resolved}, nil
}

// objective caches the last evaluation, because gonum requests the energy and its gradient in separate calls.
type objective struct {
	space            *latentSpace
	chordsPerSegment int
	deformation      deformation
	// last is the energy at x.
	x    []float64
	last energy
	// bestEnergy is the lowest energy so far, and history holds bestEnergy.log after each evaluation.
	bestEnergy energy
	bestPath   polyline
	history    []float64
	err        error
}

func (o *objective) evaluate(ctx context.Context, x []float64) energy {
	if o.err != nil || slices.Equal(x, o.x) {
		return o.last
	}
	knots := o.deformation.apply(x)
	o.x = append(o.x[:0], x...)
	o.last, o.err = o.space.computeEnergy(ctx, knots, o.chordsPerSegment)
	if o.err != nil || !o.last.isFinite() {
		o.last = energy{log: math.Inf(1), gradient: knots.zerosLike()} // An infinite energy makes the line search backtrack.
	} else if o.last.log < o.bestEnergy.log {
		o.bestEnergy, o.bestPath = o.last, knots
	}
	o.history = append(o.history, o.bestEnergy.log)
	return o.last
}

// checkConvergence counts evaluations instead of gonum's iterations, because one line search can use the whole budget.
func (o *objective) checkConvergence() (optimize.Status, error) {
	if n := len(o.history); n > convergenceWindow && o.history[n-1-convergenceWindow]-o.history[n-1] < minImprovement {
		return optimize.FunctionConvergence, o.err
	}
	return optimize.NotTerminated, o.err
}
