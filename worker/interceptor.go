package worker

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/isosweep/isosweep/activities"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// workerInterceptor installs slotLimitInterceptor on every activity, and heartbeatTimeoutInterceptor on every workflow.
type workerInterceptor struct {
	interceptor.WorkerInterceptorBase
	worker *Worker
}

func (i *workerInterceptor) InterceptActivity(
	_ context.Context, next interceptor.ActivityInboundInterceptor,
) interceptor.ActivityInboundInterceptor {
	return &slotLimitInterceptor{Next: next, worker: i.worker}
}

func (i *workerInterceptor) InterceptWorkflow(
	_ workflow.Context, next interceptor.WorkflowInboundInterceptor,
) interceptor.WorkflowInboundInterceptor {
	return &workflowInterceptor{Next: next, heartbeatTimeout: activities.GetServerTimeout(i.worker.heartbeatTimeout)}
}

// slotLimitInterceptor enforces the worker's slot limit on steps. It also records their metrics, and reports to the
// worker when the store rejects an activity.
type slotLimitInterceptor struct {
	interceptor.ActivityInboundInterceptorBase
	worker *Worker
}

func (i *slotLimitInterceptor) ExecuteActivity(ctx context.Context, input *interceptor.ExecuteActivityInput) (any, error) {
	i.worker.hasReceivedTask.Store(true)
	result, err := i.executeInSlot(ctx, input)
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok && cause.Type() == protocol.StoreRejectedError {
		select {
		case i.worker.storeRejections <- struct{}{}:
		default:
		}
	}
	return result, err
}

// executeInSlot runs a step, or returns a protocol.DeclinedError so that Temporal queues it again at once. A long poll can
// deliver a step after the slots have filled up, or after the worker has stopped accepting the step's route.
func (i *slotLimitInterceptor) executeInSlot(ctx context.Context, input *interceptor.ExecuteActivityInput) (result any, err error) {
	info := activity.GetInfo(ctx)
	class, route := protocol.ParseQueue(info.TaskQueue)
	pool, isStep := i.worker.slotPools[class]
	if !isStep { // An activity on protocol.ControlQueue takes no slot.
		return i.Next.ExecuteActivity(ctx, input)
	}
	startTime := time.Now()
	defer func() { i.worker.stepMetrics.recordAttempt(info.ActivityType.Name, time.Since(startTime), err) }()
	if !i.worker.acceptsRoute(ctx, route) || !pool.tryStartStep() {
		return nil, temporal.NewApplicationErrorWithOptions("a worker declined the step", protocol.DeclinedError,
			temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond, Category: temporal.ApplicationErrorCategoryBenign})
	}
	defer pool.finishStep()
	return i.Next.ExecuteActivity(ctx, input)
}

// workflowInterceptor installs heartbeatTimeoutInterceptor. The SDK installs outbound interceptors only from inbound ones.
type workflowInterceptor struct {
	interceptor.WorkflowInboundInterceptorBase
	heartbeatTimeout time.Duration
}

func (i *workflowInterceptor) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&heartbeatTimeoutInterceptor{Next: next, timeout: i.heartbeatTimeout})
}

// heartbeatTimeoutInterceptor sets the worker's heartbeat timeout on every activity that a workflow schedules. Replay does
// not compare this option, so workers may have different values.
type heartbeatTimeoutInterceptor struct {
	interceptor.WorkflowOutboundInterceptorBase
	timeout time.Duration
}

func (i *heartbeatTimeoutInterceptor) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	return i.Next.ExecuteActivity(workflow.WithHeartbeatTimeout(ctx, i.timeout), name, args...)
}
