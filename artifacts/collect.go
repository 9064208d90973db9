package artifacts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/isosweep/isosweep/internal/parallel"
	"github.com/isosweep/isosweep/internal/wait"
)

const (
	// gc holds its lease for about gcPassDuration at a time. It then sleeps for gcPassInterval, so that writers can proceed.
	gcPassDuration = 3 * time.Second
	gcPassInterval = 500 * time.Millisecond
	// These limit a batch of deletions, because a process that breaks the lease has to back up the current batch.
	maxBatchObjects = 128
	maxBatchBytes   = 32 << 20
	// renewalsPerTimeout is the number of times that gc renews its lease within one leaseTimeout.
	renewalsPerTimeout = 5
)

// ErrLeaseBroken means that another process ended the lease of a gc that had stopped renewing it.
var ErrLeaseBroken = fmt.Errorf(
	`the gc lease expired: it was not renewed within %v; run "isosweep artifacts gc" again`, defaultLeaseTimeout)

// DeleteGarbage deletes, in order, the objects that findGarbage returns, and returns the deleted objects. It works in
// passes. Each pass holds a lease and calls findGarbage once. findGarbage must call ListPins before any other
// read, and must return nothing that a pin refers to. DeleteGarbage also works on a full store; see collectWhileFull.
func (s *Store) DeleteGarbage(ctx context.Context, findGarbage func() ([]Object, error)) ([]Object, error) {
	var deleted []Object
	for {
		pass := &gcPass{Store: s, id: rand.Text()}
		hasMore, err := pass.run(ctx, findGarbage)
		deleted = append(deleted, pass.deleted...)
		if IsFull(err) {
			var deletedWhileFull []Object
			deletedWhileFull, hasMore, err = s.collectWhileFull(ctx, findGarbage)
			deleted = append(deleted, deletedWhileFull...)
		} else if hasMore && err == nil {
			err = wait.For(ctx, gcPassInterval)
		}
		if !hasMore || err != nil {
			return deleted, err
		}
	}
}

// gcPass is the part of a garbage collection that runs under one lease.
type gcPass struct {
	*Store
	// id identifies the lease.
	id      string
	deleted []Object

	mu    sync.Mutex
	lease lease
}

// run acquires the lease, deletes garbage for about gcPassDuration and releases the lease. It reports whether garbage is left.
func (p *gcPass) run(ctx context.Context, findGarbage func() ([]Object, error)) (hasMore bool, err error) {
	if err := p.waitForGC(ctx); err != nil {
		return false, err
	}
	p.lease.Owner = p.Owner
	p.lease.Host, _ = os.Hostname()
	// Requests in flight are not cancelled, or the server could apply a deletion after the lease has been released.
	uncancelledCtx := context.WithoutCancel(ctx)
	defer func() { err = cmp.Or(p.releaseLease(uncancelledCtx), err) }()
	if err := p.renewLease(uncancelledCtx, nil); err != nil {
		return false, fmt.Errorf("gc cannot write its lease: %w", err)
	}
	stopRenewing := p.startRenewing(uncancelledCtx)
	defer stopRenewing()
	if err := p.deleteEndedLeases(ctx); err != nil {
		return false, err
	}
	scanStart := time.Now()
	garbage, err := findGarbage()
	if err != nil {
		return false, err
	}
	// If the store is slow to scan, the pass is extended so that two thirds of it are spent deleting.
	deadline := time.Now().Add(max(gcPassDuration, 2*time.Since(scanStart)))
	for len(garbage) > 0 && time.Now().Before(deadline) {
		batch := selectFirstBatch(garbage)
		if err := cmp.Or(p.renewLease(uncancelledCtx, batch), ctx.Err()); err != nil {
			return false, err
		}
		if err := p.deleteObjects(uncancelledCtx, batch); err != nil {
			return false, err
		}
		p.deleted = append(p.deleted, batch...)
		garbage = garbage[len(batch):]
	}
	return len(garbage) > 0, nil
}

// deleteObjects deletes objects concurrently. After an error it starts no further request, but does not cancel those in flight.
func (s *Store) deleteObjects(ctx context.Context, objects []Object) error {
	return parallel.For(ctx, len(objects), parallel.StoreRequests, func(_ context.Context, i int) error {
		return s.backend.Delete(ctx, objects[i].Name)
	})
}

// selectFirstBatch returns a non-empty prefix of garbage whose objects are of one kind. A batch is deleted in any order,
// and manifests must be deleted before their blobs.
func selectFirstBatch(garbage []Object) []Object {
	totalBytes := garbage[0].Size
	for i := 1; i < len(garbage); i++ {
		totalBytes += garbage[i].Size
		if i == maxBatchObjects || totalBytes > maxBatchBytes || garbage[i].Kind() != garbage[0].Kind() {
			return garbage[:i]
		}
	}
	return garbage
}

// renewLease rewrites the lease, and then returns ErrLeaseBroken if another process has broken it. A non-nil batch
// replaces lease.Batch.
func (p *gcPass) renewLease(ctx context.Context, batch []Object) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lease.Renewals++
	if batch != nil {
		p.lease.Batch = nil
	}
	for _, object := range batch {
		p.lease.Batch = append(p.lease.Batch, object.Name)
	}
	if err := p.putRecord(ctx, formatLeaseName(p.id), p.lease); err != nil {
		return err
	}
	return p.checkNotBroken(ctx)
}

func (p *gcPass) checkNotBroken(ctx context.Context) error {
	err := checkAbsent(ctx, p.backend, formatBrokenMarkerName(p.id))
	if errors.Is(err, ErrExists) {
		return ErrLeaseBroken
	}
	return err
}

// startRenewing renews the lease periodically until stop is called.
func (p *gcPass) startRenewing(ctx context.Context) (stop func()) {
	timerCtx, cancel := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for {
			if wait.For(timerCtx, p.leaseTimeout/renewalsPerTimeout) != nil {
				return
			}
			_ = p.renewLease(ctx, nil) // Safety depends only on the renewal before each batch.
		}
	})
	return func() {
		cancel()
		renewer.Wait()
	}
}

// deleteEndedLeases deletes other passes' ended leases and their end markers. A lease without a marker would look active,
// but it sorts before the marker and so is deleted first.
func (p *gcPass) deleteEndedLeases(ctx context.Context) error {
	leases, err := p.listLeases(ctx)
	if err != nil {
		return err
	}
	activeIDs := leases.getActiveIDs()
	for _, entry := range leases {
		if slices.Contains(activeIDs, entry) || strings.HasPrefix(entry, p.id) {
			continue
		}
		if err := p.backend.Delete(ctx, formatLeaseName(entry)); err != nil {
			return err
		}
	}
	return nil
}

// releaseLease ends the lease. If it was broken, releaseLease first restores the last batch, which may be in use again.
func (p *gcPass) releaseLease(ctx context.Context) error {
	err := p.checkNotBroken(ctx)
	if errors.Is(err, ErrLeaseBroken) {
		err = cmp.Or(p.restoreBatch(ctx), err)
	}
	// If writing the marker fails for another reason, the lease stays until the next process that waits for it breaks it.
	markerErr := p.backend.Put(ctx, formatLeaseName(p.id)+endedSuffix, nil)
	if IsFull(markerErr) {
		_ = p.backend.Delete(ctx, formatLeaseName(p.id))
	}
	return err
}
