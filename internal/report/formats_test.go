package report

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// newFinishedTrial returns one seed of a selected ae with m = 2, whose lr is at the boundary of its grid.
func newFinishedTrial(id string, seed int, validationAcc5 float64) starter.Trial {
	widths := param.Values{"widths": []int{4, 8}}
	return starter.Trial{
		ID: id, Model: "ae", Latent: 2, Seed: seed, State: starter.Done, Selected: true,
		Hyperparameters: widths, // Every parameter, which the CSV shows.
		Params:          widths, // The subset that a table shows, in the order of DisplayedParams.
		DisplayedParams: []string{"widths"},
		BoundaryParams:  []string{"lr"},
		Validation:      map[string]float64{"acc5": validationAcc5},
		Test:            map[string]float64{"mse": 0.5},
	}
}

// newResults returns a study with two finished seeds of ae, and one diverged irae. The accuracies 70 and 74 have the
// mean 72 and the sample standard deviation 2.83. The study's name has an underscore, which LaTeX must escape.
func newResults() starter.Results {
	return starter.Results{
		Study: "my_study", SelectedOn: "validation", Dataset: step.Dataset{Name: "mnist", Rows: 9, Labelled: true},
		Trials: []starter.Trial{
			newFinishedTrial("ae-seed0", 0, 70),
			newFinishedTrial("ae-seed1", 1, 74),
			{ID: "irae-seed0", Model: "irae", Metric: "identity", Latent: 2, State: starter.Diverged},
		},
	}
}

func TestFormatters_RenderTableLegendAndNotes(t *testing.T) {
	expectedPartsByFormat := map[string][]string{
		"text": {
			"my_study: 2 of 3 trials done, 1 diverged", "72.00 ± 2.83", "irae-seed0 diverged", "(not the full set)",
			"\n  acc5        accuracy (%) of a 5-nearest-neighbour classifier on the embedding (test split; higher is better)\n",
			"\n  val acc5    accuracy (%) of a 5-nearest-neighbour classifier on the embedding (validation split; higher is better)\n",
			"\n  *           the best parameters of each method and m, by validation acc5\n",
			"\n  ±           the standard deviation over 2 seeds, after their mean\n",
			"For ae (m=2), the selected trial has the lowest or highest lr tried, so a wider range may score better.",
			"For irae identity (m=2), no trial is selected, because no candidate has valid scores for all seeds.",
		},
		"markdown": {
			`| \* | ae | 2 | widths=\[4,8] | 72.00 ± 2.83 | - |`,
			"\n- `mse`: mean squared error of the reconstruction (test split; lower is better)\n",
		},
		"latex": {
			`\caption{my\_study: 2 of 3`, `$\star$ & ae & 2 & widths=[4,8] & 72.00 $\pm$ 2.83 & - &`,
			`\textbf{acc1}: accuracy (\%) of a 1-nearest-neighbour classifier`, `\textbf{$\pm$}: the standard deviation`,
		},
		"csv": {
			"id,model,metric,latent,seed,state,selected,steps,widths,validation_acc5,test_mse,supervised,caveats,digest,error\n",
			"\nae-seed1,ae,,2,1,done,true,0,\"[4,8]\",74,0.5,false,,,\n",
		},
	}
	for format, expectedParts := range expectedPartsByFormat {
		formatter := GetFormattersByName()[format]
		actual := formatter(newResults())
		for _, expected := range expectedParts {
			assert.Contains(t, actual, expected, format)
		}
	}
}

func TestFormatters_OmitLegendFromCSVAndJSON(t *testing.T) {
	const legendText = "nearest-neighbour"
	for _, format := range []string{"csv", "json"} {
		formatter := GetFormattersByName()[format]
		assert.NotContains(t, formatter(newResults()), legendText, format)
	}
}

func TestListLegendEntries_ExplainsOnlyWhatTheTableShows(t *testing.T) {
	// The dataset has no labels, so the table has no accuracy columns.
	columnTitles := []string{"m", "val trust", "trust", "cont", "geo", "mse", "distortion", "(identity)", "trial"}
	allScores := map[string]float64{
		"trustworthiness": 1, "continuity": 1, "geodesic_correlation": 1, "mse": 0, "distortion": 0, "identity_distortion": 0,
	}
	newScoredTrial := func(id string, seed int) starter.Trial {
		return starter.Trial{ID: id, Seed: seed, State: starter.Done, Selected: true, Validation: allScores, Test: allScores}
	}
	const (
		oneTrialText      = "ID of the trial, which other commands accept"
		severalTrialsText = "ID of the first seed's trial, which other commands accept; +N counts the other seeds"
	)
	for name, c := range map[string]struct {
		trials            []starter.Trial
		expectedMarks     []string
		expectedTrialText string
	}{
		"one seed without scores":      {[]starter.Trial{{ID: "pending"}}, []string{"-"}, oneTrialText},
		"one seed with every score":    {[]starter.Trial{newScoredTrial("seed0", 0)}, []string{"*"}, oneTrialText},
		"two seeds that share a trial": {[]starter.Trial{newScoredTrial("shared", 0), newScoredTrial("shared", 1)}, []string{"*"}, oneTrialText},
		"two seeds with separate trials": {
			[]starter.Trial{newScoredTrial("seed0", 0), newScoredTrial("seed1", 1)}, []string{"*", "±"}, severalTrialsText,
		},
	} {
		entries := NewTable(starter.Results{SelectedOn: "validation", Trials: c.trials}).listLegendEntries()
		var terms []string
		for _, entry := range entries {
			terms = append(terms, entry.Term)
		}
		assert.Equal(t, slices.Concat(columnTitles, c.expectedMarks), terms, name)
		assert.Contains(t, entries, LegendEntry{Term: "trial", Description: c.expectedTrialText}, name)
	}
}

func TestDescribeSelectionScore_DependsOnLabels(t *testing.T) {
	labelled := DescribeSelectionScore(starter.Results{Dataset: step.Dataset{Labelled: true}}.GetObjective())
	assert.Equal(t, "val acc5", labelled.Term)
	assert.Regexp(t, `^accuracy \(%\) of a 5-nearest-neighbour classifier`, labelled.Description)

	unlabelled := DescribeSelectionScore(starter.Results{}.GetObjective())
	assert.Equal(t, "val trustworthiness", unlabelled.Term)
	assert.Regexp(t, "^trustworthiness: ", unlabelled.Description)
}
