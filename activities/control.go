package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/activity"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// pageSize is the number of a plan's jobs that one page covers, which keeps its payload small.
const pageSize = 32

// wrapControlActivity returns an activity that calls function under runWithHeartbeat.
func wrapControlActivity[In, Out any](function func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, input In) (output Out, err error) {
		err = runWithHeartbeat(ctx, 0, 0, func(ctx context.Context, _ *heartbeater) (err error) {
			output, err = function(ctx, input)
			return err
		})
		return output, err
	}
}

// loadPlan returns the plan with the given digest, which the caller must not modify.
func (a *Activities) loadPlan(ctx context.Context, digest string) (*step.Plan, error) {
	plan, err := a.plans.Get(digest, func() (*step.Plan, error) { return jobstate.ReadPlan(ctx, a.Store, digest) })
	switch {
	case errors.Is(err, artifacts.ErrCorrupt):
		return nil, fmt.Errorf("%w; run the study again, which loses no result", err)
	case artifacts.IsMissingOrCorrupt(err):
		return nil, fmt.Errorf("%w in the worker's store; give workers and clients the same store settings, and run again", err)
	}
	return plan, executor.WrapStoreError(err)
}

// listPendingJobs implements protocol.PendingActivity.
func (a *Activities) listPendingJobs(ctx context.Context, request protocol.PageRequest) (protocol.Page, error) {
	submission := request.Submission
	plan, err := a.loadPlan(ctx, submission.Plan)
	if err != nil {
		return protocol.Page{}, err
	}
	isCancelled, err := a.Store.IsCancelled(ctx, submission.Study, submission.Number)
	if isCancelled || err != nil {
		return protocol.Page{DroppedKeys: request.InFlightKeys}, executor.WrapStoreError(err)
	}
	// A workflow run knows its own failures, so it needs those of earlier runs only once.
	cacheKey := fmt.Sprint(activity.GetInfo(ctx).WorkflowExecution.RunID, submission)
	failures, err := a.failures.Get(cacheKey, func() (map[string]artifacts.Failure, error) {
		return jobstate.ReadFailures(ctx, a.Store, plan, submission.Number)
	})
	if err != nil {
		return protocol.Page{}, executor.WrapStoreError(err)
	}
	page := protocol.Page{Next: min(request.From+pageSize, len(plan.Jobs)), DroppedKeys: slices.Clone(request.InFlightKeys)}
	page.HasMore = page.Next < len(plan.Jobs)
	var jobs []step.Job
	for i, job := range plan.Jobs {
		isRequested := i >= request.From && i < page.Next
		if position := slices.Index(page.DroppedKeys, job.Key); position >= 0 {
			page.DroppedKeys = slices.Delete(page.DroppedKeys, position, position+1)
			isRequested = true
		}
		if _, hasFailed := failures[job.Key]; isRequested && !hasFailed {
			jobs = append(jobs, job)
		}
	}
	results, err := jobstate.LookupAll(ctx, a.Store, jobs, true)
	for i, job := range jobs {
		if slices.Contains(request.InFlightKeys, job.Key) {
			job = step.Job{Key: job.Key, Dependencies: job.Dependencies, After: job.After}
		}
		if !results[i].Done {
			page.Jobs = append(page.Jobs, job)
		}
	}
	return page, executor.WrapStoreError(err)
}

// recordFailure implements protocol.FailureActivity.
func (a *Activities) recordFailure(ctx context.Context, report protocol.FailureReport) (struct{}, error) {
	failure := artifacts.Failure{Cause: report.Cause, BadInput: report.BadInput}
	err := a.Store.PutFailure(ctx, report.Submission.Study, report.Submission.Number, report.Key, failure)
	return struct{}{}, executor.WrapStoreError(err)
}
