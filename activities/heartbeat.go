package activities

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/workflows/protocol"
)

const (
	// MinHeartbeatInterval is the time until a step's first heartbeat, and until a failed one is sent again.
	MinHeartbeatInterval = 500 * time.Millisecond
	// heartbeatsPerTimeout is the number of heartbeats in one heartbeat_timeout, once a step has run for a few seconds.
	heartbeatsPerTimeout = 5
	// stallTimeout is how long training may make no progress before its heartbeats stop, so that Temporal retries it elsewhere.
	stallTimeout = 30 * time.Minute
)

// GetServerTimeout returns the heartbeat timeout to give Temporal, which counts from the last heartbeat. It adds one
// heartbeat interval, so that an activity survives any stall that is shorter than heartbeatTimeout.
func GetServerTimeout(heartbeatTimeout time.Duration) time.Duration {
	return heartbeatTimeout + heartbeatTimeout/heartbeatsPerTimeout
}

// heartbeater sends an activity's heartbeats from a goroutine, since graph compilation and large matmuls block for a long time.
//
// It calls the server directly. The SDK would cancel the activity whenever one heartbeat is not answered within the
// throttle interval, although the server still counts the attempt as running.
type heartbeater struct {
	activityCtx context.Context
	// interrupt cancels the activity's work.
	interrupt context.CancelCauseFunc
	// serverTimeout is the activity's heartbeat timeout.
	serverTimeout time.Duration
	// isRetry is set if this is not the first attempt.
	isRetry bool
	// sendNow requests a heartbeat now.
	sendNow chan struct{}

	mu         sync.Mutex
	progress   protocol.Progress
	updateTime time.Time
}

// runWithHeartbeat calls work while it sends heartbeats, and converts the error with toApplicationError. The context of work
// ends when the activity is cancelled or the worker stops.
//
// The heartbeat interval doubles from firstInterval to maxInterval. 0 means the longest that the heartbeat timeout allows.
func runWithHeartbeat(ctx context.Context, firstInterval, maxInterval time.Duration, work func(context.Context, *heartbeater) error) error {
	workCtx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	var previous protocol.Progress
	hasPrevious := activity.GetHeartbeatDetails(ctx, &previous) == nil
	info := activity.GetInfo(ctx)
	host, _ := os.Hostname()
	h := &heartbeater{
		activityCtx: ctx, interrupt: interrupt, serverTimeout: cmp.Or(info.HeartbeatTimeout, config.DefaultHeartbeatTimeout),
		isRetry: hasPrevious || info.Attempt > 1, sendNow: make(chan struct{}, 1),
		progress: protocol.Progress{Host: host, RetryState: previous.RetryState},
	}
	longestInterval := h.serverTimeout / (heartbeatsPerTimeout + 1)
	backgroundCtx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() {
		h.sendPeriodically(backgroundCtx, cmp.Or(firstInterval, longestInterval), min(cmp.Or(maxInterval, longestInterval), longestInterval))
	})
	background.Go(func() {
		select {
		case <-backgroundCtx.Done():
		case <-activity.GetWorkerStopChannel(ctx):
			interrupt(errors.New("the worker is stopping"))
		}
	})
	err := func() error {
		defer background.Wait()
		defer stop()
		return toApplicationError(workCtx, h, work(workCtx, h))
	}()
	if err != nil {
		_ = h.send(ctx) // The next attempt reads the RetryState. If this fails, it has the previous one.
	}
	return err
}

func (h *heartbeater) sendPeriodically(ctx context.Context, interval, maxInterval time.Duration) {
	interval = min(interval, maxInterval)
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.sendNow:
		case <-timer.C:
			interval = min(2*interval, maxInterval)
		}
		timer.Reset(interval)
		if err := h.send(ctx); err != nil {
			timer.Reset(min(interval, MinHeartbeatInterval))
		}
	}
}

// send sends the progress, unless training has stalled. It interrupts the work if the server has cancelled the attempt
// or no longer knows it. It returns an error if the server does not answer; the work then continues.
func (h *heartbeater) send(ctx context.Context) error {
	h.mu.Lock()
	progress := h.progress
	isStalled := progress.Total > 0 && time.Since(h.updateTime) >= stallTimeout
	h.mu.Unlock()
	details, err := converter.GetDefaultDataConverter().ToPayloads(progress)
	if isStalled || err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, h.serverTimeout)
	defer cancel()
	info := activity.GetInfo(h.activityCtx)
	response, err := activity.GetClient(h.activityCtx).WorkflowService().RecordActivityTaskHeartbeat(ctx,
		&workflowservice.RecordActivityTaskHeartbeatRequest{Namespace: info.Namespace, TaskToken: info.TaskToken, Details: details})
	_, isSuperseded := errors.AsType[*serviceerror.NotFound](err)
	switch {
	case isSuperseded:
		h.interrupt(errors.New("the attempt timed out, or its workflow has ended"))
		return nil
	case response.GetCancelRequested() || response.GetActivityPaused() || response.GetActivityReset():
		h.interrupt(errors.New("the step was cancelled"))
	}
	return err
}

// updateProgress calls modify on the progress. It requests a heartbeat at once if the step begins or ends a wait.
func (h *heartbeater) updateProgress(modify func(*protocol.Progress)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	previous := h.progress
	modify(&h.progress)
	h.updateTime = time.Now()
	if (h.progress.WaitReason == "") != (previous.WaitReason == "") {
		select {
		case h.sendNow <- struct{}{}:
		default:
		}
	}
}

func (h *heartbeater) getRetryState() protocol.RetryState {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.progress.RetryState
}

// flushOnRetry sends a heartbeat now, since a step may crash its process before the next one is due. It does nothing on a
// first attempt, which saves a request for nearly every step.
func (h *heartbeater) flushOnRetry() {
	if h.isRetry {
		_ = h.send(h.activityCtx) // Without it, a crash goes uncounted.
	}
}
