//go:build !(goexperiment.simd && amd64)

package tsne

func (s *sourceList) sumRepulsion(target vector) (force vector, kernelSum float32) {
	return s.sumRepulsionScalar(target)
}
