package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

const warningPrefix = "warning: "

// console writes to standard error, and escapes control characters. On a terminal it keeps live lines, such as progress,
// below all other output and redraws them in place.
type console struct {
	mu  sync.Mutex
	out io.Writer
	// terminal is nil if out is not a terminal.
	terminal  *os.File
	liveLines []string
}

func newConsole(out io.Writer) *console {
	c := &console{out: out}
	if os.Getenv("TERM") != "dumb" {
		c.terminal = asTerminal(out)
	}
	return c
}

// Write prints lines, which must end in a newline, above the live lines.
func (c *console) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(lines), c.redraw(escapeControls(string(lines)), c.liveLines)
}

// warnf prints one line that starts with warningPrefix.
func (c *console) warnf(format string, args ...any) { c.printf(warningPrefix+format, args...) }

// printf prints one line.
func (c *console) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(c, format+"\n", args...) // There is nowhere to report a broken standard error.
}

// setLiveLines replaces the live lines. It truncates them to the terminal's size, since wrapped lines could not be erased.
func (c *console) setLiveLines(lines []string) {
	if c.terminal == nil {
		return
	}
	for i, line := range lines {
		lines[i] = strings.NewReplacer("\n", " ", "\t", " ").Replace(escapeControls(line))
	}
	if width, height, err := term.GetSize(int(c.terminal.Fd())); err == nil && width > 1 && height > 1 {
		lines = lines[:min(len(lines), height-1)]
		for i, line := range lines {
			lines[i] = fmt.Sprintf("%.*s", width-1, line)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.redraw("", lines)
}

// redraw erases the current live lines, and prints permanentText followed by liveLines. It requires c.mu.
func (c *console) redraw(permanentText string, liveLines []string) error {
	const erasePreviousLine = "\x1b[A\r\x1b[K"
	text := strings.Repeat(erasePreviousLine, len(c.liveLines)) + permanentText
	for _, line := range liveLines {
		text += line + "\n"
	}
	c.liveLines = liveLines
	_, err := io.WriteString(c.out, text)
	return err
}
