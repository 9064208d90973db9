package artifacts

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/isosweep/isosweep/internal/parallel"
)

// nullVersionID identifies the version that a bucket writes while its versioning is off or suspended.
const nullVersionID = "null"

// recordVersioning records that the bucket is versioned if a response had a version ID. Unlike asking for the bucket's
// configuration, this needs no permission, and detects a change while the process runs.
func (s *S3) recordVersioning(versionID string) {
	if versionID != "" && versionID != nullVersionID {
		s.versioned.Store(true)
	}
}

// listVersionsByName returns, by object name, the versions and delete markers of the names that start with prefix, latest first.
func (s *S3) listVersionsByName(ctx context.Context, prefix string) (map[string][]minio.ObjectInfo, error) {
	versions := map[string][]minio.ObjectInfo{}
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true, WithVersions: true}
	err := s.forEachObject(ctx, options, func(version minio.ObjectInfo) {
		versions[version.Key] = append(versions[version.Key], version)
	})
	return versions, err
}

// deleteVersions permanently deletes versions of one object, which are given latest first. It starts with the oldest and
// stops at the first error, since deleting a later version would make an earlier one current.
// It returns the remaining versions.
func (s *S3) deleteVersions(ctx context.Context, versions []minio.ObjectInfo) ([]minio.ObjectInfo, error) {
	for i, version := range slices.Backward(versions) {
		if err := s.sendDeleteRequest(ctx, version.Key, minio.RemoveObjectOptions{VersionID: version.VersionID}); err != nil {
			return versions[:i+1], err
		}
	}
	return nil, nil
}

// deleteAllVersions permanently deletes an object of a versioned bucket.
func (s *S3) deleteAllVersions(ctx context.Context, name string) error {
	versions, err := s.listVersionsByName(ctx, name)
	if err == nil {
		_, err = s.deleteVersions(ctx, versions[name])
	}
	return err
}

// reclaimVersions deletes the noncurrent versions and the delete markers of the store's objects, and adds them to report.
func (s *S3) reclaimVersions(ctx context.Context, dryRun bool, report *ReclaimReport) error {
	configuration, configurationErr := s.getVersioning(ctx)
	if IsTransient(configurationErr) {
		return configurationErr
	}
	if configuration.Status == "" && !s.versioned.Load() {
		return nil
	}
	versionsByName, err := s.listVersionsByName(ctx, "")
	if err != nil {
		report.VersionsUnknown = true
		const consequence = "the bucket is versioned, and its old versions cannot be listed, so deleted objects still take space"
		return report.addProblem(consequence, err)
	}
	// staleVersions has one list for each object, with the versions to delete.
	var staleVersions [][]minio.ObjectInfo
	for name, versions := range versionsByName {
		if versions[0].IsLatest && !versions[0].IsDeleteMarker {
			versions = versions[1:]
		}
		// Unless versioning is enabled, a write replaces the null version, which may then be live when it is deleted.
		if !configuration.Enabled() && slices.ContainsFunc(versions, isNullVersion) {
			if versions[0].IsLatest {
				versions = versions[1:] // The delete marker is kept, to hide the null version.
			}
			versions = slices.DeleteFunc(versions, isNullVersion)
		}
		if isStoreObject(name) && len(versions) > 0 {
			staleVersions = append(staleVersions, versions)
		}
	}
	var mu sync.Mutex
	var firstErr error
	err = parallel.For(ctx, len(staleVersions), parallel.StoreRequests, func(ctx context.Context, i int) error {
		var remaining []minio.ObjectInfo
		var deleteErr error
		if !dryRun {
			remaining, deleteErr = s.deleteVersions(ctx, staleVersions[i])
		}
		mu.Lock()
		defer mu.Unlock()
		firstErr = cmp.Or(firstErr, deleteErr)
		report.Retained = appendVersions(report.Retained, remaining)
		report.Versions = appendVersions(report.Versions, staleVersions[i][len(remaining):])
		return ctx.Err()
	})
	const consequence = "old versions cannot be deleted, because of an object lock or a missing permission"
	return cmp.Or(err, report.addProblem(consequence, firstErr))
}

func (s *S3) getVersioning(ctx context.Context) (minio.BucketVersioningConfiguration, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	configuration, err := s.client.GetBucketVersioning(ctx, s.bucket)
	return configuration, s.wrapError(ctx, "read", "the versioning configuration", err)
}

func isNullVersion(version minio.ObjectInfo) bool { return version.VersionID == nullVersionID }

// appendVersions omits delete markers, which hold no data.
func appendVersions(objects []Object, versions []minio.ObjectInfo) []Object {
	for _, version := range versions {
		if !version.IsDeleteMarker {
			objects = append(objects, Object{Name: version.Key, Size: version.Size, Modified: version.LastModified})
		}
	}
	return objects
}
