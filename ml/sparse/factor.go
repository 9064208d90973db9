package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// minPivot replaces any pivot of smaller magnitude, which perturbs the matrix on the scale of its rounding error.
const minPivot = 1e-13

// Factors is the factorisation L·D⁻¹·U, where the triangular matrices L and U both have the diagonal D.
type Factors struct {
	plan *Plan
	// triangles[0][i] is column i of L and triangles[1][i] is row i of U; both are called factor vectors below. Entry k of a
	// factor vector is at index rows[k] of i's supernode. A symmetric matrix has only triangles[0].
	triangles [][][]float64
	// x and local are buffers of Solve: the right-hand sides in elimination order, and their entries in one supernode's
	// rows.
	x, local [][]float64
}

// Factorise computes the numeric factorisation of m in the planned order, without pivoting. The entries of m must be of order
// 1. The result is stable if m is positive definite; otherwise the caller must check the residuals of solutions.
func (p *Plan) Factorise(ctx context.Context, m Matrix) (*Factors, error) {
	m = m.Permute(p.order)
	f := factoriser{plan: p, supernodeOf: make([]int32, m.Len())}
	if !p.symmetric {
		f.addTriangle(m.Transposed())
	}
	f.addTriangle(m)
	for _, node := range p.supernodes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f.eliminate(node)
		f.updateLater(node)
	}
	return &f.Factors, nil
}

// getVectors returns the factor vectors of a supernode's pivots in the given triangle, and in the opposite triangle.
func (f *Factors) getVectors(node supernode, triangle int) (own, other [][]float64) {
	first := int(node.rows[0])
	return f.triangles[triangle][first:][:node.pivotCount], f.triangles[len(f.triangles)-1-triangle][first:][:node.pivotCount]
}

// factoriser holds the state of a right-looking supernodal factorisation.
type factoriser struct {
	Factors
	// supernodeOf[i] is the index of the supernode that has row i as a pivot.
	supernodeOf []int32
	// The remaining fields are reusable buffers.
	offsets              []int32
	weights, sums, basis [maxSupernodePivots][]float64
}

// addTriangle appends a triangle that is initialised with the upper triangle of m.
func (f *factoriser) addTriangle(m Matrix) {
	triangle := make([][]float64, m.Len())
	offsetOf := make([]int, m.Len())
	for index, node := range f.plan.supernodes {
		for offset, i := range node.rows {
			offsetOf[i] = offset
		}
		block := make([]float64, node.pivotCount*len(node.rows))
		for offset, i := range node.rows[:node.pivotCount] {
			triangle[i] = block[offset*len(node.rows):][:len(node.rows)]
			f.supernodeOf[i] = int32(index)
			columns, values := m.Row(int(i))
			for c, j := range columns {
				if j >= i {
					triangle[i][offsetOf[j]] = values[c]
				}
			}
		}
	}
	f.triangles = append(f.triangles, triangle)
}

// setMultipliers sets weights[slot][p] to the multiple of pivot p's factor vector to subtract from the vector of the
// supernode's row at offset.
func (f *factoriser) setMultipliers(slot int, pivots [][]float64, offset int) {
	f.weights[slot] = f.weights[slot][:0]
	for p, vector := range pivots {
		f.weights[slot] = append(f.weights[slot], vector[offset]/vector[p])
	}
}

// sliceFrom returns vector[from:] for each factor vector. The result is valid until the next call.
func (f *factoriser) sliceFrom(factorVectors [][]float64, from int) [][]float64 {
	for p, vector := range factorVectors {
		f.basis[p] = vector[from:]
	}
	return f.basis[:len(factorVectors)]
}

// eliminate completes the factor vectors of the supernode's own pivots.
func (f *factoriser) eliminate(node supernode) {
	for offset := range node.pivotCount {
		for triangle := range f.triangles {
			own, other := f.getVectors(node, triangle)
			f.setMultipliers(0, other[:offset], offset)
			vectors.AddCombinations([][]float64{own[offset][offset:]}, -1, f.weights[:1], f.sliceFrom(own[:offset], offset))
		}
		lower, upper := f.getVectors(node, 0)
		if math.Abs(lower[offset][offset]) < minPivot {
			lower[offset][offset] = minPivot
		}
		upper[offset][offset] = lower[offset][offset]
	}
}

// updateLater subtracts the Schur complement update of a completed supernode from each later supernode that it affects.
func (f *factoriser) updateLater(node supernode) {
	for from := node.pivotCount; from < len(node.rows); {
		target := f.plan.supernodes[f.supernodeOf[node.rows[from]]]
		rest := node.rows[from:]
		count := f.locateRows(rest, target)
		for triangle, factorVectors := range f.triangles {
			own, other := f.getVectors(node, triangle)
			for slot := range count {
				f.setMultipliers(slot, other, from+slot)
				f.sums[slot] = slices.Grow(f.sums[slot][:0], len(rest))[:len(rest)]
				clear(f.sums[slot])
			}
			vectors.AddCombinations(f.sums[:count], 1, f.weights[:count], f.sliceFrom(own, from))
			for slot, i := range rest[:count] {
				vector := factorVectors[i]
				offsets := f.offsets[slot:]
				for c, sum := range f.sums[slot][slot:][:len(offsets)] {
					vector[offsets[c]] -= sum
				}
			}
		}
		from += count
	}
}

// locateRows sets f.offsets to the offsets of rows in target.rows, which must contain them all. It returns how many of them
// are pivots of target.
func (f *factoriser) locateRows(rows []int32, target supernode) (pivotCount int) {
	f.offsets = f.offsets[:0]
	var offset int32
	for _, i := range rows {
		for target.rows[offset] != i {
			offset++
		}
		f.offsets = append(f.offsets, offset)
		if int(offset) < target.pivotCount {
			pivotCount++
		}
	}
	return pivotCount
}
