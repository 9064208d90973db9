package inventory

import (
	"maps"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// reachableSet holds the results, checkpoints and blobs that a root refers to, directly or not. They need not be stored yet.
type reachableSet struct {
	keys, trajectories map[string]bool
	// blobs maps each reachable digest to whether the blob is required to exist. A file that can be downloaded again is
	// not required, and neither is an input that has been recomputed since a step read it.
	blobs map[string]bool
}

func newReachableSet() reachableSet {
	return reachableSet{keys: map[string]bool{}, trajectories: map[string]bool{}, blobs: map[string]bool{}}
}

func (r reachableSet) addAll(other reachableSet) {
	maps.Copy(r.keys, other.keys)
	maps.Copy(r.trajectories, other.trajectories)
	for digest, required := range other.blobs {
		r.addBlob(digest, required)
	}
}

// These are the values of addBlob's parameter required.
const requiredBlob, optionalBlob = true, false

func (r reachableSet) addBlob(digest string, required bool) {
	if digest != "" {
		r.blobs[digest] = r.blobs[digest] || required
	}
}

func (r reachableSet) addInputFile(digest string) {
	if !r.blobs[digest] {
		r.addBlob(digest, !catalog.IsDownloadable(digest))
	}
}

// addStep adds the trajectory and the input files of s, but not its key.
func (r reachableSet) addStep(s step.Step) {
	r.trajectories[s.Trajectory()] = true
	for _, digest := range s.Files {
		r.addInputFile(digest)
	}
}

// addClosure adds everything that is reachable from r.keys: each result's input steps, the blobs that it read and wrote,
// and its projections, which come from Index.groupProjections. It returns the results whose manifests are unreadable.
func (r reachableSet) addClosure(index Index, projections map[string][]*Artifact) (unreadable []*Artifact) {
	queue := slices.Collect(maps.Keys(r.keys))
	enqueue := func(key string) {
		if !r.keys[key] {
			r.keys[key] = true
			queue = append(queue, key)
		}
	}
	for i := 0; i < len(queue); i++ {
		artifact := index[queue[i]]
		if artifact == nil {
			continue
		}
		if artifact.readErr != nil {
			unreadable = append(unreadable, artifact)
			continue
		}
		r.addStep(artifact.Step)
		for _, key := range artifact.Step.Inputs {
			enqueue(key)
		}
		for _, projection := range projections[artifact.Key] {
			enqueue(projection.Key)
		}
		// projections lacks this release's projection if its manifest is corrupt or is still being written.
		if artifact.Kind == catalog.ScoreKind {
			enqueue(step.NewProjection(artifact.Key).Key())
		}
		for _, digest := range artifact.Outputs {
			r.addBlob(digest, requiredBlob)
		}
		for _, digest := range artifact.Inputs {
			r.addBlob(digest, optionalBlob)
		}
	}
	return sortLatestFirst(unreadable)
}

// needsCheckpoint reports whether a reachable training run could resume from checkpoint.
func (r reachableSet) needsCheckpoint(checkpoint artifacts.StoredCheckpoint) bool {
	return r.trajectories[checkpoint.Trajectory] && !checkpoint.Superseded
}

// buildPin returns a pin that protects the whole set from gc.
func (r reachableSet) buildPin() artifacts.Pin {
	return artifacts.Pin{
		Keys:         slices.Collect(maps.Keys(r.keys)),
		Blobs:        slices.Collect(maps.Keys(r.blobs)),
		Trajectories: slices.Collect(maps.Keys(r.trajectories)),
	}
}
