package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/starter"
)

func TestNewTable_NotesReconstructionWorseThanReferences(t *testing.T) {
	newTrial := func(model string, alpha, mse float64) starter.Trial {
		return starter.Trial{
			Model: model, Latent: 2, State: starter.Done, Selected: alpha == 0, Hyperparameters: param.Values{"alpha": alpha},
			Test: map[string]float64{"mse": mse}, MeanMSE: 1.06, PCAMSE: 0.97,
		}
	}
	const prefix = "For ae (m=2), the test rows are reconstructed worse than by "
	for expected, trials := range map[string][]starter.Trial{
		"":                                       {newTrial("ae", 0, 0.975), newTrial("lpp", 0, 1.05)},
		prefix + "the training mean (mse 1.06).": {newTrial("ae", 0, 1.23)},
		prefix + "PCA (mse 0.97).":               {newTrial("ae", 0, 1)},
		prefix + "PCA (mse 0.9).":                {newTrial("ae", 0, 0.95), newTrial("pca", 0, 0.9)},

		prefix + "PCA (mse 0.97) in 1 of 2 candidates.":                             {newTrial("ae", 0, 0.9), newTrial("ae", 1, 1)},
		prefix + "PCA (mse 0.97) in 1 of 2 candidates, including the selected one.": {newTrial("ae", 0, 1), newTrial("ae", 1, 0.9)},
	} {
		notes := NewTable(starter.Results{SelectedOn: "validation", Trials: trials}).Notes
		notes = slices.DeleteFunc(notes, func(note string) bool { return !strings.Contains(note, "reconstructed") })
		assert.Equal(t, expected, strings.Join(notes, " "))
	}
}
