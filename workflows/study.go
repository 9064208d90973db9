// Package workflows holds the two Temporal workflows: Study runs the jobs of a plan, and Job runs the steps of a job.
// Neither knows what a step computes.
package workflows

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

const (
	// SubmitSignal carries a protocol.Submission. One with a higher Number replaces the current one: jobs that are in both
	// plans keep running, and the others are cancelled.
	SubmitSignal = "submit"
	// LaunchStateQuery returns a LaunchState.
	LaunchStateQuery = "position"
)

const (
	// maxActiveJobs is the number of active jobs at which a study stops requesting pages.
	maxActiveJobs = 128
	// maxHistoryLength is the number of history events at which a study continues as new.
	maxHistoryLength = 4000
	// maxRepairs is the number of extra passes over a plan in which a study rebuilds missing results.
	maxRepairs = 3
	// releaseTimeout is how long a study waits for a job that it has cancelled.
	releaseTimeout = 25 * time.Second
)

// StudyState is the input of Study, and all that it carries over when it continues as new.
type StudyState struct {
	Submission protocol.Submission `json:"Submission"`
	// Next is the index of the first job of the plan that no page has covered.
	Next int `json:"Next"`
	// InFlight has the key of each launched job that has not ended. The value is true if this study started its workflow.
	InFlight map[string]bool `json:"InFlight"`
	// LockKeys maps a key of InFlight to the job's LockKey, where the two differ.
	LockKeys map[string]string `json:"LockKeys,omitempty"`
	// HasMissingInput is set if a job found an input missing or corrupt, so that another pass over the plan must follow.
	HasMissingInput bool `json:"Lost"`
	// RepairCount is the number of such passes so far.
	RepairCount int `json:"Repairs"`
}

// LaunchState is the part of StudyState that clients need, with the submission's number and the sorted keys of InFlight.
type LaunchState struct {
	Submission int      `json:"Submission"`
	Next       int      `json:"Next"`
	InFlight   []string `json:"InFlight"`
}

// study is one run of the Study workflow.
type study struct {
	StudyState
	latestSubmission protocol.Submission
	// activeJobs has the keys of InFlight for which this run has a coroutine.
	activeJobs map[string]bool
	failedJobs map[string]bool
	// err is the error of a control activity, which fails the workflow.
	err error
}

// Study runs every job of a plan until it has a result or a recorded failure. A failure stops only the jobs that depend on
// it. A search then continues with the plan of its next round.
func Study(ctx workflow.Context, state StudyState) error {
	s := &study{StudyState: state, latestSubmission: state.Submission, activeJobs: map[string]bool{}, failedJobs: map[string]bool{}}
	if s.InFlight == nil {
		s.InFlight = map[string]bool{}
	}
	if s.LockKeys == nil {
		s.LockKeys = map[string]string{}
	}
	ctx = workflow.WithActivityOptions(ctx, newActivityOptions(s.Submission.Route.Queue(protocol.ControlQueue)))
	if err := workflow.SetQueryHandler(ctx, LaunchStateQuery, s.getLaunchState); err != nil {
		return err
	}
	s.startSignalHandler(ctx)

	isPassComplete := s.launchPendingJobs(ctx) && s.waitUntil(ctx, func() bool { return len(s.activeJobs) == 0 })
	var nextPlan string
	if isPassComplete && !s.HasMissingInput {
		nextPlan = s.advanceRound(ctx)
	}
	if ctx.Err() != nil {
		s.stopJobs(ctx)
	}
	s.drainSignals(ctx)
	switch {
	case s.isSuperseded():
		s.StudyState = StudyState{Submission: s.latestSubmission, InFlight: s.InFlight, LockKeys: s.LockKeys}
	case ctx.Err() != nil:
		return ctx.Err()
	case s.err != nil:
		return s.err
	case nextPlan != "":
		s.Submission.Plan = nextPlan
		s.RepairCount = 0
	case isPassComplete && s.HasMissingInput:
		s.StudyState = StudyState{Submission: s.Submission, RepairCount: s.RepairCount + 1}
	case isPassComplete:
		return nil
	}
	return workflow.NewContinueAsNewError(ctx, Study, s.StudyState)
}

