package report

import (
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/starter"
)

// FormatTrainingLength returns a phrase such as " after 30 steps", or " at epochs=3" for a command with a budget.
func FormatTrainingLength(trial starter.Trial) string { return formatSteps(trial.Budget, trial.Steps) }

// formatSteps is FormatTrainingLength for stepCount units of the parameter budget, or optimizer steps if budget is "".
func formatSteps(budget string, stepCount int) string {
	if budget != "" {
		return fmt.Sprintf(" at %s=%d", budget, stepCount)
	}
	return " after " + english.Plural(stepCount, "step", "")
}

// formatSavedProgress says how much of a stopped trial's training is in the store, or returns "" if none is.
func formatSavedProgress(trial starter.Trial) string {
	switch {
	case trial.HasScores() || trial.Steps > 0 && !trial.Command:
		return FormatTrainingLength(trial)
	case trial.Steps > 0: // The progress of a command's checkpoint is unknown.
		return " at a checkpoint"
	case trial.LastRung != nil:
		return formatSteps(trial.Budget, trial.LastRung.Steps)
	}
	return ""
}

// DescribeUnfinishedTrial says why a trial is not Done, and how far it has trained.
func DescribeUnfinishedTrial(trial starter.Trial) string {
	savedProgress := formatSavedProgress(trial)
	switch state := trial.State; {
	case state == starter.Pending && savedProgress != "":
		return "paused" + savedProgress
	case state == starter.Pending:
		return "not run"
	case state == starter.Cancelled || state == starter.Pruned:
		return string(state) + savedProgress
	case state == starter.Failed:
		return "failed: " + trial.Error
	case state == starter.Diverged && trial.Command:
		return "diverged: the command or one of its dependencies gave a non-finite score or embedding"
	case state == starter.Diverged && trial.Steps == 0:
		return "diverged: the trial or one of its dependencies produced non-finite values"
	case state == starter.Diverged:
		return "diverged: training produced non-finite values" + FormatTrainingLength(trial) + "; a lower lr may help"
	}
	return string(trial.State)
}
