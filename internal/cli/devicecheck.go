package cli

import (
	"context"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/worker"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// checkDevices returns an error if the work would run on this machine, and a device in the settings cannot be opened.
func (a *app) checkDevices() error {
	if !a.usesEmbeddedServer() || a.settings.Device == "auto" {
		return nil
	}
	_, err := worker.ProbeDevices(a.settings.Devices)
	return err
}

// checkGPU returns an error if the study requires a GPU, has unfinished jobs, and would run on this machine without one.
func (a *app) checkGPU(ctx context.Context, c *starter.Client, prepared *starter.Prepared) error {
	if prepared.Plan.GPU != protocol.RequireGPU || !a.usesEmbeddedServer() {
		return nil
	}
	jobs, err := c.ReadJobStatuses(ctx, prepared.Plan)
	if err != nil || (starter.Status{Plan: prepared.Plan, Jobs: jobs}).IsComplete() {
		return err
	}
	reason := a.explainMissingGPU(ctx, c)
	if reason == "" {
		return nil
	}
	return config.BadInput("%s: gpu is require, but %s; write gpu: prefer, or set ISOSWEEP_TEMPORAL_ADDRESS to a server with a GPU worker",
		prepared.Study.File, reason)
}

// explainMissingGPU returns why the worker of the embedded server has no GPU, or "" if it has one.
func (a *app) explainMissingGPU(ctx context.Context, c *starter.Client) string {
	if c.Temporal != nil { // Another process owns the server, so its worker is the only one.
		if workers, err := temporalclient.ListWorkers(ctx, c.Temporal); err == nil && len(workers) > 0 {
			if workers[0].GPU {
				return ""
			}
			return "the isosweep process that is running here uses none"
		}
	}
	switch a.settings.Device {
	case "cpu":
		return "the device setting is cpu"
	case "auto":
		if _, err := worker.ProbeDevices([]string{"cuda"}); err != nil {
			return "this machine has none that works (" + err.Error() + ")"
		}
	}
	return ""
}
