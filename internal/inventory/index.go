// Package inventory reads a store as a whole. It indexes the results and their lineage, and finds the objects that are
// reachable from studies and tags in order to verify them, copy them or delete all others.
package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/parallel"
	"github.com/isosweep/isosweep/step"
)

// unreadableKind is the Kind of an artifact whose manifest cannot be read.
const unreadableKind = "damaged"

// Artifact is the result of a pipeline step, with the studies and tags that refer to it.
type Artifact struct {
	Key  string `json:"key"`
	Kind string `json:"kind"`
	// Label is the trial's label in a study or, for a step that trials share, the dataset's name.
	Label    string    `json:"label,omitempty"`
	Finished time.Time `json:"finished,omitzero"`
	// Bytes is the total size of the outputs. Index.AddSizes sets it.
	Bytes   int64    `json:"bytes,omitempty"`
	Studies []string `json:"studies,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	// Owners holds the owners of Studies and Tags.
	Owners []string `json:"owners,omitempty"`

	Step step.Step `json:"-"`
	// Inputs and Outputs map names to blob digests, as in the manifest.
	Inputs, Outputs map[string]string `json:"-"`
	// generations holds the manifest objects of the key, with the current one last.
	generations []artifacts.Object
	// readErr is set if the current manifest is unreadable.
	readErr error
}

// Index holds every artifact of a store by key.
type Index map[string]*Artifact

// ReadIndex lists a store's manifests, and reads each one unless previousIndex has it. previousIndex may be nil, and is
// not modified.
func ReadIndex(ctx context.Context, store *artifacts.Store, previousIndex Index) (Index, error) {
	generationsByKey, err := store.ListManifestsByKey(ctx)
	if err != nil {
		return nil, err
	}
	index := Index{}
	var unreadArtifacts []*Artifact
	for key, generations := range generationsByKey {
		previous := previousIndex[key]
		if previous != nil && previous.readErr == nil && slices.Equal(previous.generations, generations) {
			index[key] = &Artifact{
				Key: key, Kind: previous.Kind, Finished: previous.Finished,
				Step: previous.Step, Inputs: previous.Inputs, Outputs: previous.Outputs, generations: generations,
			}
			continue
		}
		index[key] = &Artifact{Key: key, generations: generations}
		unreadArtifacts = append(unreadArtifacts, index[key])
	}
	err = parallel.For(ctx, len(unreadArtifacts), parallel.StoreRequests, func(ctx context.Context, i int) error {
		return unreadArtifacts[i].loadManifest(ctx, store)
	})
	// A concurrent gc may have deleted a manifest after the listing.
	maps.DeleteFunc(index, func(_ string, artifact *Artifact) bool { return errors.Is(artifact.readErr, artifacts.ErrNotFound) })
	return index, err
}

func (a *Artifact) readCurrentManifest(ctx context.Context, store *artifacts.Store) (artifacts.Manifest, error) {
	return store.GetListedManifest(ctx, a.generations[len(a.generations)-1])
}

// loadManifest sets the fields that come from the manifest, or readErr.
func (a *Artifact) loadManifest(ctx context.Context, store *artifacts.Store) error {
	manifest, err := a.readCurrentManifest(ctx, store)
	if artifacts.IsUnreadable(err) {
		a.Kind = unreadableKind
		a.readErr = err
		return nil
	}
	if err != nil {
		return err
	}
	err = json.Unmarshal(manifest.Step, &a.Step)
	a.Kind = a.Step.Kind
	a.Finished = manifest.Finished
	a.Inputs, a.Outputs = manifest.Inputs, manifest.Outputs
	return err
}

// appendUnique appends name unless it is empty or already in names.
func appendUnique(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// AddStudy adds a study's name, owner and labels to the results of its plan. labels has one entry for each job.
func (index Index) AddStudy(submission artifacts.Submission, plan *step.Plan, labels []string) {
	for i, job := range plan.Jobs {
		label := labels[i]
		if label == job.FirstStep().Kind {
			label = plan.Dataset.Name
		}
		for _, jobStep := range job.Steps {
			if artifact := index[jobStep.Key()]; artifact != nil {
				artifact.Label = label
				artifact.Studies = appendUnique(artifact.Studies, submission.Study)
				artifact.Owners = appendUnique(artifact.Owners, submission.Owner)
			}
		}
	}
}

// AddTags adds the name and owner of each of the store's tags to the result that it refers to.
func (index Index) AddTags(ctx context.Context, store *artifacts.Store) error {
	tags, err := ReadTags(ctx, store)
	for _, tag := range tags {
		if artifact := index[tag.Trial]; artifact != nil {
			artifact.Tags = append(artifact.Tags, tag.Name)
			artifact.Owners = appendUnique(artifact.Owners, tag.Owner)
		}
	}
	return err
}

// ReadTags returns a store's tags, sorted by name. A tag whose record is unreadable has an empty Trial.
func ReadTags(ctx context.Context, store *artifacts.Store) ([]artifacts.Tag, error) {
	names, err := store.ListTags(ctx)
	if err != nil {
		return nil, err
	}
	tags := make([]artifacts.Tag, len(names))
	err = parallel.For(ctx, len(names), parallel.StoreRequests, func(ctx context.Context, i int) error {
		var err error
		tags[i], err = store.GetTag(ctx, names[i])
		if artifacts.IsUnreadable(err) {
			tags[i].Name = names[i]
			return nil
		}
		return err
	})
	return slices.DeleteFunc(tags, func(tag artifacts.Tag) bool { return tag.Removed }), err
}

// AddSizes sets each artifact's Bytes from a listing of the blobs by digest.
func (index Index) AddSizes(blobs map[string]artifacts.Object) {
	for _, artifact := range index {
		for _, digest := range artifact.Outputs {
			artifact.Bytes += blobs[digest].Size
		}
	}
}
