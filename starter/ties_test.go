package starter

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
)

type scoreValues = map[string]float64

// newScoredTrial returns a finished trial whose ID is its alpha. Its test scores rank in the opposite order.
func newScoredTrial(alpha float64, seed int, validation scoreValues) Trial {
	t := newTrial(alpha, seed, 0)
	t.ID = fmt.Sprint(alpha)
	t.Validation, t.Test = validation, scoreValues{}
	for name, value := range validation {
		t.Test[name] = -value
	}
	return t
}

// Candidates with equal acc5 are ranked by lower mse, then by higher trustworthiness, and then by their order.
func TestSelectWinners_BreaksTies(t *testing.T) {
	tiedOnAccuracy := []Trial{
		newScoredTrial(2, 0, scoreValues{"acc5": 90, "mse": 0.1}),
		newScoredTrial(10, 0, scoreValues{"acc5": 90, "mse": 0.3}),
		newScoredTrial(30, 0, scoreValues{"acc5": 90, "mse": 0.5}),
	}
	for _, c := range []struct {
		name, split    string
		trials         []Trial
		expectedWinner string
		expectedTies   []Tie
	}{
		{"lower mse", "validation", tiedOnAccuracy, "2", []Tie{{Trials: []string{"2", "10", "30"}, DecidedBy: "mse"}}},
		{"select: test", "test", tiedOnAccuracy, "30", []Tie{{Trials: []string{"30", "10", "2"}, DecidedBy: "mse"}}},
		{"no tie", "validation", append(tiedOnAccuracy, newScoredTrial(5, 0, scoreValues{"acc5": 90.001, "mse": 9})), "5", nil},
		// In floating point, the mean of 0.1 and 0.2 is slightly above 0.15.
		{"rounding error in means", "validation", []Trial{
			newScoredTrial(1, 0, scoreValues{"acc5": 0.1, "mse": 2}), newScoredTrial(1, 1, scoreValues{"acc5": 0.2, "mse": 2}),
			newScoredTrial(2, 0, scoreValues{"acc5": 0.15, "mse": 1}), newScoredTrial(2, 1, scoreValues{"acc5": 0.15, "mse": 1}),
		}, "2", []Tie{{Trials: []string{"2", "1"}, DecidedBy: "mse"}}},
		{"no mse", "validation", []Trial{
			newScoredTrial(1, 0, scoreValues{"acc5": 90, "trustworthiness": 0.8}),
			newScoredTrial(2, 0, scoreValues{"acc5": 90, "trustworthiness": 0.9}),
		}, "2", []Tie{{Trials: []string{"2", "1"}, DecidedBy: "trustworthiness"}}},
		{"one lacks mse", "validation", []Trial{
			newScoredTrial(1, 0, scoreValues{"acc5": 90}), newScoredTrial(2, 0, scoreValues{"acc5": 90, "mse": 1}),
		}, "2", []Tie{{Trials: []string{"2", "1"}, DecidedBy: "mse"}}},
		{"equal in all scores", "validation", []Trial{
			newScoredTrial(1, 0, scoreValues{"acc5": 90, "mse": 1}), newScoredTrial(2, 0, scoreValues{"acc5": 90, "mse": 1}),
		}, "1", []Tie{{Trials: []string{"1", "2"}, DecidedBy: "order"}}},
	} {
		for i := range c.expectedTies {
			c.expectedTies[i].Method, c.expectedTies[i].Latent = "irae", 2
		}
		rng := rand.New(rand.NewPCG(1, 2))
		for range 10 {
			r := Results{Dataset: step.Dataset{Labelled: true}, SelectedOn: c.split, Trials: slices.Clone(c.trials)}
			rng.Shuffle(len(r.Trials), func(i, j int) { r.Trials[i], r.Trials[j] = r.Trials[j], r.Trials[i] })
			r.selectWinners()
			for _, trial := range r.Trials {
				assert.Equal(t, trial.ID == c.expectedWinner, trial.Selected, "%s: trial %s", c.name, trial.ID)
			}
			assert.Equal(t, c.expectedTies, r.Ties, c.name)
		}
	}
}

