package cli

import (
	"context"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/worker"
)

func (a *app) newWorkerCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the jobs of the studies on a team's Temporal server, until interrupted",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if check {
				return a.checkHealth(cmd.Context())
			}
			return a.runWorker(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "query the health of the worker at the metrics address, and exit with 0 if healthy or 1")
	addWorkerFlags(cmd)
	addCommandFlags(cmd)
	addMetricsFlag(cmd)
	return cmd
}

func (a *app) runWorker(ctx context.Context) error {
	s := a.settings
	if a.usesEmbeddedServer() {
		return config.BadInput("a worker needs a Temporal server: set ISOSWEEP_TEMPORAL_ADDRESS. " +
			`On one machine, "isosweep run" does the work itself`)
	}
	if len(s.Labels) > 0 && !s.AllowsCommands {
		return config.BadInput("labels apply only to commands, which this worker would not run; add --allow-commands")
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	temporal, err := temporalclient.Dial(ctx, s.Temporal, a.newSDKLogger(zapcore.WarnLevel))
	if err != nil {
		return err
	}
	defer temporal.Close()
	stopMonitor, err := a.startMonitor(store, func(ctx context.Context) error {
		return temporalclient.ProbeNamespace(ctx, temporal, s.TemporalNamespace)
	})
	if err != nil {
		return err
	}
	defer stopMonitor()
	w, err := a.startWorker(temporal, store)
	if err != nil {
		return err
	}
	defer w.Stop()
	a.log.Info("worker ready", zap.String("build", build.GetVersion()), zap.String("algorithms", w.VersionDigest),
		zap.String("temporal", s.TemporalAddress), zap.String("device", w.Devices), zap.Int("slots", s.Slots), zap.Int("threads", s.Threads),
		zap.Bool("allow_commands", s.AllowsCommands), zap.Strings("labels", s.Labels))
	select {
	case err = <-w.FatalErrors:
	case <-ctx.Done():
		err = exitCode(exitInterrupted)
	}
	a.log.Info("stopping once running trials have saved their checkpoints")
	return err
}

// startWorker starts a worker with the settings, and adds its metrics to the monitor, if there is one.
func (a *app) startWorker(temporal client.Client, store *artifacts.Store) (*worker.Worker, error) {
	a.warnIfNoSIMD()
	w, err := worker.Start(temporal, store, a.settings, a.log)
	if err == nil && a.monitor != nil {
		a.monitor.Registry.MustRegister(w)
	}
	return w, err
}
