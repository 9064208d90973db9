package artifacts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
)

// verifyBufferBytes bounds the memory that verifying one object takes.
const verifyBufferBytes = 256 << 10

// BlobReader reads a blob in bounded memory and verifies its digest. If the digest differs, the Read that reaches the
// end returns no bytes and an error that wraps ErrCorrupt, so a caller that reads exactly Size bytes also gets the
// error. Bytes from earlier calls are unverified until then.
type BlobReader struct {
	source       io.ReadCloser
	size, offset int64
	digest       string
	hash         hash.Hash
	// newMismatchError returns the error for contents that do not have the digest.
	newMismatchError func(digest string) error
	// err is the first error of Read, including io.EOF.
	err error
}

func newBlobReader(source io.ReadCloser, size int64, digest string) *BlobReader {
	return &BlobReader{
		source: source, size: size, digest: digest, hash: sha256.New(),
		newMismatchError: func(string) error { return ErrCorrupt },
	}
}

// Size returns the size of the stored object in bytes.
func (r *BlobReader) Size() int64 { return r.size }

// Read implements io.Reader.
func (r *BlobReader) Read(buffer []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	count, err := r.source.Read(buffer)
	r.hash.Write(buffer[:count])
	r.offset += int64(count)
	switch {
	case r.offset != r.size && !errors.Is(err, io.EOF):
		r.err = err
	case hex.EncodeToString(r.hash.Sum(nil)) == r.digest:
		r.err = io.EOF
	default:
		r.err = r.newMismatchError(r.digest)
		return 0, r.err
	}
	return count, r.err
}

// Close implements io.Closer.
func (r *BlobReader) Close() error { return r.source.Close() }

// writeObject writes the reader's contents to backend. If reading fails, writeObject returns the read error
// itself, because backend.Write would report it as a failed request.
func (r *BlobReader) writeObject(ctx context.Context, backend Backend, name string) error {
	err := backend.Write(ctx, name, r, r.size)
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		return r.err
	}
	return err
}

// openVerified opens the object with the name, whose contents must have the digest.
func (s *Store) openVerified(ctx context.Context, name, digest string) (*BlobReader, error) {
	source, size, err := s.backend.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return newBlobReader(source, size, digest), nil
}

// readVerified reads and closes reader. It takes the results of a call that opens one.
func readVerified(reader *BlobReader, openErr error) ([]byte, error) {
	if openErr != nil {
		return nil, openErr
	}
	return readAll(reader, reader.size, nil)
}

// checkDigest is readVerified without keeping the contents.
func checkDigest(reader *BlobReader, openErr error) error {
	if openErr != nil {
		return openErr
	}
	defer reader.Close()
	buffer := make([]byte, min(max(reader.size, bytes.MinRead), verifyBufferBytes))
	for {
		if _, err := reader.Read(buffer); err != nil {
			return ignoreError(err, io.EOF)
		}
	}
}

// readAll reads source into a single allocation and closes it. It takes the results of Backend.Open.
func readAll(source io.ReadCloser, size int64, openErr error) ([]byte, error) {
	if openErr != nil {
		return nil, openErr
	}
	defer source.Close()
	data := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	if _, err := data.ReadFrom(source); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}
