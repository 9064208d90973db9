package cli

import (
	"context"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/starter"
)

// logPollInterval is the time between two reads of a log that is being followed.
const logPollInterval = time.Second

// These match the common control sequences in a program's output, which would otherwise reach a terminal as escapes.
var (
	colorPattern          = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	carriageReturnPattern = regexp.MustCompile(`\r\n?`)
)

func (a *app) newLogsCommand() *cobra.Command {
	const summary = "Print the output of a trial whose model is a command"
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs TRIAL",
		Short: summary,
		Long:  summary + ".\nTRIAL is a tag, or the ID of a trial or a command score in any state, as \"isosweep status\" shows it.",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.printLog(cmd.Context(), args[0], follow) },
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "print new output as it arrives, until the trial has ended")
	return cmd
}

func (a *app) printLog(ctx context.Context, reference string, follow bool) error {
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	log, err := (&starter.Client{Store: store}).OpenLog(ctx, reference)
	if err != nil {
		return err
	}
	for range wait.Backoff(ctx, logPollInterval, logPollInterval) {
		hasEnded, err := log.HasEnded(ctx)
		if err != nil {
			return err
		}
		text, err := log.ReadNewOutput(ctx)
		if err != nil {
			return err
		}
		if _, escapesControls := a.dataStdout.(*escapingWriter); escapesControls {
			text = carriageReturnPattern.ReplaceAll(colorPattern.ReplaceAll(text, nil), []byte("\n"))
		}
		if _, err := a.dataStdout.Write(text); err != nil || hasEnded || !follow {
			return err
		}
	}
	return ctx.Err()
}
