package geodesic

import (
	"context"
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/random"
)

const (
	// initialSegmentCount is the number of segments in a starting path. At two chords each, they fill one block.
	initialSegmentCount = blockSize / 2
	// The thresholds of chooseBudget, in elements. One block's graph has about 1 million elements for the default decoder,
	// and 100 million with ResNet-18 on 28×28 images.
	smallGraphSize, largeGraphSize = 5e6, 200e6
)

// searchBudget bounds a search. It counts evaluations instead of seconds, so that results are reproducible.
type searchBudget struct {
	// bends holds each starting path's maximum offset from the line, as a fraction of the line's length.
	bends []float64
	// Each starting path gets initialEvaluations. The best is then refined once for each entry of refinementEvaluations,
	// with twice as many segments each time.
	initialEvaluations    int
	refinementEvaluations []int
	// chordCounts lists the numbers of chords in each segment to try. The search restarts with the next entry if the
	// chords do not resolve the metric.
	chordCounts []int
	// gridSize is the approximate number of points at which a path is measured.
	gridSize int
}

// chooseBudget selects a budget by the total number of elements in g, the graph of one block. A larger graph gets less.
func chooseBudget(g *graph.Graph) searchBudget {
	var elementCount int
	for _, node := range g.Nodes() {
		elementCount += node.Shape().Size()
	}
	switch {
	case elementCount < smallGraphSize:
		return searchBudget{
			bends: []float64{0, 0.25, -0.25, 0.75, -0.75}, chordCounts: []int{2, 8}, gridSize: 1024,
			initialEvaluations: 50, refinementEvaluations: []int{150, 150},
		}
	case elementCount < largeGraphSize:
		return searchBudget{
			bends: []float64{0, 0.4, -0.4}, chordCounts: []int{2}, gridSize: 512,
			initialEvaluations: 25, refinementEvaluations: []int{60},
		}
	}
	return searchBudget{
		bends: []float64{0, 0.4, -0.4}, chordCounts: []int{2}, gridSize: 128,
		initialEvaluations: 8, refinementEvaluations: []int{10},
	}
}

// findShortestPath returns the shortest path that it measures, which may be line itself.
func (s *latentSpace) findShortestPath(ctx context.Context, line measuredPath) (shortest measuredPath, converged bool, err error) {
	shortest = line
	for _, chordsPerSegment := range s.budget.chordCounts {
		stages, err := s.optimizeCoarseToFine(ctx, line.knots, chordsPerSegment)
		if err != nil {
			return measuredPath{}, false, err
		}
		for _, stage := range stages {
			if stage.isShorterThan(shortest) {
				shortest = stage.measuredPath
			}
		}
		if last := stages[len(stages)-1]; last.resolved {
			return shortest, last.converged, nil
		}
	}
	return shortest, false, nil
}

// optimizeCoarseToFine returns the best of the optimized starting paths, followed by its successive refinements.
func (s *latentSpace) optimizeCoarseToFine(ctx context.Context, line polyline, chordsPerSegment int) ([]optimizedPath, error) {
	stages := make([]optimizedPath, 1)
	for i, bend := range s.budget.bends {
		directionSeed := (i - 1) / 2 // After the straight line, each pair of opposite bends shares a direction.
		candidate, err := s.optimizePath(ctx, bendLine(line, bend, directionSeed), chordsPerSegment, s.budget.initialEvaluations)
		if err != nil {
			return nil, err
		}
		if i == 0 || candidate.isShorterThan(stages[0].measuredPath) {
			stages[0] = candidate
		}
	}
	for i, maxEvaluations := range s.budget.refinementEvaluations {
		finer, err := s.optimizePath(ctx, stages[i].knots.subdivideEvenly(2), chordsPerSegment, maxEvaluations)
		if err != nil {
			return nil, err
		}
		stages = append(stages, finer)
	}
	return stages, nil
}

// bendLine offsets line by half a sine wave of amplitude bend × the line's length, in a random perpendicular direction.
func bendLine(line polyline, bend float64, directionSeed int) polyline {
	tangent := line.getSegmentVector(0)
	normal := make([]float64, len(line[0]))
	rng := random.Stream(0, "bend", directionSeed)
	for j := range normal {
		normal[j] = rng.NormFloat64()
	}
	floats.AddScaled(normal, -floats.Dot(normal, tangent)/floats.Dot(tangent, tangent), tangent)
	floats.Scale(bend*floats.Norm(tangent, 2)/floats.Norm(normal, 2), normal)
	knots := line.subdivideEvenly(initialSegmentCount)
	for i := 1; i < initialSegmentCount; i++ {
		floats.AddScaled(knots[i], math.Sin(math.Pi*float64(i)/initialSegmentCount), normal)
	}
	return knots
}
