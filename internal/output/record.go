package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// RecordFile lists the files that isosweep has written to its directory. It is stored beside them, and not in the
// home, so that it follows a directory that is moved or copied, and so that embed needs no home.
const RecordFile = ".isosweep-outputs.json"

// record maps the names of files to their entries.
type record map[string]recordEntry

type recordEntry struct {
	Owner string `json:"owner"`
	// Digests holds the SHA-256 of the last two versions that Owner wrote.
	Digests []string `json:"sha256"`
}

// readRecord returns an empty record if the file is missing or corrupt, so that no file counts as recorded.
func readRecord(directory string) record {
	var entries record
	text, err := os.ReadFile(filepath.Join(directory, RecordFile))
	if err != nil || json.Unmarshal(text, &entries) != nil || entries == nil {
		return record{}
	}
	return entries
}

func writeRecord(directory string, entries record) error {
	text, err := json.MarshalIndent(entries, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(directory, RecordFile)
	err = renameio.WriteFile(path, append(text, '\n'), 0o666, renameio.WithTempDir(directory))
	// In a sticky directory such as /tmp, the record may be another account's. The outputs then stay unrecorded.
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// lockDirectory serializes the processes that use a directory's record. If the file system cannot lock a directory,
// concurrent commands may lose each other's entries, which only makes a later command fail instead of replacing a file.
func lockDirectory(directory string) (unlock func()) {
	lock := flock.New(directory, flock.SetFlag(os.O_RDONLY))
	_ = lock.Lock()
	return func() { _ = lock.Close() }
}
