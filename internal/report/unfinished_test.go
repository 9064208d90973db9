package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

func TestDescribeUnfinishedTrial_GivesSavedProgress(t *testing.T) {
	for expected, trial := range map[string]starter.Trial{
		"not run":                  {State: starter.Pending},
		"paused after 1 step":      {State: starter.Pending, Steps: 1},
		"paused at a checkpoint":   {State: starter.Pending, Steps: 1, Command: true},
		"paused at epochs=3":       {State: starter.Pending, Command: true, Budget: "epochs", LastRung: &starter.RungResult{Steps: 3}},
		"running":                  {State: starter.Running, Steps: 5},
		"cancelled":                {State: starter.Cancelled},
		"cancelled after 81 steps": {State: starter.Cancelled, Steps: 81},
		"pruned after 1 step":      {State: starter.Pruned, Steps: 1, Test: map[string]float64{}},
	} {
		assert.Equal(t, expected, DescribeUnfinishedTrial(trial))
	}
}

func TestNewTable_ShowsSurvivorsAtTheirLastRung(t *testing.T) {
	newScores := func(accuracy float64) map[string]float64 { return map[string]float64{"acc5": accuracy} }
	newRung := func(accuracy float64) *starter.RungResult {
		return &starter.RungResult{Steps: 10, Validation: newScores(accuracy)}
	}
	table := NewTable(starter.Results{SelectedOn: "validation", Dataset: step.Dataset{Labelled: true}, Trials: []starter.Trial{
		{ID: "a", Model: "ae", State: starter.Pruned, Steps: 10, Validation: newScores(50)},
		{ID: "b", Model: "vae", State: starter.Running, Steps: 15, LastRung: newRung(60)},
		{ID: "c", Model: "irae", State: starter.Done, Steps: 30, Validation: newScores(90)},
		{ID: "d", Model: "irae", Seed: 1, State: starter.Pending, Steps: 12, LastRung: newRung(70)},
	}})
	survivor, halfDone := table.Rows[1], table.Rows[2]
	assert.Equal(t, "60.00", survivor.Scores[0])
	assert.Equal(t, "b running; scored after 10 steps", survivor.formatTrialCell())
	assert.Equal(t, "90.00", halfDone.Scores[0], "a final score must not be averaged with a rung's")
	assert.Equal(t, []UnfinishedSeeds{{State: starter.Pending, Text: "seed 1 paused after 12 steps"}}, halfDone.Unfinished)
}
