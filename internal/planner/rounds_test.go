package planner

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

// runSearch drives a search to its last plan, through JSON as the store does. It fails if a round changes an earlier job.
func runSearch(t *testing.T, study string, score func(catalog.TrialSpec) float64) *step.Plan {
	t.Helper()
	plan := Must(buildPlan(study))
	for {
		var stored step.Plan
		if err := json.Unmarshal(Must(json.Marshal(plan)), &stored); err != nil || !stored.HasMoreRounds() {
			return &stored
		}
		values := step.JobValues{}
		for _, trial := range stored.Trials {
			values[trial.Job] = map[string]float64{"validation." + stored.Dataset.SelectionScore(): score(trial.Spec)}
		}
		plan = Must(Advance(&stored, values))
		if actual, expected := Must(json.Marshal(plan.Jobs[:len(stored.Jobs)])), Must(json.Marshal(stored.Jobs)); string(actual) != string(expected) {
			t.Fatalf("round %d changed the jobs before it", plan.Search.Round)
		}
	}
}

// scoreByAlpha is best at α = 0.01, and diverges at 100 for seed 1.
func scoreByAlpha(c catalog.TrialSpec) float64 {
	alpha, _ := c.Values["alpha"].(float64)
	if alpha == 100 && c.Seed == 1 {
		return math.NaN()
	}
	if alpha == 100 {
		return 1000
	}
	return -math.Abs(math.Log10(alpha+1e-9) + 2)
}

// getFinalJobKeys maps each trial that is not pruned to its job's key.
func getFinalJobKeys(plan *step.Plan) map[string]string {
	found := map[string]string{}
	for _, trial := range plan.Trials {
		if !trial.Pruned {
			found[fmt.Sprint(trial.Spec.RestoreTypes())] = plan.Jobs[trial.Job].Key
		}
	}
	return found
}

func TestHalving_EndsWithKeysOfGrid(t *testing.T) {
	const study = "latent: [2, 5]\nseeds: [0, 1]\ntrain: {epochs: 9, schedule: cosine}\nmethods: [{model: [ae, pca]}, {model: isomap, neighbors: [5, 10]}," +
		" {model: irae, metric: [identity, mahalanobis], alpha: [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.2, 1, 10, 100]}]"
	plan, grid := runSearch(t, study+"\nsearch: halving", scoreByAlpha), Must(buildPlan(study))
	survivors, gridKeys := getFinalJobKeys(plan), getFinalJobKeys(grid)
	if len(survivors) != 2*2*(2+2+2) || len(plan.Trials) != len(grid.Trials) || len(plan.Baselines) != 1 {
		t.Errorf("actual %d of %d trials at the end, and %d baselines", len(survivors), len(plan.Trials), len(plan.Baselines))
	}
	for spec, key := range survivors {
		if key != gridKeys[spec] || strings.Contains(spec, "irae") && !strings.Contains(spec, "alpha:0.01 ") {
			t.Errorf("%s continued as job %.12s, which in a grid is %.12s", spec, key, gridKeys[spec])
		}
	}
	steps := map[int]int{}
	for i, trial := range plan.Trials {
		job := plan.Jobs[trial.Job]
		if trial.Spec.Model == "irae" {
			steps[job.Cost.Steps]++
		}
		if trial.Paused != trial.Pruned || job.FirstStep().Trajectory() != grid.Jobs[grid.Trials[i].Job].FirstStep().Trajectory() {
			t.Errorf("%v is still paused, or has left its trajectory", trial)
		}
	}
	if expected := map[int]int{540: 6 * 8, 3 * 540: 2 * 8, 9 * 540: 8}; !maps.Equal(steps, expected) {
		t.Errorf("actual trials by steps %v, expected %v", steps, expected)
	}
}

func TestHalving_IgnoresListOrder(t *testing.T) {
	survivors := func(alphas string) map[string]string {
		return getFinalJobKeys(runSearch(t, "search: halving\nmethods: [{model: irae, alpha: "+alphas+"}]",
			func(catalog.TrialSpec) float64 { return 1 }))
	}
	if a, b := survivors("[1, 2, 3, 4, 5]"), survivors("[4, 2, 5, 1, 3]"); len(a) != 1 || !maps.Equal(a, b) {
		t.Errorf("actual %v and %v", a, b)
	}
}

func TestHalving_RanksAlphaZeroTrialsAsOneCandidate(t *testing.T) {
	plan := runSearch(t, "search: halving\nmethods: [{model: irae, metric: invden, alpha: [0, 0.1, 1], epsilon: [0.1, 1, 10]}]",
		func(c catalog.TrialSpec) float64 { return -c.Values["alpha"].(float64) })
	if actual := len(slices.DeleteFunc(plan.Trials, func(t step.Trial) bool { return len(t.Rungs) == 0 })); actual != 3+2 {
		t.Errorf("%d trials passed the first rung, expected the three without a regulariser and two others", actual)
	}
}

