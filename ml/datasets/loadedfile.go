package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
)

// valuesPerChunk is the approximate number of values in a chunk of chunkedRows.
const valuesPerChunk = 1 << 20

// chunkedRows is a matrix.Rows that grows by chunks of rowsPerChunk rows, because growing one slice would copy all rows.
type chunkedRows struct {
	width, rowsPerChunk, rowCount int
	chunks                        [][]float32
}

func (c *chunkedRows) Len() int   { return c.rowCount }
func (c *chunkedRows) Width() int { return c.width }

func (c *chunkedRows) CopyRow(dst []float32, i int) {
	chunk := c.chunks[i/c.rowsPerChunk]
	rowInChunk := i % c.rowsPerChunk
	copy(dst[:c.width], chunk[rowInChunk*c.width:])
}

// appendRows converts row-major values with AppendRelativeToOrigin, and appends them.
func (c *chunkedRows) appendRows(values []float64, scaling Scaling) {
	for len(values) > 0 {
		if c.rowCount%c.rowsPerChunk == 0 {
			c.chunks = append(c.chunks, make([]float32, 0, c.rowsPerChunk*c.width))
		}
		freeRowCount := c.rowsPerChunk - c.rowCount%c.rowsPerChunk
		rowCount := min(len(values)/c.width, freeRowCount)
		lastChunk := &c.chunks[len(c.chunks)-1]
		*lastChunk = AppendRelativeToOrigin(*lastChunk, values[:rowCount*c.width], scaling)
		values = values[rowCount*c.width:]
		c.rowCount += rowCount
	}
}

// loadedFile holds all rows of one file, before they are split. Scaling.Origin has been subtracted from its numbers,
// and the rest of the scaling has not been applied. Split.Labels is empty until assignClassIndices sets it.
type loadedFile struct {
	Split
	path        string
	schema      formats.Schema
	rowLabels   []string // each row's label as text, or "" if that is missing; empty if the file has no labels
	lineNumbers []int32  // each row's line in a text file, or else its one-based row number
	// incompleteRows holds the ascending indices of the rows that have a missing number, and emptyRows of those that have no other.
	incompleteRows, emptyRows []int
	warnings                  []string
}

// loadFile reads the file at path into memory, and subtracts scaling.Origin from its numbers. If inferOrigins is true,
// it first sets scaling.Origin from the leading rows.
func loadFile(ctx context.Context, path string, options formats.Options, scaling *Scaling, inferOrigins bool) (*loadedFile, error) {
	options.LimitTotalSize = true
	reader, err := formats.Open(path, options)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	loaded := &loadedFile{path: path, schema: reader.Schema()}
	width := loaded.schema.Width
	points := &chunkedRows{width: width, rowsPerChunk: max(1, valuesPerChunk/width)}
	pixels := matrix.Pixels{Cols: width}
	var pendingValues []float64 // the rows that were read before scaling.Origin is known
	for isEOF := false; !isEOF; {
		block, err := reader.Next()
		isEOF = errors.Is(err, io.EOF)
		if !isEOF && err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err := scaling.Preprocessing.CheckValues(block, loaded.schema, path); err != nil {
			return nil, err
		}
		if options.AllowMissing { // Otherwise the reader returns an error for a missing value.
			loaded.recordIncompleteRows(block.Values)
		}
		loaded.rowLabels = append(loaded.rowLabels, block.Labels...)
		loaded.lineNumbers = append(loaded.lineNumbers, block.Lines...)
		loaded.IDs = append(loaded.IDs, block.IDs...)
		loaded.Groups = append(loaded.Groups, block.Groups...)
		loaded.extraSums = append(loaded.extraSums, block.ExtraSums...)
		pixels.Data = append(pixels.Data, block.Pixels...)
		if !inferOrigins {
			points.appendRows(block.Values, *scaling)
			continue
		}
		pendingValues = append(pendingValues, block.Values...)
		if isEOF || len(pendingValues) >= originSampleRowCount*width {
			scaling.Origin = findOrigins(pendingValues, width)
			inferOrigins = false
			points.appendRows(pendingValues, *scaling)
		}
	}
	loaded.Rows = points
	if len(pixels.Data) > 0 {
		loaded.Rows = pixels
	}
	loaded.warnings = reader.Notices()
	loaded.SourceIndices = listRowIndices(len(loaded.lineNumbers))
	return loaded, nil
}

