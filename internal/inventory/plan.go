package inventory

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/step"
)

// addPlanBlob adds the steps of one plan blob. If the blob is a step.PlanDelta, it returns the digest of its parent. It
// returns ErrFormat for a plan whose keys this release would compute differently.
func (r reachableSet) addPlanBlob(blob []byte) (parentDigest string, _ error) {
	plan, delta, err := step.DecodePlanBlob(blob)
	if err != nil {
		return "", fmt.Errorf("%w: its plan cannot be read (%w); upgrade isosweep", artifacts.ErrFormat, err)
	}
	var jobs []step.Job
	if delta != nil {
		jobs = slices.Collect(maps.Values(delta.Jobs.Items))
		parentDigest = delta.Parent
	} else {
		jobs = plan.Jobs
	}
	for _, job := range jobs {
		hasJobKey := false
		for _, jobStep := range job.Steps {
			key := jobStep.Key()
			hasJobKey = hasJobKey || key == job.Key
			r.keys[key] = true
			r.addStep(jobStep)
		}
		if !hasJobKey {
			return "", fmt.Errorf("%w: its plan has steps that this isosweep does not know; upgrade it", artifacts.ErrFormat)
		}
	}
	return parentDigest, nil
}

// readPlanSet returns the set that the plan with the digest refers to. For a delta, that includes its ancestors' blobs and steps.
func (s *storeScan) readPlanSet(ctx context.Context, digest string) (reachableSet, error) {
	if cached, ok := s.planCache.Load(digest); ok {
		return cached.(reachableSet), nil
	}
	set := newReachableSet()
	for next := digest; next != ""; {
		blob, err := s.store.GetBlob(ctx, next)
		if err != nil {
			return reachableSet{}, err
		}
		set.addBlob(next, requiredBlob)
		next, err = set.addPlanBlob(blob)
		if err != nil {
			return reachableSet{}, err
		}
	}
	s.planCache.Store(digest, set)
	return set, nil
}
