package output

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/isosweep/isosweep/config"
)

// existingFile describes the file, if any, that a name in an output directory refers to before Commit.
type existingFile struct {
	// digest is "" unless it is a regular file with contents, other than an input.
	digest string
	// conflict is the reason why the file must not be replaced, and is nil if it may be.
	conflict error
	// isUnrecorded is true if only Directory.IsUnrecordedOutput allows replacing it.
	isUnrecorded bool
}

// CheckPath returns an InputError if name is one of Inputs, or exists and is not a regular file.
func (d Directory) CheckPath(name string) error {
	info, err := os.Lstat(d.Join(name))
	if err != nil {
		return nil // It does not exist, or creating it reports the cause.
	}
	isInput := slices.ContainsFunc(d.Inputs, func(input string) bool {
		inputInfo, err := os.Stat(input)
		return err == nil && os.SameFile(info, inputInfo)
	})
	switch {
	case isInput:
		return config.BadInput("%s is the input itself; choose another path with %s", d.Join(name), d.Flag)
	case info.Mode()&fs.ModeSymlink != 0:
		return d.newConflict(name, "is a symbolic link")
	case !info.Mode().IsRegular():
		return d.newConflict(name, "is not a regular file")
	}
	return nil
}

// IsRecorded reports whether the directory's record has an entry for name.
func (d Directory) IsRecorded(name string) bool {
	_, isRecorded := readRecord(d.Path)[name]
	return isRecorded
}

// ListRecorded returns the names in the directory's record, in any order.
func (d Directory) ListRecorded() []string { return slices.Collect(maps.Keys(readRecord(d.Path))) }

func (d Directory) inspectFile(name string, record record) existingFile {
	if err := d.CheckPath(name); err != nil {
		return existingFile{conflict: err}
	}
	info, err := os.Lstat(d.Join(name))
	// Replacing an empty file, such as mktemp creates, loses nothing.
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return existingFile{}
	}
	digest, err := hashFile(d.Join(name))
	if err != nil {
		return existingFile{conflict: d.newConflict(name, fmt.Sprintf("cannot be read (%v)", err))}
	}
	existing := existingFile{digest: digest}
	entry, isRecorded := record[name]
	switch {
	case !isRecorded && d.IsUnrecordedOutput != nil && d.IsUnrecordedOutput(name):
		existing.isUnrecorded = true
	case !isRecorded:
		existing.conflict = d.newConflict(name, "exists and is not an earlier output of "+d.Owner)
	case !slices.Contains(entry.Digests, digest):
		existing.conflict = d.newConflict(name, "has been changed since isosweep wrote it")
	case entry.Owner != d.Owner:
		existing.conflict = d.newConflict(name, fmt.Sprintf("is the output of %s, not of %s", entry.Owner, d.Owner))
	}
	return existing
}

func (d Directory) newConflict(name, reason string) error {
	return config.BadInput("%s %s, so it is not replaced; move or delete it, or choose another path with %s", d.Join(name), reason, d.Flag)
}

// hashFile returns the SHA-256 of a file in hexadecimal, in constant memory.
func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
