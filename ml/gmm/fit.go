package gmm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/sampleuv"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

// sampleRowsPerComponent sets the size of the subsample on which the mixture is initialized and first fitted.
// EM then needs only a few passes over all rows.
const sampleRowsPerComponent = 500

// Options configures Fit.
type Options struct {
	Components int
	// Regularizer is added to every variance, and must be positive.
	Regularizer float64
	Seed        int
}

// Fit runs EM from a k-means++ initialization (Arthur and Vassilvitskii, 2007).
func Fit(ctx context.Context, d *device.Device, rows matrix.Rows, options Options) (*Model, error) {
	if options.Components < 1 || options.Components > rows.Len() || !(options.Regularizer > 0) {
		return nil, fmt.Errorf("a mixture on %d rows needs from 1 to %d components and a positive regularizer, not %d and %g",
			rows.Len(), rows.Len(), options.Components, options.Regularizer)
	}
	solver, err := newEMSolver(d, options.Regularizer)
	if err != nil {
		return nil, err
	}
	defer solver.close()
	rng := random.Stream(options.Seed, "gmm", 0)
	sampleSize := min(rows.Len(), sampleRowsPerComponent*options.Components)
	sample := matrix.Gather(rows, rng.Perm(rows.Len())[:sampleSize])
	model := initKMeansPlusPlus(rng, sample, options)
	if sampleSize < rows.Len() {
		model, _, err = solver.runUntilConverged(ctx, model, sample)
		if err != nil {
			return nil, err
		}
	}
	model, logDensities, err := solver.runUntilConverged(ctx, model, rows)
	if err != nil {
		return nil, err
	}
	slices.Sort(logDensities)
	model.Median = (logDensities[(rows.Len()-1)/2] + logDensities[rows.Len()/2]) / 2
	model.Deviation = math.Sqrt(stat.Moment(2, logDensities, nil))
	return model, nil
}

// initKMeansPlusPlus picks each mean as the best of a few rows, drawn in proportion to their squared distance from the
// nearest earlier mean.
func initKMeansPlusPlus(rng *rand.Rand, rows matrix.Dense, options Options) *Model {
	meanIndices := []int{rng.IntN(rows.Len())}
	nearest := updateNearestDistances(rows, meanIndices[0], slices.Repeat([]float64{math.Inf(1)}, rows.Len()))
	for len(meanIndices) < options.Components {
		best, bestNearest := meanIndices[0], nearest
		sampler := sampleuv.NewWeighted(nearest, rng)
		for range 2 + int(math.Log(float64(options.Components))) { // scikit-learn tries as many candidates.
			candidate, ok := sampler.Take()
			if !ok {
				break // Every row is a mean already.
			}
			if candidateNearest := updateNearestDistances(rows, candidate, nearest); floats.Sum(candidateNearest) < floats.Sum(bestNearest) {
				best, bestNearest = candidate, candidateNearest
			}
		}
		meanIndices = append(meanIndices, best)
		nearest = bestNearest
	}
	variance := floats.Sum(nearest)/float64(len(rows.Data)) + options.Regularizer
	return &Model{
		Means:     matrix.Gather(rows, meanIndices),
		Weights:   slices.Repeat([]float64{1 / float64(options.Components)}, options.Components),
		Variances: slices.Repeat([]float64{variance}, options.Components),
	}
}

// updateNearestDistances returns a copy of nearest, each row's squared distance to its nearest mean, updated for a new
// mean at the row index candidate.
func updateNearestDistances(rows matrix.Dense, candidate int, nearest []float64) []float64 {
	out := make([]float64, len(nearest))
	for i := range out {
		out[i] = min(nearest[i], matrix.SquaredDistance(rows.Row(i), rows.Row(candidate)))
	}
	return out
}
