package matrix

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/ml/random"
)

// forEachLength calls check with two Gaussian vectors of each length below 70, which covers several SIMD blocks and every
// remainder.
func forEachLength(check func(n int, a, b []float32)) {
	for n := 1; n < 70; n++ {
		rng := random.Stream(n, "kernels", 0)
		check(n, random.Normal(rng, n), random.Normal(rng, n))
	}
}

func TestSquaredDistance_MatchesScalarAndIsSymmetric(t *testing.T) {
	forEachLength(func(n int, a, b []float32) {
		assert.InEpsilon(t, ShortSquaredDistance(a, b), SquaredDistance(a, b), 1e-14, "length %d", n)
		assert.Equal(t, SquaredDistance(a, b), SquaredDistance(b, a), "length %d", n)
	})
}

func TestAccumulate_MatchesScalar(t *testing.T) {
	forEachLength(func(n int, a, b []float32) {
		sums := make([]float64, n)
		Accumulate(sums, a)
		Accumulate(sums, b)
		for j, sum := range sums {
			assert.Equal(t, float64(a[j])+float64(b[j]), sum, "entry %d of %d", j, n)
		}
	})
}

func TestMaxAbs_MatchesScalarAndDetectsNaN(t *testing.T) {
	forEachLength(func(n int, a, _ []float32) {
		m := Dense{Cols: n, Data: a}
		assert.Equal(t, max(slices.Max(a), -slices.Min(a)), m.MaxAbs(), "length %d", n)
		m.Data[n/2] = float32(math.NaN())
		assert.False(t, m.Finite(), "length %d", n)
	})
}

func TestPixelsCopyRow_MatchesScalar(t *testing.T) {
	rng := random.Stream(0, "pixels", 0)
	forEachLength(func(n int, row, _ []float32) {
		pixels := Pixels{Cols: n}
		for range 2 * n {
			pixels.Data = append(pixels.Data, byte(rng.Uint32()))
		}
		pixels.CopyRow(row, 1)
		for j, v := range pixels.Row(1) {
			assert.Equal(t, float32(v)*(1.0/255), row[j], "pixel %d of %d", j, n)
		}
	})
}
