package artifacts

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// backupLifetime is how long a suspended gc has to resume and restore its last batch.
const backupLifetime = 7 * 24 * time.Hour

// digestLength is the number of hexadecimal digits in a digest.
const digestLength = 64

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Kind returns "blob", "manifest", "checkpoint" or "log". It returns "leftover" for any other object, such as an expired pin.
func (o Object) Kind() string {
	topDirectory, _, _ := strings.Cut(o.Name, "/")
	if slices.Contains([]string{"blobs", "manifests", "checkpoints", logPrefix}, topDirectory) {
		return strings.TrimSuffix(topDirectory, "s")
	}
	return "leftover"
}

// IsLease reports whether o is one of the records that gc writes while it runs.
func (o Object) IsLease() bool { return path.Dir(o.Name) == leasePrefix }

// isHidden reports whether o is a file such as .DS_Store, which other programs create in directories.
func (o Object) isHidden() bool { return path.Base(o.Name)[0] == '.' }

// getDigest returns the end of the name, which for a blob or a checkpoint is the digest of its contents.
func (o Object) getDigest() string { return o.Name[max(len(o.Name)-digestLength, 0):] }

// ListBlobsByDigest returns the blobs by digest. Like the other listings, it skips names that the store would not write.
func (s *Store) ListBlobsByDigest(ctx context.Context) (map[string]Object, error) {
	objects, err := s.backend.Walk(ctx, "blobs")
	blobs := map[string]Object{}
	for _, object := range objects {
		digest := object.getDigest()
		if digestPattern.MatchString(digest) && object.Name == BlobObject(digest).Name {
			blobs[digest] = object
		}
	}
	return blobs, err
}

// ListManifestsByKey returns the manifest objects of each key in ascending order of generation. The last is current.
func (s *Store) ListManifestsByKey(ctx context.Context) (map[string][]Object, error) {
	objects, err := s.backend.Walk(ctx, "manifests")
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Name, b.Name) })
	manifests := map[string][]Object{}
	for _, object := range objects {
		key := path.Base(path.Dir(object.Name))
		generation := parseEntryNumber(path.Base(object.Name))
		if digestPattern.MatchString(key) && object.Name == formatEntryName(formatManifestPrefix(key), generation) {
			manifests[key] = append(manifests[key], object)
		}
	}
	return manifests, err
}

// GetListedManifest reads an object that ListManifestsByKey returned.
func (s *Store) GetListedManifest(ctx context.Context, object Object) (Manifest, error) {
	var manifest Manifest
	err := s.getRecord(ctx, object.Name, &manifest)
	return manifest, err
}

// StoredCheckpoint is a checkpoint in a listing.
type StoredCheckpoint struct {
	Object
	Trajectory string
	// Superseded is true for an intermediate checkpoint of a run whose final checkpoint is stored.
	Superseded bool
}

// ListCheckpoints returns the checkpoints of all trajectories.
func (s *Store) ListCheckpoints(ctx context.Context) ([]StoredCheckpoint, error) {
	type run struct {
		trajectory string
		target     int
	}
	objects, err := s.backend.Walk(ctx, "checkpoints")
	var checkpoints []StoredCheckpoint
	var names []checkpointName
	isFinished := map[run]bool{}
	for _, object := range objects {
		trajectory := path.Base(path.Dir(object.Name))
		name, ok := parseCheckpointName(path.Base(object.Name))
		if !ok || !digestPattern.MatchString(name.digest) || object.Name != name.formatObjectName(trajectory) {
			continue
		}
		checkpoints = append(checkpoints, StoredCheckpoint{Object: object, Trajectory: trajectory})
		names = append(names, name)
		if name.step == name.target {
			isFinished[run{trajectory, name.target}] = true
		}
	}
	for i, name := range names {
		checkpoints[i].Superseded = name.step != name.target && isFinished[run{checkpoints[i].Trajectory, name.target}]
	}
	return checkpoints, err
}

// ListLeftovers returns the expired pins, claims and gc backups, which processes left when they died.
func (s *Store) ListLeftovers(ctx context.Context) ([]Object, error) {
	var expired []Object
	for prefix, lifetime := range map[string]time.Duration{"pins": pinLifetime, "claims": pinLifetime, backupPrefix: backupLifetime} {
		objects, err := s.backend.Walk(ctx, prefix)
		if err != nil {
			return nil, err
		}
		expired = append(expired, slices.DeleteFunc(objects, func(o Object) bool { return time.Since(o.Modified) <= lifetime })...)
	}
	return expired, nil
}
