package cli

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

func (a *app) newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the dashboard, the embedded server and a worker until interrupted, and resume unfinished studies",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context()) },
	}
	addWorkerFlags(cmd)
	addCommandFlags(cmd)
	addDashboardFlag(cmd)
	addMetricsFlag(cmd)
	return cmd
}

func (a *app) serve(ctx context.Context) error {
	usesExternalServer := !a.usesEmbeddedServer()
	if usesExternalServer && a.settings.DashboardAddress == "" {
		return config.BadInput("with an external Temporal server, serve runs only the dashboard, which is off; " +
			"give --dashboard-address a host and a port")
	}
	if err := a.checkDevices(); err != nil {
		return err
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	if usesExternalServer { // A wrong address is an error now. The dashboard reports later outages.
		if err := a.probeTemporal(ctx); err != nil {
			return err
		}
	}
	stopMonitor, err := a.startMonitor(store, a.probeTemporal)
	if err != nil {
		return err
	}
	defer stopMonitor()
	dashboard, err := a.startDashboard(store)
	if err != nil {
		return err
	}
	if dashboard != nil {
		defer dashboard.Close()
	}
	if usesExternalServer {
		a.console.printf(`Serving only the dashboard; "isosweep worker" does the work. Ctrl-C stops it.`)
		<-ctx.Done()
	} else if err := a.serveEmbedded(ctx, store); err != nil {
		return err
	}
	return exitCode(exitInterrupted)
}

// serveEmbedded runs the embedded server and a worker until ctx ends. If another process owns the server, it waits for that
// process to exit.
func (a *app) serveEmbedded(ctx context.Context, store *artifacts.Store) error {
	a.settings.CrashDirectory = filepath.Join(a.getServerDirectory(), "running")
	task := a.withWorker(store, func(ctx context.Context, temporal client.Client) error {
		if err := a.resumeStudies(ctx, &starter.Client{Store: store, Temporal: temporal}); err != nil {
			return err
		}
		a.console.printf(`Serving; each "isosweep run" here now shares this process's slots. Ctrl-C stops it at a checkpoint.`)
		<-ctx.Done()
		return nil
	})
	return a.newCoordinator().RunDaemon(ctx, task, sync.OnceFunc(func() {
		a.console.warnf("another isosweep process is running here; this one takes over, with any unfinished study, when that ends")
	}))
}

// resumeStudies starts each study that has pending jobs and was not cancelled. Failed jobs are not retried.
func (a *app) resumeStudies(ctx context.Context, c *starter.Client) error {
	_, err := a.forEachStudy(ctx, c, func(run *starter.Run, status starter.Status) error {
		if !status.HasPendingJobs() || status.Running {
			return nil
		}
		if hasPendingCommands(status) {
			a.console.warnf(`study %q is not resumed, since its commands would come from the store; use "isosweep run" on its file`,
				status.Plan.Study)
			return nil
		}
		if err := run.Start(ctx); err != nil {
			return err
		}
		a.console.printf("Resuming %s.", report.FormatHeadline(status, status.Results().Trials))
		return nil
	})
	return err
}

// hasPendingCommands reports whether a command of the study has yet to run, now or in a later round.
func hasPendingCommands(status starter.Status) bool {
	for i, job := range status.Plan.Jobs {
		if job.IsCommand() && (status.Jobs[i].State == starter.Pending || status.Plan.HasMoreRounds()) {
			return true
		}
	}
	return false
}
