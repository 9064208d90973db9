package tsne

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets/fashionsample"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

var defaultOptions = Options{Dimensions: 2, Perplexity: 30}

// reference holds the values that scripts/reference_tsne.py computes with scikit-learn and openTSNE.
type reference struct {
	Affinities struct {
		Perplexity float64
		Width      int
		// Rows is [n, Width], and Joint [n, n] holds pᵢⱼ.
		Rows, Joint []float32
	}
	// Transform is a fit in 2 dimensions, and the embeddings of new rows. The rows have Width columns.
	Transform struct {
		Perplexity                       float64
		Width                            int
		TrainingRows, TrainingEmbeddings []float32
		NewRows, NewEmbeddings           []float32
	}
	// Quality describes fits with perplexity 30 to the first ImageCount training images of the Fashion-MNIST sample.
	ImageCount int
	Quality    []struct {
		Dimensions                  int
		Divergence, Trustworthiness float64
	}
}

// loadImages returns the first count training images of the Fashion-MNIST sample.
func loadImages(count int) matrix.Pixels {
	const rank, pixelCount = 3, 28 * 28
	file := testutil.Must(fashionsample.ReadFile("train-images-idx3-ubyte"))
	pixels := testutil.Must(formats.ParseIDX(file, rank)).Data
	return matrix.Pixels{Cols: pixelCount, Data: pixels[:count*pixelCount]}
}

// listIndices returns the integers from 0 to count - 1.
func listIndices(count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// computeDenseAffinities returns pᵢⱼ as a matrix [n, n], and the graph that it is built from.
func computeDenseAffinities(t *testing.T, rows matrix.Rows, perplexity float64) (matrix.Dense, affinityGraph) {
	graph := testutil.Must(newAffinityGraph(t.Context(), mltest.OpenCPU(t), rows, listIndices(rows.Len()), Options{Perplexity: perplexity}))
	affinities := matrix.New(rows.Len(), rows.Len())
	for i, edges := range graph {
		for _, e := range edges {
			affinities.Row(i)[e.neighbor] += e.affinity
			affinities.Row(int(e.neighbor))[i] += e.affinity
		}
	}
	return affinities, graph
}

// computeExactDivergence returns Σ pᵢⱼ·log(pᵢⱼ·Z/wᵢⱼ) in float64. coordinates holds the positions, row by row.
func computeExactDivergence(affinities matrix.Dense, coordinates []float64) float64 {
	positions := slices.Collect(slices.Chunk(coordinates, len(coordinates)/affinities.Len()))
	var normaliser, affinitySum, unnormalisedDivergence float64
	for i, position := range positions {
		for j, other := range positions {
			if i == j {
				continue
			}
			distance := floats.Distance(position, other, 2)
			kernel := 1 / (1 + distance*distance)
			normaliser += kernel
			if affinity := float64(affinities.Row(i)[j]); affinity > 0 {
				affinitySum += affinity
				unnormalisedDivergence += affinity * math.Log(affinity/kernel)
			}
		}
	}
	return unnormalisedDivergence + affinitySum*math.Log(normaliser)
}
