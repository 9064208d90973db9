package starter

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows"
)

// queryTimeout limits the wait for a worker to answer workflows.LaunchStateQuery.
const queryTimeout = 2 * time.Second

// Status reads the study's state from the store and, while it runs, from Temporal. If the study has been submitted
// again, the status describes the new submission.
func (r *Run) Status(ctx context.Context) (Status, error) { return r.refresh(ctx, true /* readAll */) }

// PollStatus is Status for a caller that polls. Unless the submission, its round or Status.Running has changed since
// the previous call, it reads only the jobs whose state can have changed.
func (r *Run) PollStatus(ctx context.Context) (Status, error) {
	previous := r.status
	status, err := r.refresh(ctx, false /* readAll */)
	if err != nil || isSameRound(status.Submission, previous.Submission) && status.Running == previous.Running {
		return status, err
	}
	return r.Status(ctx)
}

// ReadStoredStatus is Status without Temporal. It verifies every blob, as Client.ReadJobStatuses does.
func (r *Run) ReadStoredStatus(ctx context.Context) (status Status, err error) {
	status = r.status
	status.Jobs, err = r.client.ReadJobStatuses(ctx, status.Plan)
	for i := range status.Jobs {
		status.Jobs[i].Cached = status.Jobs[i].HasResult()
	}
	return status, err
}

// refresh updates and returns r.status, or returns the previous status with an error. It reads every job from the store
// if readAll is set, and otherwise only the jobs whose state can have changed.
func (r *Run) refresh(ctx context.Context, readAll bool) (_ Status, err error) {
	if err := r.loadSubmission(ctx, r.status.Submission.Study); err != nil {
		return r.status, err
	}
	status := r.status
	status.Jobs = slices.Clone(status.Jobs)
	status.Running, status.WaitReason, err = r.client.describeWorkflow(ctx, status.WorkflowID())
	if err != nil {
		return r.status, fmt.Errorf("the Temporal server: %w", err)
	}
	launchState := workflows.LaunchState{Next: len(status.Jobs)} // Without an answer to the query, every job counts as launched.
	if status.Running {
		if err := r.queryLaunchState(ctx, &launchState); err != nil {
			status.WaitReason = r.explainQueryFailure(ctx)
		}
	}
	staleIndices, err := r.readActivities(ctx, &status, launchState, readAll)
	if err != nil {
		return r.status, fmt.Errorf("the Temporal server: %w", err)
	}
	if err := r.readStoredJobs(ctx, &status, staleIndices); err != nil {
		return r.status, fmt.Errorf("the store: %w", err)
	}
	if status.Running {
		if err := r.setWaitReasons(ctx, &status, launchState.InFlight); err != nil {
			return r.status, fmt.Errorf("the Temporal server: %w", err)
		}
	}
	r.status = status
	return status, nil
}

// queryLaunchState asks the study's workflow which jobs it has launched. Only a worker can answer the query.
func (r *Run) queryLaunchState(ctx context.Context, launchState *workflows.LaunchState) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	response, err := r.client.Temporal.QueryWorkflow(ctx, r.status.WorkflowID(), "", workflows.LaunchStateQuery)
	if err != nil {
		return err
	}
	return response.Get(launchState)
}

