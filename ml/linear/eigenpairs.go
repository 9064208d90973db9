package linear

import (
	"errors"

	"github.com/gomlx/gomlx/core/tensors"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/isosweep/isosweep/ml/eigen"
	"github.com/isosweep/isosweep/ml/internal/vectors"
)

// prefersLanczos reports whether Lanczos iteration for count eigenpairs is faster than a full eigendecomposition.
func (s scatter) prefersLanczos(count int) bool { return s.size() >= min(12*count+48, 3*count+128) }

// findLeadingEigenpairs returns at least count leading eigenpairs of the scatter matrix, after projecting out the
// orthonormal vectors in deflated. Matmuls use precision T.
func findLeadingEigenpairs[T float](s scatter, deflated [][]float64, count int, tolerance float64) (eigen.Pairs, error) {
	options := eigen.Options{Tolerance: tolerance}
	// For a small count, the matrix-free solver is usually faster than forming the scatter matrix. It keeps a copy of X on
	// the device, which takes too much memory in float64.
	if _, isFloat32 := any(T(0)).(float32); isFloat32 && s.size() > 40*count+256 {
		if found, err := s.solveMatrixFree(count, options); !errors.Is(err, eigen.ErrNotConverged) {
			return found, err
		}
	}
	sum, err := formScatter[T](s, deflated)
	if err != nil {
		return eigen.Pairs{}, err
	}
	if !s.prefersLanczos(count) {
		return eigen.SolveDense(sum)
	}
	rows := symmetrise(sum)
	return eigen.Largest(s.ctx, func(dst, src [][]float64) error {
		for i, products := range vectors.Dots(rows, src) {
			for k, v := range products {
				dst[k][i] = v
			}
		}
		return nil
	}, s.size(), count, options)
}

// symmetrise copies the upper triangle of m to its lower triangle, and returns the rows, which share m's memory.
func symmetrise(m *mat.SymDense) [][]float64 {
	raw := m.RawSymmetric()
	rows := make([][]float64, m.SymmetricDim())
	for i := range rows {
		rows[i] = raw.Data[i*raw.Stride:][:raw.N]
		for j, above := range rows[:i] {
			rows[i][j] = above[i]
		}
	}
	return rows
}

// solveMatrixFree runs Lanczos iteration without forming the scatter matrix: it multiplies by each block of X and then by
// the block's transpose. It returns eigen.ErrNotConverged once that has cost more than forming the matrix would.
func (s scatter) solveMatrixFree(count int, options eigen.Options) (eigen.Pairs, error) {
	forEachBlock := forEachRowBlock[float32]
	firstOp := s.matmulTransposed
	secondOp := s.matmul
	if s.dual {
		forEachBlock = forEachColumnBlock[float32]
		firstOp = s.matmul
		secondOp = s.matmulTransposed
	}
	var blocks []*tensors.Tensor
	defer func() { freeTensors(blocks...) }()
	err := forEachBlock(s.data, func(_ int, block hostMatrix[float32]) error {
		tensor, err := uploadMatrix(s.matmulRunner, block)
		if err != nil {
			return err
		}
		blocks = append(blocks, tensor)
		return s.ctx.Err()
	})
	if err != nil {
		return eigen.Pairs{}, err
	}
	vectorCount := 0
	return eigen.Largest(s.ctx, func(dst, src [][]float64) error {
		vectorCount += len(src)
		if vectorCount > s.size()/4 {
			return eigen.ErrNotConverged
		}
		left := toHostMatrix[float32](stackRows(src))
		sum := make([]float64, len(src)*s.size())
		var intermediate hostMatrix[float32]
		for _, block := range blocks {
			err := withTensorProduct(s.matmulRunner, firstOp, left, block, func(product []float32) {
				intermediate = hostMatrix[float32]{len(product) / len(src), append(intermediate.data[:0], product...)}
			})
			if err != nil {
				return err
			}
			err = withTensorProduct(s.matmulRunner, secondOp, intermediate, block, func(product []float32) {
				floats.Add(sum, convertFloats[float64](product))
			})
			if err != nil {
				return err
			}
		}
		for i, v := range dst {
			copy(v, sum[i*len(v):])
		}
		return nil
	}, s.size(), count, options)
}
