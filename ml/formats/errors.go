package formats

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// wrapWithPath prefixes err with path. It returns nil if err is nil.
func wrapWithPath(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

// openFile is like os.Open, but its error omits the path, which the exported functions add with wrapWithPath.
func openFile(path string) (*os.File, error) {
	file, err := os.Open(path)
	return file, errors.Unwrap(err)
}

// explainedError marks an error that already states its cause, so that wrapReadError leaves it unchanged.
type explainedError struct{ error }

// wrapReadError reports a failure to read or decompress a file as corruption. The result never matches io.EOF, which
// callers would take for the end of the data.
func wrapReadError(err error) error {
	if errors.As(err, new(explainedError)) {
		return err
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the file is corrupt or truncated (%w); copy or save it again", err)
}

// ignoreEOF returns nil if err matches io.EOF, and otherwise err.
func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
