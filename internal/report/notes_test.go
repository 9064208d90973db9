package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

func TestNewTable_NotesTiesAndWarnings(t *testing.T) {
	notes := NewTable(starter.Results{
		SelectedOn: "validation", Dataset: step.Dataset{Labelled: true},
		Trials:   []starter.Trial{{Model: "irae", Latent: 2, State: starter.Done, Selected: true}},
		Warnings: []string{"too few rows"},
		Ties: []starter.Tie{
			{Method: "irae", Latent: 2, Trials: []string{"a", "b", "c"}, DecidedBy: "mse"},
			{Method: "irae", Latent: 3, Rung: 2, Trials: []string{"d", "e"}, DecidedBy: "order"},
			{Method: "isomap", Latent: 2, Trials: []string{"f", "g"}, DecidedBy: "trustworthiness"},
		},
	}).Notes
	assert.Subset(t, notes, []string{
		"Warning: too few rows.",
		"For irae (m=2), 3 candidates tie for the best validation acc5, and the lower validation mse decides.",
		"For irae (m=3), 2 candidates tied on validation acc5 at rung 2, " +
			"and the alphabetical order of their parameters decided which continued.",
		"For isomap (m=2), 2 candidates tie for the best validation acc5, and the higher validation trustworthiness decides.",
	})
}
