package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	. "github.com/isosweep/isosweep/internal/testutil"
)

func newDirectory(t *testing.T) Directory {
	return Directory{Path: t.TempDir(), Flag: "--out", Owner: "study a"}
}

func writeText(d Directory, name, text string) error {
	return d.Write(map[string][]byte{name: []byte(text)})
}

func assertText(t *testing.T, path, expected string) {
	t.Helper()
	assert.Equal(t, expected, string(Must(os.ReadFile(path))))
}

func TestWrite_ReplacesAndDeletesOwnOutput(t *testing.T) {
	d := newDirectory(t)
	require.NoError(t, os.WriteFile(d.Join("f"), nil, 0o666)) // Any empty file may be replaced.
	for _, text := range []string{"first", "second", "third"} {
		require.NoError(t, writeText(d, "f", text))
		assertText(t, d.Join("f"), text)
	}
	// The record moves with the directory.
	movedPath := filepath.Join(t.TempDir(), "moved")
	require.NoError(t, os.Rename(d.Path, movedPath))
	d.Path = movedPath
	require.NoError(t, d.Check("f"))
	require.NoError(t, d.Write(map[string][]byte{"f": nil}))
	entries := Must(os.ReadDir(d.Path))
	require.Len(t, entries, 1)
	assert.Equal(t, RecordFile, entries[0].Name())
}

// Each case creates a file f that the owner must neither replace nor delete. Its map key is part of the expected error.
func TestWrite_PreservesOtherFiles(t *testing.T) {
	for expected, createFile := range map[string]func(d *Directory) error{
		"is not an earlier output of study a": func(d *Directory) error { return os.WriteFile(d.Join("f"), []byte("keep"), 0o666) },
		"is the output of study b": func(d *Directory) error {
			return writeText(Directory{Path: d.Path, Owner: "study b"}, "f", "keep")
		},
		"has been changed": func(d *Directory) error {
			return errors.Join(writeText(*d, "f", "first"), os.WriteFile(d.Join("f"), []byte("keep"), 0o666))
		},
		"is a symbolic link": func(d *Directory) error {
			return errors.Join(writeText(*d, "f", "keep"), os.Rename(d.Join("f"), d.Join("target")), os.Symlink("target", d.Join("f")))
		},
		"is the input itself": func(d *Directory) error {
			err := errors.Join(writeText(*d, "f", "keep"), os.Symlink("f", d.Join("alias")))
			d.Inputs = []string{d.Join("alias")}
			return err
		},
	} {
		t.Run(expected, func(t *testing.T) {
			d := newDirectory(t)
			require.NoError(t, createFile(&d))
			for _, err := range []error{d.Check("a", "f"), d.Write(map[string][]byte{"a": []byte("new"), "f": []byte("new")})} {
				assert.ErrorAs(t, err, &config.InputError{})
				assert.ErrorContains(t, err, expected)
			}
			require.NoError(t, d.Write(map[string][]byte{"f": nil}))
			assertText(t, d.Join("f"), "keep")
			assert.NoFileExists(t, d.Join("a"))
		})
	}
}

func TestWrite_AcceptsEqualContents(t *testing.T) {
	d := newDirectory(t)
	other := Directory{Path: d.Path, Owner: "study b"}
	require.NoError(t, os.WriteFile(d.Join("f"), []byte("equal"), 0o666))
	require.NoError(t, writeText(d, "f", "equal"))
	require.NoError(t, writeText(other, "f", "equal"))
	assert.Error(t, writeText(other, "f", "new"), "writing equal contents must not make study b the owner")
	require.NoError(t, writeText(d, "f", "new"))
}

func TestWrite_BacksUpUnrecordedOutput(t *testing.T) {
	d := newDirectory(t)
	var messages []string
	d.IsUnrecordedOutput = func(string) bool { return true }
	d.Notify = func(text string) { messages = append(messages, text) }
	require.NoError(t, os.WriteFile(d.Join("f"), []byte("unrecorded"), 0o666))
	require.NoError(t, writeText(d, "f", "first"))
	backups := Must(filepath.Glob(filepath.Join(d.Path, BackupDirectory, "*")))
	require.Len(t, backups, 1)
	require.Len(t, messages, 1)
	assert.Contains(t, messages[0], backups[0])
	assertText(t, backups[0], "unrecorded")
	require.NoError(t, os.Rename(backups[0], d.Join("f")))
	assert.Error(t, writeText(d, "f", "second"), "a restored backup must not be replaced")
}

// If one writer overwrote another's entry in the record, a later write would fail because its file looks edited.
func TestWrite_RecordsConcurrentWriters(t *testing.T) {
	d := newDirectory(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for version := range 3 {
				text := fmt.Sprint(i, version)
				assert.NoError(t, errors.Join(writeText(d, fmt.Sprint("own", i), text), writeText(d, "shared", text)))
			}
		})
	}
	group.Wait()
}

func TestWriteFrom_ReplacesNothingIfReaderFails(t *testing.T) {
	d := newDirectory(t)
	require.NoError(t, writeText(d, "a", "old"))
	err := d.WriteFrom(map[string]io.Reader{"a": strings.NewReader("new"), "b": iotest.ErrReader(io.ErrUnexpectedEOF)})
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assertText(t, d.Join("a"), "old")
	assert.Len(t, Must(os.ReadDir(d.Path)), 2, "only a and the record")
}
