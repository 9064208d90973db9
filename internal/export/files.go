package export

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/isosweep/isosweep/internal/output"
	"github.com/isosweep/isosweep/ml/bundle"
)

// writeExport writes files to the directory at path, replacing an earlier export of any trial.
func writeExport(path string, files map[string]io.Reader) error {
	directory := output.Directory{Path: path, Flag: "--out", Owner: "isosweep export"}
	var earlierMetadata bundle.Metadata
	text, err := os.ReadFile(directory.Join(bundle.MetadataFile))
	isExport := err == nil && json.Unmarshal(text, &earlierMetadata) == nil && earlierMetadata.Format > 0
	// Release 0.1.0 wrote no output record, so its exports are recognized by their model.json.
	if isExport && !directory.IsRecorded(bundle.MetadataFile) {
		directory.IsUnrecordedOutput = func(string) bool { return true }
	}
	for _, name := range directory.ListRecorded() {
		if _, isWritten := files[name]; !isWritten && isCommandOutput(name) {
			files[name] = nil
		}
	}
	return directory.WriteFrom(files)
}

// CheckTarget creates the directory of the file at path, and returns an error if that file is one of inputs or is not
// a regular file. It is for the command init, whose study file the user edits and so has no entry in output.RecordFile.
func CheckTarget(path string, inputs ...string) error {
	directory := output.Directory{Path: filepath.Dir(path), Flag: "--out", Inputs: inputs}
	if err := directory.CheckPath(filepath.Base(path)); err != nil {
		return err
	}
	return directory.Check()
}

// WriteFiles replaces each file in directory atomically, regardless of its contents. Call CheckTarget first.
func WriteFiles(directory string, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(directory, name)
		if err := renameio.WriteFile(path, data, 0o666); err != nil {
			return fmt.Errorf("write %s: %w", path, err)
		}
	}
	return nil
}
