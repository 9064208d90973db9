package html

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

func TestDescribeStudy_AveragesSeedsAndExplainsUnfinishedOnes(t *testing.T) {
	table := DescribeStudy(newHalfDoneStatus()).Table
	// The columns are val acc5, acc1, acc5, and eight more that the fixture has no scores for.
	otherCells := slices.Repeat([]string{"-"}, 8)
	const divergedText = "seed 0 diverged: training produced non-finite values after 12 steps; a lower lr may help"
	for i, expected := range []report.Row{
		{Params: "", Selected: true, Scores: append([]string{"72.00 ± 2.83", "-", "73.00 ± 2.83"}, otherCells...)},
		{
			Params: "alpha=0.01 epsilon=1", Scores: append([]string{"60.00", "-", "61.00"}, otherCells...),
			Unfinished: []report.UnfinishedSeeds{{State: starter.Pending, Text: "seed 1 not run"}},
		},
		{Params: "alpha=0.1 epsilon=1", Unfinished: []report.UnfinishedSeeds{
			{State: starter.Diverged, Text: divergedText}, {State: starter.Failed, Text: "seed 1 failed: " + markup},
		}},
		{Params: "alpha=1 epsilon=1", Unfinished: []report.UnfinishedSeeds{{State: starter.Pending, Text: "not run"}}},
	} {
		row := table.Rows[i]
		assert.Equal(t, expected, report.Row{Params: row.Params, Selected: row.Selected, Scores: row.Scores, Unfinished: row.Unfinished})
	}
	assert.Contains(t, table.Notes, "* marks the best parameters of each method and m, by validation acc5.")
	assert.Contains(t, table.Notes, "± marks the standard deviation over 2 seeds, after their mean.")
	assert.Contains(t, table.Notes, "For irae invden (m=2), no trial is selected yet.")
	const testAcc5Column = 2
	assert.Contains(t, table.Columns[testAcc5Column].Description, "5-nearest-neighbour classifier on the embedding (test split")
}

func TestDescribeStudy_AddsPaperRowsWhereTheSettingMatches(t *testing.T) {
	table := DescribeStudy(newHalfDoneStatus()).Table
	// The scores are from the paper's table 1, for Fashion-MNIST at m = 2. The paper has no validation score, so each first cell
	// is empty. They follow the selected row of ae, and the last row of irae, which has no selected row.
	const setting = "ours has 54000 training rows, not 60000"
	assert.Equal(t, []PaperRow{
		{RowIndex: 0, Label: "the paper, table 1", Scores: []string{"", "68.39", "73.03", "74.42", "75.02"}, Setting: setting},
		{RowIndex: 3, Label: "the paper, table 1", Scores: []string{"", "69.00", "74.25", "75.61", "76.55"}, Setting: setting},
	}, table.PaperRows)
	unpublished := newSubmittedStatus("latent: 5\nmethods: [{model: ae}]")
	assert.Empty(t, DescribeStudy(unpublished).Table.PaperRows, "the paper has no m = 5")
}

func TestDescribeStudy_GroupsJobsIntoGraphNodes(t *testing.T) {
	// 5 seeds × 2 latent sizes × 5 alphas × 2 epsilons are 100 trials.
	grid := "seeds: [0, 1, 2, 3, 4]\nlatent: [2, 3]\nmethods: [{model: irae, metric: invden, alpha: [1, 2, 3, 4, 5], epsilon: [1, 2]}]"
	// A line has a node's label, the indices of its dependencies, and its summary. A trial has two steps of 1.5 s each.
	formatNodes := func(status starter.Status) (lines []string) {
		for _, node := range DescribeStudy(status).Graph {
			lines = append(lines, fmt.Sprintf("%s %v %s", node.Label, node.Dependencies, node.Summary))
		}
		return lines
	}
	assert.Equal(t, []string{
		"data [] 1 of 1 done, 1 cached, 1.50s", "gmm [0] 0 of 1 done",
		"ae [0] 2 of 2 done, 1 cached, 6.00s", "irae invden [1] 1 of 6 done, 6.00s",
	}, formatNodes(newHalfDoneStatus()))
	assert.Equal(t,
		[]string{"data [] 0 of 1 done", "gmm [0] 0 of 1 done", "irae invden [1] 0 of 100 done"}, formatNodes(newSubmittedStatus(grid)))
}

func TestDescribeStudy_ListsProvenance(t *testing.T) {
	status := newHalfDoneStatus()
	provenance := DescribeStudy(status).Provenance
	assert.Subset(t, provenance.Facts, []Fact{
		{Name: "Owner", Values: []string{markup + " on desk"}},
		{Name: "Submitted", Values: []string{"2001-09-09 01:46:40 UTC (submission 1)"}}, // Unix time 1e9.
		{Name: "Hosts", Values: []string{"node7"}},
		{Name: "Build", Values: []string{"v9"}},
		{Name: "Backend", Values: []string{"go, avx2, threads 1"}},
	})
	assert.Contains(t, fmt.Sprint(provenance.Facts), "train-images", "an input file")

	job := status.Plan.Jobs[status.Plan.Trials[aeSeed1].Job]
	rowsAfterHeader := provenance.Trials[1:]
	assert.Equal(t, []string{job.ID(), "ae m=2 seed=1", "done", "node7", "2001-09-09 02:46:40 UTC", "d1ge57"}, rowsAfterHeader[aeSeed1])
}
