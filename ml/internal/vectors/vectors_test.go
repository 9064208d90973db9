package vectors

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/internal/mltest"
)

func makeGaussian(seed, count, n int) ([][]float64, *mat.Dense) {
	data := mltest.ToFloat64(mltest.NewGaussianRows(seed, count, n).Data)
	return slices.Collect(slices.Chunk(data, n)), mat.NewDense(count, n, data)
}

func TestDotsAndCombinations_MatchGonum(t *testing.T) {
	for _, c := range []struct{ aCount, bCount, length int }{
		{aCount: 1, bCount: 1, length: 1},
		{aCount: 2, bCount: 4, length: 3}, // The kernels take four vectors of b at a time.
		{aCount: 3, bCount: 9, length: 14},
		{aCount: 5, bCount: 7, length: 2*blockLength + 5},
	} {
		a, denseA := makeGaussian(1, c.aCount, c.length)
		b, denseB := makeGaussian(2, c.bCount, c.length)
		var dots, combinations mat.Dense
		dots.Mul(denseA, denseB.T())
		combinations.Mul(&dots, denseB)
		actualDots := Dots(a, b)
		actualCombinations := ComputeCombinations(actualDots, b)
		mltest.AssertNear(t, fmt.Sprint("dots ", c), slices.Concat(actualDots...), dots.RawMatrix().Data, 1e-13)
		mltest.AssertNear(t, fmt.Sprint("combinations ", c), slices.Concat(actualCombinations...), combinations.RawMatrix().Data, 1e-13)
	}
}

func TestKernels_MatchScalar(t *testing.T) {
	v, _ := makeGaussian(1, 5, 11)
	actual, expected := [4]float64{1, 2, 3, 4}, [4]float64{1, 2, 3, 4}
	dotFour(&actual, v[0], v[1], v[2], v[3], v[4])
	dotFourScalar(&expected, v[0], v[1], v[2], v[3], v[4])
	mltest.AssertNear(t, "dots", actual[:], expected[:], 1e-14)
	u := slices.Clone(v[0])
	weights := expected
	addFour(u, -2, &weights, v[1], v[2], v[3], v[4])
	addFourScalar(v[0], -2, &weights, v[1], v[2], v[3], v[4])
	mltest.AssertNear(t, "sum", u, v[0], 1e-14)
	narrow := mltest.NewGaussianRows(1, 1, 11).Data
	Widen(u, narrow)
	mltest.AssertNear(t, "widened", u, mltest.ToFloat64(narrow), 0)
}

func ExampleDots() {
	fmt.Println(Dots([][]float64{{1, 2}}, [][]float64{{3, 4}, {1, 0}}))
	// Output: [[11 1]]
}
