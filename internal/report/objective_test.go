package report

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/starter"
)

type scoreValues = map[string]float64

// newScriptResults returns a study without a dataset that has a trial of a command for each entry of validationScores.
func newScriptResults(objective config.Objective, validationScores ...scoreValues) starter.Results {
	results := starter.Results{Study: "s", SelectedOn: "validation", Objective: objective}
	for i, scores := range validationScores {
		values := param.Values{"steps": i, "layers": []any{"a b", 2.5, true}, "prompt": "two\nlines"}
		results.Trials = append(results.Trials, starter.Trial{
			ID: fmt.Sprint("id", i), Model: "script", Command: true, OmitsLatent: true, State: starter.Done, Validation: scores,
			Hyperparameters: values, Params: values, DisplayedParams: []string{"steps", "layers", "prompt"},
		})
	}
	return results
}

var boundedLoss = config.Objective{
	Score: "loss", Direction: config.Minimize, Constraints: map[string]config.Bounds{"size": {Min: new(1.0), Max: new(2.0)}},
}

func TestFormatters_ShowCustomScoresAndConstraints(t *testing.T) {
	results := newScriptResults(boundedLoss, scoreValues{"loss": 1e-7, "size": 3, "F1": 0.5}, scoreValues{"loss": 2, "size": 1})
	results.Trials[0].Feasible, results.Trials[0].ViolatedConstraints = new(false), []string{"size"}
	results.Trials[1].Feasible, results.Trials[1].Selected = new(true), true
	results.Trials[1].Test = scoreValues{"loss": 2.5}
	results.Trials[1].UnfinishedScores = []starter.UnfinishedScore{{Name: "F1", State: starter.Failed, Error: "exit 1:\n  no module"}}
	for format, expectedParts := range map[string][]string{
		"markdown": {
			"|  | method | parameters | val loss | val size | loss | val F1 | trial |\n",
			`| ! | script | steps=0 layers=\["a b",2.5,true] prompt="two\nlines" | 1e-07 | 3 | - | 0.5 | id0 |`,
			"| 2 | 1 | 2.5 | - | id1, score F1 failed |",
			"- `val loss`: a score that a command wrote (validation split; lower is better)\n",
			"- `val size`: a score that a command wrote (validation split)\n",
			"The objective is to minimize validation loss, with size from 1 to 2.", "For script, the score F1 failed: exit 1: no module.",
		},
		"latex": {`\begin{tabular}{lllrrrrl}`},
		"csv": {
			"steps,layers,param_steps,prompt,validation_F1,validation_loss,validation_size,test_loss,supervised,caveats,digest,error," +
				"feasible,violated_constraints,unfinished_scores\n",
			",false,size,\n", ",true,,\"F1 failed: exit 1:",
		},
		"json": {`"direction": "minimize"`, `"feasible": false`, `"unfinished_scores"`},
	} {
		for _, expected := range expectedParts {
			assert.Contains(t, GetFormattersByName()[format](results), expected, format)
		}
	}
	assert.NotContains(t, formatText(results), "dataset")
}

func TestNewTable_SaysWhyNothingIsSelected(t *testing.T) {
	infeasible := newScriptResults(boundedLoss, scoreValues{"loss": 1, "size": 9}, scoreValues{"loss": 2, "size": 3})
	infeasible.Trials[1].ViolatedConstraints = []string{"size"}
	testOnly := newScriptResults(boundedLoss, scoreValues{})
	testOnly.Trials[0].Test = scoreValues{"loss": 1}
	waiting := newScriptResults(boundedLoss, scoreValues{})
	waiting.Trials[0].UnfinishedScores = []starter.UnfinishedScore{{Name: "loss", State: starter.Running}}
	withoutObjective := newScriptResults(config.Objective{}, scoreValues{"loss": 1})
	withoutObjective.SelectedOn = ""
	for expected, results := range map[string]starter.Results{
		"no candidate satisfies the constraints; the nearest is id1, with size 3.":   infeasible,
		"no candidate has a validation loss for all seeds; objective can name Loss.": newScriptResults(boundedLoss, scoreValues{"Loss": 1}),
		"no candidate has a validation size":                                         newScriptResults(boundedLoss, scoreValues{"loss": 1}),
		"the command gives scores only for the test split.":                          testOnly,
		"no trial is selected yet":                                                   waiting,
		"because the study has no objective":                                         withoutObjective,
	} {
		assert.Contains(t, formatText(results), expected)
	}
}

func TestNewTable_LimitsCustomColumns(t *testing.T) {
	scores := scoreValues{"loss": 1, "size": 1}
	for i := range maxCustomScores + 3 {
		scores[fmt.Sprint("extra", i)] = 0
	}
	table := NewTable(newScriptResults(boundedLoss, scores))
	assert.Len(t, table.Columns, 2+maxCustomScores)
	assert.Contains(t, table.Notes, "The CSV and JSON formats have 3 more scores.")
}

func TestShortenParamName_DropsModelOfNestedMethodsOnly(t *testing.T) {
	for name, expected := range map[string]string{
		"guide.model": "guide", "guide.input.model": "guide.input", "input.latent": "input.latent", "mahalanobis.model": "mahalanobis.model",
	} {
		assert.Equal(t, expected, ShortenParamName(name))
	}
}
