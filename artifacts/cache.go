package artifacts

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxCacheFiles bounds the number of cached files, because adding one lists them all.
const maxCacheFiles = 256

// Cache keeps the most recently used blobs of a remote store in a local directory, which several processes and stores
// may share. Every read is verified against its digest, so files are neither synced nor locked, and any error in the
// directory only causes a download.
type Cache struct {
	Directory string
	// MaxBytes bounds the total size of the files. The directory exceeds it only while a blob is being added.
	MaxBytes int64
}

// openFile returns a reader of the cached copy of a blob.
func (c *Cache) openFile(digest string) (*BlobReader, error) {
	if !digestPattern.MatchString(digest) {
		return nil, ErrNotFound
	}
	path := filepath.Join(c.Directory, digest)
	file, size, err := openWithSize(path)
	if err != nil {
		return nil, err
	}
	markUsed(path)
	return newBlobReader(file, size, digest), nil
}

// addFile replaces the cached copy of a blob with contents, which has size bytes. It leaves no copy if size exceeds
// MaxBytes, or if reading or writing fails.
func (c *Cache) addFile(digest string, contents io.Reader, size int64) {
	if !digestPattern.MatchString(digest) {
		return
	}
	path := filepath.Join(c.Directory, digest)
	_ = os.Remove(path)
	if size > c.MaxBytes {
		return
	}
	temporaryPath := path + "." + rand.Text()
	if writeNewFile(temporaryPath, contents) != nil || os.Rename(temporaryPath, path) != nil {
		_ = os.Remove(temporaryPath)
	}
	markUsed(path)
	c.evictFiles()
}

func writeNewFile(path string, contents io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close())
}

// markUsed sets the modification time explicitly, because a file system's own clock is too coarse to order uses.
func markUsed(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// evictFiles removes the least recently used files that exceed the limits, including temporary files of killed writers.
func (c *Cache) evictFiles() {
	entries, _ := os.ReadDir(c.Directory)
	var files []fs.FileInfo
	for _, entry := range entries {
		digest, _, _ := strings.Cut(entry.Name(), ".")
		if info, err := entry.Info(); err == nil && len(digest) == digestLength {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var totalBytes int64
	for i, file := range files {
		totalBytes += file.Size()
		if totalBytes > c.MaxBytes || i >= maxCacheFiles {
			_ = os.Remove(filepath.Join(c.Directory, file.Name()))
		}
	}
}
