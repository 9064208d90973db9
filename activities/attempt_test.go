package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// fixture holds a job with one fit step, and the activities to run it.
type fixture struct {
	*Activities
	testsuite.WorkflowTestSuite
	job step.Job
}

func newFixture(t *testing.T) *fixture {
	fit := step.Step{
		Kind: catalog.FitKind, Version: catalog.GetStepVersion(catalog.FitKind, "ae"),
		Params: param.Values{"model": "ae"}, Inputs: map[string]string{catalog.DataKind: "unread"},
	}
	store := Must(artifacts.Open(t.Context(), Must(artifacts.OpenDir(t.TempDir()))))
	f := &fixture{
		Activities: &Activities{Store: store, Log: zap.NewNop(), Devices: device.NewPool("cpu", 1)},
		job:        step.Job{Key: fit.Key(), Steps: []step.Step{fit}, Cost: catalog.Cost{Steps: 1000, Work: 1}},
	}
	f.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	t.Cleanup(f.Devices.Close)
	return f
}

// runJob runs the job's workflow with fit as the executor of its step.
func (f *fixture) runJob(fit executor.Func) error {
	env := f.NewTestWorkflowEnvironment()
	f.registerSteps(env, map[string]executor.Executor{catalog.FitKind: fit})
	env.ExecuteWorkflow(workflows.Job, f.job, protocol.Route{})
	return env.GetWorkflowError()
}

// isDeviceShared reports whether another step could acquire the device now.
func (f *fixture) isDeviceShared(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d, _, err := f.Devices.Acquire(ctx, device.AcquireOptions{OnWait: cancel})
	if err != nil {
		return false
	}
	f.Devices.Release(d)
	return true
}

func TestStepActivity_RetriesOOMExclusively(t *testing.T) {
	oomErr := errors.New("cuda cuMemAlloc failed: CUDA_ERROR_OUT_OF_MEMORY (2): out of memory")
	for name, c := range map[string]struct {
		sharedErr, exclusiveErr error
		attemptCount            int
		expected                string
	}{
		"caused by another step": {oomErr, nil, 2, "<nil>"},
		"caused by this step":    {oomErr, oomErr, 3, "ran out of memory 3 times in a row"},
		"other error":            {errors.New("bad shape"), nil, 1, "bad shape"},
	} {
		f := newFixture(t)
		attemptCount := 0
		err := f.runJob(func(ctx context.Context, _ *executor.StepContext) error {
			attemptCount++
			if f.isDeviceShared(ctx) {
				return c.sharedErr
			}
			return c.exclusiveErr
		})
		assert.Equal(t, c.attemptCount, attemptCount, name)
		assert.Contains(t, fmt.Sprint(err), c.expected, name)
	}
}

// simulateCrashes runs up to maxAttempts attempts, each of which passes on only the heartbeat that it had while computing.
// It calls onAttempt in each that computes. It returns their number, and the error of the first that does not compute.
func (f *fixture) simulateCrashes(maxAttempts int, onAttempt func(ctx context.Context, attempt int)) (attemptCount int, err error) {
	var lastHeartbeat protocol.Progress
	for attempt := range maxAttempts {
		hasComputed := false
		env := f.NewTestActivityEnvironment()
		env.SetHeartbeatDetails(lastHeartbeat)
		fit := executor.Func(func(ctx context.Context, c *executor.StepContext) error {
			lastHeartbeat.RetryState = c.Reporter.(stepReporter).heartbeater.getRetryState()
			hasComputed = true
			onAttempt(ctx, attempt)
			return errors.New("crashed")
		})
		f.registerSteps(env, map[string]executor.Executor{catalog.FitKind: fit})
		_, err := env.ExecuteActivity(catalog.FitKind, protocol.Task{Job: f.job})
		if !hasComputed {
			return attempt, err
		}
	}
	return maxAttempts, nil
}

func TestStepActivity_FailsAfterCrashesWithoutCheckpoint(t *testing.T) {
	f := newFixture(t)
	attemptCount, err := f.simulateCrashes(3*maxWorkerCrashes, func(ctx context.Context, attempt int) {
		assert.Equal(t, attempt < exclusiveCrashCount, f.isDeviceShared(ctx), "attempt %d", attempt)
	})
	assert.Equal(t, maxWorkerCrashes, attemptCount)
	assert.ErrorContains(t, err, "the process died 10 times in a row")
}

func TestStepActivity_SurvivesCrashesWithCheckpoints(t *testing.T) {
	f := newFixture(t)
	attemptCount, err := f.simulateCrashes(3*maxWorkerCrashes, func(ctx context.Context, attempt int) {
		assert.True(t, f.isDeviceShared(ctx))
		assert.NoError(t, f.Store.SaveCheckpoint(ctx, f.job.FirstStep().Trajectory(), artifacts.Checkpoint{Step: attempt + 1, Target: 1000}))
	})
	assert.NoError(t, err)
	assert.Equal(t, 3*maxWorkerCrashes, attemptCount)
}

func TestStepActivity_RejectsStepOfOtherRelease(t *testing.T) {
	f := newFixture(t)
	f.job.FirstStep().Params["dropout"] = 0.5
	err := f.runJob(func(context.Context, *executor.StepContext) error { return nil })
	assert.ErrorContains(t, err, `the fit step has no parameter "dropout"`)
}

// readOnlyBackend fails every attempt to create an object with a permanent error.
type readOnlyBackend struct{ artifacts.Backend }

func (readOnlyBackend) Create(context.Context, string, []byte) error { return fs.ErrPermission }

func TestStepActivity_DoesNotCountFailedPublishAsCrash(t *testing.T) {
	f := newFixture(t)
	backend := Must(artifacts.OpenDir(t.TempDir()))
	Must(artifacts.Open(t.Context(), backend)) // This writes the store's format.
	f.Store = Must(artifacts.Open(t.Context(), readOnlyBackend{backend}))
	env := f.NewTestActivityEnvironment()
	var h *heartbeater
	fit := executor.Func(func(_ context.Context, c *executor.StepContext) error {
		h = c.Reporter.(stepReporter).heartbeater
		return nil
	})
	f.registerSteps(env, map[string]executor.Executor{catalog.FitKind: fit})
	_, err := env.ExecuteActivity(catalog.FitKind, protocol.Task{Job: f.job})
	assert.ErrorContains(t, err, "permission denied")
	assert.Equal(t, protocol.RetryState{StoreRejectionCount: 1}, h.getRetryState())
}
