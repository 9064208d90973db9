package artifacts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ReclaimReport describes the space that a bucket uses for the store outside of its current objects.
type ReclaimReport struct {
	// Versions are the noncurrent versions that were deleted, and Retained the versions that could not be deleted.
	Versions, Retained []Object
	// VersionsUnknown is true if the bucket is versioned and its versions cannot be listed.
	VersionsUnknown bool
	// Uploads are the abandoned multipart uploads that were aborted. ActiveUploads have received data within the last hour.
	Uploads, ActiveUploads []Object
	// Problems describes what could not be reclaimed, and why.
	Problems []string
}

// ReclaimSpace frees the space that listings do not show: old versions in a versioned bucket, and abandoned multipart
// uploads. It never changes a current object, so it needs no lease. With dryRun it only reports what it would try to free.
// A directory has no such space.
func (s *Store) ReclaimSpace(ctx context.Context, dryRun bool) (ReclaimReport, error) {
	var report ReclaimReport
	bucket, ok := s.backend.(*S3)
	if !ok {
		return report, nil
	}
	if err := bucket.reclaimVersions(ctx, dryRun, &report); err != nil {
		return report, err
	}
	err := bucket.reclaimUploads(ctx, dryRun, orphanAge, &report)
	return report, err
}

// addProblem records cause if the server denied the operation. It returns any other error, which ends ReclaimSpace.
func (r *ReclaimReport) addProblem(consequence string, cause error) error {
	if cause == nil || IsTransient(cause) || errors.Is(cause, context.Canceled) || errors.Is(cause, ErrStoreMissing) {
		return cause
	}
	r.Problems = append(r.Problems, fmt.Sprintf("%s: %v", consequence, cause))
	return nil
}

// isStoreObject reports whether name is in the store's layout. A bucket may hold other data too.
func isStoreObject(name string) bool {
	topDirectory, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{
		"blobs", "manifests", "checkpoints", logPrefix, "studies", "tags", "pins", "gc", "claims", "probes", formatName, idName,
	}, topDirectory)
}

// SumSizes returns the total size of objects in bytes.
func SumSizes(objects []Object) (total int64) {
	for _, object := range objects {
		total += object.Size
	}
	return total
}
