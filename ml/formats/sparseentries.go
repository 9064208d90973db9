package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// sparseEntries holds the stored entries of a matrix by row. Row i has the entries from rowStarts[i] up to rowStarts[i+1].
type sparseEntries struct {
	rowStarts, columns []int32
	values             []float64
}

// checkSparseSize returns an error if a sparseEntries of this size would exceed MaxInMemoryBytes.
func checkSparseSize(entryCount, rowCount int) error {
	const bytesPerEntry, bytesPerRow = 12, 4
	if multiplySizes(entryCount, bytesPerEntry)+multiplySizes(rowCount, bytesPerRow) <= MaxInMemoryBytes {
		return nil
	}
	return fmt.Errorf("a sparse matrix is read at once, "+
		"and %s entries in %s rows take more than the limit of %s bytes; use fewer rows or columns",
		formatCount(entryCount), formatCount(rowCount), formatCount(MaxInMemoryBytes))
}

// countEntriesAbove returns a slice whose element i+1 is the number of entries above row i, for i up to rowCount. rows
// holds the row of each entry.
func countEntriesAbove(rows []int32, rowCount int) []int32 {
	counts := make([]int32, rowCount+2)
	for _, row := range rows {
		counts[row+2]++
	}
	for i := range rowCount {
		counts[i+2] += counts[i+1]
	}
	return counts
}

// newSparseEntries starts a counting sort of the entries in rows. The result is valid once all have been inserted.
// Until then, rowStarts[i+1] is the next free index of row i.
func newSparseEntries(rows []int32, rowCount int) *sparseEntries {
	return &sparseEntries{rowStarts: countEntriesAbove(rows, rowCount), columns: make([]int32, len(rows)), values: make([]float64, len(rows))}
}

func (e *sparseEntries) insert(row, column int32, value float64) {
	cursor := &e.rowStarts[row+1]
	e.columns[*cursor] = column
	e.values[*cursor] = value
	*cursor++
}

// visitComponent calls visit with each element of the named array, in C order.
func (s *sparseMatrix) visitComponent(name string, visit func(value float64) error) error {
	member := s.components[name]
	if slices.Contains(member.dims, 0) {
		return nil
	}
	elementType, err := member.validate(new(warningList))
	if err != nil {
		return member.wrapError(err)
	}
	if elementType.isText() || member.isFortranOrder {
		return member.wrapError(errors.New("a sparse matrix needs numbers in C order here; " +
			"save it with scipy.sparse.save_npz(path, a.tocsr())"))
	}
	member.dims = []int{int(multiplySizes(member.dims...))}
	var values []float64
	return forEachItemBlock(member, elementType, func(raw []byte, _ int) error {
		values = decodeElements(values, raw, elementType)
		for _, value := range values {
			if err := visit(value); err != nil {
				return err
			}
		}
		return nil
	})
}

// readIndices reads an array of the shape dims, whose elements must be integers in [0, limit).
func (s *sparseMatrix) readIndices(name string, limit int, dims ...int) ([]int32, error) {
	if !slices.Equal(s.components[name].dims, dims) {
		return nil, fmt.Errorf("the sparse matrix is invalid: it needs an array %q of shape %s", name, formatDims(dims))
	}
	indices := make([]int32, 0, int(multiplySizes(dims...)))
	err := s.visitComponent(name, func(value float64) error {
		if value < 0 || value >= float64(limit) || value != math.Trunc(value) {
			return fmt.Errorf("the sparse matrix is invalid: %s[%d] is %v, and must be an integer from 0 to %d",
				name, len(indices), value, limit-1)
		}
		indices = append(indices, int32(value))
		return nil
	})
	return indices, err
}