// readActivities updates the in-flight jobs of status from Temporal. It returns the indices of the jobs to read from
// the store: the jobs that are not running and, unless readAll is set, whose stored state can have changed.
func (r *Run) readActivities(ctx context.Context, status *Status, launchState workflows.LaunchState, readAll bool) ([]int, error) {
	// Jobs that share a fit run under one workflow ID, their step.Job.LockKey. Only the first of them shows its activity.
	isLockKeySeen := map[string]bool{}
	var staleIndices []int
	for i, job := range status.Plan.Jobs {
		jobStatus := &status.Jobs[i]
		previousState := jobStatus.State
		jobStatus.ActivityInfo = ActivityInfo{}
		jobStatus.Progress.WaitReason = ""
		isStale := readAll || previousState == Running
		if _, isInFlight := slices.BinarySearch(launchState.InFlight, job.Key); isInFlight {
			jobStatus.State = Pending
			if lockKey := job.LockKey(); !isLockKeySeen[lockKey] {
				isLockKeySeen[lockKey] = true
				if err := r.readActivity(ctx, job, jobStatus); err != nil {
					return nil, err
				}
			}
			// A job that is still queued for the first attempt at its first step has stored nothing.
			isStillQueued := previousState == Pending && jobStatus.Attempt == 1 && jobStatus.Step == job.FirstStep().Kind
			isStale = isStale || !isStillQueued
		} else {
			// A job that was launched and is no longer in flight has ended.
			isStale = isStale || i < launchState.Next && previousState == Pending
			if isStale {
				jobStatus.State = Pending
			}
		}
		if isStale && jobStatus.State != Running {
			staleIndices = append(staleIndices, i)
		}
	}
	return staleIndices, nil
}

// readStoredJobs updates status.Cancelled and the jobs at jobIndices from the store.
func (r *Run) readStoredJobs(ctx context.Context, status *Status, jobIndices []int) (err error) {
	store := r.client.Store
	status.Cancelled, err = store.IsCancelled(ctx, status.Plan.Study, status.Submission.Number)
	if err != nil {
		return err
	}
	failures, err := jobstate.ReadFailures(ctx, store, status.Plan, status.Submission.Number)
	if err != nil {
		return err
	}
	jobs := make([]step.Job, len(jobIndices))
	for i, jobIndex := range jobIndices {
		jobs[i] = status.Plan.Jobs[jobIndex]
	}
	results, err := jobstate.LookupAll(ctx, store, jobs, false /* verifyBlobs */)
	if err != nil {
		return err
	}
	for i, job := range jobs {
		jobStatus := &status.Jobs[jobIndices[i]]
		r.applyResult(job, results[i], jobStatus)
		jobStatus.Progress.StepsPerSecond = 0
		// A job that failed while recomputing a corrupt result still has the old manifests, so the blobs are verified.
		if failure, failed := failures[job.Key]; failed && (!jobStatus.HasResult() || !r.hasValidResult(ctx, job)) {
			jobStatus.State = Failed
			jobStatus.Failure = failure
			jobStatus.Cached = false
		} else if status.Cancelled && !jobStatus.HasResult() {
			jobStatus.State = Cancelled
		}
		if jobStatus.State != Pending {
			jobStatus.ActivityInfo = ActivityInfo{}
		}
		if err := r.client.readSavedProgress(ctx, job, jobStatus); err != nil {
			return err
		}
	}
	return nil
}

// hasValidResult reports whether job is done and all its blobs match their digests.
func (r *Run) hasValidResult(ctx context.Context, job step.Job) bool {
	result, err := jobstate.Lookup(ctx, r.client.Store, job, true /* verifyBlobs */)
	return err == nil && result.Done
}

// applyResult sets the state and the manifests of status to the stored result of job. A manifest that was written
// since the run began has another generation than in r.initialGenerations. Only such a one clears Cached and adds Warnings.
func (r *Run) applyResult(job step.Job, result jobstate.Result, status *JobStatus) {
	status.setResult(result)
	status.Cached = status.HasResult()
	status.Warnings = nil
	for _, manifest := range status.Manifests {
		if manifest.Generation == r.initialGenerations[manifest.Key] {
			continue
		}
		status.Warnings = append(status.Warnings, manifest.Warnings...)
		// A fit that only loaded its final checkpoint takes no optimizer step, and counts as cached.
		optimizerStepCount, isTraining := manifest.Values[step.AttemptOptimizerStepsValue]
		if manifest.Kind == job.FirstStep().Kind && (optimizerStepCount > 0 || !isTraining || manifest.Diverged) {
			status.Cached = false
		}
	}
}
