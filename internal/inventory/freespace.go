package inventory

import (
	"context"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
)

// GCResult describes the space that FreeSpace freed or could not free.
type GCResult struct {
	DryRun bool `json:"dry_run"`
	// Bytes is the freed space: the total size of Objects, OldVersions and Uploads, except objects that the bucket retains.
	Bytes int64 `json:"bytes"`
	// Objects holds the deleted garbage, OldVersions the deleted versions that were already noncurrent, and Uploads the
	// aborted multipart uploads.
	Objects     []artifacts.Object `json:"objects"`
	OldVersions []artifacts.Object `json:"old_versions,omitempty"`
	Uploads     []artifacts.Object `json:"uploads,omitempty"`
	// RetainedBytes is the size of the old versions that the bucket does not allow deleting.
	RetainedBytes int64 `json:"retained_bytes,omitempty"`
	// ActiveUploads may still be in progress, so they are not aborted.
	ActiveUploads []artifacts.Object `json:"active_uploads,omitempty"`
	// Problems describes why space was not freed.
	Problems []string `json:"problems,omitempty"`
}

// FreeSpace deletes the unreachable objects, and then calls artifacts.Store.ReclaimSpace. With dryRun it only reports what it
// would free. After an error, the result holds what was freed before it.
func FreeSpace(ctx context.Context, store *artifacts.Store, dryRun bool) (GCResult, error) {
	result := GCResult{DryRun: dryRun, Objects: []artifacts.Object{}}
	objects, err := collectGarbage(ctx, store, dryRun)
	result.Objects = append(result.Objects, objects...)
	var report artifacts.ReclaimReport
	if err == nil {
		report, err = store.ReclaimSpace(ctx, dryRun)
	}
	// gc's own leases are rewritten constantly, so their old versions do not count as freed space.
	result.OldVersions = slices.DeleteFunc(report.Versions, artifacts.Object.IsLease)
	result.Uploads, result.ActiveUploads = report.Uploads, report.ActiveUploads
	result.Problems = report.Problems
	result.RetainedBytes = artifacts.SumSizes(report.Retained)
	result.Bytes = artifacts.SumSizes(result.OldVersions) + artifacts.SumSizes(result.Uploads)
	if report.VersionsUnknown {
		return result, err
	}
	// A deleted object that became an old version is counted in OldVersions if that was deleted, and otherwise not at all.
	// A dry run deletes nothing, so no object has become an old version.
	hasOldVersion := map[string]bool{}
	for _, version := range slices.Concat(report.Retained, result.OldVersions) {
		hasOldVersion[version.Name] = true
	}
	for _, object := range objects {
		if dryRun || !hasOldVersion[object.Name] {
			result.Bytes += object.Size
		}
	}
	return result, err
}
