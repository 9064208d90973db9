package simclr

import (
	"math/rand/v2"

	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/nets"
)

// defaultWidth is twice the largest common latent size, so that the feature metric can have full rank on the latent space.
const defaultWidth = 256

// buildMLP returns the backbone for tables. Its activation is smooth, so that the features' Jacobian is differentiable.
func buildMLP(sizes []int) nets.Sequential {
	return append(nets.MLP(sizes, nets.SiLU()), nets.SiLU())
}

// inferLayerSizes returns an MLP's input size and layer widths from its alternating weight and bias arrays.
func inferLayerSizes(weights []device.Array) []int {
	sizes := []int{len(weights[0].Data) / len(weights[1].Data)}
	for i := 0; i < len(weights); i += 2 {
		sizes = append(sizes, len(weights[i+1].Data))
	}
	return sizes
}

// newTableViewFunc returns an augmentation that replaces each value, with swapProbability, by the same column of another
// row of the batch. A batch is a random sample of the training rows, so every column keeps its distribution.
func newTableViewFunc(swapProbability float64) viewFunc {
	return func(dst []float32, batch matrix.Dense, row int, rng *rand.Rand) {
		batch.CopyRow(dst, row)
		for column := range dst {
			if n := batch.Len(); n > 1 && rng.Float64() < swapProbability {
				dst[column] = batch.Row((row + 1 + rng.IntN(n-1)) % n)[column]
			}
		}
	}
}
