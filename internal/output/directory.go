// Package output writes commands' files. A command replaces or deletes only its own earlier, unedited output, which a
// record in each output directory identifies by owner and digest.
package output

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/isosweep/isosweep/config"
)

// BackupDirectory is the subdirectory that keeps the replaced files which Directory.IsUnrecordedOutput identified.
const BackupDirectory = ".isosweep-backup"

// Directory is an output directory, with the identity of the command that writes to it.
type Directory struct {
	Path string
	// Flag is the flag that chose Path, such as "--out", for error messages.
	Flag string
	// Owner identifies whose output the files are, such as `study "wine"` or "isosweep embed".
	Owner string
	// Inputs holds the paths of the files that the command reads, which it never replaces.
	Inputs []string
	// IsUnrecordedOutput, if set, reports whether a file that is not in the record has the form of Owner's output,
	// as the files of release 0.1.0 do. Such a file may have been edited, so it moves to BackupDirectory.
	IsUnrecordedOutput func(name string) bool
	// Notify, if set, receives a message for each backup.
	Notify func(message string)
}

// File is an output file that is being written. Directory.Commit renames it to its final path. Call Cleanup after use.
type File = renameio.PendingFile

// Join returns the path of the file with the name.
func (d Directory) Join(name string) string { return filepath.Join(d.Path, name) }

// Check creates the directory if needed, and returns an InputError unless files with the names can be written to it.
func (d Directory) Check(names ...string) error {
	probe, err := d.createTemporaryFile("probe")
	if err != nil {
		return err
	}
	if err := probe.Cleanup(); err != nil {
		return err
	}
	defer lockDirectory(d.Path)()
	record := readRecord(d.Path)
	for _, name := range names {
		if conflict := d.inspectFile(name, record).conflict; conflict != nil {
			return conflict
		}
	}
	return nil
}

// Create returns a temporary file that Commit can rename to name, and creates the directory if needed.
func (d Directory) Create(name string) (*File, error) {
	if err := d.CheckPath(name); err != nil {
		return nil, err
	}
	return d.createTemporaryFile(name)
}

func (d Directory) createTemporaryFile(name string) (file *File, err error) {
	err = os.MkdirAll(filepath.Dir(d.Join(name)), 0o777)
	if err == nil {
		file, err = renameio.NewPendingFile(d.Join(name),
			renameio.WithTempDir(d.Path), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	}
	if err != nil {
		return nil, config.BadInput("cannot write to the directory of %s: %w", d.Flag, err)
	}
	return file, nil
}

// Write is WriteFrom for contents in memory.
func (d Directory) Write(contents map[string][]byte) error {
	readers := map[string]io.Reader{}
	for name, data := range contents {
		readers[name] = nil
		if data != nil {
			readers[name] = bytes.NewReader(data)
		}
	}
	return d.WriteFrom(readers)
}

// WriteFrom copies each of contents to a file and then calls Commit. Nil contents delete the file. If a reader fails,
// no file is replaced.
func (d Directory) WriteFrom(contents map[string]io.Reader) error {
	files := map[string]*File{}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if contents[name] == nil {
			files[name] = nil
			continue
		}
		file, err := d.Create(name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Cleanup() }() // At worst a hidden temporary file stays.
		if _, err := io.Copy(file, contents[name]); err != nil {
			return fmt.Errorf("write %s: %w", d.Join(name), err)
		}
		files[name] = file
	}
	return d.Commit(files)
}

// Commit renames files to their final paths, each atomically. A nil file deletes Owner's earlier output of that name, and leaves
// any other file alone. If a file would replace different contents that are not Owner's unedited output, Commit
// changes nothing and returns an InputError.
func (d Directory) Commit(files map[string]*File) error {
	defer lockDirectory(d.Path)()
	record := readRecord(d.Path)
	changes, err := d.planChanges(files, record)
	if err != nil || len(changes) == 0 {
		return err
	}
	for _, change := range changes {
		if change.existing.isUnrecorded && change.existing.digest != change.digest {
			if err := d.moveToBackup(change.name, change.existing.digest); err != nil {
				return err
			}
			change.existing.digest = "" // If the user restores the backup, this command must not replace it.
		}
		// The record is written first and lists both versions, so it stays true if the process dies before the rename.
		digests := slices.DeleteFunc([]string{change.digest, change.existing.digest}, func(digest string) bool { return digest == "" })
		record[change.name] = recordEntry{Owner: d.Owner, Digests: slices.Compact(digests)}
	}
	if err := writeRecord(d.Path, record); err != nil {
		return err
	}
	for _, change := range changes {
		if files[change.name] != nil {
			err = files[change.name].CloseAtomicallyReplace()
		} else if !change.existing.isUnrecorded { // moveToBackup has moved an unrecorded file.
			err = os.Remove(d.Join(change.name))
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", d.Join(change.name), err)
		}
	}
	return nil
}

// change is one file that Commit writes or, if digest is "", deletes.
type change struct {
	name, digest string
	existing     existingFile
}

// planChanges returns the files that Commit has to write and delete, or the first conflict.
func (d Directory) planChanges(files map[string]*File, record record) (changes []change, _ error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		existing := d.inspectFile(name, record)
		if files[name] == nil {
			if existing.conflict == nil && existing.digest != "" {
				changes = append(changes, change{name: name, existing: existing})
			}
			continue
		}
		digest, err := hashFile(files[name].Name())
		if err != nil {
			return nil, err
		}
		if existing.conflict != nil && existing.digest != digest {
			return nil, existing.conflict
		}
		entry, isRecorded := record[name]
		// If another owner has written equal contents, the record keeps that owner.
		if existing.conflict == nil || !isRecorded || entry.Owner == d.Owner {
			changes = append(changes, change{name: name, digest: digest, existing: existing})
		}
	}
	return changes, nil
}

func (d Directory) moveToBackup(name, digest string) error {
	backupPath := filepath.Join(d.Path, BackupDirectory, digest[:12]+"-"+name)
	if err := os.MkdirAll(filepath.Dir(backupPath), 0o777); err != nil {
		return err
	}
	if err := os.Rename(d.Join(name), backupPath); err != nil {
		return err
	}
	if d.Notify != nil {
		d.Notify(fmt.Sprintf("no record says whether the earlier %s was edited, so it is kept as %s", name, backupPath))
	}
	return nil
}
