package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/workflows/protocol"
)

func (a *app) newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show the state of each job of a study, or list all studies and workers",
		Args:  cobra.MaximumNArgs(1),
	}
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		c, err := a.connectWithOptionalTemporal(ctx)
		if err != nil {
			return nil, err
		}
		defer disconnect(c)
		if len(args) == 0 {
			return a.listStudiesAndWorkers(ctx, c)
		}
		status, err := c.ReadStatus(ctx, args[0])
		if err != nil {
			return nil, err
		}
		if a.jsonOutput { // Both forms are slow to build for a large study.
			return &commandOutput{document: newDetailedStudyStatus(status)}, nil
		}
		return &commandOutput{text: formatStudyStatus(status)}, nil
	})
}

func formatStudyStatus(status starter.Status) string {
	results := status.Results()
	trials := results.Trials
	trialsByJob := map[int]starter.Trial{}
	for i, trial := range trials {
		trialsByJob[status.Plan.Trials[i].Job] = trial
	}
	rows := [][]string{{"job", "label", "state"}}
	for i, label := range report.ListJobLabels(status.Plan, trials) {
		state := strings.TrimSpace(report.DescribeActivity(status, i) + "  " + report.DescribeExecution(status.Jobs[i]))
		trial := trialsByJob[i]
		if trial.State == starter.Pruned {
			state = string(starter.Pruned) + strings.TrimPrefix(state, string(starter.Done))
		}
		if trial.IsInfeasible() {
			state += "; infeasible (" + strings.Join(trial.ViolatedConstraints, ", ") + ")"
		}
		rows = append(rows, []string{status.Plan.Jobs[i].ID(), label, strings.ReplaceAll(state, "\n", " ")})
	}
	submission := status.Submission
	heading := fmt.Sprintf("%s\nIt is %s. %s submitted it from %s on %s at %s.\n", report.FormatHeadline(status, trials), status.GetPhase(),
		submission.Owner, submission.File, submission.Host, formatLocalTime(submission.Time))
	if len(status.Plan.Objective.ListScores()) > 0 && results.SelectedOn != "" {
		heading += "The objective is to " + report.DescribeObjective(results.Objective, results.SelectedOn) + ".\n"
	}
	legend := []report.LegendEntry{{Term: "label", Description: "the kind of a shared job; " + trialLabelHelp}}
	if !results.HasDataset() {
		legend[0].Description = "the model, parameters and seed of a trial"
	}
	if results.SelectedOn != "" {
		legend = append(legend, report.DescribeSelectionScore(results.Objective))
	}
	return heading + "\n" + report.AlignColumns(rows) + report.FormatLegend(legend)
}

func (a *app) listStudiesAndWorkers(ctx context.Context, c *starter.Client) (*commandOutput, error) {
	studies := []studyStatus{}
	rows := [][]string{{"study", "state", "trials", "owner", "submitted"}}
	studyCount, err := a.forEachStudy(ctx, c, func(_ *starter.Run, status starter.Status) error {
		study := newStudyStatus(status)
		studies = append(studies, study)
		rows = append(rows, []string{
			study.Study, study.State, report.FormatStateCounts(status.Results().Trials), study.Owner, formatLocalTime(study.Submitted),
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	text := report.AlignColumns(rows)
	if studyCount == 0 {
		text = "The store has no studies yet.\n"
	}
	workers := temporalclient.WorkerList{}
	if c.Temporal != nil {
		storeID, err := c.Store.LookupID(ctx)
		if err != nil {
			return nil, err
		}
		allWorkers, err := temporalclient.ListWorkers(ctx, c.Temporal)
		if err != nil {
			return nil, fmt.Errorf("the Temporal server: %w", err)
		}
		workers = allWorkers.FilterActive()
		text += "\n" + formatWorkerTable(workers, storeID)
	}
	return &commandOutput{text, map[string]any{"studies": studies, "workers": workers}}, nil
}

func formatWorkerTable(workers temporalclient.WorkerList, storeID string) string {
	if len(workers) == 0 {
		return "No worker is running; \"isosweep worker\" starts one.\n"
	}
	rows := [][]string{{"worker", "process", "devices", "slots", "commands", "algorithms"}}
	for _, worker := range workers {
		compatibility := worker.VersionDigest
		if worker.VersionDigest != protocol.VersionDigest() {
			compatibility += ", not this release's " + protocol.VersionDigest()
		}
		if worker.StoreError != "" {
			compatibility += "; takes no work: " + worker.StoreError
		} else if worker.StoreID != storeID {
			compatibility += "; takes no work: it uses another store"
		}
		rows = append(rows, []string{
			worker.Host, strconv.Itoa(worker.PID), worker.Devices, strconv.Itoa(worker.Slots), report.DescribeCommandPolicy(worker), compatibility,
		})
	}
	return report.AlignColumns(rows) + report.FormatLegend([]report.LegendEntry{
		{Term: "worker, process", Description: "its host name and process ID"},
		{Term: "slots", Description: "the number of trials that it trains at a time"},
		{Term: "commands", Description: "whether it runs the scripts that studies define; see --allow-commands"},
		{Term: "algorithms", Description: "a digest of its algorithm versions; it runs steps only for clients with the same digest"},
	})
}