// expandPointers turns indptr, which delimits count rows or columns, into that row or column index for each entry.
func (s *sparseMatrix) expandPointers(count, entryCount int) ([]int32, error) {
	pointers, err := s.readIndices("indptr", entryCount+1, count+1)
	if err != nil {
		return nil, err
	}
	if pointers[0] != 0 || int(pointers[count]) != entryCount || !slices.IsSorted(pointers) {
		return nil, fmt.Errorf("the sparse matrix is invalid: indptr must ascend from 0 to its %d entries", entryCount)
	}
	indices := make([]int32, entryCount)
	for i := range count {
		for entry := pointers[i]; entry < pointers[i+1]; entry++ {
			indices[entry] = int32(i)
		}
	}
	return indices, nil
}

// readCoordinates returns the row and column index of each of the entryCount entries.
func (s *sparseMatrix) readCoordinates(entryCount int) (rows, columns []int32, _ error) {
	var rowErr, columnErr error
	switch {
	case s.format == "csr":
		rows, rowErr = s.expandPointers(s.rowCount, entryCount)
		columns, columnErr = s.readIndices("indices", s.columnCount, entryCount)
	case s.format == "csc":
		rows, rowErr = s.readIndices("indices", s.rowCount, entryCount)
		columns, columnErr = s.expandPointers(s.columnCount, entryCount)
	case s.hasComponents("coords"):
		coordinates, err := s.readIndices("coords", max(s.rowCount, s.columnCount), 2, entryCount)
		if err != nil {
			return nil, nil, err
		}
		rows, columns = coordinates[:entryCount], coordinates[entryCount:]
		if entryCount > 0 && (int(slices.Max(rows)) >= s.rowCount || int(slices.Max(columns)) >= s.columnCount) {
			rowErr = fmt.Errorf("the sparse matrix is invalid: coords lie outside its shape of %d×%d", s.rowCount, s.columnCount)
		}
	default:
		rows, rowErr = s.readIndices("row", s.rowCount, entryCount)
		columns, columnErr = s.readIndices("col", s.columnCount, entryCount)
	}
	return rows, columns, errors.Join(rowErr, columnErr)
}

// readEntries reads all entries and sorts them by row, keeping the stored order within a row.
func (s *sparseMatrix) readEntries() (*sparseEntries, error) {
	dataDims := s.components["data"].dims
	if len(dataDims) != 1 {
		return nil, errors.New("the sparse matrix is invalid: its data array must have 1 dimension")
	}
	entryCount := dataDims[0]
	if err := checkSparseSize(entryCount, s.rowCount); err != nil {
		return nil, err
	}
	rows, columns, err := s.readCoordinates(entryCount)
	if err != nil {
		return nil, err
	}
	entries := newSparseEntries(rows, s.rowCount)
	entry := 0
	err = s.visitComponent("data", func(value float64) error {
		entries.insert(rows[entry], columns[entry], value)
		entry++
		return nil
	})
	return entries, err
}

// denseReader streams a sparse matrix as little-endian float64 in C order, one dense row at a time. It loads the
// entries on the first Read, so that a matrix whose shape exceeds a limit is rejected before that.
type denseReader struct {
	matrix      *sparseMatrix
	entries     *sparseEntries
	nextRow     int
	row, unread []byte
}

func (r *denseReader) Read(p []byte) (int, error) {
	if r.entries == nil {
		entries, err := r.matrix.readEntries()
		if err != nil {
			return 0, explainedError{err}
		}
		r.entries = entries
		r.row = make([]byte, 8*r.matrix.columnCount)
	}
	if len(r.unread) == 0 {
		if r.nextRow == r.matrix.rowCount {
			return 0, io.EOF
		}
		r.expandNextRow()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// expandNextRow fills r.row. Entries with the same coordinates are summed, as SciPy does.
func (r *denseReader) expandNextRow() {
	clear(r.row)
	for entry := r.entries.rowStarts[r.nextRow]; entry < r.entries.rowStarts[r.nextRow+1]; entry++ {
		element := r.row[8*r.entries.columns[entry]:]
		sum := math.Float64frombits(binary.LittleEndian.Uint64(element)) + r.entries.values[entry]
		binary.LittleEndian.PutUint64(element, math.Float64bits(sum))
	}
	r.unread = r.row
	r.nextRow++
}
