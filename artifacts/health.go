package artifacts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/isosweep/isosweep/internal/parallel"
)

// Health describes a store that passed CheckHealth.
type Health struct {
	// HasConditionalWrites is false for a server that ignores them. That is safe, but each result takes more requests.
	HasConditionalWrites bool
	// ClockSkew is how far this machine's clock is ahead of the store's, rounded to a second.
	ClockSkew time.Duration
	// GCRunning is true if a gc holds a lease, or died while it held one.
	GCRunning bool
	// Versioned is true if the bucket keeps old versions of its objects.
	Versioned bool
	// RetentionErr is the reason why deleting an object of a versioned bucket does not free its space, or nil if it does.
	RetentionErr error
}

// CheckHealth creates, reads, lists and deletes a temporary object. Its error names the operation that failed.
func (s *Store) CheckHealth(ctx context.Context) (health Health, err error) {
	prefix := "probes/" + rand.Text()
	name := prefix + "/object"
	defer func() {
		if deleteErr := s.backend.Delete(context.WithoutCancel(ctx), name); deleteErr != nil && err == nil {
			err = fmt.Errorf("cannot delete from the store, as checkpoints and gc need to: %w", deleteErr)
		}
	}()
	if err := s.checkExclusiveCreate(ctx, name); err != nil {
		return health, err
	}
	probeObjects, err := s.backend.Walk(ctx, prefix)
	if err != nil {
		return health, fmt.Errorf("cannot list the store: %w", err)
	}
	if len(probeObjects) != 1 {
		return health, errors.New("the store's listing lacks an object that was just written; use a server whose listings are consistent")
	}
	health.ClockSkew = time.Since(probeObjects[0].Modified).Round(time.Second)
	health.HasConditionalWrites = true
	if bucket, ok := s.backend.(*S3); ok {
		health.HasConditionalWrites, err = bucket.hasConditionalWrites(ctx)
		if err != nil {
			return health, err
		}
		health.Versioned = bucket.versioned.Load()
		if health.Versioned {
			health.RetentionErr = bucket.deleteAllVersions(ctx, name)
		}
	}
	leases, err := s.listLeases(ctx)
	health.GCRunning = len(leases.getActiveIDs()) > 0
	return health, err
}

// checkExclusiveCreate creates name from several goroutines at once. It returns an error unless at most one succeeds
// and the object has the successful writer's data.
func (s *Store) checkExclusiveCreate(ctx context.Context, name string) error {
	const writerCount = 4
	var successCount, lastSuccessfulWriter atomic.Int32
	// The writers use ctx, so that none is abandoned and creates the object after it has been deleted.
	err := parallel.For(ctx, writerCount, writerCount, func(_ context.Context, i int) error {
		err := s.backend.Create(ctx, name, []byte{byte(i)})
		if err == nil {
			successCount.Add(1)
			lastSuccessfulWriter.Store(int32(i))
		}
		return ignoreError(err, ErrExists)
	})
	if err != nil {
		return fmt.Errorf("cannot write to the store: %w", err)
	}
	if count := successCount.Load(); count > 1 {
		return fmt.Errorf("the store let %d writers create one name at once; "+
			"upgrade the server, or set ISOSWEEP_STORE_CONDITIONAL_WRITES=off everywhere", count)
	}
	expectedData := []byte{byte(lastSuccessfulWriter.Load())}
	if err := checkDigest(s.openVerified(ctx, name, Digest(expectedData))); err != nil {
		return fmt.Errorf("cannot read back what was written to the store: %w", err)
	}
	return nil
}
