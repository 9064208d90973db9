package jobstate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/planner"
	"github.com/isosweep/isosweep/step"
)

// PlanNextRound returns the plan of the round after plan, from the scores in the store. If a trial whose score it needs has
// neither a score nor an entry in failures, it returns an error for which artifacts.IsMissingOrCorrupt holds. If plan came
// from PlanNextRound, it reads only the results that the earlier call did not.
func PlanNextRound(
	ctx context.Context, store *artifacts.Store, plan *step.Plan, failures map[string]artifacts.Failure,
) (*step.Plan, error) {
	values := step.JobValues{}
	maps.Copy(values, plan.Search.Values)
	var unreadJobs []int
	for _, trial := range plan.Trials {
		_, known := values[trial.Job]
		if !known && (plan.Search.Strategy != config.Halving || trial.Paused && !trial.Pruned) {
			unreadJobs = append(unreadJobs, trial.Job)
		}
	}
	for jobIndices := range slices.Chunk(unreadJobs, lookupBatchSize) {
		jobs := make([]step.Job, len(jobIndices))
		for n, i := range jobIndices {
			jobs[n] = plan.Jobs[i]
		}
		results, err := LookupAll(ctx, store, jobs, false)
		if err != nil {
			return nil, err
		}
		for n, result := range results {
			_, failed := failures[jobs[n].Key]
			score := result.Manifests.Get(catalog.ScoreKind)
			switch {
			case result.Diverged():
				values[jobIndices[n]] = nil
			case score.Key != "": // The trial counts even if its projection has failed.
				values[jobIndices[n]], err = readAllScores(ctx, store, jobs[n], score, failures)
				if err != nil {
					return nil, err
				}
			case !failed:
				return nil, fmt.Errorf("the result of trial %s is %w", jobs[n].ID(), result.MissingErr)
			}
		}
	}
	return planner.Advance(plan, values)
}

// readAllScores returns the values of a trial's score step, whose manifest is score, together with those of its command
// scores. It returns an artifacts.ErrNotFound if a command score has neither a result nor an entry in failures.
func readAllScores(
	ctx context.Context, store *artifacts.Store, job step.Job, score artifacts.Manifest, failures map[string]artifacts.Failure,
) (map[string]float64, error) {
	values, missingKeys, err := ReadCommandScores(ctx, store, job)
	if err != nil {
		return nil, err
	}
	for _, key := range missingKeys {
		if _, hasFailed := failures[key]; !hasFailed {
			return nil, fmt.Errorf("a command score of trial %s is %w", job.ID(), artifacts.ErrNotFound)
		}
	}
	allValues := map[string]float64{}
	maps.Copy(allValues, score.Values)
	maps.Copy(allValues, values) // A command score, which rates all trials alike, overrides a model's own score of that name.
	return allValues, nil
}

// lookupBatchSize is the number of results that PlanNextRound reads before it checks for a missing one.
const lookupBatchSize = 256

// EncodeRound returns the blob to store for next, the round after parent, whose blob has parentDigest. That is a
// step.PlanDelta, except for the last round: a finished search is read from one blob.
func EncodeRound(parentDigest string, parent, next *step.Plan) ([]byte, error) {
	if !next.HasMoreRounds() {
		return json.Marshal(next)
	}
	return json.Marshal(step.DiffPlans(parentDigest, parent, next))
}

// WalkRounds calls visit with plan and the plan of each later round, for as long as the store has the scores that decide it.
func WalkRounds(ctx context.Context, store *artifacts.Store, plan *step.Plan, visit func(*step.Plan) error) error {
	for {
		err := visit(plan)
		if err != nil || !plan.HasMoreRounds() {
			return err
		}
		plan, err = PlanNextRound(ctx, store, plan, nil)
		if artifacts.IsMissingOrCorrupt(err) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
