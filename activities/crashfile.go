package activities

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/isosweep/isosweep/step"
)

// crashFile is the path of a file that holds a step's crash count, or "". It is needed with an embedded Temporal server,
// whose heartbeat details are lost when the process dies.
//
// Its methods ignore I/O errors, since a full disk must not stop a step.
type crashFile string

func newCrashFile(directory string, s step.Step) crashFile {
	if directory == "" {
		return ""
	}
	return crashFile(filepath.Join(directory, s.Key()))
}

func (f crashFile) readCount() int {
	text, _ := os.ReadFile(string(f))
	count, _ := strconv.Atoi(string(text))
	return count
}

func (f crashFile) writeCount(count int) {
	if f != "" {
		_ = os.MkdirAll(filepath.Dir(string(f)), 0o700)
		_ = os.WriteFile(string(f), []byte(strconv.Itoa(count)), 0o600)
	}
}

func (f crashFile) remove() { _ = os.Remove(string(f)) }
