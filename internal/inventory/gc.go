package inventory

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
)

// collectGarbage deletes and returns the objects that are not reachable from any study, tag or pin. With dryRun it only
// returns them, and writes nothing. It deletes nothing if a record that might refer to an object is unreadable.
func collectGarbage(ctx context.Context, store *artifacts.Store, dryRun bool) ([]artifacts.Object, error) {
	// The first scan is the slow one, so it runs without the lease and blocks no writer.
	scan := &storeScan{store: store}
	garbage, err := scan.findGarbage(ctx)
	if err != nil || dryRun || len(garbage) == 0 {
		return garbage, err
	}
	// A blob that was written after the first scan is probably being published, and its writer would have to upload it again.
	firstScanBlobs := scan.blobs
	isNewBlob := func(object artifacts.Object) bool {
		return object.Kind() == "blob" && firstScanBlobs[path.Base(object.Name)] != object
	}
	return store.DeleteGarbage(ctx, func() ([]artifacts.Object, error) {
		garbage, err := scan.findGarbage(ctx)
		return slices.DeleteFunc(garbage, isNewBlob), err
	})
}

// findGarbage returns the unreachable objects, manifests first, so that an interrupted gc leaves no manifest without its blobs.
func (s *storeScan) findGarbage(ctx context.Context) ([]artifacts.Object, error) {
	reachable, err := s.findAllReachable(ctx)
	if err != nil {
		return nil, err
	}
	var manifests, otherObjects []artifacts.Object
	for _, artifact := range s.index.listLatestFirst() { // A result is deleted before its inputs.
		if !reachable.keys[artifact.Key] {
			manifests = append(manifests, artifact.generations...)
		}
	}
	for digest, blob := range s.blobs {
		if _, isReachable := reachable.blobs[digest]; !isReachable {
			otherObjects = append(otherObjects, blob)
		}
	}
	for _, checkpoint := range s.checkpoints {
		if !reachable.needsCheckpoint(checkpoint) {
			otherObjects = append(otherObjects, checkpoint.Object)
		}
	}
	for _, log := range s.logs {
		if !reachable.trajectories[path.Base(log.Name)] {
			otherObjects = append(otherObjects, log)
		}
	}
	leftovers, err := s.store.ListLeftovers(ctx)
	otherObjects = append(otherObjects, leftovers...)
	slices.SortFunc(otherObjects, func(a, b artifacts.Object) int { return strings.Compare(a.Name, b.Name) })
	return append(manifests, otherObjects...), err
}

// findAllReachable scans the store, pins first, and returns the set that is reachable from any pin, study or tag.
func (s *storeScan) findAllReachable(ctx context.Context) (reachableSet, error) {
	reachable := newReachableSet()
	pins, err := s.store.ListPins(ctx)
	if err != nil {
		return reachable, fmt.Errorf("gc stopped, since it cannot tell what is being written: %w; a pin expires within a day", err)
	}
	roots, err := s.readRoots(ctx)
	if err != nil {
		return reachable, err
	}
	for _, pin := range pins {
		roots = append(roots, newPinRoot(pin))
	}
	if err := s.readContents(ctx, roots); err != nil {
		return reachable, err
	}
	for _, r := range roots {
		if len(r.readErrs) > 0 {
			return reachable, fmt.Errorf(`gc stopped, since it cannot tell what %s needs: %w. `+
				`"isosweep artifacts verify" says how to repair that`, r.name, r.readErrs[0])
		}
		reachable.addAll(r.reachableSet)
	}
	return reachable, nil
}
