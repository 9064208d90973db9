package datasets

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// partialDownload is the prefix of a response body that has been received. It is mirrored in a file, as the validator,
// a newline and the data. The file only saves time, so its errors are ignored.
type partialDownload struct {
	data []byte
	// validator is the ETag or the Last-Modified time of the response, or "".
	validator string
	// isResumed is true if data comes from more than one response.
	isResumed bool
	// file is locked, or nil if there is none or another download has it.
	file *os.File
}

// openPartialDownload returns the prefix of url that is saved in directory, which may be empty, and locks its file.
func openPartialDownload(directory, url string) *partialDownload {
	p := &partialDownload{}
	if directory == "" || os.MkdirAll(directory, 0o700) != nil {
		return p
	}
	path := filepath.Join(directory, fmt.Sprintf("%x.partial", sha256.Sum256([]byte(url))))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return p
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		_ = file.Close()
		return p
	}
	p.file = file
	if saved, err := io.ReadAll(file); err == nil {
		validator, data, _ := bytes.Cut(saved, []byte{'\n'})
		p.validator = string(validator)
		p.data = data
	}
	return p
}

// canResume reports whether a Range request can safely add to the data.
func (p *partialDownload) canResume(source DownloadSource) bool {
	return len(p.data) > 0 && (p.validator != "" || source.HasDigest)
}

// reset discards the data, and records validator for the response that starts next.
func (p *partialDownload) reset(validator string) {
	p.data = nil
	p.validator = validator
	p.isResumed = false
	if p.file != nil && p.file.Truncate(0) != nil {
		p.deleteFile()
	}
	p.appendToFile([]byte(validator + "\n"))
}

// Write implements io.Writer, and never fails.
func (p *partialDownload) Write(chunk []byte) (int, error) {
	p.data = append(p.data, chunk...)
	p.appendToFile(chunk)
	return len(chunk), nil
}

func (p *partialDownload) appendToFile(chunk []byte) {
	if p.file == nil {
		return
	}
	if _, err := p.file.Write(chunk); err != nil {
		p.deleteFile()
	}
}

func (p *partialDownload) deleteFile() {
	_ = os.Remove(p.file.Name())
	_ = p.file.Close()
	p.file = nil
}

// close keeps the file only if it has data.
func (p *partialDownload) close() {
	if p.file != nil && len(p.data) == 0 {
		p.deleteFile()
	} else if p.file != nil {
		_ = p.file.Close()
	}
}
