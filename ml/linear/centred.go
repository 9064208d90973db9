package linear

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/matrix"
)

const (
	// blockLength is the maximum number of rows or columns in a block of X.
	blockLength = 1024
	// maxColumnBlocks limits the number of column blocks; wider data gets blocks of more than blockLength columns.
	maxColumnBlocks = 16
	// tileRows is the number of rows that are transposed together; 16 float32 values fill a cache line.
	tileRows = 16
	// transposedBlockLength is not a power of two, which avoids cache conflict misses when a block is written column by
	// column.
	transposedBlockLength = blockLength - tileRows
)

// centredRows is X [n, d], the rows minus their column means. X is computed block by block and never materialised.
type centredRows struct {
	rows           matrix.Rows
	mean, variance []float64
}

// newCentredRows computes each column's mean and variance. It returns an error if a value is not finite or all rows are
// equal.
func newCentredRows(ctx context.Context, rows matrix.Rows) (*centredRows, error) {
	n, d := rows.Len(), rows.Width()
	centred := &centredRows{rows: rows, mean: make([]float64, d), variance: make([]float64, d)}
	// Shifting by the first row avoids cancellation at large offsets, and gives a constant column a variance of exactly 0.
	scratch := make([]float32, d)
	sums := centred.mean
	squares := centred.variance
	origin := convertFloats[float64](centred.readRow(scratch, 0))
	for i := range n {
		if i%blockLength == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		row := centred.readRow(scratch, i)
		for j := accumulateMomentsSIMD(sums, squares, row, origin); j < len(row); j++ {
			deviation := float64(row[j]) - origin[j]
			sums[j] += deviation
			squares[j] += deviation * deviation
		}
	}
	for j, sum := range sums {
		if math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, fmt.Errorf("column %d holds a NaN or an infinity; impute those values or drop their rows", j+1)
		}
		centred.variance[j] = (squares[j] - sum*sum/float64(n)) / float64(n-1)
		centred.mean[j] = origin[j] + sum/float64(n)
	}
	if floats.Max(centred.variance) == 0 {
		return nil, errors.New("all the training rows are equal, so there is no direction to learn; check the data")
	}
	return centred, nil
}

// readRow returns uncentred row i. It copies the row to scratch unless the rows are a matrix.Dense.
func (c *centredRows) readRow(scratch []float32, i int) []float32 {
	if dense, ok := c.rows.(matrix.Dense); ok {
		return dense.Row(i)
	}
	c.rows.CopyRow(scratch, i)
	return scratch
}

// columnRoundingVariance bounds the variance that float32 rounding can add to column j. It allows for an error of about one
// ulp of the column's mean, plus 1e-6 of the column's standard deviation.
func (c *centredRows) columnRoundingVariance(j int) float64 {
	if c.variance[j] == 0 {
		return 0
	}
	return 0x1p-47*c.mean[j]*c.mean[j] + 0x1p-40*c.variance[j]
}

// roundingVariance is columnRoundingVariance along a unit direction [d].
func (c *centredRows) roundingVariance(direction []float64) float64 {
	var sum float64
	for j, v := range direction {
		sum += v * v * c.columnRoundingVariance(j)
	}
	// When d > n, the sample variance of independent noise reaches about d/n times its true value in some directions.
	return sum * max(1, float64(len(direction))/float64(c.rows.Len()))
}

// copyCentredRow writes X[i, column:column+len(dst)] to dst.
func copyCentredRow[T float](c *centredRows, dst []T, scratch []float32, i, column int) {
	row := c.readRow(scratch, i)[column:][:len(dst)]
	mean := c.mean[column:][:len(dst)]
	for j := subtractMeanSIMD(dst, row, mean); j < len(dst); j++ {
		dst[j] = T(float64(row[j]) - mean[j])
	}
}

// A blockVisitor receives consecutive blocks; first is the index of the block's first row or column in X. It may modify the
// block, which is valid only during the call.
type blockVisitor[T float] func(first int, block hostMatrix[T]) error

// forEachRowBlock visits X in blocks [rows, d].
func forEachRowBlock[T float](c *centredRows, visit blockVisitor[T]) error {
	return forEachRowBlockOfSize(c, max(tileRows, min(blockLength, blockLength*blockLength/c.rows.Width())), visit)
}

// forEachRowBlockOfSize visits X in blocks of at most length rows.
func forEachRowBlockOfSize[T float](c *centredRows, length int, visit blockVisitor[T]) error {
	n, d := c.rows.Len(), c.rows.Width()
	buffer := newHostMatrix[T](min(n, length), d)
	scratch := make([]float32, d)
	for first := 0; first < n; first += length {
		block := buffer.slice(0, min(length, n-first))
		for i := range block.rowCount() {
			copyCentredRow(c, block.row(i), scratch, first+i, 0)
		}
		if err := visit(first, block); err != nil {
			return err
		}
	}
	return nil
}

// forEachTransposedBlock visits Xᵀ in blocks [d, rows].
func forEachTransposedBlock[T float](c *centredRows, visit blockVisitor[T]) error {
	n, d := c.rows.Len(), c.rows.Width()
	const length = transposedBlockLength
	buffer := make([]T, min(n, length)*d)
	tile := newHostMatrix[T](tileRows, d)
	scratch := make([]float32, d)
	for first := 0; first < n; first += length {
		count := min(length, n-first)
		block := hostMatrix[T]{count, buffer[:count*d]}
		for offset := 0; offset < count; offset += tileRows {
			height := min(tileRows, count-offset)
			for i := range height {
				copyCentredRow(c, tile.row(i), scratch, first+offset+i, 0)
			}
			for j := range d {
				segment := block.data[j*count+offset:][:height]
				for i := range segment {
					segment[i] = tile.data[i*d+j]
				}
			}
		}
		if err := visit(first, block); err != nil {
			return err
		}
	}
	return nil
}

// forEachColumnBlock visits X in blocks [n, columns].
func forEachColumnBlock[T float](c *centredRows, visit blockVisitor[T]) error {
	n, d := c.rows.Len(), c.rows.Width()
	length := max(blockLength, d/maxColumnBlocks+1)
	buffer := make([]T, n*min(d, length))
	scratch := make([]float32, d)
	for first := 0; first < d; first += length {
		count := min(length, d-first)
		block := hostMatrix[T]{count, buffer[:n*count]}
		for i := range n {
			copyCentredRow(c, block.row(i), scratch, i, first)
		}
		if err := visit(first, block); err != nil {
			return err
		}
	}
	return nil
}
