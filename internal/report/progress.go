package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/starter"
)

// FormatDuration formats seconds to a precision that suits an estimate: whole seconds (at least 1), whole minutes from
// 10 minutes, and tenths of a day from 48 hours.
func FormatDuration(seconds float64) string {
	if seconds >= 48*3600 {
		return fmt.Sprintf("%.1f days", seconds/86400)
	}
	duration := time.Duration(max(seconds, 1) * float64(time.Second))
	if duration >= 10*time.Minute {
		return strings.TrimSuffix(duration.Round(time.Minute).String(), "0s")
	}
	return duration.Round(time.Second).String()
}

// FormatStateCounts counts trials by state, as in "2 of 4 trials done, 2 failed".
func FormatStateCounts(trials []starter.Trial) string {
	counts := map[starter.State]int{}
	for _, trial := range trials {
		counts[trial.State]++
	}
	return fmt.Sprintf("%d of %d trials done%s", counts[starter.Done], len(trials), formatUnfinishedCounts(counts))
}

// formatUnfinishedCounts formats the non-zero counts of all states but Done, as in ", 1 running, 2 failed".
func formatUnfinishedCounts(counts map[starter.State]int) (text string) {
	states := []starter.State{starter.Running, starter.Pending, starter.Pruned, starter.Diverged, starter.Failed, starter.Cancelled}
	for _, state := range states {
		if counts[state] > 0 {
			text += fmt.Sprintf(", %d %s", counts[state], state)
		}
	}
	return text
}

// FormatHeadline returns one line with the study's name, FormatStateCounts and DescribeOutlook.
func FormatHeadline(status starter.Status, trials []starter.Trial) string {
	line := status.Plan.Study + ": " + FormatStateCounts(trials)
	if status.WaitReason != "" {
		return line + "; " + DescribeOutlook(status)
	}
	return strings.TrimSuffix(line+", "+DescribeOutlook(status), ", ")
}

// DescribeOutlook returns what the study waits for, or else its estimated remaining time, or "" if nothing is training.
func DescribeOutlook(status starter.Status) string {
	if status.WaitReason != "" {
		return "waiting for " + status.WaitReason
	}
	if trainingCount, rate := status.ComputeThroughput(); trainingCount > 0 {
		return "about " + FormatDuration(status.EstimateRemainingSeconds(trainingCount, rate)) + " left"
	}
	return ""
}

// HasProgressBar reports whether a job is training, and has reported its speed and its total number of steps.
func HasProgressBar(job starter.JobStatus) bool {
	return job.State == starter.Running && job.Progress.StepsPerSecond > 0 && job.Progress.Total > 0
}

// HasLoss reports whether the progress of the job at jobIndex has a loss. A command need not report one.
func HasLoss(status starter.Status, jobIndex int) bool {
	return !status.Plan.Jobs[jobIndex].IsCommand() || status.Jobs[jobIndex].Progress.Loss != 0
}

// DescribeActivity is DescribeState, except that a job that is training gets a progress bar.
func DescribeActivity(status starter.Status, jobIndex int) string {
	job := status.Jobs[jobIndex]
	if !HasProgressBar(job) {
		return DescribeState(status, jobIndex)
	}
	const barWidth = 16
	progress := job.Progress
	filledWidth := barWidth * progress.Step / progress.Total
	bar := strings.Repeat("#", filledWidth) + strings.Repeat(".", barWidth-filledWidth)
	remaining := FormatDuration(float64(progress.Total-progress.Step) / progress.StepsPerSecond)
	loss := ""
	if HasLoss(status, jobIndex) {
		loss = fmt.Sprintf("  loss %.4g", progress.Loss)
	}
	return fmt.Sprintf("[%s] %d/%d%s  %s left%s", bar, progress.Step, progress.Total, loss, remaining, formatWaitReason(job))
}

// DescribeState returns what the job of status at jobIndex is doing, or how it ended.
func DescribeState(status starter.Status, jobIndex int) string {
	job := status.Jobs[jobIndex]
	progress := job.Progress
	planned := status.Plan.Jobs[jobIndex]
	warnings := job.Manifests.First().Warnings
	text := string(job.State)
	switch {
	case job.State == starter.Running && planned.GetStep(job.Step).Command != nil:
		text = "running its command"
	case job.State == starter.Running:
		text = "running the " + job.Step + " step"
	case job.State == starter.Failed:
		return "failed: " + job.Failure.Cause
	case job.State == starter.Diverged && planned.IsCommand() && len(warnings) > 0: // The last one gives the cause.
		return "diverged: " + warnings[len(warnings)-1]
	case job.State == starter.Diverged && len(job.Manifests.First().Outputs) == 0: // It never trained, so it has no loss curve.
		return "diverged, because one of its dependencies diverged"
	case job.State == starter.Diverged:
		return "diverged" + formatSteps("", progress.Step) + "; a lower lr may help"
	case job.State == starter.Done:
		return text + formatMainScore(job, status.Plan.GetObjective().Score)
	case progress.Step > 0 && !planned.IsCommand(): // The progress of a command's checkpoint is unknown.
		text += fmt.Sprintf(", with %d of %s saved", progress.Step, english.Plural(progress.Total, "step", ""))
	}
	return text + formatWaitReason(job)
}

func formatWaitReason(job starter.JobStatus) string {
	if job.GetWaitReason() == "" {
		return ""
	}
	return "; waiting for " + job.GetWaitReason()
}

// formatMainScore returns a phrase such as ", val acc5 71.2" with the first of these validation scores that a finished job has:
// objectiveScore, a default score, a custom score. It returns "" for a job without scores.
func formatMainScore(job starter.JobStatus, objectiveScore string) string {
	if job.Manifests.Get(catalog.DataKind).Key != "" { // Its values count the rows of each split.
		return ""
	}
	scores := starter.ExtractSplitScores(job.MergeValues(), validationSplit)
	for _, name := range slices.Concat([]string{objectiveScore, "acc5", "trustworthiness"}, slices.Sorted(maps.Keys(scores))) {
		if score, exists := scores[name]; exists {
			return fmt.Sprintf(", val %s %.4g", name, score)
		}
	}
	return ""
}

// DescribeExecution returns the host on which a job runs or ran and, after a retry, its attempt and last failure.
func DescribeExecution(job starter.JobStatus) string {
	var parts []string
	switch progress := job.Progress; {
	case job.State == starter.Running && progress.Host != "":
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("on %s, process %d, %s", progress.Host, job.PID, progress.Device), ", "))
	case job.HasResult():
		parts = append(parts, "on "+job.Manifests.First().Host)
	}
	if job.Attempt > 1 && job.LastFailure != "" && job.LastFailure != job.GetWaitReason() {
		parts = append(parts, fmt.Sprintf("attempt %d (before: %s)", job.Attempt, job.LastFailure))
	} else if job.Attempt > 1 {
		parts = append(parts, fmt.Sprint("attempt ", job.Attempt))
	}
	return strings.Join(parts, "; ")
}

// DescribeCommandPolicy says which commands a worker runs.
func DescribeCommandPolicy(worker temporalclient.WorkerInfo) string {
	switch {
	case worker.AllowsCommands && worker.Labels != "":
		return "allowed, with labels " + worker.Labels
	case worker.AllowsCommands:
		return "allowed"
	case worker.LocalCommandsDigest != "":
		return "only its own study's"
	}
	return "not allowed"
}
