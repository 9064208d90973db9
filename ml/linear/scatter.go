package linear

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// gramBlockRows is the block height for the host Gram kernel; such a block stays in the CPU cache.
const gramBlockRows = 128

// scatter is the scatter matrix XᵀX [d, d] or, if dual is set, the Gram matrix XXᵀ [n, n]. Both have the same nonzero
// eigenvalues. XXᵀ also equals −½·HEH, the double-centred squared distances E that classical MDS decomposes.
type scatter struct {
	*matmulRunner
	data *centredRows
	dual bool
}

func (s scatter) size() int {
	if s.dual {
		return s.data.rows.Len()
	}
	return s.data.rows.Width()
}

// forEachFactorBlock visits the blocks B for which the scatter matrix is Σ BBᵀ, after projecting out the orthonormal vectors
// in deflated.
func forEachFactorBlock[T float](s scatter, deflated [][]float64, visit blockVisitor[T]) error {
	forEachBlock := forEachTransposedBlock[T]
	if s.dual {
		forEachBlock = forEachColumnBlock[T]
	}
	if len(deflated) == 0 {
		return forEachBlock(s.data, visit)
	}
	basis := toHostMatrix[T](stackRows(deflated))
	basisTransposed := toHostMatrix[T](stackRows(deflated).T())
	return forEachBlock(s.data, func(first int, block hostMatrix[T]) error {
		coefficients, err := multiply(s.matmulRunner, basis, block)
		if err != nil {
			return err
		}
		err = withProduct(s.matmulRunner, s.matmul, basisTransposed, coefficients, func(part []T) {
			for i, v := range part {
				block.data[i] -= v
			}
		})
		if err != nil {
			return err
		}
		return visit(first, block)
	})
}

// formScatter returns the scatter matrix with the vectors in deflated projected out. Matmuls use precision T.
func formScatter[T float](s scatter, deflated [][]float64) (*mat.SymDense, error) {
	sum := mat.NewSymDense(s.size(), nil)
	// With few columns, multiplying on the host is faster than copying the data to the device.
	if gram := selectGramKernel(s.size()); gram != nil && !s.dual && len(deflated) == 0 {
		part := newHostMatrix[float64](s.size(), s.size())
		return sum, forEachRowBlockOfSize(s.data, gramBlockRows, func(_ int, block hostMatrix[float64]) error {
			gram(part, block)
			sum.AddSym(sum, mat.NewSymDense(s.size(), part.data))
			return s.ctx.Err()
		})
	}
	return sum, forEachFactorBlock(s, deflated, func(_ int, block hostMatrix[T]) error { return addGram(s.matmulRunner, sum, block) })
}

// toPrincipalAxes converts eigenvectors of the scatter matrix to unit eigenvectors [d] of XᵀX.
//
// If s.dual is set, the results are orthogonalised against earlierAxes, whose larger eigenvalues amplify any rounding error
// along those axes. Otherwise the vectors are modified in place and returned.
func toPrincipalAxes[T float](s scatter, vectors, earlierAxes [][]float64) ([][]float64, error) {
	if !s.dual {
		// Zero the entries of constant columns. Rounding error there would later be taken for a direction, and would make
		// embeddings of new rows depend on those columns.
		for _, v := range vectors {
			for j, variance := range s.data.variance {
				if variance == 0 {
					v[j] = 0
				}
			}
		}
		return vectors, nil
	}
	out := make([][]float64, len(vectors))
	weights := toHostMatrix[T](stackRows(vectors))
	for i := range out {
		out[i] = make([]float64, 0, s.data.rows.Width())
	}
	err := forEachColumnBlock(s.data, func(_ int, block hostMatrix[T]) error {
		part, err := multiply(s.matmulRunner, weights, block)
		for i := range part.rowCount() {
			out[i] = append(out[i], convertFloats[float64](part.row(i))...)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	orthonormaliseAgainst(out, earlierAxes)
	return out, nil
}

// orthonormaliseAgainst subtracts from each vector its components along the orthonormal basis, and normalises it.
func orthonormaliseAgainst(vectors, basis [][]float64) {
	for _, v := range vectors {
		for _, other := range basis {
			floats.AddScaled(v, -floats.Dot(v, other), other)
		}
		floats.Scale(1/floats.Norm(v, 2), v)
	}
}

// stackRows copies rows into a matrix.
func stackRows(rows [][]float64) *mat.Dense {
	m := mat.NewDense(len(rows), len(rows[0]), nil)
	for i, row := range rows {
		m.SetRow(i, row)
	}
	return m
}
