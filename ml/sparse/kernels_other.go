//go:build !(goexperiment.simd && amd64)

package sparse

func (m Matrix) stepRecurrence(y, x, z Panel, a, b, c float64) {
	m.stepRecurrenceScalar(y, x, z, a, b, c)
}

func relaxEdges(paths []Lanes, node int32, columns []int32, lengths []float32) bool {
	return relaxEdgesScalar(paths, node, columns, lengths)
}
