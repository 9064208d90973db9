package datasets

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/matrix"
)

// A chart is an isometry, so points that are close on it are as close in space.
func TestGenerate_ChartPreservesShortDistances(t *testing.T) {
	// At a chart distance under maxDistance, curvature shortens the distance in space by less than tolerance.
	const maxDistance, tolerance = 0.3, 2e-3
	for _, name := range []string{"s-curve", "swiss-roll"} {
		d := testutil.Must(Generate(name, 3000, 1, 0))
		require.NoError(t, d.HoldOut(0, 0.5, 0))
		s := testutil.Must(Unmarshal(testutil.Must(d.Marshal()))).Validation
		points := s.Rows.(matrix.Dense)
		pairCount := 0
		for i := range points.Len() {
			for j := range i {
				chartDistance := math.Sqrt(matrix.SquaredDistance(s.Chart.Row(i), s.Chart.Row(j)))
				if chartDistance >= maxDistance {
					continue
				}
				pairCount++
				distance := math.Sqrt(matrix.SquaredDistance(points.Row(i), points.Row(j)))
				require.InDelta(t, chartDistance, distance, tolerance, "%s: rows %d and %d", name, i, j)
			}
		}
		assert.GreaterOrEqual(t, pairCount, 50, name)
	}
}

func TestGenerate_SCurveHasHole(t *testing.T) {
	chart := testutil.Must(Generate("s-curve", 2000, 1, 0)).Train.Chart
	for i := range chart.Len() {
		point := chart.Row(i)
		isInHole := min(point[0], point[1]) > 3.5 && max(point[0], point[1]) < 6.5 // the square (3.5, 6.5)²
		require.False(t, isInHole, "%v is in the hole", point)
	}
}
