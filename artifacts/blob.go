package artifacts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
)

// Digest returns the SHA-256 of data, in hexadecimal.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// BlobObject returns the object, without a size or a time, that holds the blob with the digest.
func BlobObject(digest string) Object { return Object{Name: formatShardedName("blobs", digest)} }

// PutBlobFrom stores all of source, such as an *os.File, in bounded memory, and returns its digest. It reads source from
// the start, once to hash it and once more to write it, and skips the write if the store has a valid copy. If source
// changes between the two passes, it stores nothing and returns an error.
func (s *Store) PutBlobFrom(ctx context.Context, source io.ReadSeeker) (string, error) {
	digest, size, err := hashSource(source)
	if err != nil {
		return "", fmt.Errorf("cannot read the source of a blob: %w", err)
	}
	if err := checkDigest(s.openStoredBlob(ctx, digest)); !IsMissingOrCorrupt(err) {
		return digest, err
	}
	name := BlobObject(digest).Name
	if _, inMemory := source.(*bytes.Reader); inMemory { // No other process can change source, so it is hashed only once.
		return digest, s.backend.Write(ctx, name, source, size)
	}
	reader := newBlobReader(io.NopCloser(io.LimitReader(source, size)), size, digest)
	reader.newMismatchError = func(digest string) error {
		return fmt.Errorf("the source of blob %.12s %w", digest, ErrSourceChanged)
	}
	return digest, reader.writeObject(ctx, s.backend, name)
}

// hashSource returns the digest and the size of all of source, and leaves source at its start.
func hashSource(source io.ReadSeeker) (digest string, size int64, err error) {
	if _, err := source.Seek(0, io.SeekStart); err != nil {
		return "", 0, err
	}
	hash := sha256.New()
	size, err = io.Copy(hash, source)
	_, seekErr := source.Seek(0, io.SeekStart)
	return hex.EncodeToString(hash.Sum(nil)), size, errors.Join(err, seekErr)
}

// PutBlob is PutBlobFrom for data in memory.
func (s *Store) PutBlob(ctx context.Context, data []byte) (string, error) {
	return s.PutBlobFrom(ctx, bytes.NewReader(data))
}

// OpenBlob returns a reader of the blob with the digest, or an error that wraps ErrNotFound. The reader reports
// corruption at the end of the blob. The caller closes it.
func (s *Store) OpenBlob(ctx context.Context, digest string) (*BlobReader, error) {
	if !s.usesCache {
		return s.openStoredBlob(ctx, digest)
	}
	// A cached file is verified first, because a corrupt one must cause a download and not an error.
	if checkDigest(s.Cache.openFile(digest)) != nil {
		download, err := s.openStoredBlob(ctx, digest)
		if err != nil || download.size > s.Cache.MaxBytes {
			return download, err
		}
		s.Cache.addFile(digest, download, download.size)
		_ = download.Close()
	}
	if cached, err := s.Cache.openFile(digest); err == nil {
		return cached, nil
	}
	return s.openStoredBlob(ctx, digest)
}

// GetBlob returns the verified contents of the blob with the digest. IsMissingOrCorrupt identifies the error for a blob
// that is missing or corrupt.
func (s *Store) GetBlob(ctx context.Context, digest string) ([]byte, error) {
	if s.usesCache {
		if data, err := readVerified(s.Cache.openFile(digest)); err == nil {
			return data, nil
		}
	}
	data, err := readVerified(s.openStoredBlob(ctx, digest))
	if err == nil && s.usesCache {
		s.Cache.addFile(digest, bytes.NewReader(data), int64(len(data)))
	}
	return data, err
}

// ParseBlob reads a blob with GetBlob and returns parse(contents). It passes an error from GetBlob through
// wrapStoreError, and returns an error from parse unchanged.
func ParseBlob[T any](
	ctx context.Context, store *Store, digest string, parse func([]byte) (T, error), wrapStoreError func(error) error,
) (T, error) {
	data, err := store.GetBlob(ctx, digest)
	if err != nil {
		var zero T
		return zero, wrapStoreError(err)
	}
	return parse(data)
}

// openStoredBlob is OpenBlob without the cache.
func (s *Store) openStoredBlob(ctx context.Context, digest string) (*BlobReader, error) {
	reader, err := s.openVerified(ctx, BlobObject(digest).Name, digest)
	if IsMissingOrCorrupt(err) {
		return nil, fmt.Errorf("blob %.12s is %w", digest, err)
	}
	if err != nil {
		return nil, err
	}
	reader.newMismatchError = func(digest string) error { return fmt.Errorf("blob %.12s is %w", digest, ErrCorrupt) }
	return reader, nil
}

// VerifyObject reads a blob or a checkpoint, bypassing the cache. It returns ErrNotFound if the object is missing, and
// ErrCorrupt if its contents do not have the digest in its name.
func (s *Store) VerifyObject(ctx context.Context, object Object) error {
	return checkDigest(s.openVerified(ctx, object.Name, object.getDigest()))
}

// CopyObject copies a blob or a checkpoint from source and verifies the copy, unless s already has a valid one. It returns
// the number of bytes written. IsMissingOrCorrupt(err) refers only to the object in source, never to the copy.
func (s *Store) CopyObject(ctx context.Context, source *Store, object Object) (int64, error) {
	if err := s.VerifyObject(ctx, object); !IsMissingOrCorrupt(err) {
		return 0, err
	}
	size, err := s.copyVerified(ctx, source, object.Name, object)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", object.Name, err)
	}
	err = s.VerifyObject(ctx, object)
	if IsMissingOrCorrupt(err) {
		return size, fmt.Errorf("%s was %s when it was read back", object.Name, err.Error())
	}
	return size, err
}

// copyVerified writes the object sourceName of source to s as target, and returns its size. It stores nothing unless the
// contents have the digest in the name of target.
func (s *Store) copyVerified(ctx context.Context, source *Store, sourceName string, target Object) (int64, error) {
	reader, err := source.openVerified(ctx, sourceName, target.getDigest())
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	return reader.size, reader.writeObject(ctx, s.backend, target.Name)
}
