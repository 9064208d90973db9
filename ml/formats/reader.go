package formats

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/ml/matrix"
)

// rowSource reads the rows of one file format.
type rowSource interface {
	schema() Schema
	// next returns at least one row, or an error: io.EOF after the last row.
	next() (Block, error)
	Close() error
}

// tableSource is implemented by a rowSource that has named columns. The rows of its blocks end in the values of
// Schema.ExtraColumns.
type tableSource interface{ getLayout() columnLayout }

// Reader streams the rows of a file, in memory that does not grow with their number. It is not safe for concurrent use.
type Reader struct {
	path            string
	options         Options
	source          rowSource
	warnings        *warningList
	idDetector      *idDetector      // nil if id detection is off or has finished
	summaryDetector *summaryDetector // nil unless the source is a table and Options.Summary is not "keep"
	rowCount        int
	err             error
}

// Open opens a file or a directory of images. The errors of Open and Next start with the path.
func Open(path string, options Options) (*Reader, error) {
	r := &Reader{path: path, options: options, warnings: new(warningList)}
	var err error
	r.source, err = openSource(path, options, r.warnings)
	if err != nil {
		return nil, wrapWithPath(path, err)
	}
	schema := r.Schema()
	if err := checkTotalSize(schema, schema.Rows, options); err != nil {
		r.Close()
		return nil, wrapWithPath(path, err)
	}
	table, isTable := r.source.(tableSource)
	if isTable && len(options.Columns) == 0 {
		r.idDetector = newIDDetector(table.getLayout())
	}
	if isTable && options.Summary != "keep" {
		r.summaryDetector = newSummaryDetector(len(table.getLayout().numericColumns))
	}
	return r, nil
}

func validateAndDetectFormat(path string, options Options) (fileFormat, error) {
	if err := options.validate(); err != nil {
		return 0, err
	}
	return detectFormat(path)
}

func openSource(path string, options Options, warnings *warningList) (rowSource, error) {
	format, err := validateAndDetectFormat(path, options)
	if err != nil {
		return nil, err
	}
	switch format {
	case textFormat, workbookFormat:
		return openTextSource(path, format, options, warnings)
	case marketFormat:
		return openMarketSource(path, options, warnings)
	case parquetFormat:
		return openParquetSource(path, options, warnings)
	case npyFormat, npzFormat:
		return openArraySource(path, format, options, warnings)
	}
	return openImageDirectorySource(path, format, options, warnings)
}

// Schema describes the rows.
func (r *Reader) Schema() Schema { return r.source.schema() }

// Next returns the next rows, at least one, or io.EOF after the last. A file without rows is an error.
// The block is valid until the next call.
func (r *Reader) Next() (Block, error) {
	if r.err != nil {
		return Block{}, r.err
	}
	block, err := r.next()
	if err == nil {
		return block, nil
	}
	r.err = wrapWithPath(r.path, err)
	if errors.Is(err, io.EOF) {
		r.err = io.EOF
	}
	return Block{}, r.err
}

func (r *Reader) next() (Block, error) {
	block, err := r.source.next()
	isEOF := errors.Is(err, io.EOF)
	if err != nil && !isEOF {
		return block, err
	}
	r.rowCount += block.Len()
	if r.rowCount == 0 {
		return block, errors.New("the file has no rows of data")
	}
	if err := r.checkSummary(block, isEOF); err != nil {
		return block, err
	}
	if r.idDetector != nil {
		r.idDetector.addRows(block.Values)
		if isEOF || r.rowCount >= r.idDetector.getRowLimit() {
			if err := r.idDetector.checkColumns(r.options, r.warnings); err != nil {
				return block, err
			}
			r.idDetector = nil
		}
	}
	if isEOF {
		return block, io.EOF
	}
	if _, isTable := r.source.(tableSource); isTable && len(r.Schema().ExtraColumns) > 0 {
		if err := sumExtraColumns(&block, r.Schema(), r.options); err != nil {
			return block, err
		}
	}
	return block, checkTotalSize(r.Schema(), r.rowCount, r.options)
}

// checkSummary adds a block to the search for a summary row, and returns the result as an error once the rows have ended.
func (r *Reader) checkSummary(block Block, isEOF bool) error {
	if r.summaryDetector == nil {
		return nil
	}
	r.summaryDetector.addRows(block.Values, block.Lines)
	if !isEOF {
		return nil
	}
	summary := r.summaryDetector.findSummary()
	if summary == nil {
		return nil
	}
	if _, isText := r.source.(*textSource); isText {
		return summary.toError("line", r.options)
	}
	return summary.toError("row", r.options)
}

// checkTotalSize returns an error if options.LimitTotalSize is set and rowCount rows exceed MaxCells or MaxPixelBytes.
func checkTotalSize(schema Schema, rowCount int, options Options) error {
	if !options.LimitTotalSize {
		return nil
	}
	limit := float64(MaxCells)
	unit := "numbers"
	advice := "use fewer rows or columns"
	if schema.Image != (matrix.ImageShape{}) {
		limit = MaxPixelBytes
		unit = "bytes of pixels"
		advice = "use fewer images, or smaller ones, as with " + options.FormatSetting("size", "32")
	}
	if multiplySizes(rowCount, schema.Width) <= limit {
		return nil
	}
	return fmt.Errorf("%s of %s %s are more than the limit of %s in all; %s",
		english.Plural(rowCount, "row", ""), formatCount(schema.Width), unit, formatCount(limit), advice)
}

// Notices returns one warning message for each kind of data that was skipped, converted or resized. Each starts with
// the path. They are complete once Next has returned io.EOF.
func (r *Reader) Notices() []string { return r.warnings.formatLines(r.path) }

// Close releases the file. It may be called more than once.
func (r *Reader) Close() error {
	if errors.Is(r.err, os.ErrClosed) {
		return nil
	}
	r.err = wrapWithPath(r.path, os.ErrClosed)
	return r.source.Close()
}