func TestSearch_EndsWithoutScores(t *testing.T) {
	for search, expected := range map[string]int{"halving": 0, "tpe": 4} {
		plan := runSearch(t, "search: "+search+"\nmethods: [{model: irae, alpha: [1, 2, 3, 4]}]",
			func(catalog.TrialSpec) float64 { return math.NaN() })
		if actual := len(getFinalJobKeys(plan)); actual != expected {
			t.Errorf("%s: %d trials remain, expected %d", search, actual, expected)
		}
	}
}

func TestSearch_ExtendsWithReproducibleTrials(t *testing.T) {
	const method = "methods: [{model: irae, metric: invden, alpha: %v, components: %v, network: {widths: %v}}, {model: pca}]\n"
	study := fmt.Sprintf(method, "{log: [1e-5, 10]}", "{linear: [2, 5]}", "[[8], [8, 8]]") + "search: {strategy: %s, trials: %d, seed: %d}"
	for _, strategy := range []string{"random", "tpe"} {
		getJobKeys := func(trials, seed int) map[string]string {
			return getFinalJobKeys(runSearch(t, fmt.Sprintf(study, strategy, trials, seed), scoreByAlpha))
		}
		few, many := getJobKeys(14, 0), getJobKeys(30, 0)
		if len(few) != 15 || len(many) != 31 || maps.Equal(few, getJobKeys(14, 1)) {
			t.Errorf("%s: actual %d and %d trials, or the seed changes nothing", strategy, len(few), len(many))
		}
		for spec, key := range few {
			if many[spec] != key {
				t.Errorf("%s: the longer search lacks %s", strategy, spec)
			}
		}
		components := map[int]bool{}
		for _, trial := range runSearch(t, fmt.Sprintf(study, strategy, 30, 0), scoreByAlpha).Trials {
			if c := trial.Spec.RestoreTypes(); c.Model == "irae" {
				alpha := c.Values["alpha"].(float64)
				typed := fmt.Sprintf(method, fmt.Sprintf("%.3g", alpha), c.Values["components"], string(Must(json.Marshal(c.Values["widths"]))))
				components[c.Values["components"].(int)] = true
				if alpha < 1e-5 || alpha > 10 || getFinalJobKeys(Must(buildPlan(typed)))[fmt.Sprint(c)] != many[fmt.Sprint(c)] {
					t.Errorf("%s: %v is out of range, or is another trial when typed", strategy, c)
				}
			}
		}
		if actual := slices.Sorted(maps.Keys(components)); !slices.Equal(actual, []int{2, 3, 4, 5}) {
			t.Errorf("%s: actual components %v", strategy, actual)
		}
	}
}

func TestSearch_ExhaustsSmallSpace(t *testing.T) {
	const study = "methods: [{model: irae, alpha: [1, 2, 3, 4, 5], train: {batch: [10, 20, 30]}}]\n"
	for _, search := range []string{"random", "tpe"} {
		if actual := getFinalJobKeys(runSearch(t, study+"search: "+search, scoreByAlpha)); !maps.Equal(actual,
			getFinalJobKeys(Must(buildPlan(study)))) {
			t.Errorf("%s: actual %d trials, expected the grid's 15", search, len(actual))
		}
	}
}

func TestAdvance_UsesRecordedFiles(t *testing.T) {
	plan := runSearch(t, "search: {strategy: tpe, trials: 12}\ndataset: {path: specs.csv, label: kind}\n"+
		"methods: [{model: itml, pairs: p.csv, gamma: {log: [0.1, 10]}}, {model: irae, metric: encoder, encoder: e.safetensors, alpha: {log: [0.1, 1]}}]", scoreByAlpha)
	if len(plan.Trials) != 24 || len(plan.Search.Files) != 2 {
		t.Errorf("actual %d trials, from the files %v", len(plan.Trials), plan.Search.Files)
	}
}

func TestBuildPlan_RejectsAdaptiveSearchWithoutValidation(t *testing.T) {
	if _, err := buildPlan("dataset: {name: mnist, validation: 0}\nsearch: halving\nmethods: [{model: ae}]"); err == nil ||
		!strings.Contains(err.Error(), "raise validation") {
		t.Errorf("actual %v", err)
	}
}

func TestHalving_ProjectsOnlyFinishedTrials(t *testing.T) {
	plan := runSearch(t, "latent: 5\nsearch: halving\nmethods: [{model: irae, alpha: [0.01, 0.1, 1, 10]}]", scoreByAlpha)
	projectedJobs := slices.DeleteFunc(slices.Clone(plan.Jobs), func(job step.Job) bool { return !job.HasStep(catalog.ProjectKind) })
	require.Len(t, projectedJobs, 1)
	assert.Equal(t, []string{projectedJobs[0].Key}, slices.Collect(maps.Values(getFinalJobKeys(plan))))
}
