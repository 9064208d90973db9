package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// rerouteInterval is the time between checks of whether a queued step should move to another route.
const rerouteInterval = 2 * time.Second

// awaitWorkflow implements protocol.AwaitActivity.
func (a *Activities) awaitWorkflow(ctx context.Context, workflowID string) (struct{}, error) {
	return struct{}{}, a.pollWorkflow(ctx, workflowID, func(*workflow.PendingActivityInfo) error { return nil })
}

// joinJob implements protocol.JoinActivity. While it waits, it moves a queued step to request.Route if shouldReroute says so.
func (a *Activities) joinJob(ctx context.Context, request protocol.JoinRequest) (step.Job, error) {
	plan, err := a.loadPlan(ctx, request.Plan)
	if err != nil {
		return step.Job{}, err
	}
	index := slices.IndexFunc(plan.Jobs, func(job step.Job) bool { return job.Key == request.Key })
	if index < 0 {
		return step.Job{}, nil
	}
	job := plan.Jobs[index]
	workflowID := request.Route.WorkflowID(job.LockKey())
	nextCheck := time.Now().Add(rerouteInterval)
	err = a.pollWorkflow(ctx, workflowID, func(queued *workflow.PendingActivityInfo) error {
		if time.Now().Before(nextCheck) {
			return nil
		}
		nextCheck = time.Now().Add(rerouteInterval)
		if reroute, err := a.shouldReroute(ctx, request, job, queued); !reroute {
			return err
		}
		request.StartedByCaller = false // If another study moves the step back, this one does not insist.
		return a.Temporal.SignalWorkflow(ctx, workflowID, "", protocol.MoveSignal, request.Route)
	})
	if err != nil {
		return step.Job{}, err
	}
	result, err := jobstate.Lookup(ctx, a.Store, job, true)
	if err != nil || result.Done {
		return step.Job{}, executor.WrapStoreError(err)
	}
	return job, nil
}

// shouldReroute reports whether a queued step should move to request.Route. It should in three cases:
//   - The route has the same queue and a higher priority, and another study started the job.
//   - The route has another queue, and the caller started the job, so the caller's settings have changed.
//   - The route has another queue, and only that queue has a worker.
func (a *Activities) shouldReroute(
	ctx context.Context, request protocol.JoinRequest, job step.Job, queued *workflow.PendingActivityInfo,
) (bool, error) {
	currentQueue := queued.GetActivityOptions().GetTaskQueue().GetName()
	class, _ := protocol.ParseQueue(currentQueue)
	targetQueue := request.Route.ForStep(job, queued.GetActivityType().GetName()).Queue(class)
	switch {
	case currentQueue == "": // An old server does not report the queue.
		return false, nil
	case currentQueue == targetQueue:
		return !request.StartedByCaller && request.Route.Priority < int(queued.GetPriority().GetPriorityKey()), nil
	case request.StartedByCaller:
		return true, nil
	}
	// All joins share one worker list in each rerouteInterval.
	workers, err := a.workerLists.Get(time.Now().Truncate(rerouteInterval).String(), func() (temporalclient.WorkerList, error) {
		return temporalclient.ListWorkers(ctx, a.Temporal)
	})
	return len(workers.FilterByQueue(currentQueue)) == 0 && len(workers.FilterByQueue(targetQueue)) > 0, err
}

// pollWorkflow returns when the current run of a workflow has ended, or if there is none. Until then it calls onQueued each
// time that it finds the workflow's activity waiting for a worker.
//
// It does not use a long poll, because the server sometimes misses the end of a run and lets that poll time out.
func (a *Activities) pollWorkflow(ctx context.Context, workflowID string, onQueued func(*workflow.PendingActivityInfo) error) error {
	runID := ""
	for range wait.Backoff(ctx, 40*time.Millisecond, time.Second) {
		description, err := a.Temporal.DescribeWorkflowExecution(ctx, workflowID, runID)
		if pending := description.GetPendingActivities(); len(pending) > 0 && pending[0].State == enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			err = onQueued(pending[0])
		}
		if _, isNotFound := errors.AsType[*serviceerror.NotFound](err); err != nil && !isNotFound {
			return executor.TransientError{Resource: "the Temporal server", Cause: err}
		}
		info := description.GetWorkflowExecutionInfo()
		if info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
			return nil
		}
		runID = info.GetExecution().GetRunId()
	}
	return ctx.Err()
}
