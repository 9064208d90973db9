package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/ml/training"
)

// isFailure reports whether err comes from the program, and is not a divergence, an interruption or an error of the store.
func isFailure(ctx context.Context, err error) bool {
	isFromStore := executor.IsTransient(err) || executor.IsStoreRejection(err)
	return err != nil && ctx.Err() == nil && !errors.Is(err, training.ErrDiverged) && !isFromStore
}

// describeExit converts the error of exec.Cmd.Wait to a message.
func describeExit(err error) error {
	exitErr, hasExited := errors.AsType[*exec.ExitError](err)
	if !hasExited {
		return err
	}
	status := exitErr.Sys().(syscall.WaitStatus)
	switch {
	case !status.Signaled():
		return fmt.Errorf("the command exited with status %d", status.ExitStatus())
	case status.Signal() == syscall.SIGKILL: // The activity retries an error that mentions this cause.
		return errors.New("the command was killed by signal 9, as happens when the machine runs out of memory")
	}
	return fmt.Errorf("the command was terminated by signal %d (%[1]v)", status.Signal())
}

// explainFailure adds to cause the last lines that the program printed, and how to discard a checkpoint that may be at fault.
func (a *attempt) explainFailure(cause error) error {
	if a.checkpoints.isRestored {
		cause = fmt.Errorf("%w; it had resumed from a checkpoint, which changing the key version discards", cause)
	}
	if lines := a.log.formatLastLines(); lines != "" {
		return fmt.Errorf("%w\nIts last output was:\n%s", cause, lines)
	}
	return cause
}

// describeStartError adds to an error of exec.Cmd.Start its most likely cause, given the program's name and directory.
func describeStartError(err error, program, directory string) error {
	host, _ := os.Hostname()
	err = fmt.Errorf("the command cannot start on %s: %w", host, err)
	_, statErr := os.Stat(filepath.Join(directory, program))
	switch {
	case statErr == nil && !strings.Contains(program, "/"):
		return fmt.Errorf("%w; write ./%s to run the file of that name, or name its interpreter first", err, program)
	case statErr == nil:
		return fmt.Errorf("%w; a script needs a first line such as #!/bin/sh that ends in LF, or its interpreter named first", err)
	case strings.Contains(program, " "):
		return fmt.Errorf("%w; separate the program and its arguments with commas, as in [python, train.py]", err)
	}
	return err
}
