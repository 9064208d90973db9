package jobstate

import (
	"context"
	"maps"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/step"
)

// ReadCommandScores returns the values, such as "validation.silhouette", of the finished command scores of a trial's job.
// missingKeys lists the entries of job.ScoreKeys that have no result. A score that diverged has a result, but no values.
func ReadCommandScores(
	ctx context.Context, store *artifacts.Store, job step.Job,
) (values map[string]float64, missingKeys []string, _ error) {
	values = map[string]float64{}
	for _, key := range job.ScoreKeys {
		manifest, err := store.GetManifest(ctx, key)
		if artifacts.IsMissingOrCorrupt(err) {
			missingKeys = append(missingKeys, key)
		} else if err != nil {
			return nil, nil, err
		}
		maps.Copy(values, manifest.Values)
	}
	return values, missingKeys, nil
}
