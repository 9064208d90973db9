package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

const (
	// baseMemoryBytes is the memory of the process without any data, including the embedded server, in bytes.
	baseMemoryBytes = 250e6
	// datasetCopyCount is roughly how many copies of the rows the data step holds at its peak.
	datasetCopyCount = 6
)

// planDocument is the output of "plan --json".
type planDocument struct {
	Study string       `json:"study"`
	Jobs  []plannedJob `json:"jobs"`
	Slots int          `json:"slots"`
	// Seconds and MemoryBytes are estimates for the remaining training on Slots slots.
	Seconds     float64 `json:"seconds"`
	MemoryBytes float64 `json:"memory_bytes"`
	// Measured is true if the times are based on the study's finished trials, and false if on a typical core.
	Measured bool `json:"measured"`
	// HasMoreRounds is true if a search has unplanned rounds, which the estimates exclude.
	HasMoreRounds bool `json:"open,omitempty"`
	// HasPendingCommands is true if commands have yet to run. The estimates cover only their time, and only once some have finished.
	HasPendingCommands bool `json:"pending_commands,omitempty"`
}

type plannedJob struct {
	ID           string   `json:"id"`
	Label        string   `json:"name"`
	StepKinds    []string `json:"steps"`
	Dependencies []string `json:"needs,omitempty"`
	Cached       bool     `json:"cached"`
	// OptimizerSteps is the job's total number of optimizer steps, and SavedSteps is the number up to its last checkpoint.
	OptimizerSteps int     `json:"training_steps,omitempty"`
	SavedSteps     int     `json:"saved_steps,omitempty"`
	Seconds        float64 `json:"seconds,omitempty"`
	MemoryBytes    float64 `json:"memory_bytes,omitempty"`
}

func (a *app) newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan STUDY.yaml",
		Short: "Show a study's jobs, which of them are cached, and the estimated time and memory for the rest",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.printPlan(cmd.Context(), args[0]) },
	}
	a.addJSONFlag(cmd)
	addWorkerFlags(cmd)
	return cmd
}

func (a *app) printPlan(ctx context.Context, path string) error {
	// The heap of a large plan grows steadily, and at the default GOGC marking it takes a fifth of the command's time.
	originalGCPercent := debug.SetGCPercent(300)
	defer debug.SetGCPercent(originalGCPercent)
	study, err := config.LoadStudy(path)
	if err != nil {
		return err
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	c := &starter.Client{Store: store}
	prepared, err := a.prepareStudy(ctx, c, study)
	if err != nil {
		return err
	}
	jobs, err := c.ReadJobStatuses(ctx, prepared.Plan)
	if err != nil {
		return err
	}
	document := newPlanDocument(starter.Status{Plan: prepared.Plan, Jobs: jobs}, a.settings.Slots)
	if a.jsonOutput {
		return a.print(report.FormatJSON(document))
	}
	return a.print(document.formatText())
}

func newPlanDocument(status starter.Status, slotCount int) planDocument {
	plan := status.Plan
	_, measuredRate := status.ComputeThroughput()
	operationsPerSecond := cmp.Or(measuredRate, catalog.TypicalWorkPerSecond)
	document := planDocument{
		Study: plan.Study, Slots: slotCount, Seconds: status.EstimateRemainingSeconds(slotCount, operationsPerSecond),
		Measured: measuredRate > 0, HasMoreRounds: plan.HasMoreRounds(),
	}
	labels := report.ListJobLabels(plan, status.Results().Trials)
	remainingSeconds := status.EstimateJobSeconds(operationsPerSecond)
	var jobMemoryBytes []float64
	for i, job := range plan.Jobs {
		planned := plannedJob{
			ID: job.ID(), Label: labels[i], Cached: status.Jobs[i].HasResult(),
			OptimizerSteps: job.Cost.Steps, SavedSteps: status.Jobs[i].Progress.Step,
		}
		for _, step := range job.Steps {
			planned.StepKinds = append(planned.StepKinds, step.Kind)
		}
		for _, key := range append(slices.Clone(job.Dependencies), job.After) {
			if key != "" {
				planned.Dependencies = append(planned.Dependencies, key[:len(planned.ID)])
			}
		}
		if remainingSeconds[i] > 0 {
			planned.Seconds = remainingSeconds[i]
			planned.MemoryBytes = job.Cost.Memory
			jobMemoryBytes = append(jobMemoryBytes, job.Cost.Memory)
		}
		document.HasPendingCommands = document.HasPendingCommands || job.IsCommand() && !planned.Cached
		document.Jobs = append(document.Jobs, planned)
	}
	document.MemoryBytes = estimatePeakMemory(plan.Dataset.DataShape, jobMemoryBytes, slotCount)
	return document
}

// estimatePeakMemory returns the bytes that the process needs if the slotCount largest of jobMemoryBytes run together.
// It sorts jobMemoryBytes.
func estimatePeakMemory(dataset catalog.DataShape, jobMemoryBytes []float64, slotCount int) float64 {
	bytesPerValue := 4
	if dataset.Channels > 0 { // Pixels are stored as bytes.
		bytesPerValue = 1
	}
	total := baseMemoryBytes + datasetCopyCount*float64(dataset.Rows*dataset.Width*bytesPerValue)
	slices.Sort(jobMemoryBytes)
	for _, memory := range jobMemoryBytes[max(0, len(jobMemoryBytes)-slotCount):] {
		total += memory
	}
	return total
}

func (d planDocument) formatText() string {
	rows := [][]string{{"job", "label", "needs", "steps", "to do"}}
	cachedCount := 0
	for _, job := range d.Jobs {
		optimizerSteps := ""
		if job.OptimizerSteps > 1 {
			optimizerSteps = fmt.Sprint(job.OptimizerSteps)
		}
		if job.Cached {
			cachedCount++
		}
		rows = append(rows, []string{job.ID, job.Label, strings.Join(job.Dependencies, " "), optimizerSteps, job.formatRemainingWork()})
	}
	legend := report.FormatLegend([]report.LegendEntry{
		{Term: "label", Description: "the kind of a shared job; " + trialLabelHelp},
		{Term: "needs", Description: "the jobs that must finish first"},
		{Term: "steps", Description: "the number of training steps"},
		{Term: "to do", Description: "what the job runs, with its estimated training time and memory; " + stepKindsHelp},
	})
	summary := fmt.Sprintf("%s: %d of %d jobs are cached.", d.Study, cachedCount, len(d.Jobs))
	if d.Seconds > 0 {
		basis := "on typical cores"
		if d.Measured {
			basis = "at the speed of this study's finished trials"
		}
		summary += fmt.Sprintf(" With --slots %d the rest trains for about %s %s, in about %s of memory.",
			d.Slots, report.FormatDuration(d.Seconds), basis, formatBytes(int64(d.MemoryBytes)))
	}
	if d.HasPendingCommands {
		summary += " A command's time is estimated only from its finished trials, and its memory not at all."
	}
	if d.HasMoreRounds {
		summary += " These are the search's rounds so far; its scores decide what the later ones add."
	}
	return report.AlignColumns(rows) + legend + "\n" + summary + "\n"
}

func (j plannedJob) formatRemainingWork() string {
	if j.Cached {
		return "cached"
	}
	text := strings.Join(j.StepKinds, ", ")
	if j.Seconds > 0 {
		text += ": " + report.FormatDuration(j.Seconds)
		if j.MemoryBytes > 0 {
			text += ", " + formatBytes(int64(j.MemoryBytes))
		}
		if j.SavedSteps > 0 {
			text += fmt.Sprintf(", from step %d", j.SavedSteps)
		}
	}
	return text
}