// newDoneStatus returns the status of a plan with one finished job for each of values. A job's ID is its index, and every
// job reads the job at dataIndex as its data step.
func newDoneStatus(trials []step.Trial, dataIndex int, values ...scoreValues) Status {
	formatKey := func(index int) string { return fmt.Sprintf("%012d", index) }
	status := Status{Plan: &step.Plan{SelectionSplit: "validation", Dataset: step.Dataset{Labelled: true}, Trials: trials}}
	for i := range values {
		steps := []step.Step{{Inputs: map[string]string{catalog.DataKind: formatKey(dataIndex)}}}
		manifests := jobstate.Manifests{{Kind: catalog.ScoreKind, Manifest: artifacts.Manifest{Values: values[i]}}}
		status.Plan.Jobs = append(status.Plan.Jobs, step.Job{Key: formatKey(i), Steps: steps})
		status.Jobs = append(status.Jobs, JobStatus{State: Done, Manifests: manifests})
	}
	return status
}

func newAlphaSpec(alpha float64) catalog.TrialSpec {
	return catalog.TrialSpec{Model: "irae", Latent: 2, Values: param.Values{"alpha": alpha}}
}

func TestResults_ReportsTiesAtHalvingRungs(t *testing.T) {
	// Alpha 2 survives the first rung, where it ties with alpha 10 on acc5. If the survivor has the higher mse, only the order
	// can have decided.
	for survivorMSE, expectedCriterion := range map[float64]string{0.1: "mse", 0.9: "order"} {
		status := newDoneStatus([]step.Trial{
			{Spec: newAlphaSpec(2), Job: 4, Rungs: []int{1}},
			{Spec: newAlphaSpec(10), Job: 2, Paused: true, Pruned: true},
			{Spec: newAlphaSpec(30), Job: 3, Paused: true, Pruned: true},
		}, 0, /* dataIndex */
			nil, // Job 0: the data.
			scoreValues{"validation.acc5": 90, "validation.mse": survivorMSE}, // Job 1: alpha 2 at the rung.
			scoreValues{"validation.acc5": 90, "validation.mse": 0.5},         // Job 2: alpha 10.
			scoreValues{"validation.acc5": 80, "validation.mse": 0.01},        // Job 3: alpha 30.
			scoreValues{"validation.acc5": 95, "validation.mse": 0.05},        // Job 4: alpha 2 at the end.
		)
		status.Plan.Search = &step.Search{Strategy: config.Halving, Rungs: 3, Round: 1}
		expected := Tie{Method: "irae", Latent: 2, Rung: 1, Trials: []string{"000000000004", "000000000002"}, DecidedBy: expectedCriterion}
		assert.Equal(t, []Tie{expected}, status.Results().Ties)
	}
}

func TestResults_KeepsTheLastRungOfAnUnfinishedSurvivor(t *testing.T) {
	status := newDoneStatus([]step.Trial{{Spec: newAlphaSpec(2), Job: 3, Rungs: []int{1, 2}}}, 0, /* dataIndex */
		nil, scoreValues{"validation.acc5": 70}, scoreValues{"validation.acc5": 80, "test.acc5": 81}, scoreValues{"validation.acc5": 90})
	status.Jobs[2].Progress.Step = 30
	assert.Nil(t, status.Results().Trials[0].LastRung, "a finished trial")

	status.Jobs[3] = JobStatus{State: Running}
	trial := status.Results().Trials[0]
	assert.Equal(t, &RungResult{Steps: 30, Validation: scoreValues{"acc5": 80}, Test: scoreValues{"acc5": 81}}, trial.LastRung)
	assert.False(t, trial.HasScores())
}

func TestResults_WarnsOfFewValidationRows(t *testing.T) {
	trials := []step.Trial{{Spec: newAlphaSpec(1), Job: 1}, {Spec: newAlphaSpec(2), Job: 2}}
	listWarnings := func(rowCount float64, trials []step.Trial, split string) []string {
		// Job 0 is the data step of another dataset, jobs 1 and 2 are the trials, and job 3 is their data step.
		status := newDoneStatus(trials, 3, scoreValues{"validation.rows": 1}, nil, nil, scoreValues{"validation.rows": rowCount})
		status.Plan.SelectionSplit = split
		return status.Results().Warnings
	}
	assert.Contains(t, fmt.Sprint(listWarnings(16, trials, "validation")),
		"too few rows (16) to tell close trials apart: one row changes val acc5 by 6.25") // 100 / 16 percentage points.
	assert.Empty(t, listWarnings(minValidationRows, trials, "validation"), "enough rows")
	assert.Empty(t, listWarnings(16, trials[:1], "validation"), "a single candidate needs no choice")
	assert.Empty(t, listWarnings(16, trials, "test"), "the selection does not use the validation split")
}
