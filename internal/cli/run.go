package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/output"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

func (a *app) newRunCommand() *cobra.Command {
	var outputDirectory string
	var detach bool
	cmd := &cobra.Command{
		Use:   "run STUDY.yaml",
		Short: "Run or resume a study, print its table, and write results.csv, latent.png and report.html",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runStudy(cmd.Context(), args[0], outputDirectory, detach)
		},
	}
	cmd.Flags().StringVar(&outputDirectory, "out", "", "`directory` for the files (default results/NAME)")
	cmd.Flags().BoolVar(&detach, "detach", false, `submit the study to a team's workers or to "isosweep serve", and exit without waiting`)
	cmd.MarkFlagsMutuallyExclusive("detach", "out")
	a.addJSONFlag(cmd)
	addWorkerFlags(cmd)
	addDashboardFlag(cmd)
	return cmd
}

func (a *app) runStudy(ctx context.Context, studyPath, outputDirectory string, detach bool) error {
	study, err := config.LoadStudy(studyPath)
	if err != nil {
		return err
	}
	checkRunnable := a.checkDevices
	if detach {
		checkRunnable = a.checkDetachable
	}
	if err := checkRunnable(); err != nil {
		return err
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer disconnect(c)
	var prepared *starter.Prepared
	err = artifacts.RetryWhileThrottled(ctx, a.printWarning, func() (err error) {
		prepared, err = a.prepareStudy(ctx, c, study)
		if err != nil {
			return err
		}
		return a.checkGPU(ctx, c, prepared)
	})
	if err != nil {
		return err
	}
	directory := a.newStudyDirectory(cmp.Or(outputDirectory, getDefaultOutputDirectory(study.Name)), study.Name)
	directory.Inputs = []string{studyPath}
	for _, file := range prepared.Files {
		directory.Inputs = append(directory.Inputs, file.Origin)
	}
	if !detach {
		if err := directory.Check(resultsFile, pictureFile, reportFile); err != nil {
			return err
		}
	}
	var run *starter.Run
	err = c.Store.RetryWhileUnavailable(ctx, func() (err error) {
		run, err = c.Submit(ctx, prepared)
		return err
	})
	if err != nil {
		return err
	}
	if detach {
		return a.runDetached(ctx, c, run)
	}
	return a.runInForeground(ctx, c, run, study.Name, directory)
}

// runInForeground runs a submitted study with progress output, prints the table and writes the files to directory.
func (a *app) runInForeground(ctx context.Context, c *starter.Client, run *starter.Run, name string, directory output.Directory) error {
	progress := &progressPrinter{console: a.console, printedEvents: map[string]bool{}}
	status, err := a.runToCompletion(ctx, c, run, progress.printStatus)
	a.console.setLiveLines(nil)
	if ctx.Err() != nil {
		if !a.usesEmbeddedServer() || a.interruptedOnSharedServer {
			a.console.printf("Interrupted. The study continues in another process; isosweep cancel %q stops it.", name)
		} else {
			a.console.printf("Interrupted. Run the study again to resume from its checkpoints.")
		}
		return exitCode(exitInterrupted)
	}
	if err != nil {
		return err
	}
	results := status.Results()
	progress.printEvents(status, report.ListJobLabels(status.Plan, results.Trials))
	formatResults := a.getResultsFormatter("text")
	printErr := a.print(formatResults(results))
	if isBrokenPipe(printErr) { // The reader has closed the pipe, which is no failure of the study.
		printErr = nil
	}
	if err := errors.Join(printErr, a.writeOutputs(ctx, c, status, directory)); err != nil {
		return err
	}
	return getExitCode(status)
}

// runToCompletion returns the final status of a submitted study. It starts the dashboard and a server only if there is work.
func (a *app) runToCompletion(
	ctx context.Context, c *starter.Client, run *starter.Run, printStatus func(starter.Status),
) (starter.Status, error) {
	var idle bool
	var status starter.Status
	err := c.Store.RetryWhileUnavailable(ctx, func() (err error) {
		idle, err = run.IsIdle(ctx)
		if idle && err == nil {
			status, err = run.Status(ctx)
		}
		return err
	})
	if idle || err != nil {
		return status, err
	}
	observe := printStatus
	dashboard, err := a.startDashboard(c.Store)
	if err != nil {
		a.console.warnf("%v", err)
	} else if dashboard != nil {
		defer dashboard.Close()
		observe = func(status starter.Status) {
			dashboard.RecordLosses(status)
			printStatus(status)
		}
	}
	if a.usesEmbeddedServer() {
		return a.runOnEmbeddedServer(ctx, c, run, observe)
	}
	return startAndWait(ctx, run, observe)
}

// getExitCode returns the exitCode of a study that has ended, or nil for success. A diverged trial is a result, not a failure.
// Failures give exitBadInput only if all are due to bad input and no trial is done.
func getExitCode(status starter.Status) error {
	if status.GetPhase() == "cancelled" {
		return exitCode(exitInterrupted)
	}
	var hasFailure, hasOtherCause bool
	for _, job := range status.Jobs {
		switch job.State {
		case starter.Cancelled:
			return exitCode(exitInterrupted)
		case starter.Failed:
			hasFailure = true
			hasOtherCause = hasOtherCause || !job.Failure.BadInput
		}
	}
	switch {
	case !hasFailure:
		return nil
	case hasOtherCause || status.Count()[starter.Done] > 0:
		return exitCode(exitFailed)
	}
	return exitCode(exitBadInput)
}
