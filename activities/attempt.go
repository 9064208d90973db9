package activities

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// The limits on a step's attempts. Each counts only the attempts since the step's last checkpoint.
const (
	// maxOutOfMemory is the number of out-of-memory errors at which a step fails. After the first it has its device to itself.
	maxOutOfMemory = 3
	// exclusiveCrashCount is the number of worker crashes after which a step has the worker to itself, so that a step that
	// causes crashes does not fail the others.
	exclusiveCrashCount = 2
	// maxWorkerCrashes is the number of worker crashes at which a step fails. It allows for several preemptions in a row.
	maxWorkerCrashes = 10
	// maxServerCrashes replaces maxWorkerCrashes if the worker's process is also the Temporal server.
	maxServerCrashes = 3
)

const memoryHint = "lower widths, batch, latent or dataset.limit, or run it on a worker with more memory"

// outOfMemoryPattern matches the messages of CUDA, cuBLAS and the operating system. GoMLX does not keep their error types.
var outOfMemoryPattern = regexp.MustCompile(`(?i)out.of.memory|ALLOC_FAILED|cannot allocate memory`)

// stepAttempt runs an executor with a share of the worker's memory and a device, within the limits above.
type stepAttempt struct {
	*Activities
	executor    executor.Executor
	context     *executor.StepContext
	heartbeater *heartbeater
	crashFile   crashFile
	// cost and checkpointTarget, the step number of the final checkpoint, are zero unless the step takes a training slot.
	cost             catalog.Cost
	checkpointTarget int
}

// run executes the step, and leaves the updated protocol.RetryState in the heartbeat for the next attempt.
func (a *stepAttempt) run(ctx context.Context) error {
	state, err := a.loadRetryState(ctx)
	if err != nil {
		return err
	}
	err = a.executeWithResources(ctx, state)
	if err == nil {
		return nil // IsComputing stays set, since publishing the result can also exhaust the memory.
	}
	if !executor.IsTransient(err) && ctx.Err() == nil && outOfMemoryPattern.MatchString(err.Error()) {
		a.Devices.Close() // This frees the buffers of idle devices.
		state.OutOfMemoryCount++
		cause, _, _ := strings.Cut(err.Error(), "\n")
		switch {
		case state.OutOfMemoryCount < maxOutOfMemory:
			err = executor.TransientError{Resource: "more memory", Cause: errors.New(cause)}
		case a.context.Command != nil:
			err = fmt.Errorf("in %d attempts, also with exclusive use of the device, %w", state.OutOfMemoryCount, err)
		default:
			err = fmt.Errorf("it ran out of memory %d times in a row, also with the device to itself (%s); %s",
				state.OutOfMemoryCount, cause, memoryHint)
		}
	}
	a.heartbeater.updateProgress(func(p *protocol.Progress) { p.RetryState = state })
	return err
}

// loadRetryState returns the counts of the earlier attempts, or an error if too many of them have crashed.
func (a *stepAttempt) loadRetryState(ctx context.Context) (protocol.RetryState, error) {
	state := a.heartbeater.getRetryState()
	if a.heartbeater.isRetry {
		if state.IsComputing {
			state.IsComputing = false
			state.WorkerCrashCount++
		}
		checkpointStep, err := a.Store.GetCheckpointStep(ctx, a.context.Trajectory(), a.checkpointTarget)
		if err != nil {
			return state, executor.WrapStoreError(err)
		}
		if checkpointStep > state.CheckpointStep {
			outOfMemoryCount := state.OutOfMemoryCount
			state = protocol.RetryState{CheckpointStep: checkpointStep}
			if a.context.Command != nil { // A command can save the same state in every attempt, and then run out of memory.
				state.OutOfMemoryCount = outOfMemoryCount
			}
		}
	}
	maxCrashes := maxWorkerCrashes
	if a.crashFile != "" {
		maxCrashes = maxServerCrashes
		state.WorkerCrashCount = max(state.WorkerCrashCount, a.crashFile.readCount())
	}
	if state.WorkerCrashCount >= maxCrashes {
		a.crashFile.remove() // A later submission starts from 0.
		return state, fmt.Errorf("the process died %d times in a row while this step ran, the last time with no other step beside it; "+
			"if memory ran out, %s", state.WorkerCrashCount, memoryHint)
	}
	return state, nil
}

// executeWithResources waits for memory and a device, and then runs the executor.
func (a *stepAttempt) executeWithResources(ctx context.Context, state protocol.RetryState) error {
	releaseMemory, err := a.Memory.acquire(ctx, int64(a.cost.Memory), func() {
		a.context.ReportWait("other steps to end, since this one does not fit in memory beside them")
	})
	if err != nil {
		return err
	}
	defer releaseMemory()
	d, deviceName, err := a.Devices.Acquire(ctx, device.AcquireOptions{
		ShortLived:    a.cost.Work == 0,
		Exclusive:     state.OutOfMemoryCount > 0,
		ExclusivePool: state.WorkerCrashCount >= exclusiveCrashCount,
		OnWait: func() {
			a.context.ReportWait("other steps to end, since one that ran out of memory or crashed runs alone")
		},
	})
	if err != nil {
		return err
	}
	defer a.Devices.Release(d)

	// If the process dies from here on, the next attempt counts a crash.
	a.crashFile.writeCount(state.WorkerCrashCount + 1)
	defer a.crashFile.remove()
	state.IsComputing = true
	a.heartbeater.updateProgress(func(p *protocol.Progress) {
		p.WaitReason = ""
		p.Device = deviceName
		p.RetryState = state
	})
	a.heartbeater.flushOnRetry()
	a.context.DeviceName = deviceName
	return a.context.Execute(ctx, a.executor, d)
}
