package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// Job runs the steps of a job in order, and stops at one that fails or diverges. Its workflow ID is the job's LockKey with
// the store's ID.
func Job(ctx workflow.Context, job step.Job, route protocol.Route) error {
	for index := 0; index < len(job.Steps); {
		outcome, wasRerouted, err := runStep(ctx, protocol.Task{Job: job, Index: index, Grant: route.Grant}, &route)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && wasRerouted:
			continue // The same step runs again on the new route.
		case err != nil || outcome.Diverged:
			return err
		}
		index += 1 + outcome.ExtraStepCount
	}
	return nil
}

// runStep runs the activity of one step. If a protocol.MoveSignal arrives first, it updates route and cancels the activity.
func runStep(ctx workflow.Context, task protocol.Task, route *protocol.Route) (outcome protocol.Outcome, wasRerouted bool, err error) {
	kind := task.Job.Steps[task.Index].Kind
	options := newActivityOptions(route.ForStep(task.Job, kind).Queue(protocol.GetQueueClass(task.Job, kind)))
	options.Priority = temporal.Priority{PriorityKey: route.Priority, FairnessKey: route.FairnessKey()}
	options.WaitForCancellation = true // A cancelled fit writes a checkpoint first.
	stepCtx, cancel := workflow.WithCancel(workflow.WithActivityOptions(ctx, options))
	future := workflow.ExecuteActivity(stepCtx, kind, task)
	moveSignals := workflow.GetSignalChannel(ctx, protocol.MoveSignal)
	// Await fails only if ctx is cancelled, which also cancels the activity.
	_ = workflow.Await(ctx, func() bool { return future.IsReady() || moveSignals.Len() > 0 })
	wasRerouted = moveSignals.ReceiveAsync(route)
	if wasRerouted {
		cancel()
	}
	err = future.Get(ctx, &outcome)
	return outcome, wasRerouted, err
}

// newActivityOptions retries without limit, so that a study survives crashed workers and unavailable services. Activities
// mark the errors that a retry would repeat as non-retryable.
func newActivityOptions(queue string) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		TaskQueue:           queue,
		StartToCloseTimeout: 365 * 24 * time.Hour,
		HeartbeatTimeout:    config.DefaultHeartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 5 * time.Second},
	}
}
