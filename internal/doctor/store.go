package doctor

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/settings"
)

// CheckStore tests every operation that isosweep needs from store. It returns the store's ID, or "" if an operation fails.
func (f *Findings) CheckStore(ctx context.Context, s settings.Settings, store *artifacts.Store) (id string) {
	health, err := store.CheckHealth(ctx)
	if err == nil {
		id, err = store.EnsureID(ctx)
	}
	if err != nil {
		f.AddError("store", err, "allow reading, writing, listing and deleting in the store, and check its free space")
		return ""
	}
	location := filepath.Join(s.Home, "store")
	if s.StoreEndpoint != nil {
		location = fmt.Sprintf("bucket %q at %s", s.StoreBucket, s.StoreEndpoint)
	}
	f.addOK("store", "%s: wrote, read, listed and deleted an object", location)
	if s.StoreEndpoint == nil {
		return id
	}
	if health.HasConditionalWrites {
		f.addOK("store writes", "the server honours conditional writes")
	} else {
		f.addWarning("store writes", "the server ignores conditional writes; results are safe, but each takes more requests",
			"upgrade the server, or use MinIO")
	}
	if s.StoreEndpoint.Scheme != "https" && !settings.IsLoopback(s.StoreEndpoint.Hostname()) {
		f.addWarning("store tls", "data crosses the network unencrypted", "use an https endpoint, unless the network is trusted")
	}
	f.checkStoreSpace(ctx, store, health)
	f.checkClockSkew("store clock", health.ClockSkew)
	return id
}

// checkStoreSpace reports whether deleting frees space in the bucket, and how much old versions and abandoned uploads take.
func (f *Findings) checkStoreSpace(ctx context.Context, store *artifacts.Store, health artifacts.Health) {
	const check = "store space"
	report, err := store.ReclaimSpace(ctx, true /* dry run */)
	reclaimableBytes := artifacts.SumSizes(report.Versions) + artifacts.SumSizes(report.Uploads)
	switch {
	case health.RetentionErr != nil:
		f.addWarning(check, "the bucket is versioned and keeps deleted objects, so every checkpoint stays and gc frees nothing: "+
			health.RetentionErr.Error(),
			"allow s3:ListBucketVersions and s3:DeleteObjectVersion, and use a bucket without a default object lock")
	case err != nil:
		f.addWarning(check, err.Error(), "run doctor again")
	case len(report.Problems) > 0:
		f.addWarning(check, strings.Join(report.Problems, "; "),
			"allow s3:ListBucketVersions, s3:ListBucketMultipartUploads, s3:ListMultipartUploadParts and s3:AbortMultipartUpload")
	case reclaimableBytes >= reclaimableBytesThreshold:
		f.addWarning(check, "old versions and abandoned uploads take "+humanize.Bytes(uint64(reclaimableBytes)), `run "isosweep artifacts gc"`)
	case health.Versioned:
		f.addOK(check, "the bucket is versioned, and deleting an object frees all its versions")
	default:
		f.addOK(check, "deleting an object frees its space")
	}
}

// reclaimableBytesThreshold is well above the size of the records that are rewritten in normal use.
const reclaimableBytesThreshold = 1 << 20

// maxClockSkew allows for the one-second resolution of a server's timestamps and a slow round trip.
const maxClockSkew = 10 * time.Second

// checkClockSkew records whether this machine's clock is within maxClockSkew of a server's. skew is the local time
// minus the server's time.
func (f *Findings) checkClockSkew(check string, skew time.Duration) {
	if skew.Abs() <= maxClockSkew {
		f.addOK(check, "within %v of this machine's", skew.Abs().Truncate(time.Second)+time.Second)
		return
	}
	direction := "behind"
	if skew < 0 {
		direction = "ahead of"
	}
	detail := fmt.Sprintf("%v %s this machine's; timestamps and worker lists will be wrong, and at 15 minutes S3 rejects requests",
		skew.Abs().Round(time.Second), direction)
	f.addWarning(check, detail, `set both clocks by NTP, as "timedatectl set-ntp true" does`)
}
