// Package artifacts is the content-addressed store that holds all inputs, results and records of studies.
// docs/store.md describes its format.
//
// A blob is data that is named by its digest. A record is a small JSON document with a checksum. A key is the digest of
// a pipeline step's description, and the step's manifest names its output blobs. "gc" is the store's garbage collection.
package artifacts

import (
	"context"
	"io"
	"time"
)

// Object is an entry of a Backend.
type Object struct {
	Name string `json:"name"`
	Size int64  `json:"bytes"`
	// Modified is the time of the last write, by the store's clock.
	Modified time.Time `json:"-"`
}

// Backend stores named objects. Names are paths with forward slashes, and a prefix is such a path without a trailing
// slash. A write is atomic: if it fails or its process dies, readers see the whole object or none of it, and after it
// returns all readers see it. Methods are safe for concurrent use, also from several processes.
type Backend interface {
	// Open returns a reader of an object and the object's size in bytes, or ErrNotFound. The caller closes the reader.
	Open(ctx context.Context, name string) (io.ReadCloser, int64, error)
	// Write creates or replaces an object with contents, which has size bytes, in bounded memory. If reading contents
	// fails, Write stores nothing and returns an error.
	Write(ctx context.Context, name string, contents io.Reader, size int64) error
	// Get is Open for an object that fits in memory.
	Get(ctx context.Context, name string) ([]byte, error)
	// Put is Write for data in memory.
	Put(ctx context.Context, name string, data []byte) error
	// Create writes a small object, or returns ErrExists. Of concurrent calls for one name, exactly one succeeds.
	Create(ctx context.Context, name string, data []byte) error
	// List returns, in any order, the path element that follows prefix in the names under it, without duplicates.
	List(ctx context.Context, prefix string) ([]string, error)
	// Walk returns, in any order, all objects under prefix.
	Walk(ctx context.Context, prefix string) ([]Object, error)
	// Delete removes an object. It returns nil if the object does not exist.
	Delete(ctx context.Context, name string) error
}
