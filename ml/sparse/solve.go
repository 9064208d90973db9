package sparse

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// minBlockedPivots is the pivot count from which a supernode's off-diagonal block is applied as one matmul.
const minBlockedPivots = 8

// Solve replaces each vector b by the x with m·x = b, or with mᵀ·x = b if transposed. It is not safe for concurrent use.
func (f *Factors) Solve(set [][]float64, transposed bool) {
	order := f.plan.order
	triangle := 0
	if transposed {
		triangle = len(f.triangles) - 1
	}
	if len(f.x) < len(set) {
		f.x, f.local = vectors.New(len(set), len(order)), vectors.New(len(set), len(order))
	}
	x, local := f.x[:len(set)], f.local[:len(set)]
	for c, b := range set {
		for offset, i := range order {
			x[c][offset] = b[i]
		}
	}
	for _, node := range f.plan.supernodes {
		lower, _ := f.getVectors(node, triangle)
		gatherRows(local, x, node.rows)
		substituteForward(local, lower)
		scatterRows(x, local, node.rows)
	}
	for _, node := range slices.Backward(f.plan.supernodes) {
		_, upper := f.getVectors(node, triangle)
		gatherRows(local, x, node.rows)
		substituteBackward(local, upper)
		scatterRows(x, local, node.rows[:node.pivotCount])
	}
	for c, b := range set {
		for offset, i := range order {
			b[i] = x[c][offset]
		}
	}
}

// substituteForward applies the inverse of one supernode's columns of L to each vector of local.
func substituteForward(local, factorVectors [][]float64) {
	unblockedCount, rowCount := splitRows(factorVectors)
	for p, vector := range factorVectors {
		for _, v := range local {
			v[p] /= vector[p]
			floats.AddScaled(v[p+1:unblockedCount], -v[p], vector[p+1:unblockedCount])
		}
	}
	if unblockedCount < rowCount {
		vectors.AddCombinations(sliceVectors(local, unblockedCount, rowCount), -1, local,
			sliceVectors(factorVectors, unblockedCount, rowCount))
	}
}

// substituteBackward applies the inverse of one supernode's rows of D⁻¹·U to each vector of local.
func substituteBackward(local, factorVectors [][]float64) {
	unblockedCount, rowCount := splitRows(factorVectors)
	if unblockedCount < rowCount {
		products := vectors.Dots(sliceVectors(local, unblockedCount, rowCount), sliceVectors(factorVectors, unblockedCount, rowCount))
		for c, sums := range products {
			for p, sum := range sums {
				local[c][p] -= sum / factorVectors[p][p]
			}
		}
	}
	for p, vector := range slices.Backward(factorVectors) {
		for _, v := range local {
			v[p] -= floats.Dot(v[p+1:unblockedCount], vector[p+1:unblockedCount]) / vector[p]
		}
	}
}

// splitRows returns the number of a supernode's rows that are processed one pivot at a time, and its total row count.
func splitRows(factorVectors [][]float64) (unblockedCount, rowCount int) {
	if len(factorVectors) < minBlockedPivots {
		return len(factorVectors[0]), len(factorVectors[0])
	}
	return len(factorVectors), len(factorVectors[0])
}

func sliceVectors(set [][]float64, from, to int) [][]float64 {
	out := make([][]float64, len(set))
	for i, v := range set {
		out[i] = v[from:to]
	}
	return out
}

func gatherRows(local, x [][]float64, rows []int32) {
	for c, v := range x {
		part := local[c][:len(rows)]
		for offset, i := range rows {
			part[offset] = v[i]
		}
	}
}

func scatterRows(x, local [][]float64, rows []int32) {
	for c, v := range x {
		part := local[c][:len(rows)]
		for offset, i := range rows {
			v[i] = part[offset]
		}
	}
}
