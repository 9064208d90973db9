package artifacts

import (
	"context"
	"fmt"
	"os/user"
	"sync/atomic"
	"time"
)

// Store organizes the objects of a Backend as blobs, manifests, checkpoints and records.
type Store struct {
	// Owner is the name under which this process's studies, tags and leases are recorded. It defaults to the user name.
	Owner string
	// Notify, if set, receives a message when a call waits for gc or for the server.
	Notify func(message string)
	// Cache, if set, is used by the view that WithCache returns.
	Cache *Cache

	backend Backend
	// usesCache makes GetBlob and OpenBlob read through Cache.
	usesCache bool
	// idleLeases holds, as a string, the last leaseListing in which every lease had ended.
	idleLeases *atomic.Value
	// leaseTimeout is how long another process's gc lease may go without renewal before this process breaks it.
	leaseTimeout time.Duration
}

const formatName = "format.json"

// Open returns the store in backend, and records this release's Format in a new one. It returns ErrFormat for a store
// of a later format. A store that is too full for the record opens without it.
func Open(ctx context.Context, backend Backend) (*Store, error) {
	s := &Store{backend: backend, idleLeases: new(atomic.Value), leaseTimeout: defaultLeaseTimeout}
	s.idleLeases.Store("")
	if current, err := user.Current(); err == nil {
		s.Owner = current.Username
	}
	var marker struct {
		Store string `json:"store"`
	}
	err := s.getRecord(ctx, formatName, &marker)
	if IsMissingOrCorrupt(err) {
		marker.Store = "isosweep"
		err = s.putRecord(ctx, formatName, marker)
	}
	if err != nil && !IsFull(err) {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	return s, nil
}

// WithCache returns a view of the store whose GetBlob and OpenBlob read through Cache, if it is set. Verifying and
// writing always bypass the cache, so that it cannot hide a blob that the store has lost.
func (s *Store) WithCache() *Store {
	view := *s
	view.usesCache = s.Cache != nil
	return &view
}

// formatShardedName returns the name of digest under prefix. The first two digits select one of 256 directories.
func formatShardedName(prefix, digest string) string {
	return fmt.Sprintf("%s/%.2s/%s", prefix, digest, digest)
}
