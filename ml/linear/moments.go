package linear

import "gonum.org/v1/gonum/mat"

// sumOuterProducts returns Σ vᵢ·vᵢᵀ [r, r] for i in [0, count). fillVector must add vᵢ to v [r], which is zeroed before each
// call.
func (s *subspace) sumOuterProducts(count int, fillVector func(v []float64, i int)) (*mat.SymDense, error) {
	r := len(s.variances)
	sum := mat.NewSymDense(r, nil)
	v := make([]float64, r)
	buffer := make([]float64, r*min(count, transposedBlockLength))
	for first := 0; first < count; first += transposedBlockLength {
		length := min(transposedBlockLength, count-first)
		for i := range length {
			clear(v)
			fillVector(v, first+i)
			for j, x := range v {
				buffer[j*length+i] = x
			}
		}
		if err := addGram(s.matmulRunner, sum, hostMatrix[float64]{length, buffer[:r*length]}); err != nil {
			return nil, err
		}
	}
	return sum, nil
}

// addScaled adds scale·row to v.
func addScaled(v []float64, scale float64, row []float32) {
	for j, x := range row[:len(v)] {
		v[j] += scale * float64(x)
	}
}
