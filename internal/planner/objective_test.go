package planner

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestObjective_IsInNoKey(t *testing.T) {
	const study = "methods: [{model: [irae, pca]}]\n"
	plain, constrained := Must(buildPlan(study)), Must(buildPlan(study+"objective: {score: mse, constraints: {acc5: {min: 50}}}"))
	assert.Equal(t, plain.Jobs, constrained.Jobs)
	assert.NotContains(t, string(Must(json.Marshal(plain))), "objective")
	assert.Contains(t, string(Must(json.Marshal(constrained))),
		`"objective":{"score":"mse","direction":"minimize","constraints":{"acc5":{"min":50}}}`)
}

func TestObjective_IsRejectedIfNoTrialCanHaveIt(t *testing.T) {
	for study, expected := range map[string]string{
		"dataset: {path: a.csv}\nobjective: acc5\nmethods: [{model: pca}]":                         "acc5 needs labels",
		"objective: distortion\nmethods: [{model: [umap, raw]}]":                                   "distortion needs a decoder",
		"objective: {constraints: {mse: {max: 1}}}\nmethods: [{model: umap, input: {model: pca}}]": "mse needs a decoder",
		"objective: mse\nsearch: tpe\nmethods: [{model: umap, min_dist: {linear: [0, 1]}}]":        "mse needs a decoder",

		"models: {a: {command: [a]}}\nobjective: {score: b, direction: minimize}\nmethods: [{model: pca}]": "a command that writes it",

		"objective: effective_share\nmethods: [{model: irae}]":                           "one of the metrics height, invden",
		"dataset: {name: mnist, validation: 0}\nobjective: mse\nmethods: [{model: pca}]": "raise validation above 0",
	} {
		_, err := buildPlan(study)
		assert.ErrorContains(t, err, expected, study)
	}
	_, err := buildPlan("objective: distortion\nmethods: [{model: [umap, pca]}]")
	assert.NoError(t, err)
}

// computeTradeoff gives a larger alpha less distortion and less accuracy. The test split says the opposite.
func computeTradeoff(alpha float64) map[string]float64 {
	return map[string]float64{
		"validation.acc5": 50 - math.Log10(alpha), "validation.distortion": 1 / alpha, "test.acc5": alpha, "test.distortion": alpha,
	}
}

func TestHalving_FollowsObjective(t *testing.T) {
	for objective, expected := range map[string]float64{
		"acc5":       1,
		"distortion": 9,
		"{constraints: {distortion: {max: 0.25}}}": 4,
		"{constraints: {distortion: {max: 0.01}}}": 9, // None is feasible, so the nearest trains to the end.
	} {
		const study = "search: halving\nmethods: [{model: irae, alpha: [1, 2, 3, 4, 5, 6, 7, 8, 9]}]\nobjective: "
		plan := finishSearch(study+objective, computeTradeoff)
		var survivors []any
		for _, trial := range plan.Trials {
			if !trial.Pruned {
				survivors = append(survivors, trial.Spec.Values["alpha"])
			}
		}
		assert.Equal(t, []any{expected}, survivors, objective)
	}
}

func TestTPE_FindsBoundaryOfSmallFeasibleRegion(t *testing.T) {
	// Only the top 5% of the range is feasible, and the unconstrained optimum is at its other end.
	plan := finishSearch("search: {strategy: tpe, trials: 48}\nmethods: [{model: irae, alpha: {log: [1e-8, 100]}}]\n"+
		"objective: {constraints: {distortion: {max: 0.0316}}}", computeTradeoff)
	feasibleCount, bestAlpha := 0, math.Inf(1)
	for _, trial := range plan.Trials {
		if alpha := trial.Spec.Values["alpha"].(float64); 1/alpha <= 0.0316 {
			feasibleCount++
			bestAlpha = min(bestAlpha, alpha)
		}
	}
	assert.GreaterOrEqual(t, feasibleCount, 6, "a random search has 2.4 on average")
	assert.Less(t, bestAlpha, 45.0)
}
