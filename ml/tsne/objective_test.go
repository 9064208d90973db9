package tsne

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

// flattenVectors returns the first dimensions coordinates of each vector.
func flattenVectors(vectors []vector, dimensions int) []float64 {
	return mltest.ToFloat64(toMatrix(vectors, dimensions).Data)
}

// makeClusteredPositions returns positions in 10 clusters with the standard deviation scale, whose centres have 5 times that.
func makeClusteredPositions(count, dimensions int, scale float32) []vector {
	centres := toVectors(mltest.NewGaussianRows(1, 10, dimensions))
	positions := toVectors(mltest.NewGaussianRows(2, count, dimensions))
	for i, offset := range positions {
		centre := centres[i%len(centres)].scale(5)
		positions[i] = centre.add(offset).scale(scale)
	}
	return positions
}

// computeExactRepulsion returns the results of objective.computeRepulsion from all pairs, with the forces flattened.
func computeExactRepulsion(positions []vector, dimensions int) (forces []float64, normaliser float64) {
	rows := toMatrix(positions, dimensions)
	forces = make([]float64, len(rows.Data))
	for i := range positions {
		for j := range positions {
			if i == j {
				continue
			}
			kernel := 1 / (1 + matrix.SquaredDistance(rows.Row(i), rows.Row(j)))
			normaliser += kernel
			for axis := range dimensions {
				forces[i*dimensions+axis] += kernel * kernel * float64(rows.Row(i)[axis]-rows.Row(j)[axis])
			}
		}
	}
	return forces, normaliser
}

func TestObjective_MatchesFiniteDifferencesOfExactDivergence(t *testing.T) {
	for _, test := range []struct {
		name      string
		rowCount  int
		tolerance float64
	}{
		{name: "one leaf, which is exact", rowCount: maxLeafSize, tolerance: 1e-5},
		{name: "several groups", rowCount: maxGroupSize + 20, tolerance: 5e-3},
	} {
		for dimensions := 1; dimensions <= MaxDimensions; dimensions++ {
			t.Run(fmt.Sprintf("%s, %d dimensions", test.name, dimensions), func(t *testing.T) {
				const perplexity = 2
				affinities, graph := computeDenseAffinities(t, mltest.NewGaussianRows(3, test.rowCount, 5), perplexity)
				positions := makeClusteredPositions(test.rowCount, dimensions, 1)
				coordinates := flattenVectors(positions, dimensions)
				computeExpected := func() float64 { return computeExactDivergence(affinities, coordinates) }
				divergence := newObjective(graph, positions)

				assert.InEpsilon(t, computeExpected(), divergence.computeDivergence(positions), test.tolerance)
				actual := flattenVectors(divergence.computeGradients(positions, 1), dimensions)
				floats.Scale(4, actual) // computeGradients returns a quarter of the gradient.
				mltest.AssertNear(t, "gradient", actual, mltest.NumericalGradient(coordinates, computeExpected), test.tolerance)
			})
		}
	}
}

func TestComputeRepulsion_ApproximatesSumOverAllPairs(t *testing.T) {
	const rowCount = 1500
	for dimensions := 1; dimensions <= MaxDimensions; dimensions++ {
		// A fit passes through this range of scales.
		for _, scale := range []float32{1e-4, 0.03, 0.3, 3, 30} {
			positions := makeClusteredPositions(rowCount, dimensions, scale)
			expectedForces, expectedNormaliser := computeExactRepulsion(positions, dimensions)
			forces := make([]vector, rowCount)
			normaliser := newObjective(nil, positions).computeRepulsion(forces, positions)

			forceError := floats.Distance(flattenVectors(forces, dimensions), expectedForces, 2) / floats.Norm(expectedForces, 2)
			assert.Less(t, forceError, 0.04, "%d dimensions, scale %g", dimensions, scale)
			assert.InEpsilon(t, expectedNormaliser, normaliser, 0.01, "%d dimensions, scale %g", dimensions, scale)
		}
	}
}

func TestComputeRepulsion_HandlesCoincidentPositions(t *testing.T) {
	const rowCount = 3 * maxGroupSize
	positions := make([]vector, rowCount)
	forces := make([]vector, rowCount)
	normaliser := newObjective(nil, positions).computeRepulsion(forces, positions)
	assert.Equal(t, float64(rowCount*(rowCount-1)), normaliser) // The kernel of each pair is 1.
	assert.Equal(t, make([]vector, rowCount), forces)
}

func TestSumRepulsion_MatchesScalar(t *testing.T) {
	target := vector{0.5, -1, 2}
	var sources sourceList
	// The list grows through full and partial blocks.
	for i, position := range toVectors(mltest.NewGaussianRows(1, 3*laneCount, MaxDimensions)) {
		sources.add(position, float32(1+i))
		expectedForce, expectedSum := sources.sumRepulsionScalar(target)
		actualForce, actualSum := sources.sumRepulsion(target)
		assert.Less(t, actualForce.subtract(expectedForce).norm(), 1e-5*expectedForce.norm())
		assert.InEpsilon(t, expectedSum, actualSum, 1e-5)
	}
}
