package workflows

import (
	"errors"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// launchJob starts a coroutine that waits for the job's dependencies, runs the job, and records its failure, if any.
func (s *study) launchJob(ctx workflow.Context, job step.Job) {
	if s.activeJobs[job.Key] {
		return
	}
	route := s.Submission.Route
	route.Priority = getPriority(len(s.activeJobs))
	if route.Grant.CommandsDigest != "" {
		route.Grant.Plan = s.Submission.Plan
	}
	s.activeJobs[job.Key] = true
	if _, isInFlight := s.InFlight[job.Key]; !isInFlight {
		s.InFlight[job.Key] = false
	}
	workflow.Go(ctx, func(ctx workflow.Context) {
		defer delete(s.activeJobs, job.Key)
		isActive := func(key string) bool { return s.activeJobs[key] }
		hasFailed := func(key string) bool { return s.failedJobs[key] }
		// Await fails only if ctx is cancelled, and runJob then starts nothing.
		_ = workflow.Await(ctx, func() bool { return !isActive(job.After) && !slices.ContainsFunc(job.Dependencies, isActive) })
		if slices.ContainsFunc(job.Dependencies, hasFailed) {
			s.failedJobs[job.Key] = true
		} else if err := s.runJob(ctx, job, route); err != nil && ctx.Err() == nil {
			s.recordFailure(ctx, job, err)
		}
		// After a cancellation the job stays in InFlight, so that stopJobs releases it.
		if ctx.Err() == nil {
			s.forgetJob(job.Key)
		}
	})
}

// getPriority returns the Temporal priority, from 1 (highest) to 4, of a job that has activeJobCount jobs of its study
// ahead of it. The first jobs of a new study thus overtake the backlog of a large one, on a server with default settings.
func getPriority(activeJobCount int) int {
	level, _ := slices.BinarySearch([]int{4, 12, 36}, activeJobCount+1)
	return 1 + level
}

// runJob runs job as a child workflow. If a workflow with that ID is already running, for any study, runJob waits for it,
// and then starts the job unless it has a result. A job without Steps was in flight before the study continued as new.
func (s *study) runJob(ctx workflow.Context, job step.Job, route protocol.Route) error {
	key := job.Key
	mayBeRunning := job.Steps == nil
	for ctx.Err() == nil {
		if mayBeRunning {
			var unfinished step.Job
			request := protocol.JoinRequest{Plan: s.Submission.Plan, Key: key, Route: route, StartedByCaller: s.InFlight[key]}
			err := workflow.ExecuteActivity(ctx, protocol.JoinActivity, request).Get(ctx, &unfinished)
			if err != nil || unfinished.Steps == nil {
				return err
			}
			job = unfinished
		}
		err := s.runChildWorkflow(ctx, job, route)
		mayBeRunning = temporal.IsWorkflowExecutionAlreadyStartedError(err)
		// If another study cancelled the job, this one starts it again.
		if !mayBeRunning && !temporal.IsCanceledError(err) {
			return err
		}
	}
	return ctx.Err()
}

func (s *study) runChildWorkflow(ctx workflow.Context, job step.Job, route protocol.Route) error {
	lockKey := job.LockKey() //workflowcheck:ignore It hashes JSON with sorted keys, so map order cannot affect it.
	if lockKey != job.Key {
		s.LockKeys[job.Key] = lockKey
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          route.WorkflowID(lockKey),
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_ABANDON,
		WaitForCancellation: true,
	})
	s.InFlight[job.Key] = true
	err := workflow.ExecuteChildWorkflow(ctx, Job, job, route).Get(ctx, nil)
	s.InFlight[job.Key] = false
	return err
}

func (s *study) forgetJob(key string) {
	delete(s.InFlight, key)
	delete(s.LockKeys, key)
}

// recordFailure stores the cause of a job's failure, unless another pass over the plan can repair it.
func (s *study) recordFailure(ctx workflow.Context, job step.Job, err error) {
	s.failedJobs[job.Key] = true
	if s.isRepairable(err) {
		s.HasMissingInput = true
		return
	}
	report := protocol.FailureReport{Submission: s.Submission, Key: job.Key, Cause: err.Error()}
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		report.Cause = cause.Message()
		report.BadInput = cause.Type() == protocol.BadInputError
	}
	if err := workflow.ExecuteActivity(ctx, protocol.FailureActivity, report).Get(ctx, nil); err != nil {
		s.err = err
	}
}

// isRepairable reports whether err is about a missing input, and the study has a pass left in which to rebuild that.
func (s *study) isRepairable(err error) bool {
	cause, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && cause.Type() == protocol.MissingInputError && s.RepairCount < maxRepairs
}
