package cli

import (
	"context"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/temporalserver"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/starter"
)

// checkDetachable returns an error unless an external server or "isosweep serve" will run the study after this process exits.
func (a *app) checkDetachable() error {
	if !a.usesEmbeddedServer() || temporalserver.IsDaemonRunning(a.getServerDirectory()) {
		return nil
	}
	return config.BadInput(`--detach needs another process to do the work: start "isosweep serve" here first, ` +
		"or set ISOSWEEP_TEMPORAL_ADDRESS to a team's server")
}

// runDetached starts a submitted study, and prints its status from before the start.
func (a *app) runDetached(ctx context.Context, c *starter.Client, run *starter.Run) error {
	idle, err := run.IsIdle(ctx)
	if err != nil {
		return err
	}
	status, err := run.ReadStoredStatus(ctx)
	if err != nil {
		return err
	}
	if idle {
		a.console.printf("Nothing is left to do; isosweep results %q prints the table.", status.Plan.Study)
	} else {
		if err := a.startOnOtherProcess(ctx, c, run); err != nil {
			return err
		}
		a.console.printf("Submitted. isosweep status %q shows its progress, and running it again without --detach waits for its end.",
			status.Plan.Study)
	}
	status.Running = !idle
	headline := report.FormatHeadline(status, status.Results().Trials)
	return a.printOutput(commandOutput{headline + "\n", newDetailedStudyStatus(status)})
}

// startOnOtherProcess starts the study's workflow. It retries while "isosweep serve" is starting or taking over the server.
func (a *app) startOnOtherProcess(ctx context.Context, c *starter.Client, run *starter.Run) (err error) {
	for range wait.Backoff(ctx, temporalserver.PollInterval, temporalserver.PollInterval) {
		if c.Temporal != nil {
			if err := run.Start(ctx); err == nil || !a.usesEmbeddedServer() {
				return err
			}
			disconnect(c)
		}
		if err := a.checkDetachable(); err != nil {
			return err
		}
		c.Temporal, err = a.connectTemporal(ctx)
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
