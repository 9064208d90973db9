package planner

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

// finishSearch returns the last plan of a study in which computeValues gives the values of each trial's score step.
func finishSearch(study string, computeValues func(alpha float64) map[string]float64) *step.Plan {
	plan := Must(buildPlan(study))
	for plan.HasMoreRounds() {
		values := step.JobValues{}
		for _, trial := range plan.Trials {
			values[trial.Job] = computeValues(trial.Spec.Values["alpha"].(float64))
		}
		plan = Must(Advance(plan, values))
	}
	return plan
}

func TestHalving_BreaksTiesByMSEOfSelectionSplit(t *testing.T) {
	computeValues := func(alpha float64) map[string]float64 {
		return map[string]float64{"validation.acc5": 90, "validation.mse": alpha, "test.acc5": 80, "test.mse": 1 / alpha}
	}
	for split, expected := range map[string]float64{"validation": 2, "test": 30} {
		for _, alphas := range []string{"[2, 10, 30]", "[30, 2, 10]"} {
			plan := finishSearch("search: halving\nselect: "+split+"\nmethods: [{model: irae, alpha: "+alphas+"}]", computeValues)
			survivor := plan.Trials[slices.IndexFunc(plan.Trials, func(trial step.Trial) bool { return !trial.Pruned })]
			assert.Equal(t, expected, survivor.Spec.Values["alpha"], "%s of %s", split, alphas)
		}
	}
}

func TestTPE_FollowsMSEWhenAccuraciesTie(t *testing.T) {
	const study = "search: {strategy: tpe, trials: 24}\nmethods: [{model: irae, alpha: {log: [1e-5, 10]}}]"
	listSpecs := func(computeValues func(float64) map[string]float64) (specs []catalog.TrialSpec) {
		for _, trial := range finishSearch(study, computeValues).Trials {
			specs = append(specs, trial.Spec)
		}
		return specs
	}
	distance := func(alpha float64) float64 { return math.Abs(math.Log10(alpha)) }
	expected := listSpecs(func(alpha float64) map[string]float64 { return map[string]float64{"validation.acc5": -distance(alpha)} })
	actual := listSpecs(func(alpha float64) map[string]float64 {
		return map[string]float64{"validation.acc5": 100, "validation.mse": distance(alpha)}
	})
	assert.Equal(t, expected, actual)
}
