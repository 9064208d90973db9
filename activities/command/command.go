// Package command has the executor of the steps that run a user's program. docs/scripts.md describes the contract: the
// program runs in a new directory, and exchanges parameters, rows, checkpoints and results with isosweep through files.
//
// The package runs whatever step it is given. Its caller decides whether the step is authorized.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/step"
)

// pollInterval is the time between two reads of a running program's progress file.
const pollInterval = 250 * time.Millisecond

// A batch scheduler signals all processes of a job, so a program can exit, even with status 0, before the worker has noticed
// that it is being preempted. An exit therefore waits for the worker's own interruption, for up to interruptionDelay. After
// a success it waits at most 1/interruptionDelayDivisor of the program's running time.
const interruptionDelay, interruptionDelayDivisor = 500 * time.Millisecond, 10

var errTimeout = errors.New("the command's timeout expired")

// Executor implements executor.Executor for a step that has a step.Command.
type Executor struct {
	// Directory is the parent of the working directories.
	Directory   string
	Environment Environment
	// LoadDataset returns the rows of a step, which are the embeddings of its input method if it has one.
	LoadDataset func(context.Context, *executor.StepContext) (*datasets.Dataset, error)
}

// attempt is one execution of a step's program.
type attempt struct {
	*executor.StepContext
	params stepParams
	// data is nil if the study has no dataset.
	data        *datasets.Dataset
	directory   workDirectory
	watchdog    *watchdog
	log         *outputLog
	progress    *progressReader
	checkpoints *checkpointStore
}

// stepParams holds the entries of a step's Params, which isosweep sets. The program's own are in its step.Command.
type stepParams struct {
	Latent int
	// PauseBudget is the budget at which successive halving pauses the trial, or 0.
	PauseBudget int `json:"pause"`
	// ScoreName is the catalog.CommandScoreParam, or "" for a model.
	ScoreName string `json:"score"`
}

// Run implements executor.Executor.
func (e *Executor) Run(ctx context.Context, s *executor.StepContext) (err error) {
	a := &attempt{StepContext: s}
	if err := s.DecodeParams(&a.params); err != nil {
		return err
	}
	if s.Kind == catalog.CommandScoreKind {
		// A trial that diverged has no such manifest, which LoadDataset reports.
		trial, err := s.ReadInputManifest(ctx, catalog.InputKey)
		if err == nil && !trial.Diverged && trial.Outputs[catalog.EmbeddingsBlob] == "" {
			s.AddWarning("it was not computed, since the trial has no embeddings")
			return nil
		}
	}
	if s.Inputs[catalog.DataKind] != "" {
		a.data, err = e.LoadDataset(ctx, s)
		if err != nil {
			return err
		}
	}
	a.directory, err = createWorkDirectory(e.Directory)
	if err != nil {
		return fmt.Errorf("cannot create the command's working directory: %w", err)
	}
	s.AddCloseHook(a.directory.remove) // The outputs are published after Run.
	a.watchdog, err = startWatchdog(a.directory.path)
	if err != nil {
		return fmt.Errorf("cannot start the command's watchdog: %w", err)
	}
	s.AddCloseHook(a.watchdog.close)
	if err := a.prepareDirectory(ctx, e.Environment.listSecrets()); err != nil {
		return err
	}
	err = a.runProgram(ctx, e.Environment.build(a.directory.path, s.DeviceName, s.Device.Threads))
	if err == nil {
		err = a.collectResults(ctx)
	}
	if isFailure(ctx, err) {
		err = a.explainFailure(err)
	}
	return cmp.Or(err, a.log.store(ctx, s))
}

// prepareDirectory fills the working directory, and loads what the earlier attempts on the trajectory have left.
func (a *attempt) prepareDirectory(ctx context.Context, secrets []string) (err error) {
	if err := a.writeInputs(ctx); err != nil {
		return err
	}
	a.progress = newProgressReader(a.directory.joinPath(catalog.CommandProgressFile))
	a.checkpoints = &checkpointStore{step: a.StepContext, path: a.directory.joinPath(catalog.CommandCheckpointFile), progress: a.progress}
	if err := a.checkpoints.restore(ctx); err != nil {
		return err
	}
	a.log, err = loadOutputLog(ctx, a.StepContext, secrets)
	return err
}

// runProgram runs the program until it exits, ctx is done or its timeout expires. It returns nil only if the program
// exited with status 0 without being stopped. No process of the program is left when it returns.
func (a *attempt) runProgram(ctx context.Context, environment []string) error {
	programCtx, stopProgram := context.WithCancel(ctx)
	defer stopProgram()
	if timeout := a.getTimeout(); timeout > 0 {
		var cancelTimeout context.CancelFunc
		programCtx, cancelTimeout = context.WithTimeoutCause(programCtx, timeout, errTimeout)
		defer cancelTimeout()
	}
	program, err := startProcess(a.Command.Argv, a.directory.path, environment, a.log, a.watchdog)
	if err != nil {
		return err
	}
	startTime := time.Now()
	exits := make(chan processExit, 1)
	go func() { exits <- program.wait(programCtx, a.checkpoints.observeBeforeSignal) }()
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case exit := <-exits:
			return a.handleExit(ctx, exit, time.Since(startTime))
		case <-ticker.C:
		}
		if err := a.pollProgram(ctx, programCtx.Err() != nil); err != nil {
			stopProgram()
			<-exits
			return err
		}
	}
}

func (a *attempt) getTimeout() time.Duration {
	return time.Duration(a.Job.TimeoutSeconds * float64(time.Second))
}

// pollProgram reports the running program's progress, and stores its log and its checkpoint when they are due. isStopping is
// set once the program has been sent SIGTERM.
func (a *attempt) pollProgram(ctx context.Context, isStopping bool) error {
	a.progress.readNewLines()
	a.progress.report(a.Reporter)
	if !isStopping { // handleExit decides whether the last checkpoint is complete.
		a.checkpoints.observeBeforeSignal(syscall.SIGTERM) // Another process can send it at any time.
		if err := a.checkpoints.saveIfDue(ctx); err != nil {
			return err
		}
	}
	a.log.storeIfDue(ctx, a.StepContext)
	return nil
}

// handleExit stores the last checkpoint of a program that was stopped, and returns the error of runProgram.
func (a *attempt) handleExit(ctx context.Context, exit processExit, runningTime time.Duration) error {
	a.progress.readRemainingLines()
	if exit.stopCause == nil {
		delay := interruptionDelay
		if exit.err == nil {
			delay = min(delay, runningTime/interruptionDelayDivisor)
		}
		exit.stopCause = wait.For(ctx, delay)
	}
	switch {
	case exit.stopCause == nil && exit.err != nil:
		return describeExit(exit.err)
	case exit.stopCause == nil:
		a.SetValue(step.OptimizerStepsValue, float64(a.Job.Cost.Steps))
		return nil
	}
	if err := a.checkpoints.saveAfterSignal(ctx, exit.err == nil); err != nil {
		return err
	}
	if errors.Is(exit.stopCause, errTimeout) {
		return fmt.Errorf("the command was stopped after its timeout of %v; raise timeout if it needs longer", a.getTimeout())
	}
	return ctx.Err()
}
