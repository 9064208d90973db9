package formats

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/text/encoding"
)

const marketBanner = "%%matrixmarket"

// marketFile is an open Matrix Market file whose header has been read.
type marketFile struct {
	io.Closer
	scanner *bufio.Scanner
	line    int // the number of the line that was read last
	// isDense is true for the format array, which lists all values column by column, without indices.
	isDense bool
	// isPattern is true if the entries have no values, and are 1.
	isPattern bool
	// mirrorFactor is 1 for a symmetric matrix and -1 for a skew-symmetric one, which store only one triangle, and else 0.
	mirrorFactor          float64
	rowCount, columnCount int
	entryCount            int // the number of lines with an entry
}

func openMarketFile(path string) (*marketFile, error) {
	file, lines, err := textFile{path: path}.openLines()
	if err != nil {
		return nil, err
	}
	lines.remainingBytes = math.MaxInt // The scanner limits the length of a line.
	m := &marketFile{Closer: file, scanner: bufio.NewScanner(lines)}
	m.scanner.Buffer(make([]byte, 64<<10), MaxLineBytes)
	if err := m.readHeader(); err != nil {
		file.Close()
		return nil, err
	}
	return m, nil
}

// readLine returns the next line without its leading spaces, or io.EOF. It skips empty lines, and comments after line 1.
func (m *marketFile) readLine() ([]byte, error) {
	for m.scanner.Scan() {
		m.line++
		text := skipSpaces(m.scanner.Bytes())
		if len(text) > 0 && (text[0] != '%' || m.line == 1) {
			return text, nil
		}
	}
	switch err := m.scanner.Err(); {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return nil, fmt.Errorf("the text near line %d is not UTF-8; save the file as UTF-8", m.line)
	case err != nil:
		return nil, wrapReadError(err)
	}
	return nil, io.EOF
}

func (m *marketFile) readHeader() error {
	banner, err := m.readLine()
	if ignoreEOF(err) != nil {
		return err
	}
	words := strings.Fields(strings.ToLower(string(banner)))
	if len(words) != 5 || words[0] != marketBanner || words[1] != "matrix" {
		return fmt.Errorf(`line 1 is %s; a Matrix Market file starts with a line such as "%%%%MatrixMarket matrix coordinate real general"`,
			quoteTruncated(string(banner)))
	}
	for i, allowed := range [][]string{
		{"coordinate", "array"},
		{"real", "double", "integer", "unsigned-integer", "pattern"},
		{"general", "symmetric", "skew-symmetric"},
	} {
		if word := words[2+i]; !slices.Contains(allowed, word) {
			return fmt.Errorf("line 1: matrices of the kind %s are not supported; the choices are %s",
				quoteTruncated(word), strings.Join(allowed, ", "))
		}
	}
	m.isDense = words[2] == "array"
	m.isPattern = words[3] == "pattern" && !m.isDense
	m.mirrorFactor = map[string]float64{"symmetric": 1, "skew-symmetric": -1}[words[4]]
	return m.readSizes()
}

func (m *marketFile) readSizes() error {
	text, err := m.readLine()
	if errors.Is(err, io.EOF) {
		return wrapReadError(err)
	}
	if err != nil {
		return err
	}
	sizeNames := []string{"rows", "columns", "entries"}
	if m.isDense {
		sizeNames = sizeNames[:2]
	}
	var sizes [3]int
	fields := strings.Fields(string(text))
	isValid := len(fields) == len(sizeNames)
	for i := 0; isValid && i < len(fields); i++ {
		sizes[i], err = strconv.Atoi(fields[i])
		isValid = err == nil && sizes[i] >= 0
	}
	m.rowCount, m.columnCount, m.entryCount = sizes[0], sizes[1], sizes[2]
	switch {
	case !isValid:
		return fmt.Errorf("line %d is %s; it must give the numbers of %s",
			m.line, quoteTruncated(string(text)), english.WordSeries(sizeNames, "and"))
	case min(m.rowCount, m.columnCount) == 0:
		return fmt.Errorf("the matrix is empty: its shape is %d×%d", m.rowCount, m.columnCount)
	case max(m.rowCount, m.columnCount) > math.MaxInt32:
		return fmt.Errorf("the matrix has the shape %d×%d, and the limit for each side is %s",
			m.rowCount, m.columnCount, formatCount(math.MaxInt32))
	case m.mirrorFactor != 0 && m.rowCount != m.columnCount:
		return fmt.Errorf("line 1 calls the matrix symmetric, and its shape is %d×%d", m.rowCount, m.columnCount)
	case m.isDense && m.mirrorFactor == 0:
		m.entryCount = m.rowCount * m.columnCount
	case m.isDense:
		m.entryCount = m.rowCount * (m.rowCount + int(m.mirrorFactor)) / 2
	}
	return nil
}

