//go:build !(goexperiment.simd && amd64)

package vectors

func dotFour(sums *[4]float64, u, a, b, c, d []float64) { dotFourScalar(sums, u, a, b, c, d) }

func addFour(u []float64, scale float64, weights *[4]float64, a, b, c, d []float64) {
	addFourScalar(u, scale, weights, a, b, c, d)
}

func widenSIMD([]float64, []float32) int { return 0 }
