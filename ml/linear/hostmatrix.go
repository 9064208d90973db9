package linear

import "gonum.org/v1/gonum/mat"

type float interface{ float32 | float64 }

// hostMatrix is a row-major matrix of float32 or float64 in host memory.
type hostMatrix[T float] struct {
	cols int
	data []T
}

func newHostMatrix[T float](rows, cols int) hostMatrix[T] {
	return hostMatrix[T]{cols, make([]T, rows*cols)}
}

func (h hostMatrix[T]) rowCount() int { return len(h.data) / h.cols }
func (h hostMatrix[T]) row(i int) []T { return h.data[i*h.cols : (i+1)*h.cols] }
func (h hostMatrix[T]) slice(from, to int) hostMatrix[T] {
	return hostMatrix[T]{h.cols, h.data[from*h.cols : to*h.cols]}
}

// toHostMatrix copies m and converts its entries to T.
func toHostMatrix[T float](m mat.Matrix) hostMatrix[T] {
	h := newHostMatrix[T](m.Dims())
	for i := range h.rowCount() {
		for j := range h.cols {
			h.data[i*h.cols+j] = T(m.At(i, j))
		}
	}
	return h
}

func (h hostMatrix[T]) toGonum() *mat.Dense {
	return mat.NewDense(h.rowCount(), h.cols, convertFloats[float64](h.data))
}

func convertFloats[To, From float](values []From) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = To(v)
	}
	return out
}
