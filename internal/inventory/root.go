package inventory

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
)

// root is a garbage collection root, that is a study, a tag or a pin, with the set that is reachable from it.
type root struct {
	// name describes the root in messages, as in "study fashion".
	name string
	reachableSet
	// taggedKey is the key that a tag refers to, and "" for other roots.
	taggedKey string
	// readErrs holds an error for each reachable record that is unreadable. If there is one, the set may be incomplete.
	readErrs []error
}

func newTagRoot(tag artifacts.Tag) *root {
	r := &root{name: "tag " + tag.Name, reachableSet: newReachableSet(), taggedKey: tag.Trial}
	r.keys[tag.Trial] = true
	if tag.Trial == "" {
		r.readErrs = []error{fmt.Errorf("its record is %w", artifacts.ErrCorrupt)}
	}
	return r
}

func newPinRoot(pin artifacts.Pin) *root {
	r := &root{name: "a write in progress", reachableSet: newReachableSet()}
	if pin.Plan != nil {
		if _, err := r.addPlanBlob(pin.Plan); err != nil {
			r.readErrs = []error{err}
		}
		r.addBlob(artifacts.Digest(pin.Plan), optionalBlob)
	}
	for _, key := range pin.Keys {
		r.keys[key] = true
	}
	for _, digest := range pin.Blobs {
		r.addBlob(digest, optionalBlob)
	}
	for _, trajectory := range pin.Trajectories {
		r.trajectories[trajectory] = true
	}
	return r
}

// checkTagManifests adds an error to readErrs for each missing manifest of taggedKey and of its input steps. A tag has no
// plan, so only those manifests record what is reachable from it.
func (r *root) checkTagManifests(index Index) {
	queue := []string{r.taggedKey}
	for i := 0; i < len(queue); i++ {
		artifact := index[queue[i]]
		if artifact == nil {
			r.readErrs = append(r.readErrs, fmt.Errorf("the manifest of %.12s is %w", queue[i], artifacts.ErrNotFound))
			continue
		}
		for _, key := range artifact.Step.Inputs {
			if !slices.Contains(queue, key) {
				queue = append(queue, key)
			}
		}
	}
}
