package tsne

import (
	"context"
	"slices"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/internal/distinct"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/neighbors"
)

// The settings for new rows are the defaults of openTSNE's transform.
const (
	maxTransformPerplexity   = 5
	transformExaggeration    = 1.5
	transformLearningRate    = 0.1
	transformIterationCount  = 250
	maxTransformGradientNorm = 0.25
)

// sourceReuseRadius is the distance that a new row can move before its sources of repulsion are collected again.
const sourceReuseRadius = 1

// Transform embeds new rows; trainingRows must be the rows passed to Fit. A row's embedding does not depend on the other new
// rows, and a row that equals a training row gets that row's embedding. Each call rebuilds the neighbour index, so pass many
// rows at once.
func (m *Model) Transform(ctx context.Context, d *device.Device, trainingRows, rows matrix.Rows) (matrix.Dense, error) {
	trainingRows, rows, err := m.Options.Distance.MapTransformInputs(trainingRows, rows)
	if err != nil {
		return matrix.Dense{}, err
	}
	points, queries, err := distinct.NewTransformInputs(ctx, trainingRows, rows, m.Digest, m.Embedding.Len())
	if err != nil {
		return matrix.Dense{}, err
	}
	trainingPositions := toVectors(matrix.Gather(m.Embedding, points.InputIndices))
	embedder := rowEmbedder{
		trainingPositions: trainingPositions,
		tree:              newTree(trainingPositions),
		perplexity:        min(m.Options.Perplexity, maxTransformPerplexity),
	}
	neighborCount := countNeighbors(embedder.perplexity, points.Len())
	positions := make([]vector, queries.Len())
	err = neighbors.SearchApproximate(ctx, d, points, queries, neighborCount, m.Options.Seed, func(query int, found []neighbors.Neighbor) {
		if ctx.Err() == nil {
			positions[query] = embedder.embedRow(found[:neighborCount])
		}
	})
	if err != nil {
		return matrix.Dense{}, err
	}
	if err := ctx.Err(); err != nil {
		return matrix.Dense{}, err
	}
	return matrix.Gather(toMatrix(positions, m.Embedding.Cols), queries.Place), nil
}

// rowEmbedder embeds one new row at a time among the fixed positions of the training rows.
type rowEmbedder struct {
	trainingPositions []vector
	tree              *tree
	perplexity        float64
	// sources is a buffer.
	sources sourceList
}

// embedRow returns the position of a new row i, given its nearest training rows. It starts at the median of their positions,
// and descends the KL divergence between p(j|i) and wᵢⱼ/Σₖwᵢₖ, with exaggerated attraction.
func (e *rowEmbedder) embedRow(found []neighbors.Neighbor) vector {
	if found[0].SquaredDistance == 0 {
		return e.trainingPositions[found[0].Index]
	}
	probabilities := computeConditionalProbabilities(found, e.perplexity)
	neighborPositions := make([]vector, len(found))
	for j, neighbor := range found {
		neighborPositions[j] = e.trainingPositions[neighbor.Index]
	}
	position := computeMedian(neighborPositions)
	state := newDescentState()
	var sourceRegion sphere
	for range transformIterationCount {
		if position.subtract(sourceRegion.centre).norm() >= sourceRegion.radius {
			sourceRegion = sphere{centre: position, radius: sourceReuseRadius}
			e.tree.collectSources(&e.sources, sourceRegion)
		}
		repulsion, kernelSum := e.sources.sumRepulsion(position)
		gradient := repulsion.scale(-1 / kernelSum)
		for j, probability := range probabilities {
			offset := position.subtract(neighborPositions[j])
			attraction := offset.scale(transformExaggeration * float32(probability) / (1 + offset.dot(offset)))
			gradient = gradient.add(attraction)
		}
		step := state.computeStep(gradient.clipNorm(maxTransformGradientNorm), transformLearningRate)
		position = position.add(step)
	}
	return position
}

// computeMedian returns the median of each coordinate. For an even number of positions it takes the upper middle value.
func computeMedian(positions []vector) vector {
	computeMedianAlong := func(axis vector) float32 {
		values := make([]float32, len(positions))
		for i, position := range positions {
			values[i] = position.dot(axis)
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return vector{computeMedianAlong(vector{x: 1}), computeMedianAlong(vector{y: 1}), computeMedianAlong(vector{z: 1})}
}
