// Package executor defines the interface between the Temporal activities and the code that computes a step. An Executor
// sees a StepContext, and nothing of Temporal.
package executor

import "context"

// Executor computes one kind of step.
type Executor interface {
	// Run reads the inputs of step, and sets its outputs and values, which are published if Run returns nil. Divergence is
	// also a result: Run reports it as training.ErrDiverged. A TransientError is retried, and any other error fails the job.
	//
	// Given the same step and inputs, Run must produce the same outputs. It must return soon after ctx is done.
	Run(ctx context.Context, step *StepContext) error
}

// Func adapts a function to Executor.
type Func func(ctx context.Context, step *StepContext) error

// Run calls f.
func (f Func) Run(ctx context.Context, step *StepContext) error { return f(ctx, step) }

// Reporter receives the state of a running step.
type Reporter interface {
	// ReportProgress says that completedSteps of totalSteps optimizer steps are done.
	ReportProgress(completedSteps, totalSteps int, loss, stepsPerSecond float64)
	// ReportWait says what the step waits for, in words that complete "waiting for …". "" ends the wait.
	ReportWait(reason string)
	// ReportCheckpoint says that the step has written a checkpoint.
	ReportCheckpoint()
}
