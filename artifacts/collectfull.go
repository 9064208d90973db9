package artifacts

import (
	"cmp"
	"context"
	"slices"
)

// collectWhileFull deletes garbage without a lease, for a store that is too full to write one. Such a store cannot write
// a pin either, so writers are excluded for as long as it stays full. collectWhileFull deletes one batch, continues only
// while a one-byte write still fails, and reports whether garbage is left.
//
// Checkpoints and leftovers (see ListLeftovers) are deleted first. No record refers to them, and they usually free
// enough space for a lease.
func (s *Store) collectWhileFull(ctx context.Context, findGarbage func() ([]Object, error)) (deleted []Object, hasMore bool, _ error) {
	garbage, err := findGarbage()
	if err != nil {
		return nil, false, err
	}
	deletionOrder := map[string]int{"checkpoint": 0, "leftover": 1, "manifest": 2, "blob": 3}
	garbage = slices.SortedStableFunc(slices.Values(garbage), func(a, b Object) int {
		return cmp.Compare(deletionOrder[a.Kind()], deletionOrder[b.Kind()])
	})
	for len(garbage) > 0 {
		batch := selectFirstBatch(garbage)
		if err := s.deleteObjects(ctx, batch); err != nil {
			return deleted, false, err
		}
		deleted = append(deleted, batch...)
		garbage = garbage[len(batch):]
		if !IsFull(s.ProbeWrite(ctx)) {
			break
		}
	}
	return deleted, len(garbage) > 0, nil
}
