package artifacts

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// orphanAge is the time without a write after which a temporary file or a multipart upload counts as abandoned.
const orphanAge = time.Hour

// Dir is a Backend in a local directory.
type Dir struct {
	root string
	// rootHandle is the root directory as OpenDir found it. While it is open, no new directory can reuse the inode.
	rootHandle atomic.Pointer[os.File]
}

// OpenDir creates the directory if it is missing, and removes old temporary files. An existing directory may be full
// or read-only. If it is deleted or replaced later, the methods return ErrStoreMissing.
func OpenDir(root string) (*Dir, error) {
	if err := makeDirectoryDurably(root); err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	rootHandle, err := os.Open(root)
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	d := &Dir{root: root}
	d.rootHandle.Store(rootHandle)
	entries, err := os.ReadDir(d.getPath("tmp"))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > orphanAge {
			_ = os.Remove(d.getPath("tmp/" + entry.Name())) // Another process may have removed it.
		}
	}
	return d, ignoreError(err, fs.ErrNotExist)
}

// checkRoot returns ErrStoreMissing unless root is still the directory that was opened.
func (d *Dir) checkRoot() error {
	current, err := os.Stat(d.root)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: the directory %s was deleted", ErrStoreMissing, d.root)
	}
	if err != nil {
		return err
	}
	original, err := d.rootHandle.Load().Stat()
	if err != nil || !os.SameFile(original, current) {
		return fmt.Errorf("%w: the directory %s was replaced after this process opened it", ErrStoreMissing, d.root)
	}
	return nil
}

// Reopen makes a Dir backend use the directory that is now at its path, after ErrStoreMissing reported a replacement.
// The caller must assume that it is now a different store. Reopen does nothing for an S3 backend.
func (s *Store) Reopen() {
	if d, ok := s.backend.(*Dir); ok {
		if rootHandle, err := os.Open(d.root); err == nil {
			d.rootHandle.Store(rootHandle) // The finalizer closes the previous file, which a call may still be using.
		}
	}
}

// wrapError adds the operation and the object's name to err, which may be nil.
func (d *Dir) wrapError(operation, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %s in the store: %w", operation, name, err)
}

func (d *Dir) getPath(name string) string { return filepath.Join(d.root, filepath.FromSlash(name)) }

// Open implements Backend.
func (d *Dir) Open(_ context.Context, name string) (io.ReadCloser, int64, error) {
	file, size, err := openWithSize(d.getPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, cmp.Or(d.wrapError("read", name, d.checkRoot()), ErrNotFound)
	}
	if err != nil {
		return nil, 0, d.wrapError("read", name, err)
	}
	return file, size, nil
}

func openWithSize(path string) (*os.File, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, info.Size(), nil
}

// Get implements Backend.
func (d *Dir) Get(ctx context.Context, name string) ([]byte, error) {
	return readAll(d.Open(ctx, name))
}

// Write implements Backend.
func (d *Dir) Write(_ context.Context, name string, contents io.Reader, _ int64) error {
	return d.wrapError("write", name, d.writeFile(name, contents, os.Rename))
}

// Put implements Backend.
func (d *Dir) Put(ctx context.Context, name string, data []byte) error {
	return d.Write(ctx, name, bytes.NewReader(data), int64(len(data)))
}

// Create implements Backend. A hard link, unlike a rename, fails if its name exists.
func (d *Dir) Create(_ context.Context, name string, data []byte) error {
	err := d.writeFile(name, bytes.NewReader(data), os.Link)
	if errors.Is(err, fs.ErrExist) {
		return ErrExists
	}
	return d.wrapError("write", name, err)
}

// writeFile writes contents to a temporary file and syncs it. It then calls commit, which is os.Rename or os.Link.
func (d *Dir) writeFile(name string, contents io.Reader, commit func(temporaryPath, targetPath string) error) error {
	if err := d.makeSubdirectory(d.getPath("tmp")); err != nil {
		return err
	}
	file, err := os.OpenFile(d.getPath("tmp/"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, contents)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	// A concurrent Delete removes the directories that it empties, possibly just after this call has created them.
	const maxAttempts = 100
	target := d.getPath(name)
	for attempt := 1; ; attempt++ {
		err := d.makeSubdirectory(filepath.Dir(target))
		if err == nil {
			err = commit(file.Name(), target)
		}
		if err == nil {
			return ignoreError(syncDirectory(filepath.Dir(target)), fs.ErrNotExist)
		}
		if !errors.Is(err, fs.ErrNotExist) || attempt == maxAttempts {
			return err
		}
	}
}

// makeSubdirectory creates a directory below root, and never root itself.
func (d *Dir) makeSubdirectory(path string) error {
	if err := d.checkRoot(); err != nil {
		return err
	}
	return makeDirectoryDurably(path)
}

// makeDirectoryDurably is os.MkdirAll with an fsync of each parent, so that the result survives a power failure.
func makeDirectoryDurably(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDirectoryDurably(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncDirectory(filepath.Dir(path))
}

func syncDirectory(path string) error {
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}

// List implements Backend.
func (d *Dir) List(_ context.Context, prefix string) ([]string, error) {
	entries, err := os.ReadDir(d.getPath(prefix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, d.wrapError("list", prefix, d.checkRoot())
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, d.wrapError("list", prefix, err)
}

// Walk implements Backend. It follows symbolic links, with which a user may have moved part of the store to another disk.
func (d *Dir) Walk(ctx context.Context, prefix string) ([]Object, error) {
	entries, err := d.List(ctx, prefix)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	var objects []Object
	for _, entry := range entries {
		name := prefix + "/" + entry
		info, err := os.Stat(d.getPath(name))
		switch {
		case errors.Is(err, fs.ErrNotExist): // It was deleted after the listing.
		case err != nil:
			return nil, err
		case info.IsDir():
			descendants, err := d.Walk(ctx, name)
			if err != nil {
				return nil, err
			}
			objects = append(objects, descendants...)
		default:
			objects = append(objects, Object{Name: name, Size: info.Size(), Modified: info.ModTime()})
		}
	}
	return objects, nil
}

// Delete implements Backend. It also removes the parent directories that become empty, except the top-level one, because
// an S3 prefix disappears with its last object.
func (d *Dir) Delete(_ context.Context, name string) error {
	if err := d.checkRoot(); err != nil {
		return d.wrapError("delete", name, err)
	}
	err := ignoreError(os.Remove(d.getPath(name)), fs.ErrNotExist)
	for parent := path.Dir(name); strings.Contains(parent, "/"); parent = path.Dir(parent) {
		if syscall.Rmdir(d.getPath(parent)) != nil {
			break
		}
	}
	return d.wrapError("delete", name, err)
}
