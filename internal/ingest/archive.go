package ingest

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
)

// maxArchiveFiles limits the files of one command. It also ends the walk of a directory that links to itself.
const maxArchiveFiles = 10_000

// ArchiveFiles returns a tar archive of a command's files. paths maps each name in the archive to the path of a file or a
// directory. The archive depends only on the names and the contents, so it is the same on every machine and after a file is
// touched. Every error is a config.InputError.
func ArchiveFiles(paths map[string]string) ([]byte, error) {
	listing := archiveListing{pathsByName: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if err := listing.addPath(filepath.ToSlash(name), paths[name]); err != nil {
			return nil, config.BadInput("%w", err)
		}
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(listing.pathsByName)) {
		contents, err := os.ReadFile(listing.pathsByName[name])
		if err == nil {
			// Every file is executable, so that its mode need not be part of the archive's digest.
			err = writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(contents)), Mode: 0o755})
		}
		if err == nil {
			_, err = writer.Write(contents)
		}
		if err != nil {
			return nil, config.BadInput("%w", err)
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// archiveListing holds the files that an archive will have.
type archiveListing struct {
	pathsByName map[string]string
	totalBytes  int64
}

// addPath adds the file at source under name, or the files under the directory at source. It follows symbolic links. In a
// directory it skips hidden entries, Python's caches and editors' backups, which change although the program does not.
func (l *archiveListing) addPath(name, source string) error {
	info, err := os.Stat(source)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %s: %w", source, pathErr.Err)
	}
	if info.IsDir() {
		entries, err := os.ReadDir(source)
		for _, entry := range entries {
			isSkipped := entry.Name()[0] == '.' || entry.Name() == "__pycache__" || strings.HasSuffix(entry.Name(), "~")
			if err == nil && !isSkipped {
				err = l.addPath(path.Join(name, entry.Name()), filepath.Join(source, entry.Name()))
			}
		}
		return err
	}
	if l.pathsByName[name] == "" {
		l.totalBytes += info.Size()
	}
	l.pathsByName[name] = source
	switch {
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a regular file nor a directory", source)
	case l.totalBytes > maxFileBytes || len(l.pathsByName) > maxArchiveFiles:
		return fmt.Errorf("up to %s, files has %d bytes in %d files, and the limits are 1 GiB and %d files; "+
			"let the command read large data from a shared path", source, l.totalBytes, len(l.pathsByName), maxArchiveFiles)
	}
	return nil
}
