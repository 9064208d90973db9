//go:build !(goexperiment.simd && amd64)

package neighbors

func selectWithinSIMD(found []int32, _, _ []float32, _ float32) ([]int32, int) { return found, 0 }

func countWithinSIMD(_, _ []float32, _ float32) (int, int) { return 0, 0 }

func normaliseSIMD(_, _ []float32, _ float32) int { return 0 }
