//go:build !(goexperiment.simd && amd64)

package linear

func accumulateMomentsSIMD(_, _ []float64, _ []float32, _ []float64) int { return 0 }

func subtractMeanSIMD[T float]([]T, []float32, []float64) int { return 0 }

func selectGramKernel(int) func(out, block hostMatrix[float64]) { return nil }
