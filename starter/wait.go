package starter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/wait"
)

const (
	minPollInterval = 500 * time.Millisecond
	maxPollInterval = 5 * time.Second
	// pollDelayFactor is the delay after a refresh as a multiple of its duration, so that large studies are polled less often.
	pollDelayFactor    = 20
	cancelPollInterval = 100 * time.Millisecond
)

// Wait returns the final status of a started study, and calls observe with its status periodically until then. It retries
// through outages of the store and of Temporal, and reports them in Status.WaitReason. It returns an error if the store is
// wiped, or keeps rejecting this client or all workers.
func (r *Run) Wait(ctx context.Context, observe func(Status)) (Status, error) {
	restartedSubmissionNumber := 0 // The submission for which Wait last restarted a workflow that had completed.
	for {
		watchedSubmissionNumber := r.status.Submission.Number
		workflowErr := r.watchWorkflow(ctx, observe)
		status, err := r.Status(ctx)
		if ctx.Err() != nil {
			return status, ctx.Err()
		}
		if fatalErr := r.findFatalError(ctx, status, err); fatalErr != nil {
			r.terminateOrphans(ctx, fatalErr)
			return status, fatalErr
		}
		_, workflowFailed := errors.AsType[*temporal.WorkflowExecutionError](workflowErr)
		switch {
		case artifacts.IsUnreadable(err):
			return status, err
		case err != nil || status.Running:
			observe(withWaitError(status, err))
			_ = wait.For(ctx, minPollInterval)
		case watchedSubmissionNumber != status.Submission.Number && status.HasPendingJobs():
			// The study was submitted again, and workflowErr may be from the previous submission.
			_ = wait.For(ctx, minPollInterval)
			_ = r.Start(ctx) // The next iteration reports an outage.
		case temporal.IsCanceledError(workflowErr) && !status.Cancelled: // It was cancelled with Temporal's own tools.
			if err := r.client.Store.CancelSubmission(ctx, status.Plan.Study, status.Submission.Number); err != nil {
				return status, fmt.Errorf("the study was cancelled, but the store did not record that: %w", err)
			}
		case !status.HasPendingJobs():
			return status, nil
		case workflowFailed:
			if cause, ok := errors.AsType[*temporal.ApplicationError](workflowErr); ok {
				return status, errors.New(cause.Message())
			}
			return status, workflowErr
		case workflowErr == nil && restartedSubmissionNumber == status.Submission.Number && status.SupersededBy == nil:
			return status, errors.New("the study ended with trials still pending; give workers and clients the same store settings")
		default:
			// The workflow completed just before a new submission reached it, or the server no longer has it.
			if err := r.Start(ctx); err == nil && workflowErr == nil {
				restartedSubmissionNumber = status.Submission.Number
			}
			_ = wait.For(ctx, minPollInterval)
		}
	}
}

// watchWorkflow refreshes the status and calls observe until the study's workflow closes or its long poll fails. It
// returns the workflow's error, the poll's error, or the error from findFatalError.
func (r *Run) watchWorkflow(ctx context.Context, observe func(Status)) error {
	workflowID := r.status.WorkflowID()
	waitForWorkflow := func(ctx context.Context) error {
		return r.client.Temporal.GetWorkflow(ctx, workflowID, "").Get(ctx, nil)
	}
	// The long poll ends the loop as soon as the workflow closes. The server occasionally fails to answer that poll, so the
	// loop also checks status.Running.
	pollCtx, stopPolling := context.WithCancel(ctx)
	var longPoll sync.WaitGroup
	defer longPoll.Wait()
	defer stopPolling()
	longPoll.Go(func() {
		defer stopPolling()
		_ = waitForWorkflow(pollCtx)
	})
	for refreshCount := 0; ; refreshCount++ {
		startTime := time.Now()
		status, err := r.refresh(pollCtx, refreshCount == 0 /* readAll */)
		if pollCtx.Err() != nil || err == nil && !status.Running {
			break
		}
		if fatalErr := r.findFatalError(ctx, status, err); fatalErr != nil {
			return fatalErr
		}
		observe(withWaitError(status, err))
		delay := max(minPollInterval, pollDelayFactor*time.Since(startTime))
		_ = wait.For(pollCtx, min(delay, maxPollInterval))
	}
	resultCtx, cancel := context.WithTimeout(ctx, maxPollInterval) // This call blocks if the study was started again.
	defer cancel()
	return waitForWorkflow(resultCtx)
}

// withWaitError returns status with err as its wait reason, unless err is nil.
func withWaitError(status Status, err error) Status {
	if err != nil {
		status.WaitReason = err.Error()
	}
	return status
}
