package jobstate

import (
	"context"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/step"
)

// FindStoredRound returns the stored plan from which a study's search continues, so that a decision, once stored, is not
// made again. searchDigest is the search's artifacts.Submission.Search. It returns nil if the store has no readable plan.
//
// The plan is the last one of the latest submission, unless a round was decided without a trial that had failed. Then it is
// the plan that added the first such trial, which is thus retried before the later rounds are decided again.
func FindStoredRound(ctx context.Context, store *artifacts.Store, study, searchDigest string) (*step.Plan, error) {
	submissions, err := store.ListSubmissions(ctx, study)
	if err != nil && !artifacts.IsUnreadable(err) {
		return nil, err
	}
	for _, submission := range submissions {
		if submission.Search != searchDigest {
			continue
		}
		plan, err := readResumePlan(ctx, store, submission)
		if !artifacts.IsMissingOrCorrupt(err) {
			return plan, err
		}
	}
	return nil, nil
}

func readResumePlan(ctx context.Context, store *artifacts.Store, submission artifacts.Submission) (*step.Plan, error) {
	plan, err := ReadPlan(ctx, store, submission.Plan)
	if err != nil {
		return nil, err
	}
	failures, err := ReadFailures(ctx, store, plan, submission.Number)
	if err != nil {
		return nil, err
	}
	failedIndex := findFirstFailedJob(plan, failures)
	if failedIndex == len(plan.Jobs) {
		return plan, nil
	}
	digests, err := store.ListEarlierPlans(ctx, submission)
	if err != nil {
		return nil, err
	}
	digests = slices.DeleteFunc(digests, func(digest string) bool { return digest == "" })
	// Rounds only append jobs, so bisection finds the earliest plan that has the failed one.
	for len(digests) > 0 {
		middle := len(digests) / 2
		earlier, err := ReadPlan(ctx, store, digests[middle])
		if err != nil {
			return nil, err
		}
		if failedIndex < len(earlier.Jobs) {
			plan, digests = earlier, digests[:middle]
		} else {
			digests = digests[middle+1:]
		}
	}
	return plan, nil
}

// findFirstFailedJob returns the lowest index of a failed job whose score the search uses, or len(plan.Jobs).
func findFirstFailedJob(plan *step.Plan, failures map[string]artifacts.Failure) int {
	first := len(plan.Jobs)
	for _, trial := range plan.Trials {
		jobIndices := slices.Clone(trial.Rungs)
		if trial.Paused || plan.Search.Strategy == config.TPE {
			jobIndices = append(jobIndices, trial.Job)
		}
		for _, i := range jobIndices {
			_, failed := failures[plan.Jobs[i].Key]
			if failed {
				first = min(first, i)
			}
		}
	}
	return first
}
