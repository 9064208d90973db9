package tsne

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/internal/pca"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/ml/sparse"
)

const (
	// The first earlyIterationCount iterations multiply the attraction by earlyExaggeration, so that clusters form.
	earlyExaggeration   = 12
	earlyIterationCount = 250
	finalIterationCount = 500

	// initialRadius is the root mean square distance of the initial positions from the origin.
	initialRadius = 1e-4
	// relativeNoise is the standard deviation of the noise that starts each phase, as a fraction of the positions' radius.
	relativeNoise = 1e-3
)

// Fit embeds rows. Duplicate rows count once and share an embedding. The result does not depend on the order of the rows.
func Fit(ctx context.Context, d *device.Device, rows matrix.Rows, options Options) (*Model, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	rows, err := options.Distance.MapRows(rows)
	if err != nil {
		return nil, err
	}
	points, err := distinct.New(ctx, rows)
	if err != nil {
		return nil, err
	}
	if points.Len() < 2 {
		return nil, fmt.Errorf("t-SNE needs at least 2 distinct rows, but the %d input rows have %d", rows.Len(), points.Len())
	}
	model := &Model{Options: options, Digest: points.Digest(), Warnings: append(points.Notices(), neighbors.WarnOfZeroRows(rows)...)}
	model.limitPerplexity(points.Len())

	rng := random.Stream(options.Seed, "tsne start", 0)
	projections, err := pca.ProjectApproximately(ctx, d, points, options.Dimensions, rng)
	if err != nil {
		return nil, err
	}
	// In spatial order, the neighbours of a row are near it in memory.
	order := neighbors.ComputeSpatialOrder(projections)
	graphIndices := sparse.InvertPermutation(order)
	graph, err := newAffinityGraph(ctx, d, points, graphIndices, model.Options)
	if err != nil {
		return nil, err
	}
	positions := toVectors(matrix.Gather(projections, order))
	model.Divergence, err = optimisePositions(ctx, graph, positions, options.Dimensions, rng)
	if err != nil {
		return nil, err
	}
	distinctEmbeddings := matrix.GatherView(toMatrix(positions, options.Dimensions), graphIndices)
	model.Embedding = matrix.Gather(distinctEmbeddings, points.Place)
	return model, nil
}

// limitPerplexity lowers the perplexity, with a warning, if distinctCount rows cannot supply the neighbours that it needs.
func (m *Model) limitPerplexity(distinctCount int) {
	maxPerplexity := max(1, float64((distinctCount-1)/neighborsPerPerplexity))
	if m.Options.Perplexity > maxPerplexity {
		m.Warnings = append(m.Warnings, fmt.Sprintf("perplexity is %g, but there are only %d distinct rows, so it is %g instead",
			m.Options.Perplexity, distinctCount, maxPerplexity))
		m.Options.Perplexity = maxPerplexity
	}
}

// optimisePositions minimises the KL divergence in place, and returns its final value. The given positions may have any scale.
func optimisePositions(ctx context.Context, graph affinityGraph, positions []vector, dimensions int, rng *rand.Rand) (float64, error) {
	// The lower bound applies if the projections are all 0, as when one huge value hides the differences between the rows.
	radius := max(computeRadius(positions), 1e-30)
	for i, position := range positions {
		positions[i] = position.scale(float32(initialRadius / radius))
	}
	addNoise(positions, dimensions, relativeNoise*initialRadius, rng)
	divergence := newObjective(graph, positions)
	if err := runDescent(ctx, divergence, positions, earlyExaggeration, earlyIterationCount); err != nil {
		return 0, err
	}
	// Exaggeration can contract a cluster to a single float32 position.
	addNoise(positions, dimensions, relativeNoise*computeRadius(positions), rng)
	if err := runDescent(ctx, divergence, positions, 1, finalIterationCount); err != nil {
		return 0, err
	}
	return divergence.computeDivergence(positions), nil
}

// runDescent runs gradient descent with the learning rate n/exaggeration for n rows (Belkina et al., 2019).
func runDescent(ctx context.Context, divergence *objective, positions []vector, exaggeration float32, iterationCount int) error {
	learningRate := float32(len(positions)) / exaggeration
	states := slices.Repeat([]descentState{newDescentState()}, len(positions))
	for range iterationCount {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, gradient := range divergence.computeGradients(positions, exaggeration) {
			positions[i] = positions[i].add(states[i].computeStep(gradient, learningRate))
		}
		centrePositions(positions)
	}
	return nil
}

// centrePositions moves the centroid to the origin, where float32 can resolve an embedding however far it contracts.
func centrePositions(positions []vector) {
	var sum vector
	for _, position := range positions {
		sum = sum.add(position)
	}
	centroid := sum.scale(1 / float32(len(positions)))
	for i, position := range positions {
		positions[i] = position.subtract(centroid)
	}
}

// computeRadius returns the root mean square distance of positions from the origin.
func computeRadius(positions []vector) float64 {
	var sum float64
	for _, position := range positions {
		x, y, z := float64(position.x), float64(position.y), float64(position.z)
		sum += x*x + y*y + z*z
	}
	return math.Sqrt(sum / float64(len(positions)))
}

// addNoise adds Gaussian noise to the first dimensions coordinates. It separates coincident positions, between which the
// gradient is 0.
func addNoise(positions []vector, dimensions int, standardDeviation float64, rng *rand.Rand) {
	noise := matrix.Dense{Cols: dimensions, Data: random.Normal(rng, len(positions)*dimensions)}
	for i, sample := range toVectors(noise) {
		positions[i] = positions[i].add(sample.scale(float32(standardDeviation)))
	}
}
