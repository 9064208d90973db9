package formats

import (
	"io"
	"slices"
)

// These are the values of marketSource.outputIndices for a column that is not in the result.
const (
	skippedColumn = -1
	extraColumn   = -2 // It counts in Block.ExtraSums.
)

// marketSource reads a Matrix Market file, alone or as part of a 10x dataset. It holds the entries of the selected
// columns in memory, because a file may list them in any order, and makes one block of rows dense at a time.
type marketSource struct {
	file      *marketFile
	options   Options
	rowSchema Schema
	// tenX is nil for a file on its own. isTransposed is true if the file has a column for each row of the result.
	tenX         *tenXFiles
	isTransposed bool
	// outputIndices maps each column, after transposition, to its index in a row of the result.
	outputIndices []int32

	// These are set by the first call of next, so that Open can reject a matrix by its shape.
	entries   *sparseEntries
	extraSums []float64
	barcodes  []string

	nextRow int
	block   Block
}

func openMarketSource(path string, options Options, warnings *warningList) (*marketSource, error) {
	tenX, err := findTenXFiles(path)
	if err != nil {
		return nil, err
	}
	s := &marketSource{options: options, tenX: tenX}
	if tenX != nil {
		path = tenX.matrixPath
	}
	s.file, err = openMarketFile(path)
	if err != nil {
		return nil, tenX.wrapError(path, err)
	}
	switch {
	case tenX != nil:
		err = s.selectFeatures(warnings)
	case s.file.columnCount > MaxColumns:
		err = newTooManyColumnsError(float64(s.file.columnCount))
	default:
		warnOfUnusedBarcodes(path, warnings)
		s.rowSchema = Schema{Kind: Array, Width: s.file.columnCount, Rows: s.file.rowCount}
		for j := range s.file.columnCount {
			s.outputIndices = append(s.outputIndices, int32(j))
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *marketSource) schema() Schema { return s.rowSchema }

func (s *marketSource) Close() error { return s.file.Close() }

func (s *marketSource) next() (Block, error) {
	if s.entries == nil {
		if err := s.load(); err != nil {
			return Block{}, err
		}
	}
	width := s.rowSchema.Width
	firstRow := s.nextRow
	rowCount := min(s.rowSchema.Rows-firstRow, max(1, blockBytes/(8*width)))
	if rowCount == 0 {
		return Block{}, io.EOF
	}
	s.nextRow += rowCount
	s.block.Lines = fillRowNumbers(s.block.Lines, firstRow, rowCount)
	s.block.Values = resizeSlice(s.block.Values, rowCount*width)
	clear(s.block.Values)
	for i := range rowCount {
		row := s.block.Values[i*width:][:width]
		for entry := s.entries.rowStarts[firstRow+i]; entry < s.entries.rowStarts[firstRow+i+1]; entry++ {
			row[s.entries.columns[entry]] += s.entries.values[entry] // Duplicate entries are summed, as SciPy does.
		}
	}
	if s.barcodes != nil {
		s.block.IDs = s.barcodes[firstRow:s.nextRow]
	}
	if s.extraSums != nil {
		s.block.ExtraSums = s.extraSums[firstRow:s.nextRow]
	}
	return s.block, nil
}

func (s *marketSource) load() (err error) {
	if s.tenX == nil {
		return s.readEntries()
	}
	s.barcodes, err = s.tenX.readBarcodes(s.rowSchema.Rows)
	if err != nil {
		return err
	}
	return s.tenX.wrapError(s.tenX.matrixPath, s.readEntries())
}

// readEntries sets s.entries and s.extraSums.
func (s *marketSource) readEntries() error {
	rowCount := s.rowSchema.Rows
	// Without a selection of columns, the header says how many entries there will be. Zeros of a dense file are not stored.
	expectedCount := 0
	if s.rowSchema.Width == len(s.outputIndices) && !s.file.isDense {
		expectedCount = s.file.entryCount
	}
	if err := checkSparseSize(expectedCount, rowCount); err != nil {
		return err
	}
	if len(s.rowSchema.ExtraColumns) > 0 {
		s.extraSums = make([]float64, rowCount)
	}
	rows := make([]int32, 0, expectedCount)
	columns := make([]int32, 0, expectedCount)
	values := make([]float64, 0, expectedCount)
	err := s.file.forEachEntry(func(row, column int, value float64) error {
		if s.isTransposed {
			row, column = column, row
		}
		outputIndex := s.outputIndices[column]
		if outputIndex == skippedColumn || value == 0 {
			return nil
		}
		if !isFiniteFloat32(value) {
			if err := validateValue(value, s.options); err != nil {
				return err
			}
		}
		if outputIndex == extraColumn {
			return addExtraTerm(&s.extraSums[row], value, s.options)
		}
		rows = append(rows, int32(row))
		columns = append(columns, outputIndex)
		values = append(values, value)
		if len(rows) <= expectedCount {
			return nil
		}
		return checkSparseSize(len(rows), rowCount)
	})
	if err != nil {
		return err
	}
	if slices.IsSorted(rows) { // Cell Ranger and SciPy write this order, which needs no second copy.
		s.entries = &sparseEntries{rowStarts: countEntriesAbove(rows, rowCount)[1:], columns: columns, values: values}
		return nil
	}
	s.entries = newSparseEntries(rows, rowCount)
	for i, row := range rows {
		s.entries.insert(row, columns[i], values[i])
	}
	return nil
}
