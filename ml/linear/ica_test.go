package linear

import (
	"math"
	"testing"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestICA_RecoversSourcesForAnySeed(t *testing.T) {
	// The sources are a square wave, a sine and a sawtooth of mean square 1, with mixing weights of decreasing norm.
	sources := matrix.New(4000, 3)
	for i := range sources.Len() {
		time := float64(i)
		square := math.Copysign(1, math.Sin(time/7+0.1))
		sine := math.Sqrt2 * math.Sin(time/11.3)
		sawtooth := math.Sqrt(12) * (math.Mod(time/17.77, 1) - 0.5)
		copy(sources.Row(i), []float32{float32(square), float32(sine), float32(sawtooth)})
	}
	mixing := matrix.Dense{Cols: 4, Data: []float32{
		3, 2, -1, 4,
		1, 2, 2, 0,
		0.5, -1, 0.3, 1,
	}}
	rows := multiplyRows(sources, mixing)
	d := mltest.OpenCPU(t)
	first := testutil.Must(ICA(t.Context(), d, rows, Options{Dimensions: 3}))
	assertNearUpToSign(t, splitColumns(encode(t, first, rows)), splitColumns(toFloat64Matrix(sources)), 0.02)
	for seed := range 4 {
		actual := testutil.Must(ICA(t.Context(), d, rows, Options{Dimensions: 3, Seed: seed + 1}))
		mltest.AssertNear(t, "projection", actual.Projection.Data, first.Projection.Data, 0.01)
		assertWarnings(t, actual)
	}
	unconverged := testutil.Must(ICA(t.Context(), d, rows, Options{Dimensions: 3, Iterations: 1}))
	assertWarnings(t, unconverged, "did not converge in 1 iterations")
}
