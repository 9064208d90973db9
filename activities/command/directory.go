package command

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// minAbandonedAge keeps RemoveAbandonedDirectories from taking a directory whose creator is about to lock it.
const minAbandonedAge = time.Minute

// workDirectory is the directory in which a program runs. It is locked for as long as it is in use.
type workDirectory struct {
	path string
	lock *flock.Flock
}

func newDirectoryLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// createWorkDirectory creates a directory in parent. All its names have one length, so no path is a prefix of another.
func createWorkDirectory(parent string) (workDirectory, error) {
	path, err := filepath.Abs(filepath.Join(parent, rand.Text()))
	if err != nil {
		return workDirectory{}, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return workDirectory{}, err
	}
	directory := workDirectory{path, newDirectoryLock(path)}
	_, _ = directory.lock.TryLock() // On a file system without locks, RemoveAbandonedDirectories gets none either.
	return directory, nil
}

func (d workDirectory) joinPath(names ...string) string {
	return filepath.Join(d.path, filepath.Join(names...))
}

func (d workDirectory) remove() {
	if os.RemoveAll(d.path) != nil { // The program may have made a directory read-only. What is still left counts as abandoned.
		_ = filepath.WalkDir(d.path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		_ = os.RemoveAll(d.path)
	}
	_ = d.lock.Close()
}

// RemoveAbandonedDirectories removes the working directories that no process uses, such as those from before a power failure.
func (e *Executor) RemoveAbandonedDirectories() {
	entries, _ := os.ReadDir(e.Directory)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < minAbandonedAge {
			continue
		}
		path := filepath.Join(e.Directory, entry.Name())
		directory := workDirectory{path, newDirectoryLock(path)}
		if isLocked, _ := directory.lock.TryLock(); isLocked {
			directory.remove()
		}
	}
}