// getFirstStoredRow returns the row at which a dense file starts a column: 0, the diagonal, or the row below the diagonal.
func (m *marketFile) getFirstStoredRow(column int) int {
	switch m.mirrorFactor {
	case 1:
		return column
	case -1:
		return column + 1
	}
	return 0
}

// forEachEntry calls visit with each entry and its indices from 0, including the mirror images that the file omits.
func (m *marketFile) forEachEntry(visit func(row, column int, value float64) error) error {
	row, column := m.getFirstStoredRow(0), 0
	for readCount := 0; ; readCount++ {
		text, err := m.readLine()
		switch {
		case err == nil && readCount == m.entryCount:
			return fmt.Errorf("line %d follows the %s entries that the header declares; correct the header", m.line, formatCount(m.entryCount))
		case err == nil:
		case errors.Is(err, io.EOF) && readCount < m.entryCount:
			return fmt.Errorf("the file is truncated: its header declares %s entries, and it has %s; copy or save it again",
				formatCount(m.entryCount), formatCount(readCount))
		default:
			return ignoreEOF(err)
		}
		value, err := m.parseEntry(text, &row, &column)
		if err == nil {
			err = visit(row, column, value)
		}
		if err == nil && m.mirrorFactor != 0 && row != column {
			err = visit(column, row, m.mirrorFactor*value)
		}
		if err != nil {
			return fmt.Errorf("line %d (%s): %w", m.line, quoteTruncated(string(text)), err)
		}
		row++ // A dense file implies its indices.
		if row == m.rowCount {
			column++
			row = m.getFirstStoredRow(column)
		}
	}
}

// parseEntry returns the value in text. Unless the file is dense, it also sets *row and *column.
func (m *marketFile) parseEntry(text []byte, row, column *int) (float64, error) {
	if !m.isDense {
		*row, text = cutIndex(text)
		*column, text = cutIndex(text)
		if *row < 0 || *row >= m.rowCount || *column < 0 || *column >= m.columnCount {
			return 0, fmt.Errorf("an entry starts with a row from 1 to %d and a column from 1 to %d, separated by spaces",
				m.rowCount, m.columnCount)
		}
	}
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	if m.isPattern && len(text) == 0 {
		return 1, nil
	}
	value, isShort := parseShortDecimal(string(text), '.')
	if !isShort {
		var err error
		value, err = strconv.ParseFloat(string(text), 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return 0, errors.New("an entry ends with one number, which has a decimal point and no thousands separators")
		}
	}
	if m.isPattern {
		return 0, errors.New("line 1 calls the matrix a pattern, whose entries have no values")
	}
	return value, nil
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func skipSpaces(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// cutIndex parses the one-based index at the start of text. It returns the index from 0, or -1 if it is invalid, and
// the text after the spaces that follow it.
func cutIndex(text []byte) (index int, rest []byte) {
	length := 0
	for ; length < len(text) && !isSpace(text[length]); length++ {
		digit := text[length] - '0'
		if digit > 9 || index > math.MaxInt32 {
			return -1, nil
		}
		index = 10*index + int(digit)
	}
	return index - 1, skipSpaces(text[length:])
}
