// Package matrix provides row-major matrices in host memory.
package matrix

import (
	"math"
	"slices"
)

// Rows is a read-only table of numbers. Its methods are safe for concurrent use.
type Rows interface {
	Len() int
	Width() int
	// CopyRow writes row i to dst[:Width()].
	CopyRow(dst []float32, i int)
}

// Dense is a row-major float32 matrix.
type Dense struct {
	Cols int
	Data []float32
}

// New returns a matrix of zeros.
func New(rows, cols int) Dense { return Dense{Cols: cols, Data: make([]float32, rows*cols)} }

// Len is the number of rows.
func (m Dense) Len() int { return len(m.Data) / m.Cols }

// Width is the number of columns.
func (m Dense) Width() int { return m.Cols }

// Row returns row i, sharing the matrix's memory.
func (m Dense) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// CopyRow implements Rows.
func (m Dense) CopyRow(dst []float32, i int) { copy(dst, m.Row(i)) }

// Slice returns rows [from, to), sharing the matrix's memory.
func (m Dense) Slice(from, to int) Dense {
	return Dense{Cols: m.Cols, Data: m.Data[from*m.Cols : to*m.Cols]}
}

// Finite reports whether no entry is NaN or infinite.
func (m Dense) Finite() bool { return m.MaxAbs() <= math.MaxFloat32 }

// MaxAbs returns the largest absolute value, or NaN if any value is NaN.
func (m Dense) MaxAbs() float32 {
	largest, n := maxAbsBitsSIMD(m.Data)
	for _, v := range m.Data[n:] {
		largest = max(largest, math.Float32bits(v)&^(1<<31))
	}
	return math.Float32frombits(largest)
}

// Pixels is a row-major matrix of bytes that reads as value/255. It takes a quarter of a Dense's memory.
type Pixels struct {
	Cols int
	Data []byte
}

// Len is the number of rows.
func (p Pixels) Len() int { return len(p.Data) / p.Cols }

// Width is the number of columns.
func (p Pixels) Width() int { return p.Cols }

// Row returns the bytes of row i, sharing the matrix's memory.
func (p Pixels) Row(i int) []byte { return p.Data[i*p.Cols : (i+1)*p.Cols] }

// CopyRow implements Rows.
func (p Pixels) CopyRow(dst []float32, i int) {
	row := p.Row(i)
	dst = dst[:len(row)]
	for j := convertPixelsSIMD(dst, row); j < len(row); j++ {
		dst[j] = float32(row[j]) * (1.0 / 255)
	}
}

// ToDense returns rows itself if it is a Dense, and otherwise a copy.
func ToDense(rows Rows) Dense {
	if m, ok := rows.(Dense); ok {
		return m
	}
	return Clone(rows)
}

// Clone copies rows into a new matrix.
func Clone(rows Rows) Dense {
	m := New(rows.Len(), rows.Width())
	for i := range rows.Len() {
		rows.CopyRow(m.Row(i), i)
	}
	return m
}

// Gather copies the rows at indices, in that order, into a new matrix.
func Gather(rows Rows, indices []int) Dense { return GatherInto(Dense{}, rows, indices) }

// GatherInto is like Gather, but reuses the memory of buffer if it is large enough.
func GatherInto[I int | int32](buffer Dense, rows Rows, indices []I) Dense {
	size := len(indices) * rows.Width()
	out := Dense{Cols: rows.Width(), Data: slices.Grow(buffer.Data[:0], size)[:size]}
	for i, index := range indices {
		rows.CopyRow(out.Row(i), int(index))
	}
	return out
}

// GatherSlice is like Gather for a row-major table of any element type with width columns. It returns nil if table is empty.
func GatherSlice[T any](table []T, width int, indices []int) []T {
	if len(table) == 0 {
		return nil
	}
	out := make([]T, 0, width*len(indices))
	for _, row := range indices {
		out = append(out, table[row*width:(row+1)*width]...)
	}
	return out
}

// GatherView is like Gather, but returns a view instead of a copy.
func GatherView[I int | int32](rows Rows, indices []I) Rows { return rowView[I]{rows, indices} }

type rowView[I int | int32] struct {
	Rows
	indices []I
}

func (s rowView[I]) Len() int                     { return len(s.indices) }
func (s rowView[I]) CopyRow(dst []float32, i int) { s.Rows.CopyRow(dst, int(s.indices[i])) }

// Mean returns the mean row.
func Mean(rows Rows) []float32 {
	sum, row := make([]float64, rows.Width()), make([]float32, rows.Width())
	for i := range rows.Len() {
		rows.CopyRow(row, i)
		Accumulate(sum, row)
	}
	for j, s := range sum {
		row[j] = float32(s / float64(rows.Len()))
	}
	return row
}

// Accumulate adds values[j] to sums[j] for each j.
func Accumulate(sums []float64, values []float32) {
	for j := accumulateSIMD(sums, values); j < len(values); j++ {
		sums[j] += float64(values[j])
	}
}

// ForEachBlock calls visit on consecutive blocks of at most size rows, and stops at the first error. first is the index of
// the block's first row. visit may modify the block, which is a copy that is valid only during the call.
func ForEachBlock(rows Rows, size int, visit func(first int, block Dense) error) error {
	buffer := New(min(size, rows.Len()), rows.Width())
	for first := 0; first < rows.Len(); first += size {
		block := buffer.Slice(0, min(size, rows.Len()-first))
		for i := range block.Len() {
			rows.CopyRow(block.Row(i), first+i)
		}
		if err := visit(first, block); err != nil {
			return err
		}
	}
	return nil
}
