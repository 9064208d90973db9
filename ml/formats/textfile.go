package formats

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textFile is a file of delimited text, or a workbook's sheet that was converted to that. Each pass opens it again.
type textFile struct {
	path    string
	options Options
	// sheetText replaces the file at path, unless it is nil. sheetName is set if the workbook has other sheets too.
	sheetText []byte
	sheetName string
}

// newTextFile returns the text of a file whose format is a text table.
func newTextFile(path string, format fileFormat, options Options, warnings *warningList) (textFile, error) {
	if format == workbookFormat {
		return readWorkbook(path, options, warnings)
	}
	return textFile{path: path, options: options}, nil
}

// record is a row of text and the line that it starts on.
type record struct {
	cells []string
	line  int32
}

// filledWidth returns the number of cells, excluding trailing empty ones.
func (r record) filledWidth() int {
	n := len(r.cells)
	for n > 0 && strings.TrimSpace(r.cells[n-1]) == "" {
		n--
	}
	return n
}

// countValues returns the number of cells that are not empty.
func (r record) countValues() int { return len(r.dropEmptyCells().cells) }

// dropEmptyCells returns a copy of the record without its empty cells.
func (r record) dropEmptyCells() record {
	r.cells = slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return strings.TrimSpace(cell) == "" })
	return r
}

// recordReader reads the records of a textFile sequentially, after decompressing it and decoding it to UTF-8.
type recordReader struct {
	io.Closer
	options Options
	lines   *lineReader
	csv     *csv.Reader
}

// openLines returns the file to close, and its decompressed text as UTF-8.
func (f textFile) openLines() (io.Closer, *lineReader, error) {
	var decoder transform.Transformer = transform.Nop
	if name := f.options.Encoding; name != "" {
		named, err := htmlindex.Get(name)
		if err != nil {
			return nil, nil, fmt.Errorf("%s is not a known encoding; try utf-8, windows-1252, utf-16le or shift_jis",
				f.options.FormatSetting("encoding", name))
		}
		decoder = named.NewDecoder()
	}
	var err error
	file := io.NopCloser(bytes.NewReader(f.sheetText))
	if f.sheetText == nil {
		file, err = openFile(f.path)
		if err != nil {
			return nil, nil, err
		}
	}
	const bufferBytes = 64 << 10
	buffered := bufio.NewReaderSize(file, bufferBytes)
	var raw io.Reader = buffered
	if magic, _ := buffered.Peek(len(gzipMagic)); string(magic) == gzipMagic {
		raw, err = gzip.NewReader(buffered)
		if err != nil {
			file.Close()
			return nil, nil, wrapReadError(err)
		}
	}
	return file, &lineReader{text: transform.NewReader(raw, transform.Chain(unicode.BOMOverride(decoder), encoding.UTF8Validator))}, nil
}

func (f textFile) open(delimiter rune) (*recordReader, error) {
	file, lines, err := f.openLines()
	if err != nil {
		return nil, err
	}
	reader := csv.NewReader(lines)
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.LazyQuotes = true                    // Allows a cell such as 5". checkQuotes detects an unclosed quote.
	reader.TrimLeadingSpace = delimiter != '\t' // With tabs it would also remove empty cells.
	return &recordReader{file, f.options, lines, reader}, nil
}

// read returns the next record, whose cells are valid until the next call.
func (r *recordReader) read() (record, error) {
	firstLine := r.lines.lineCount + 1
	r.lines.remainingBytes = MaxLineBytes
	cells, err := r.csv.Read()
	switch {
	case err == nil:
		line, _ := r.csv.FieldPos(0)
		return record{cells, int32(line)}, nil
	case errors.Is(err, io.EOF):
		return record{}, io.EOF
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return record{}, newEncodingError(r.lines.lineCount+1, "windows-1252", r.options)
	case r.lines.remainingBytes < 0:
		return record{}, fmt.Errorf("a row near line %d is longer than the limit of %s bytes; "+
			"look for a quote that is not closed", firstLine, formatCount(MaxLineBytes))
	}
	return record{}, wrapReadError(err)
}

// newEncodingError returns the error for a line that is not UTF-8. It suggests likelyEncoding.
func newEncodingError(line int, likelyEncoding string, options Options) error {
	advice := options.formatAdvice(", or name its encoding, such as %s", "encoding", likelyEncoding)
	return fmt.Errorf(`line %d is not UTF-8 text; save the file as "CSV UTF-8"%s`, line, advice)
}

// lineReader converts CR and CRLF to LF. It returns bufio.ErrTooLong once it has read more than remainingBytes.
type lineReader struct {
	text           io.Reader
	remainingBytes int
	lineCount      int // line breaks read so far
	afterCR        bool
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.remainingBytes < 0 {
		return 0, bufio.ErrTooLong
	}
	n, err := l.text.Read(p)
	l.remainingBytes -= n
	rest := p[:n]
	writtenCount := 0
	for len(rest) > 0 {
		if l.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, l.afterCR = bytes.Cut(rest, []byte{'\r'})
		writtenCount += copy(p[writtenCount:], line)
		if l.afterCR {
			p[writtenCount] = '\n'
			writtenCount++
		}
	}
	l.lineCount += bytes.Count(p[:writtenCount], []byte{'\n'})
	return writtenCount, err
}
