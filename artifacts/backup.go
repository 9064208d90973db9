package artifacts

import (
	"cmp"
	"context"
	"strings"

	"github.com/isosweep/isosweep/internal/parallel"
)

// backupPrefix holds copies of the objects that a suspended gc may still delete. See Store.breakLease.
const backupPrefix = "gc/spares"

func formatBackupPrefix(leaseID string) string { return backupPrefix + "/" + leaseID }

// backUpBatch copies the objects of the lease's batch that still exist.
func (s *Store) backUpBatch(ctx context.Context, leaseID string, batch []string) error {
	return parallel.For(ctx, len(batch), parallel.StoreRequests, func(ctx context.Context, i int) error {
		source, size, err := s.backend.Open(ctx, batch[i])
		if err != nil {
			return ignoreError(err, ErrNotFound)
		}
		defer source.Close()
		return s.backend.Write(ctx, formatBackupPrefix(leaseID)+"/"+batch[i], source, size)
	})
}

// restoreBatch restores and then deletes the backups that backUpBatch made for the pass. It tries every backup even if
// one fails, since other processes may depend on any of them.
func (p *gcPass) restoreBatch(ctx context.Context) error {
	prefix := formatBackupPrefix(p.id)
	backups, err := p.backend.Walk(ctx, prefix)
	if err != nil {
		return err
	}
	errs := make([]error, len(backups))
	err = parallel.For(ctx, len(backups), parallel.StoreRequests, func(ctx context.Context, i int) error {
		name := backups[i].Name
		errs[i] = p.restoreObject(ctx, name, Object{Name: strings.TrimPrefix(name, prefix+"/")})
		if errs[i] == nil {
			errs[i] = p.backend.Delete(ctx, name)
		}
		return nil
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// restoreObject copies backupName to original, and never replaces newer contents. A record is restored with
// Backend.Create. A blob or a checkpoint may be too large for that, so it is written only if it has the digest in its name.
func (s *Store) restoreObject(ctx context.Context, backupName string, original Object) error {
	if digestPattern.MatchString(original.getDigest()) {
		_, err := s.copyVerified(ctx, s, backupName, original)
		return ignoreError(err, ErrCorrupt)
	}
	data, err := s.backend.Get(ctx, backupName)
	if err != nil {
		return err
	}
	return ignoreError(s.backend.Create(ctx, original.Name, data), ErrExists)
}
