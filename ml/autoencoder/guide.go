package autoencoder

import (
	"math"

	. "github.com/gomlx/gomlx/core/graph" //nolint:staticcheck // Formulas read best without the package name.

	"github.com/isosweep/isosweep/ml/matrix"
)

// Guide is the loss term weight · mean (z − y)², which pulls the embedding z of each training row towards its embedding y
// under another method. The mean is over rows and dimensions. This is the term of geometry-regularized autoencoders (Duque,
// Morin, Wolf and Moon, 2020).
type Guide struct {
	weight float64
	// targets [n, m] holds y for each training row.
	targets matrix.Dense
	// mean and deviation convert the other method's embeddings to targets.
	mean      []float32
	deviation float64
}

// NewGuide returns the guide to embeddings [n, m], which it does not modify. It centers them, and scales them to a root mean
// square of 1 over all entries, so that weight means the same for every method.
func NewGuide(embeddings matrix.Dense, weight float64) *Guide {
	deviation := math.Sqrt(computeTotalVariance(embeddings) / float64(embeddings.Cols))
	if deviation == 0 {
		deviation = 1
	}
	return Guide{weight: weight, mean: matrix.Mean(embeddings), deviation: deviation}.WithEmbeddings(embeddings)
}

// WithEmbeddings returns the guide for other rows, whose embeddings it centers and scales like those of the training rows.
func (g Guide) WithEmbeddings(embeddings matrix.Dense) *Guide {
	g.targets = matrix.Clone(embeddings)
	for i, value := range embeddings.Data {
		g.targets.Data[i] = float32(float64(value-g.mean[i%embeddings.Cols]) / g.deviation)
	}
	return &g
}

// buildLoss takes a batch's embeddings and its rows of targets, both [n, m].
func (g *Guide) buildLoss(embeddings, targets *Node) *Node {
	return MulScalar(ReduceAllMean(Square(Sub(embeddings, targets))), g.weight)
}

// computeTotalVariance returns the mean squared distance of the rows from their mean.
func computeTotalVariance(rows matrix.Dense) float64 {
	mean := matrix.Mean(rows)
	sum := 0.0
	for i, value := range rows.Data {
		difference := float64(value) - float64(mean[i%rows.Cols])
		sum += difference * difference
	}
	return sum / float64(rows.Len())
}
