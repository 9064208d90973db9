package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// escapeControls makes text safe for a terminal. Control characters other than newline and tab, and characters that
// override the direction of the text after them, become \uXXXX, which has the same meaning inside a JSON string.
// Bytes that are not UTF-8 become \xXX.
func escapeControls(text string) string {
	var escaped strings.Builder
	for len(text) > 0 {
		character, size := utf8.DecodeRuneInString(text)
		overridesDirection := character >= 0x202a && character <= 0x202e || character >= 0x2066 && character <= 0x2069
		switch {
		case character == utf8.RuneError && size == 1:
			fmt.Fprintf(&escaped, `\x%02x`, text[0])
		case unicode.IsControl(character) && character != '\n' && character != '\t', overridesDirection:
			fmt.Fprintf(&escaped, `\u%04x`, character)
		default:
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}

// escapingWriter applies escapeControls to a stream, in which a character may span two writes.
type escapingWriter struct {
	out io.Writer
	// incomplete holds the first bytes of a character whose rest has yet to be written.
	incomplete []byte
}

func (w *escapingWriter) Write(data []byte) (int, error) {
	buffer := append(w.incomplete, data...)
	end := 0
	for end < len(buffer) && utf8.FullRune(buffer[end:]) {
		_, size := utf8.DecodeRune(buffer[end:])
		end += size
	}
	w.incomplete = buffer[end:]
	if _, err := io.WriteString(w.out, escapeControls(string(buffer[:end]))); err != nil {
		return 0, err
	}
	return len(data), nil
}

// newDataWriter returns the writer for rows of data on standard output. A file or a pipe gets them unchanged, since
// other programs match rows by their ids.
func newDataWriter(stdout io.Writer) io.Writer {
	if asTerminal(stdout) != nil {
		return &escapingWriter{out: stdout}
	}
	return stdout
}

// asTerminal returns out if it is a terminal, and nil otherwise.
func asTerminal(out io.Writer) *os.File {
	file, ok := out.(*os.File)
	if ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}