// launchPendingJobs launches the plan's unfinished jobs, a page at a time. It returns false if this run has to end first.
func (s *study) launchPendingJobs(ctx workflow.Context) bool {
	inheritedKeys := s.listInFlightKeys()
	for {
		var page protocol.Page
		request := protocol.PageRequest{Submission: s.Submission, From: s.Next, InFlightKeys: inheritedKeys}
		if err := workflow.ExecuteActivity(ctx, protocol.PendingActivity, request).Get(ctx, &page); err != nil {
			s.err = err
			return false
		}
		s.releaseJobs(ctx, page.DroppedKeys)
		for _, key := range inheritedKeys {
			if !slices.ContainsFunc(page.Jobs, func(job step.Job) bool { return job.Key == key }) {
				s.forgetJob(key)
			}
		}
		inheritedKeys = nil
		for _, job := range page.Jobs {
			s.launchJob(ctx, job)
		}
		s.Next = page.Next
		if !page.HasMore {
			return true
		}
		if !s.waitUntil(ctx, func() bool { return len(s.activeJobs) < maxActiveJobs }) {
			return false
		}
	}
}

// advanceRound returns the digest of the plan of a search's next round, or "" if there is none.
func (s *study) advanceRound(ctx workflow.Context) (nextPlan string) {
	err := workflow.ExecuteActivity(ctx, protocol.AdvanceActivity, s.Submission).Get(ctx, &nextPlan)
	if s.isRepairable(err) {
		s.HasMissingInput = true
	} else {
		s.err = err
	}
	return nextPlan
}

// waitUntil blocks until condition holds. It returns false if this run has to end first.
func (s *study) waitUntil(ctx workflow.Context, condition func() bool) bool {
	mustEnd := func() bool {
		return ctx.Err() != nil || s.err != nil || s.isSuperseded() || workflow.GetInfo(ctx).GetCurrentHistoryLength() > maxHistoryLength
	}
	err := workflow.Await(ctx, func() bool { return condition() || mustEnd() })
	return err == nil && !mustEnd()
}

// stopJobs runs after a cancellation. It waits for the jobs that this study started to write their checkpoints.
func (s *study) stopJobs(ctx workflow.Context) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	_ = workflow.Await(ctx, func() bool { return len(s.activeJobs) == 0 }) // A disconnected context is never cancelled.
	s.releaseJobs(ctx, s.listInFlightKeys())
}

// releaseJobs removes keys from InFlight, and cancels the workflows that this study started for them. It waits for their
// checkpoints, from which a longer run may resume. Another study that needs such a job starts it again.
func (s *study) releaseJobs(ctx workflow.Context, keys []string) {
	var futures []workflow.Future
	ctx = workflow.WithScheduleToCloseTimeout(ctx, releaseTimeout)
	for _, key := range keys {
		if s.InFlight[key] {
			id := s.Submission.Route.WorkflowID(cmp.Or(s.LockKeys[key], key))
			workflow.RequestCancelExternalWorkflow(ctx, id, "") // It fails only if the job has already ended.
			futures = append(futures, workflow.ExecuteActivity(ctx, protocol.AwaitActivity, id))
		}
		s.forgetJob(key)
	}
	for _, future := range futures {
		_ = future.Get(ctx, nil) // After releaseTimeout the study continues without the checkpoint.
	}
}

// startSignalHandler starts a coroutine that calls drainSignals for each SubmitSignal, until ctx is cancelled.
func (s *study) startSignalHandler(ctx workflow.Context) {
	workflow.Go(ctx, func(ctx workflow.Context) {
		hasSignal := func() bool { return workflow.GetSignalChannel(ctx, SubmitSignal).Len() > 0 }
		for {
			if err := workflow.Await(ctx, hasSignal); err != nil {
				return
			}
			s.drainSignals(ctx)
		}
	})
}

// drainSignals updates latestSubmission from the signals that have arrived.
func (s *study) drainSignals(ctx workflow.Context) {
	signals := workflow.GetSignalChannel(ctx, SubmitSignal)
	for {
		var submission protocol.Submission
		if !signals.ReceiveAsync(&submission) {
			return
		}
		if submission.Number > s.latestSubmission.Number {
			s.latestSubmission = submission
		}
	}
}

func (s *study) isSuperseded() bool { return s.latestSubmission.Number != s.Submission.Number }

func (s *study) listInFlightKeys() []string {
	return slices.Sorted(maps.Keys(s.InFlight)) //workflowcheck:ignore The keys are sorted.
}

func (s *study) getLaunchState() (LaunchState, error) {
	return LaunchState{Submission: s.Submission.Number, Next: s.Next, InFlight: s.listInFlightKeys()}, nil
}
