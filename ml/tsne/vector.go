package tsne

import (
	"math"

	"github.com/isosweep/isosweep/ml/matrix"
)

// vector is a position, a force or a step. An embedding of fewer than 3 dimensions has 0 in the remaining coordinates, and
// no force changes that. It is a struct because the compiler keeps structs in registers, but not arrays.
type vector struct{ x, y, z float32 }

func (a vector) add(b vector) vector         { return vector{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vector) subtract(b vector) vector    { return vector{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vector) scale(factor float32) vector { return vector{factor * a.x, factor * a.y, factor * a.z} }
func (a vector) dot(b vector) float32        { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vector) norm() float32               { return float32(math.Sqrt(float64(a.dot(a)))) }

func (a vector) clipNorm(maxNorm float32) vector {
	if a.dot(a) <= maxNorm*maxNorm {
		return a
	}
	return a.scale(maxNorm / a.norm())
}

// toVectors converts the rows of a matrix with at most MaxDimensions columns.
func toVectors(rows matrix.Dense) []vector {
	vectors := make([]vector, rows.Len())
	for i := range vectors {
		var coordinates [MaxDimensions]float32
		rows.CopyRow(coordinates[:], i)
		vectors[i] = vector{coordinates[0], coordinates[1], coordinates[2]}
	}
	return vectors
}

// toMatrix is the inverse of toVectors.
func toMatrix(vectors []vector, dimensions int) matrix.Dense {
	rows := matrix.New(len(vectors), dimensions)
	for i, v := range vectors {
		copy(rows.Row(i), []float32{v.x, v.y, v.z})
	}
	return rows
}
