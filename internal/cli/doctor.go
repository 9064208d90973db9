package cli

import (
	"context"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"

	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/doctor"
)

func (a *app) newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the build, settings, disk, device, store, Temporal and workers, and suggest a fix for each problem",
		Args:  cobra.NoArgs,
		// This replaces the root's hook, which would fail on an invalid setting instead of reporting it as a finding.
		PersistentPreRun: func(*cobra.Command, []string) {},
	}
	addWorkerFlags(cmd)
	return a.withJSONFlag(cmd, func(ctx context.Context, _ []string) (_ *commandOutput, err error) {
		var findings doctor.Findings
		findings.CheckBuild()
		failureCode := exitCode(exitFailed)
		a.settings, err = settings.Load(cmd.Flags())
		if err != nil {
			findings.AddError("settings", err, "correct it; docs/commands.md lists the settings")
			failureCode = exitBadInput
		} else {
			a.log = newLogger(a.console, a.settings.LogLevel)
			a.runChecks(ctx, &findings)
		}
		if ctx.Err() != nil {
			return nil, exitCode(exitInterrupted)
		}
		output := &commandOutput{findings.FormatText(), doctorDocument{Healthy: findings.IsHealthy(), Checks: findings}}
		if !findings.IsHealthy() {
			return output, failureCode
		}
		return output, nil
	})
}

// doctorDocument is the output of "doctor --json".
type doctorDocument struct {
	Healthy bool            `json:"healthy"`
	Checks  doctor.Findings `json:"checks"`
}

// runChecks opens the store and Temporal as other commands do, and continues after a failure where it can.
func (a *app) runChecks(ctx context.Context, findings *doctor.Findings) {
	findings.CheckSettings(a.settings)
	if err := a.secureHome(); err != nil {
		findings.AddError("home", err, "set ISOSWEEP_HOME to a directory that you own")
		findings.AddSkipped("store", "a home")
		findings.AddSkipped("temporal", "a home")
		return
	}
	findings.CheckHome(a.settings.Home)
	for _, name := range a.settings.Devices {
		findings.CheckDevice(name, a.settings.Worker)
	}
	var storeID string
	if store, err := a.openStore(ctx); err != nil {
		findings.AddError("store", err, "check the store's settings")
	} else {
		storeID = findings.CheckStore(ctx, a.settings, store)
	}
	temporal, err := a.connectTemporal(ctx)
	if err != nil {
		findings.AddError("temporal", err, "check the ISOSWEEP_TEMPORAL_ settings")
		findings.AddSkipped("workers", "Temporal")
		return
	}
	if temporal != nil {
		defer temporal.Close()
	}
	if a.usesEmbeddedServer() {
		findings.CheckEmbeddedServer(ctx, a.newServerLogger(), a.newSDKLogger(zapcore.FatalLevel))
		return
	}
	findings.CheckExternalServer(ctx, a.settings.Temporal, temporal)
	findings.CheckWorkers(ctx, temporal, storeID)
}
