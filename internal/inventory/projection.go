package inventory

import (
	"context"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
)

// FindProjection returns the digest of the blob with the trial's projected embeddings, or "" if none is stored.
// It prefers this release's version of the projection. Finding another version reads all of the store's manifests.
func FindProjection(ctx context.Context, store *artifacts.Store, trial *jobstate.Trial) (string, error) {
	var fit struct{ Latent int }
	if err := trial.Job.GetStep(catalog.FitKind).DecodeParams(&fit); err != nil || fit.Latent <= step.MaxPlottedLatent {
		return "", err
	}
	// If the score step was recomputed, a projection of its earlier embeddings is stale.
	isUpToDate := func(inputs map[string]string) bool {
		return inputs[jobstate.InputName(catalog.ScoreKind, catalog.EmbeddingsBlob)] == trial.Score.Outputs[catalog.EmbeddingsBlob]
	}
	current, err := store.GetManifest(ctx, step.NewProjection(trial.Job.Key).Key())
	if err != nil && !artifacts.IsMissingOrCorrupt(err) {
		return "", err
	}
	if err == nil && isUpToDate(current.Inputs) {
		return current.Outputs[catalog.EmbeddingsBlob], nil
	}
	index, err := ReadIndex(ctx, store, nil)
	if err != nil {
		return "", err
	}
	for _, projection := range index.groupProjections()[trial.Job.Key] {
		if isUpToDate(projection.Inputs) {
			return projection.Outputs[catalog.EmbeddingsBlob], nil
		}
	}
	return "", nil
}
