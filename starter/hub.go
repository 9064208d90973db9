package starter

import (
	"context"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
)

// HubFetcher downloads a file from the Hugging Face hub.
type HubFetcher func(context.Context, catalog.HubFile) ([]byte, error)

// resolveHubFile returns the digest of file, which reference identifies by a branch or a tag. A branch or a tag can move, so
// a study reuses the file of its last submission: running the study again needs no network and retrains nothing.
func (r *inputResolver) resolveHubFile(reference string, file catalog.HubFile) (string, error) {
	if file.SHA256 != "" {
		return file.SHA256, nil
	}
	data, err := r.readSubmittedWeights(reference)
	if artifacts.IsMissingOrCorrupt(err) {
		data, err = r.downloadHubFile(file)
	}
	if err != nil {
		return "", err
	}
	return r.addFile(reference, data), nil
}

func (r *inputResolver) downloadHubFile(file catalog.HubFile) ([]byte, error) {
	const advice = "give a full commit hash as the revision, so that a worker downloads it, or give the weights as a local file"
	if r.client.FetchHubFile == nil {
		return nil, config.BadInput("%s names a branch or a tag, and Client.FetchHubFile is nil; set it, or %s", file, advice)
	}
	data, err := r.client.FetchHubFile(r.ctx, file)
	if err != nil && r.ctx.Err() == nil {
		return nil, config.BadInput("cannot download %s: %w\nIf only workers can reach the hub, %s", file, err, advice)
	}
	return data, err
}

// readSubmittedWeights returns the weights that reference resolved to in the study's last submission. If there are none,
// the error satisfies artifacts.IsMissingOrCorrupt.
func (r *inputResolver) readSubmittedWeights(reference string) ([]byte, error) {
	submission, err := r.client.Store.GetSubmission(r.ctx, r.studyName)
	if err != nil {
		return nil, err
	}
	plan, err := jobstate.ReadPlan(r.ctx, r.client.Store, submission.Plan)
	if err != nil {
		return nil, err
	}
	digest := findWeightsDigest(plan, reference)
	if digest == "" {
		return nil, artifacts.ErrNotFound
	}
	return r.client.Store.GetBlob(r.ctx, digest)
}

// findWeightsDigest returns the digest that replaced reference in plan, or "".
func findWeightsDigest(plan *step.Plan, reference string) string {
	if plan.Search != nil && plan.Search.Files[reference] != "" {
		return plan.Search.Files[reference]
	}
	trialIndex := slices.IndexFunc(plan.Trials, func(trial step.Trial) bool {
		return trial.Spec.Values[catalog.WeightsParam] == reference
	})
	if trialIndex < 0 {
		return ""
	}
	dependencies := plan.Jobs[plan.Trials[trialIndex].Job].Dependencies
	for _, job := range plan.Jobs {
		if digest := job.FirstStep().Files[catalog.WeightsParam]; digest != "" && slices.Contains(dependencies, job.Key) {
			return digest
		}
	}
	return ""
}