// recordIncompleteRows adds to f.incompleteRows and f.emptyRows. values holds the rows that follow f.lineNumbers.
func (f *loadedFile) recordIncompleteRows(values []float64) {
	width := f.schema.Width
	for i := range len(values) / width {
		row := values[i*width:][:width]
		if slices.ContainsFunc(row, math.IsNaN) {
			f.incompleteRows = append(f.incompleteRows, len(f.lineNumbers)+i)
		}
		if width > 1 && !slices.ContainsFunc(row, func(value float64) bool { return !math.IsNaN(value) }) {
			f.emptyRows = append(f.emptyRows, len(f.lineNumbers)+i)
		}
	}
}

// readLabels sets f.rowLabels from file. key is the study key that gave file, for messages. It does nothing if file has no path.
func (f *loadedFile) readLabels(file File, options formats.Options, key string) error {
	if file.Path == "" {
		return nil
	}
	fileOptions := file.AdaptOptions(options, key)
	if f.schema.HasBarcodes {
		labels, warnings, err := formats.ReadBarcodeLabels(file.Path, f.IDs, fileOptions)
		f.rowLabels = labels
		f.warnings = append(f.warnings, warnings...)
		if err != nil || labels != nil {
			return err
		}
	}
	labels, err := formats.ReadLabels(file.Path, fileOptions)
	if err != nil {
		return err
	}
	// The first line is a header only if there is one line too many, and it is neither a number nor a recurring label.
	if len(labels) == len(f.lineNumbers)+1 && file.isText() {
		if _, isNumber := parseNumber(labels[0]); !isNumber && !slices.Contains(labels[1:], labels[0]) {
			labels = labels[1:]
		}
	}
	if len(labels) != len(f.lineNumbers) {
		return fmt.Errorf("%s has %d labels, and %s has %d rows; %s must name a file with one label for each row",
			file.Path, len(labels), f.path, len(f.lineNumbers), options.FormatSetting(key, "FILE"))
	}
	f.rowLabels = labels
	return nil
}

// formatPosition returns the path of a row's image, or its file and line, for messages.
func (f *loadedFile) formatPosition(row int) string {
	if f.schema.Kind == formats.Images {
		return filepath.Join(f.path, f.IDs[row])
	}
	return File{Path: f.path}.FormatPosition(f.lineNumbers[row])
}

// isComplete reports whether the row with this index has every value, and its label if the file has labels.
func (f *loadedFile) isComplete(row int) bool {
	_, hasMissingValue := slices.BinarySearch(f.incompleteRows, row)
	return !hasMissingValue && (len(f.rowLabels) == 0 || f.rowLabels[row] != "")
}

// selectUsableRows returns the ascending indices of the rows to use. If options.Missing is "drop", it omits incomplete rows
// and adds a warning.
func (f *loadedFile) selectUsableRows(options Options) ([]int, error) {
	rows := make([]int, 0, len(f.lineNumbers))
	for i := range f.lineNumbers {
		if options.MissingStrategy != "drop" || f.isComplete(i) {
			rows = append(rows, i)
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("%s: every row has a missing value, so %s leaves none; set %s, or ignore the emptiest columns",
			f.path, options.Read.FormatSetting("missing", "drop"), options.Read.FormatSetting("missing", "median"))
	}
	if len(f.emptyRows) > 0 && options.MissingStrategy != "drop" {
		f.warnings = append(f.warnings, fmt.Sprintf("%s has no number, so all its values are filled in (%s in all); delete it if it is a note",
			f.formatPosition(f.emptyRows[0]), english.Plural(len(f.emptyRows), "such row", "")))
	}
	if droppedCount := len(f.lineNumbers) - len(rows); droppedCount > 0 {
		f.warnings = append(f.warnings, fmt.Sprintf("%s: %d of %d rows have a missing value, and are dropped",
			f.path, droppedCount, len(f.lineNumbers)))
	}
	return rows, nil
}
