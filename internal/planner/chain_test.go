package planner

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

func TestBuildPlan_SharesLinksOfChains(t *testing.T) {
	const study = "seeds: [0, 1]\nlatent: [2, 3]\nsimclr: {backbone: small}\n" +
		"methods: [{model: irae, alpha: [0.1, 1], guide: {model: umap, input: {model: simclr}}}]"
	assert.Len(t, listStepKeys(study, catalog.SimCLRKind), 1)
	// 8 IRAEs, a UMAP for each latent size, and SimCLR as a method.
	assert.Len(t, listStepKeys(study, catalog.FitKind), 8+2+1)
	isPlanned := map[string]bool{}
	for _, job := range Must(buildPlan(study)).Jobs {
		for _, key := range job.Dependencies {
			assert.True(t, isPlanned[key], "a dependency precedes its job")
		}
		isPlanned[job.Key] = true
	}
}

func TestBuildPlan_FitsSharedStepsOnInput(t *testing.T) {
	const study = "methods: [{model: irae, metric: [invden, mahalanobis, classifier], input: {model: pca, latent: 40}}, {model: lle, input: {model: pca, latent: 40}}]"
	plan := Must(buildPlan(study))
	inputKey := Must(buildPlan("methods: [{model: pca, latent: 40}]")).Jobs[1].Key
	for _, job := range plan.Jobs {
		if first := job.FirstStep(); first.Kind != catalog.DataKind && job.Key != inputKey {
			assert.Equal(t, inputKey, first.Inputs[catalog.InputKey], first.Kind)
		}
	}
}

func TestLockKey_IsEqualForChainsWithOneFit(t *testing.T) {
	plan := Must(buildPlan("methods: [{model: [ae, irae], metric: invden, alpha: 0, input: {model: pca}, guide: {model: umap}}]"))
	ae, irae := plan.Jobs[plan.Trials[0].Job], plan.Jobs[plan.Trials[1].Job]
	assert.NotEqual(t, ae.Key, irae.Key)
	assert.Equal(t, ae.Key, irae.LockKey())
}

func TestSearch_DrawsNestedParams(t *testing.T) {
	const methods = "methods: [{model: irae, guide_weight: {log: [0.1, 1]}, input: {model: ae, latent: [4, 8]}, " +
		"guide: {model: umap, neighbors: {linear: [5, 50]}, input: {model: classifier}}}, {model: classifier}]\n"
	for _, strategy := range []string{"random", "tpe", "halving"} {
		plan := runSearch(t, methods+"search: {trials: 12, strategy: "+strategy+"}", scoreByAlpha)
		require.Len(t, plan.Trials, 12+1, strategy)
		var neighborCounts []int
		for _, trial := range plan.Trials {
			if guide, hasGuide := trial.Spec.RestoreTypes().GetNested(catalog.GuideKey); hasGuide {
				neighborCounts = append(neighborCounts, guide.Values["neighbors"].(int))
			}
		}
		assert.Less(t, slices.Min(neighborCounts), slices.Max(neighborCounts), strategy)
	}
}

func TestHalving_RanksInputsSeparatelyAndIgnoresTheirMSE(t *testing.T) {
	plan := Must(buildPlan("search: halving\nmethods: [{model: irae, alpha: 0, input: {model: pca, latent: [2, 3, 4]}}]"))
	values := step.JobValues{}
	for _, trial := range plan.Trials {
		// The accuracies tie. A narrow input has the lowest mse, and a wide one the best trustworthiness.
		width := float64(trial.Spec.Values["input.latent"].(int))
		values[trial.Job] = map[string]float64{"validation.acc5": 90, "validation.mse": width, "validation.trustworthiness": width / 10}
	}
	for _, trial := range Must(Advance(plan, values)).Trials {
		assert.Equal(t, trial.Spec.Values["input.latent"] != 4, trial.Pruned, trial.Spec.Values["input.latent"])
	}
}
