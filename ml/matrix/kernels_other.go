//go:build !(goexperiment.simd && amd64)

package matrix

func squaredDistanceSIMD(_, _ []float32) (float64, int) { return 0, 0 }

func convertPixelsSIMD([]float32, []byte) int { return 0 }

func maxAbsBitsSIMD([]float32) (uint32, int) { return 0, 0 }

func accumulateSIMD([]float64, []float32) int { return 0 }
