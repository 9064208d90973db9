package activities

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/ml/training"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// maxChainingTime is how long an activity may have run and still continue with the job's next step. For such short steps,
// scheduling another activity would be a noticeable part of the time.
const maxChainingTime = 250 * time.Millisecond

// stepActivity is the activity of every kind of step.
type stepActivity struct {
	*Activities
	executors map[string]executor.Executor
}

// registerSteps registers an activity under each key of executors.
func (a *Activities) registerSteps(registry Registry, executors map[string]executor.Executor) {
	for kind := range executors {
		registry.RegisterActivityWithOptions(stepActivity{a, executors}.run, activity.RegisterOptions{Name: kind})
	}
}

// run completes the step of task. On a first attempt it also completes the job's following steps, for up to
// maxChainingTime. If one of those fails, it is left for the workflow to schedule.
func (a stepActivity) run(ctx context.Context, task protocol.Task) (outcome protocol.Outcome, err error) {
	err = runWithHeartbeat(ctx, MinHeartbeatInterval, a.MaxHeartbeatInterval, func(ctx context.Context, h *heartbeater) (err error) {
		startTime := time.Now()
		outcome.Diverged, err = a.ensureResult(ctx, h, task)
		if err != nil || h.isRetry {
			return err
		}
		for task.Index+1 < len(task.Job.Steps) && !outcome.Diverged && time.Since(startTime) < maxChainingTime {
			task.Index++
			diverged, err := a.ensureResult(ctx, h, task)
			if err != nil {
				break
			}
			outcome.Diverged = diverged
			outcome.ExtraStepCount++
		}
		return nil
	})
	return outcome, err
}

// ensureResult computes and publishes the step of task, unless the store has its result.
func (a stepActivity) ensureResult(ctx context.Context, h *heartbeater, task protocol.Task) (diverged bool, err error) {
	job := task.Job
	s := job.Steps[task.Index]
	job.Steps = job.Steps[:task.Index+1]
	// Blobs are verified only before a stored result is accepted. Otherwise the step verifies those that it reads.
	state, err := jobstate.Lookup(ctx, a.Store, job, false /* verifyBlobs */)
	if state.Done {
		state, err = jobstate.Lookup(ctx, a.Store, job, true /* verifyBlobs */)
	}
	switch {
	case err != nil || state.Done:
		return state.Diverged(), executor.WrapStoreError(err)
	case len(state.Manifests) < task.Index: // An earlier step has no valid result.
		return false, state.MissingErr
	}
	// Queues keep releases apart, so this fails only for a plan that one release stored and another one started.
	if err := catalog.ValidateStep(s.Kind, s.Version, s.Params, s.Inputs); err != nil {
		return false, fmt.Errorf("worker %s cannot run the plan, since %w; run the study's file again with that release", build.GetVersion(), err)
	}

	attempt := &stepAttempt{Activities: a.Activities, heartbeater: h, executor: a.executors[s.Kind]}
	if s.Command != nil {
		attempt.executor = &a.Commands
		job, err = a.authorizeCommand(ctx, task, s)
		if err != nil {
			return false, err
		}
	}
	attempt.crashFile = newCrashFile(a.CrashDirectory, s)
	if protocol.GetQueueClass(job, s.Kind) == protocol.TrainQueue {
		attempt.cost = job.Cost
		attempt.checkpointTarget = job.GetCheckpointTarget()
	}
	log := a.Log.With(zap.String("job", job.ID()), zap.String("step", s.Kind))
	attempt.context = executor.NewStepContext(s, state, a.Store, log)
	defer attempt.context.Close()
	attempt.context.Job = job
	reporter := stepReporter{h, attempt.crashFile, &a.trainingStepCount}
	if s.Command != nil { // A command's reports are not optimizer steps.
		reporter.trainingStepCount = new(atomic.Int64)
	}
	attempt.context.Reporter = reporter
	attempt.context.CheckpointInterval = a.CheckpointInterval
	err = attempt.run(ctx)
	diverged = errors.Is(err, training.ErrDiverged)
	if err != nil && !diverged {
		return false, err
	}
	if err := attempt.context.Publish(ctx, diverged); err != nil {
		h.updateProgress(func(p *protocol.Progress) { p.RetryState.IsComputing = false }) // This attempt did not crash.
		return false, err
	}
	if !diverged {
		return false, nil
	}
	// The first manifest for a key wins, and another worker's may not have diverged. In the opposite case the next step
	// finds the divergence in its input.
	published, err := a.Store.GetManifest(context.WithoutCancel(ctx), s.Key())
	return published.Diverged, executor.WrapStoreError(err)
}

// stepReporter implements executor.Reporter.
type stepReporter struct {
	heartbeater       *heartbeater
	crashFile         crashFile
	trainingStepCount *atomic.Int64
}

func (r stepReporter) ReportProgress(completedSteps, totalSteps int, loss, stepsPerSecond float64) {
	r.trainingStepCount.Add(1)
	r.heartbeater.updateProgress(func(p *protocol.Progress) {
		p.Step, p.Total = completedSteps, totalSteps
		p.Loss = loss
		p.StepsPerSecond = stepsPerSecond
	})
}

func (r stepReporter) ReportWait(reason string) {
	r.heartbeater.updateProgress(func(p *protocol.Progress) { p.WaitReason = reason })
}

// ReportCheckpoint resets the crash count, since only crashes without progress count.
func (r stepReporter) ReportCheckpoint() { r.crashFile.remove() }
