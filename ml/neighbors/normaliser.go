package neighbors

import (
	"math"

	"github.com/isosweep/isosweep/ml/matrix"
)

// normaliser centres rows on the mean point, which minimises cancellation in dot products, and scales them by a power of two
// so that dot products cannot overflow.
type normaliser struct {
	centre []float32
	scale  float32
}

// newNormaliser returns a normaliser for points and queries whose absolute values are at most maxAbs.
func newNormaliser(points matrix.Rows, maxAbs float32) normaliser {
	_, exponent := math.Frexp(float64(maxAbs))
	f := normaliser{centre: matrix.Mean(points), scale: float32(math.Ldexp(1, -min(max(exponent, -120), 120)))}
	for j := range f.centre {
		f.centre[j] *= f.scale
	}
	return f
}

// apply normalises block in place.
func (f normaliser) apply(block matrix.Dense) {
	for i := range block.Len() {
		row := block.Row(i)[:len(f.centre)]
		for j := normaliseSIMD(row, f.centre, f.scale); j < len(row); j++ {
			row[j] = row[j]*f.scale - f.centre[j]
		}
	}
}

// gather copies the rows at indices to the start of block, normalises them, and returns that part of block.
func (f normaliser) gather(block matrix.Dense, rows matrix.Rows, indices []int32) matrix.Dense {
	block = matrix.GatherInto(block, rows, indices)
	f.apply(block)
	return block
}
