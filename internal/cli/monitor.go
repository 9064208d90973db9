package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/worker"
)

func addMetricsFlag(cmd *cobra.Command) {
	cmd.Flags().String("metrics-address", "", "`host:port` for Prometheus's /metrics and for /healthz (default off)")
}

// startMonitor serves metrics and health until stop is called, if the settings have a metrics address.
func (a *app) startMonitor(store *artifacts.Store, probeTemporal func(context.Context) error) (stop func(), err error) {
	if a.settings.MetricsAddress == "" {
		return func() {}, nil
	}
	a.monitor, err = worker.StartMonitor(a.settings.MetricsAddress, worker.HealthProbes{
		"temporal": probeTemporal,
		"store": func(ctx context.Context) error {
			_, err := store.ListStudies(ctx)
			return err
		},
	})
	if err != nil {
		return nil, config.BadInput("cannot serve metrics (%w); give --metrics-address another port, or off", err)
	}
	a.console.printf("Metrics: http://%s/metrics", a.monitor.Address)
	return a.monitor.Close, nil
}

// probeTemporal returns nil if the external server, or the embedded server of any process, accepts a connection.
func (a *app) probeTemporal(ctx context.Context) error {
	temporal, err := a.connectTemporal(ctx)
	if err != nil {
		return err
	}
	if temporal == nil {
		return errors.New("no server is running")
	}
	temporal.Close()
	return nil
}

// checkHealth implements "worker --check". It never returns a config.InputError, whose exit code 2 is reserved in Docker
// health checks.
func (a *app) checkHealth(ctx context.Context) error {
	if a.settings.MetricsAddress == "" {
		return errors.New("--check queries a running worker's health endpoint, which is off; " +
			"give both the same ISOSWEEP_METRICS_ADDRESS, such as localhost:9464")
	}
	if err := worker.CheckHealth(ctx, a.settings.MetricsAddress); err != nil {
		return fmt.Errorf("the worker is not healthy: %w", err)
	}
	return a.print("ok\n")
}
