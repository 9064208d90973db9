package starter

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/failure/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"

	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// describeWorkflow reports whether the workflow is running; it is not if c.Temporal is nil. If one of the workflow's
// activities is waiting for a retry, retryReason is the error of its last attempt.
func (c *Client) describeWorkflow(ctx context.Context, workflowID string) (running bool, retryReason string, _ error) {
	if c.Temporal == nil {
		return false, "", nil
	}
	description, err := c.Temporal.DescribeWorkflowExecution(ctx, workflowID, "")
	if isNotFound(err) {
		return false, "", nil
	}
	for _, activity := range description.GetPendingActivities() {
		if activity.Attempt > 1 && activity.State == enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			retryReason = activity.GetLastFailure().GetMessage()
		}
	}
	return description.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, retryReason, err
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*serviceerror.NotFound](err)
	return ok
}

// readActivity updates status from the queued or running activity of job, if it has one.
func (r *Run) readActivity(ctx context.Context, job step.Job, status *JobStatus) error {
	description, err := r.client.Temporal.DescribeWorkflowExecution(ctx, r.getRoute().WorkflowID(job.LockKey()), "")
	if isNotFound(err) {
		return nil
	}
	if err != nil || len(description.PendingActivities) == 0 {
		return err
	}
	return status.setActivity(description.PendingActivities[0]) // A job runs one activity at a time.
}

func (j *JobStatus) setActivity(activity *workflow.PendingActivityInfo) error {
	j.Step = activity.ActivityType.GetName()
	j.Queue = activity.GetActivityOptions().GetTaskQueue().GetName()
	j.Attempt = int(activity.Attempt)
	failureType := activity.GetLastFailure().GetApplicationFailureInfo().GetType()
	if failureType == protocol.DeclinedError { // A worker returned the task without running it.
		j.Attempt--
	} else {
		j.LastFailure = formatFailure(activity.GetLastFailure())
	}
	if activity.State == enums.PENDING_ACTIVITY_STATE_SCHEDULED {
		// NextAttemptScheduleTime is set during the retry delay. After that delay, the step waits only for a slot.
		isStoreFailure := failureType == protocol.TransientError || failureType == protocol.StoreRejectedError
		if isStoreFailure && activity.NextAttemptScheduleTime != nil {
			j.Progress.WaitReason = j.LastFailure
		}
		return nil
	}
	var progress protocol.Progress
	err := converter.GetDefaultDataConverter().FromPayloads(activity.HeartbeatDetails, &progress)
	if progress.Total == 0 { // The step does not train, or has not started to.
		progress.Step, progress.Total = j.Progress.Step, j.Progress.Total
	}
	if worker, err := temporalclient.ParseIdentity(activity.LastWorkerIdentity); err == nil {
		progress.Host = worker.Host
		j.PID = worker.PID
	}
	j.State = Running
	j.Progress = progress
	return err
}

func formatFailure(lastFailure *failure.Failure) string {
	if lastFailure.GetTimeoutFailureInfo() != nil {
		return "its worker was lost"
	}
	return lastFailure.GetMessage()
}
