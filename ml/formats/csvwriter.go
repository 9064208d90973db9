package formats

import (
	"bufio"
	"io"
	"strconv"
	"strings"
	"unicode"
)

const writeBufferBytes = 64 << 10

// CSVWriter writes comma-separated UTF-8 in which no text runs as a formula when a spreadsheet opens the file.
// After an error, every call returns it.
type CSVWriter struct {
	buffered *bufio.Writer
	row      []byte
}

// NewCSVWriter returns a buffered writer; call Flush at the end.
func NewCSVWriter(w io.Writer) *CSVWriter {
	return &CSVWriter{buffered: bufio.NewWriterSize(w, writeBufferBytes)}
}

// Write writes a row of text.
func (w *CSVWriter) Write(text []string) error { return writeRow[float32](w, text, nil, 32) }

// WriteSingles writes one row: the cells of text, then numbers, each with the fewest digits that round-trip as float32.
func (w *CSVWriter) WriteSingles(text []string, numbers []float32) error {
	return writeRow(w, text, numbers, 32)
}

// WriteFloat64s is like WriteSingles, for float64 numbers.
func (w *CSVWriter) WriteFloat64s(text []string, numbers []float64) error {
	return writeRow(w, text, numbers, 64)
}

// Flush writes the buffered rows to the underlying writer.
func (w *CSVWriter) Flush() error { return w.buffered.Flush() }

func writeRow[T float32 | float64](w *CSVWriter, text []string, numbers []T, bits int) error {
	row := w.row[:0]
	for _, cell := range text {
		cell = escapeFormulas(cell)
		if strings.ContainsAny(cell, "\",;\t\r\n") || cell != strings.TrimSpace(cell) ||
			cell == "" && len(text)+len(numbers) == 1 {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		row = append(append(row, cell...), ',')
	}
	for _, number := range numbers {
		row = append(strconv.AppendFloat(row, float64(number), 'g', -1, bits), ',')
	}
	w.row = append(row[:max(0, len(row)-1)], '\n')
	_, err := w.buffered.Write(w.row)
	return err
}

// escapeFormulas inserts an apostrophe wherever a spreadsheet could start a formula: at the start of text, and after
// each semicolon, tab and line break. A spreadsheet that splits at those characters ignores the quotes around a
// comma-separated cell. A plain number is returned unchanged.
func escapeFormulas(text string) string {
	const formulaPrefixes, separators = "=+-@＝＋－＠﹦﹢﹣﹫", ";\t\r\n"
	if !strings.ContainsAny(text, formulaPrefixes+"\t\r") {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "0123456789+-.eE") == "" {
		return text
	}
	var out strings.Builder
	if text[0] == '\t' || text[0] == '\r' {
		out.WriteByte('\'')
	}
	for text != "" {
		end := len(text)
		if i := strings.IndexAny(text, separators); i >= 0 {
			end = i + 1
		}
		visible := strings.TrimLeftFunc(text[:end], func(r rune) bool {
			return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '"'
		})
		if strings.IndexAny(visible, formulaPrefixes) == 0 {
			out.WriteByte('\'')
		}
		out.WriteString(text[:end])
		text = text[end:]
	}
	return out.String()
}
