package artifacts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/isosweep/isosweep/internal/wait"
)

// defaultLeaseTimeout is how long a gc lease or a claim may stay unchanged before a waiting process assumes that its
// holder has died. It is measured on the waiting process's clock only, and safety does not depend on it.
const defaultLeaseTimeout = 10 * time.Second

const (
	leasePrefix = "gc/leases"
	// endedSuffix, added to the name of a lease, names the empty object that marks it as ended.
	endedSuffix = ".ended"
)

// lease is the record that a gc rewrites periodically while it deletes.
type lease struct {
	Owner string `json:"owner"`
	Host  string `json:"host"`
	// Renewals counts the rewrites, so that another process can see that the gc is alive.
	Renewals int `json:"renewals"`
	// Batch names the only objects that the gc may delete before its next renewal.
	Batch []string `json:"batch,omitempty"`
}

func formatLeaseName(id string) string        { return leasePrefix + "/" + id }
func formatBrokenMarkerName(id string) string { return "gc/broken/" + id }

// leaseListing holds the sorted IDs and end markers under leasePrefix. A gc deletes earlier entries only after adding
// its own lease, so two listings are equal only if no gc started between them.
type leaseListing []string

func (s *Store) listLeases(ctx context.Context) (leaseListing, error) {
	entries, err := s.backend.List(ctx, leasePrefix)
	entries = slices.DeleteFunc(entries, func(entry string) bool { return entry[0] == '.' })
	slices.Sort(entries)
	return entries, err
}

func (l leaseListing) String() string { return strings.Join(l, " ") }

// getActiveIDs returns the IDs of the leases that have not ended.
func (l leaseListing) getActiveIDs() []string {
	return slices.DeleteFunc(slices.Clone(l), func(entry string) bool {
		return strings.HasSuffix(entry, endedSuffix) || slices.Contains(l, entry+endedSuffix)
	})
}

// writeIfNoGC calls writes in order, and reports whether no gc ran from before the first until after the last. It lists
// the leases after each write, and stops if they differ from idleLeases.
func (s *Store) writeIfNoGC(ctx context.Context, writes ...func() error) (bool, error) {
	idleLeases := s.idleLeases.Load()
	for _, write := range writes {
		if err := write(); err != nil {
			return false, err
		}
		leases, err := s.listLeases(ctx)
		if err != nil || leases.String() != idleLeases {
			return false, err
		}
	}
	return true, nil
}

// waitForGC returns when every lease that is active now has ended or been broken. It does not wait for later leases.
func (s *Store) waitForGC(ctx context.Context) error {
	leases, err := s.listLeases(ctx)
	if err != nil {
		return err
	}
	activeIDs := leases.getActiveIDs()
	if len(activeIDs) == 0 {
		s.idleLeases.Store(leases.String())
	}
	for _, id := range activeIDs {
		if err := s.waitForLease(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// waitForLease polls a lease until it ends, and breaks it if it is not renewed within leaseTimeout.
func (s *Store) waitForLease(ctx context.Context, id string) error {
	start := time.Now()
	renewedAt := start
	renewalCount := 0
	shouldNotify := s.Notify != nil
	for range wait.Backoff(ctx, 5*time.Millisecond, gcPassInterval/4) {
		currentLease, err := s.readLease(ctx, id)
		if err != nil {
			return err
		}
		leases, err := s.listLeases(ctx)
		if err != nil || !slices.Contains(leases.getActiveIDs(), id) {
			return err
		}
		if currentLease.Renewals != renewalCount {
			renewedAt = time.Now()
			renewalCount = currentLease.Renewals
		} else if time.Since(renewedAt) > s.leaseTimeout {
			return s.breakLease(ctx, id)
		}
		if shouldNotify && time.Since(start) > time.Second {
			shouldNotify = false
			s.Notify(fmt.Sprintf("waiting for the gc that %s runs on %s; if it has died, its lease expires within %v",
				currentLease.Owner, currentLease.Host, s.leaseTimeout))
		}
	}
	return ctx.Err()
}

// readLease returns the zero lease if the record is missing or corrupt.
func (s *Store) readLease(ctx context.Context, id string) (lease, error) {
	var record lease
	err := s.getRecord(ctx, formatLeaseName(id), &record)
	if IsMissingOrCorrupt(err) {
		return lease{}, nil
	}
	return record, err
}

// breakLease ends the lease of a gc that is either dead or suspended.
//
// The gc writes lease.Batch and then checks for the broken marker, whereas breakLease writes the marker and then reads
// lease.Batch. So the gc can delete only the objects that breakLease reads. breakLease backs them up, and a gc that
// resumes restores them.
func (s *Store) breakLease(ctx context.Context, id string) error {
	if err := s.backend.Put(ctx, formatBrokenMarkerName(id), nil); err != nil {
		return err
	}
	brokenLease, err := s.readLease(ctx, id)
	if err != nil {
		return err
	}
	if err := s.backUpBatch(ctx, id, brokenLease.Batch); err != nil {
		return err
	}
	return s.backend.Put(ctx, formatLeaseName(id)+endedSuffix, nil)
}
