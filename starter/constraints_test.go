package starter

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/step"
)

// selectUnder applies objective to trials as Status.Results does.
func selectUnder(objective config.Objective, trials ...Trial) Results {
	r := Results{SelectedOn: "validation", Dataset: step.Dataset{Labelled: true}, Objective: objective, Trials: trials}
	r.markFeasibility()
	r.selectWinners()
	r.checkScoreSpaces()
	return r
}

var accuracyUnderBound = config.Objective{
	Score: "acc5", Direction: config.Maximize, Constraints: map[string]config.Bounds{"distortion": {Max: new(0.5)}},
}

func TestSelectWinners_PicksBestFeasibleMean(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	emptyCount := 0
	for range 200 {
		var trials []Trial
		expectedID, bestSum := "", 0.0
		for alpha := range 3 {
			// Both seeds' test distortions are negative, and so within the bound.
			first := scoreValues{"acc5": rng.Float64(), "distortion": rng.Float64()}
			second := scoreValues{"acc5": rng.Float64(), "distortion": rng.Float64()}
			trials = append(trials, newScoredTrial(float64(alpha), 0, first), newScoredTrial(float64(alpha), 1, second))
			if sum := first["acc5"] + second["acc5"]; first["distortion"]+second["distortion"] <= 1 && sum > bestSum {
				expectedID, bestSum = trials[2*alpha].ID, sum
			}
		}
		for _, trial := range selectUnder(accuracyUnderBound, trials...).Trials {
			assert.Equal(t, trial.ID == expectedID, trial.Selected)
			assert.False(t, trial.Selected && trial.IsInfeasible())
		}
		if expectedID == "" {
			emptyCount++
		}
	}
	assert.Positive(t, emptyCount, "studies without a feasible candidate")
}

func TestMarkFeasibility_WaitsOnlyForUnfinishedScores(t *testing.T) {
	for state, expected := range map[State]*bool{Pending: nil, Running: nil, Failed: new(false), Diverged: new(false)} {
		trial := newScoredTrial(1, 0, scoreValues{"acc5": 90})
		trial.UnfinishedScores = []UnfinishedScore{{Name: "size", State: state}}
		actual := selectUnder(config.Objective{Constraints: map[string]config.Bounds{"size": {Min: new(1.0)}}}, trial).Trials[0]
		assert.Equal(t, expected, actual.Feasible, state)
		assert.False(t, actual.Selected, state)
	}
}

func TestSelectWinners_RecordsNoTieWithInfeasibleCandidate(t *testing.T) {
	trials := []Trial{
		newScoredTrial(1, 0, scoreValues{"acc5": 90, "distortion": 0.9, "mse": 1}),
		newScoredTrial(2, 0, scoreValues{"acc5": 90, "distortion": 0.1, "mse": 3}),
	}
	assert.Empty(t, selectUnder(accuracyUnderBound, slices.Clone(trials)...).Ties)
	trials = append(trials, newScoredTrial(3, 0, scoreValues{"acc5": 90, "distortion": 0.2, "mse": 2}))
	assert.Equal(t, []Tie{{Method: "irae", Latent: 2, Trials: []string{"3", "2"}, DecidedBy: "mse"}},
		selectUnder(accuracyUnderBound, trials...).Ties)
}

func TestCheckScoreSpaces_WarnsIfInputsDiffer(t *testing.T) {
	plain, chained := newScoredTrial(1, 0, scoreValues{"mse": 1}), newScoredTrial(2, 0, scoreValues{"mse": 2})
	chained.Hyperparameters["input.model"] = "pca"
	minimizeError := config.Objective{Score: "mse", Direction: config.Minimize}
	assert.Regexp(t, "ranked by values of mse from different spaces", selectUnder(minimizeError, plain, chained).Warnings)
	assert.Empty(t, selectUnder(config.Objective{}, plain, chained).Warnings)
	plain.Hyperparameters["input.model"] = "pca"
	assert.Empty(t, selectUnder(minimizeError, plain, chained).Warnings)
}

func TestCheckValidationRows_NamesOnlyAnAccuracyObjective(t *testing.T) {
	for score, expected := range map[string]string{"acc1": "apart: one row changes val acc1 by 2.00; raise", "mse": "apart; raise"} {
		r := selectUnder(config.Objective{}.WithDefaultScore(score), newTrial(1, 0, 0), newTrial(2, 0, 0))
		r.checkValidationRows(50)
		assert.Regexp(t, expected, r.Warnings)
	}
}
