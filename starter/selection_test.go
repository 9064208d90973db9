package starter

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/step"
)

// newTrial returns a finished trial whose test score is the negative of its validation score.
func newTrial(alpha float64, seed int, score float64) Trial {
	values := param.Values{"alpha": alpha}
	return Trial{
		Model: "irae", State: Done, Latent: 2, Seed: seed, Params: values, Hyperparameters: values, DisplayedParams: []string{"alpha"},
		Validation: map[string]float64{"acc5": score}, Test: map[string]float64{"acc5": -score},
	}
}

func TestSelectWinners_IsIndependentOfTrialOrder(t *testing.T) {
	nan := math.NaN()
	// newGrid returns one trial for each validation score, with alpha = 1, 2, 3 and so on.
	newGrid := func(seed int, scores ...float64) (trials []Trial) {
		for i, score := range scores {
			trials = append(trials, newTrial(float64(i+1), seed, score))
		}
		return trials
	}
	largerLatent := newTrial(1, 0, 0.1)
	largerLatent.Latent = 3
	type winner struct {
		alpha          float64
		boundaryParams []string
	}
	atBoundary := []string{"alpha"}
	bothSeedsOfAlpha2 := []winner{{2, atBoundary}, {2, atBoundary}}
	for _, c := range []struct {
		name, split string
		trials      []Trial
		expected    []winner // One for each selected trial, sorted by alpha.
	}{
		{"NaN never wins", "validation", newGrid(0, nan, 0.9, 0.7), []winner{{alpha: 2}}},
		{"all NaN", "validation", newGrid(0, nan, nan), nil},
		{"upper boundary", "validation", newGrid(0, nan, 0.7, 0.9), []winner{{3, atBoundary}}},
		{"lower boundary", "validation", newGrid(0, 0.9, 0.7), []winner{{1, atBoundary}}},
		{"0 is no lower boundary", "validation", []Trial{newTrial(0, 0, 0.9), newTrial(2, 0, 0.7)}, []winner{{alpha: 0}}},
		{"a tie goes to the first alpha", "validation", newGrid(0, 0, 0.5, 0.5), []winner{{alpha: 2}}},
		{"the mean over seeds", "validation", append(newGrid(0, 0.9, 0.6), newGrid(1, 0.1, 0.6)...), bothSeedsOfAlpha2},
		{"a seed without a score", "validation", append(newGrid(0, 0.9, 0.6), newGrid(1, nan, 0.6)...), bothSeedsOfAlpha2},
		{"a winner for each latent size", "validation", []Trial{newTrial(2, 0, 0.9), largerLatent}, []winner{{alpha: 1}, {alpha: 2}}},
		{"on test rows", "test", newGrid(0, 0.9, 0.7), []winner{{2, atBoundary}}},
		{"no validation rows", "", newGrid(0, 0.9), nil},
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		for range 30 {
			r := Results{Dataset: step.Dataset{Labelled: true}, SelectedOn: c.split, Trials: slices.Clone(c.trials)}
			rng.Shuffle(len(r.Trials), func(i, j int) { r.Trials[i], r.Trials[j] = r.Trials[j], r.Trials[i] })
			r.selectWinners()
			var actual []winner
			for _, trial := range r.Trials {
				if trial.Selected {
					actual = append(actual, winner{trial.Params["alpha"].(float64), trial.BoundaryParams})
				}
			}
			slices.SortFunc(actual, func(a, b winner) int { return cmp.Compare(a.alpha, b.alpha) })
			require.Equal(t, c.expected, actual, c.name)
		}
	}
}
