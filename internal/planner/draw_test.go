package planner

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
)

// The expected digests come from release 0.1.0. A search that draws other points retrains a user's cached trials.
func TestSearch_DrawsPointsOfRelease010(t *testing.T) {
	const mixed = "seeds: [0, 1]\nlatent: [2, 9]\nmethods: [{model: irae, metric: invden, alpha: {log: [1e-5, 10]}, components: {linear: [2, 5]}, " +
		"estimator: [auto, exact], network: {widths: [[8], [8, 8]]}}, {model: pca}, {model: umap, min_dist: {linear: [0, 1]}}]\n"
	const narrow = "methods: [{model: irae, alpha: {log: [1, 1.001]}}, {model: irae, alpha: {linear: [1, 1.002]}}]\n"
	const small = "methods: [{model: irae, metric: simclr, alpha: [1, 2, 3], " +
		"simclr: {backbone: resnet18, epochs: [0, 1], lr: [0.1, 0.2, 0.3]}}]\n"
	for _, c := range []struct{ study, expected string }{
		{mixed + "search: {strategy: random, trials: 30, seed: 3}", "244 12908b245eb0"},
		{mixed + "search: {strategy: tpe, trials: 30}", "244 def244822ba0"},
		{mixed + "search: {strategy: halving, trials: 20}", "164 3f248104c0d4"},
		{narrow + "search: {strategy: random, trials: 150}", "201 0078e9114ce7"},
		{narrow + "search: {strategy: tpe, trials: 120, batch: 20}", "185 a0dd4fc33996"},
		{small + "search: {strategy: tpe, trials: 30, batch: 2}", "12 8ab0e398ed3a"},
	} {
		plan, hash := runSearch(t, c.study, scoreByAlpha), sha256.New()
		for _, trial := range plan.Trials {
			fmt.Fprintln(hash, trial.Spec, trial.DisplayedParams, trial.Pruned)
		}
		for _, baseline := range plan.Baselines {
			fmt.Fprintln(hash, baseline.Spec, baseline.DisplayedParams)
		}
		assert.Equal(t, c.expected, fmt.Sprintf("%d %.6x", len(plan.Trials), hash.Sum(nil)), c.study)
	}
}

func TestRandomSampler_StopsWhenSpaceIsExhausted(t *testing.T) {
	space := config.Space{Axes: []config.Axis{
		{Name: "batch", Values: []any{10, 20}},
		{Name: "kind", Values: []any{"mlp"}},
		{Name: "epochs", Range: &config.Range{Low: 1, High: 3, Integer: true}},
	}}
	sampler, pointCount := newRandomSampler(space, 0, drawsPerPoint*config.MaxTrials), 0
	for sampler.hasNext() {
		if sampler.drawNext(false) != nil {
			pointCount++
		}
	}
	assert.Equal(t, 6, pointCount)
	assert.Less(t, sampler.drawCount, 100)
}

func TestBuildPlan_TriesEveryValueOfNarrowRange(t *testing.T) {
	plan, err := buildPlan("search: {strategy: random, trials: 20000}\nmethods: [{model: irae, alpha: {log: [1, 1.001]}}]")
	require.NoError(t, err)
	assert.Len(t, plan.Trials, 101)
}

func TestBuildPlan_RejectsSearchThatOnlyDrawsDuplicates(t *testing.T) {
	_, err := buildPlan("search: {strategy: random, trials: 8}\nmethods:\n" + strings.Repeat("- {model: irae, alpha: {log: [1, 2]}}\n", 2000))
	require.ErrorAs(t, err, &config.InputError{})
	assert.ErrorContains(t, err, "repeats an earlier trial")
}
