// Package jobstate reads the state of jobs, trials and search rounds from the store, for both workers and clients.
package jobstate

import (
	"context"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/parallel"
	"github.com/isosweep/isosweep/step"
)

// InputName returns the name under which a manifest's Inputs lists a blob that was read from the input step called input.
func InputName(input, blob string) string { return input + "/" + blob }

// Result is the stored state of a job.
type Result struct {
	// Manifests covers the job's steps up to the first one that has no valid result.
	Manifests Manifests
	// Done is set if every step has a valid result, or if one diverged.
	Done bool
	// Generation counts the manifests that were written for the first step without a valid result.
	Generation int
	// MissingErr says why that step's result is not valid. It is nil if Done is set.
	MissingErr error
}

// Diverged reports whether the job ended with a step that diverged.
func (r Result) Diverged() bool {
	return slices.ContainsFunc(r.Manifests, func(m StepManifest) bool { return m.Diverged })
}

// Lookup reads the manifests of a job. If verifyBlobs is set it also reads their output blobs, and a step with a missing or
// corrupt one has no valid result.
func Lookup(ctx context.Context, store *artifacts.Store, job step.Job, verifyBlobs bool) (Result, error) {
	var result Result
	for _, s := range job.Steps {
		manifest, err := store.GetManifest(ctx, s.Key())
		if err == nil {
			err = checkInputsAreCurrent(manifest, result.Manifests)
		}
		if err == nil {
			err = checkInputMethodIsCurrent(ctx, store, s, manifest)
		}
		if err == nil && verifyBlobs {
			err = store.VerifyOutputs(ctx, manifest)
		}
		if artifacts.IsMissingOrCorrupt(err) {
			result.Generation = manifest.Generation
			result.MissingErr = err
			return result, nil
		}
		if err != nil {
			return result, err
		}
		result.Manifests = append(result.Manifests, StepManifest{s.Kind, manifest})
		if manifest.Diverged {
			break
		}
	}
	result.Done = true
	return result, nil
}

// checkInputsAreCurrent returns an artifacts.ErrNotFound if the step of manifest read other blobs than earlierSteps now
// have as outputs. A rebuilt model may differ from the original, whose scores then do not apply to it.
func checkInputsAreCurrent(manifest artifacts.Manifest, earlierSteps Manifests) error {
	for _, earlier := range earlierSteps {
		for blob, digest := range earlier.Outputs {
			if readDigest, wasRead := manifest.Inputs[InputName(earlier.Kind, blob)]; wasRead && readDigest != digest {
				return fmt.Errorf("a result for the rebuilt %s is %w", blob, artifacts.ErrNotFound)
			}
		}
	}
	return nil
}

// checkInputMethodIsCurrent is checkInputsAreCurrent for the method on whose embeddings the step s was computed. A model
// that was fitted on the embeddings of one input does not fit those of a rebuilt one. It returns nil while that input is missing.
func checkInputMethodIsCurrent(ctx context.Context, store *artifacts.Store, s step.Step, manifest artifacts.Manifest) error {
	inputKey, hasInput := s.Inputs[catalog.InputKey]
	if !hasInput {
		return nil
	}
	input, err := store.GetManifest(ctx, inputKey)
	if artifacts.IsMissingOrCorrupt(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return checkInputsAreCurrent(manifest, Manifests{{catalog.InputKey, input}})
}

// LookupAll calls Lookup for each of jobs, concurrently.
func LookupAll(ctx context.Context, store *artifacts.Store, jobs []step.Job, verifyBlobs bool) ([]Result, error) {
	results := make([]Result, len(jobs))
	err := parallel.For(ctx, len(jobs), parallel.StoreRequests, func(ctx context.Context, i int) (err error) {
		results[i], err = Lookup(ctx, store, jobs[i], verifyBlobs)
		return err
	})
	return results, err
}

// ReadFailures returns the failures of a submission by job key. A job inherits the failure of its first failed dependency.
func ReadFailures(
	ctx context.Context, store *artifacts.Store, plan *step.Plan, submissionNumber int,
) (map[string]artifacts.Failure, error) {
	failures, err := store.GetFailures(ctx, plan.Study, submissionNumber)
	if err != nil {
		return nil, err
	}
	for _, job := range plan.Jobs {
		if i := slices.IndexFunc(job.Dependencies, func(key string) bool { return failures[key].Cause != "" }); i >= 0 {
			failures[job.Key] = failures[job.Dependencies[i]]
		}
	}
	return failures, nil
}
