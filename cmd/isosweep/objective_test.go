package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/testutil/browser"
	"github.com/isosweep/isosweep/starter"
)

func findSelectedTrial(t *testing.T, trials []starter.Trial) starter.Trial {
	t.Helper()
	selected := slices.DeleteFunc(slices.Clone(trials), func(trial starter.Trial) bool { return !trial.Selected })
	require.Len(t, selected, 1)
	return selected[0]
}

func TestObjective_ChangesSelectionWithoutTraining(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: irae, alpha: [0.001, 0.1, 10]}]\n"
	results := env.runStudy("s", study+"objective: distortion").parseResults()
	assert.Equal(t, config.Objective{Score: "distortion", Direction: config.Minimize}, results.Objective)
	byDistortion := slices.SortedFunc(slices.Values(results.Trials), func(a, b starter.Trial) int {
		return cmp.Compare(a.Validation["distortion"], b.Validation["distortion"])
	})
	assert.Equal(t, byDistortion[0].ID, findSelectedTrial(t, results.Trials).ID)

	// The bound admits all but the most distorted trial, which the objective would otherwise select.
	const objective = "objective: {score: distortion, direction: maximize, constraints: {distortion: {max: %v}}}"
	trials := env.runStudy("s", study+fmt.Sprintf(objective, byDistortion[1].Validation["distortion"])).parseTrials()
	assert.Equal(t, byDistortion[1].ID, findSelectedTrial(t, trials).ID)
	for _, trial := range trials {
		assert.True(t, trial.Cached)
		assert.Equal(t, new(trial.ID != byDistortion[2].ID), trial.Feasible)
	}
	assertContainsAll(t, env.runCommand("status", "s"), "The objective is to maximize validation distortion", "; infeasible (distortion)")

	env.runStudy("s", study+fmt.Sprintf(objective, -1))
	table := env.runCommand("results", "s")
	assert.NotContains(t, table, "\n*")
	assert.Contains(t, table, "no candidate satisfies the constraints; the nearest is "+byDistortion[0].ID)
}

func TestScoreCatalog_MatchesScoreStep(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	study := shortTraining + "methods: [{model: [pca, raw, isomap, vae]}, {model: irae, metric: [identity, invden, mahalanobis]}]"
	for _, trial := range env.runStudy("s", study).parseTrials() {
		expected := slices.DeleteFunc(catalog.ListScoreNames(), func(name string) bool {
			return !catalog.LookupScore(name).AppliesTo(catalog.TrialSpec{Model: trial.Model, Metric: trial.Metric})
		})
		assert.Equal(t, expected, slices.Sorted(maps.Keys(trial.Validation)), trial.Method())
	}
}

// tradeoffScript reports the loss 10 - size, so the best feasible trial has the largest size that a constraint allows.
const tradeoffScript = `size=$(sed 's/.*"size": *\([0-9]*\).*/\1/' params.json | grep -x '[0-9]*')
mkdir -p outputs
printf '{"step": 1, "loss": 20}\n{"step": 7, "loss": %d}\n' "$size" > progress.jsonl
printf '{"validation": {"loss": %d, "Size": %d}}' $((10 - size)) "$size" > outputs/scores.json
`

const tradeoffModel = `models:
  Net: {command: [sh, net.sh], files: [net.sh], budget: steps, params: {size: 1, steps: 3, kind: a, bias: true, layers: [1]}}
objective: {score: loss, direction: minimize, constraints: {Size: {max: 2}}}
`

func TestObjective_GuidesHalvingOfCommandWithoutDataset(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("net.sh", tradeoffScript)
	const methods = `methods: [{model: Net, size: [1, 2, 3], kind: ["</script><b>", b]}, {model: Net, size: 4, bias: false, layers: [2, 3]}]`
	results := env.runStudy("s", tradeoffModel+"search: {strategy: halving, rungs: 1}\n"+methods).parseResults()
	winner := findSelectedTrial(t, results.Trials)
	assert.Equal(t, map[string]float64{"loss": 8, "Size": 2}, winner.Validation)
	assert.Equal(t, "order", results.Ties[0].DecidedBy)
	table := env.runCommand("results", "s")
	assertContainsAll(t, table, "val loss", "val Size", "pruned at steps=1", "tie for the best validation loss")
	assert.NotRegexp(t, `trust|dataset|m=2`, table)
	assert.Empty(t, env.glob("results/s/latent.png"))

	env.runCommand("report", "s", "--figures", "figures")
	assert.Len(t, env.glob("figures/*.svg"), 3)
	var categories []string
	for _, row := range env.readCSVRows("figures/parameters-net-loss.csv") {
		categories = append(categories, row["title"]+"="+row["x"])
	}
	assert.Subset(t, categories, []string{"bias=false", "kind=b", "layers=[2,3]", "size=4"})
	curves := env.readCSVRows("figures/curves-net.csv")
	assert.Equal(t, []string{"7", "1"}, []string{curves[1]["x"], curves[1]["y"]})

	tab := browser.Start(t).OpenFile(env.resolvePath("results/s/report.html"), viewportWidth)
	assert.Equal(t, "method\nparameters\nval loss\nval Size\ntrial", tab.Text(".results th"))
	assert.Equal(t, 3, tab.Count(".results .infeasible"))
	assertContainsAll(t, tab.Text("#figure-pareto-size"), "Size at most 2", "Pareto front", "constraint")
	// The feasible trial with size 1 has the highest loss, so it is in the top left corner of the data area.
	frame := "#figure-pareto-size .plot rect"
	tab.Hover(tab.ScrollToPoint(frame, 0.04, 0.04))
	assertContainsAll(t, tab.Text(".tooltip"), "size = 1", "validation loss\n9")
	assert.Equal(t, 0, tab.Count("b"), "elements from a parameter")
	assert.Empty(t, tab.Errors())
}

// In commandScoresStudy, the score spread waits for the file GATE, and then fails for the trial with m = 1.
const commandScoresStudy = `dataset: {path: plane.csv, label: class}
models:
  copy: {command: [sh, -c, "mkdir -p outputs; cp inputs/train.npy inputs/validation.npy inputs/test.npy outputs"], supervised: true}
scores:
  spread: {command: [sh, spread.sh], files: [spread.sh]}
objective: {score: spread, direction: maximize}
network: {widths: [4]}
train: {epochs: 1}
methods: [{model: copy}, {model: pca, latent: 1}, {model: ae, guide: {model: copy}}]
`

const spreadScript = `until [ -e "GATE" ]; do sleep 0.05; done
if grep -q '"latent": *1' params.json; then echo "<b>too narrow"; exit 1; fi
mkdir -p outputs
echo '{"validation": {"spread": 0.5}, "test": {"spread": 0.25}}' > outputs/scores.json
`

func TestCommandScores_AppearInDashboardAndResults(t *testing.T) {
	t.Parallel()
	chromium := browser.Start(t)
	env := newTestEnv(t)
	table := "x,y,class\n"
	for i := range 60 {
		table += fmt.Sprintf("%d,%d,c%d\n", i*7%23, i*i%17, i%2)
	}
	env.writeFile("plane.csv", table)
	env.writeFile("spread.sh", strings.ReplaceAll(spreadScript, "GATE", env.resolvePath("gate")))
	// serve keeps the dashboard up after the run has ended.
	address := env.startCommand("serve").waitForDashboardURL()
	run := env.startStudy("s", commandScoresStudy)
	waitForResponseText(t, address+"api/studies", `"name":"s"`)
	tab := chromium.Open(address+"?token="+dashboardToken+"#study?study=s", viewportWidth)
	waitForText := func(text string) {
		t.Helper()
		WaitUntil(t, text, func() bool { return strings.Contains(tab.Text("main"), text) })
	}
	waitForText("score spread running")
	waitForText("no trial is selected yet")
	env.writeFile("gate", "")

	trials := run.waitForExit(exitFailure).parseTrials()
	copied, pca := trials[0], trials[1]
	assert.True(t, copied.Selected && copied.Supervised && copied.Command)
	assert.Equal(t, 0.25, copied.Test["spread"])
	assert.Equal(t, starter.Done, pca.State)
	assert.False(t, pca.Selected)
	require.Len(t, pca.UnfinishedScores, 1)
	assert.Contains(t, pca.UnfinishedScores[0].Error, "too narrow")
	assertContainsAll(t, env.runCommand("status", "s"), "It is failed.", "spread of pca m=1 seed=0", "val spread 0.5")
	assert.Equal(t, "0.5", env.readCSVRows("results/s/results.csv")[0]["validation_spread"])
	waitForText("score spread failed: the command exited with status 1")
	waitForText("copy *")
	assert.Equal(t, 0, tab.Count("b"), "elements from a command's output")
	assertNoErrorsOrForeignRequests(t, tab, address)

	report := chromium.OpenFile(env.resolvePath("results/s/report.html"), viewportWidth)
	assert.Contains(t, report.Text("#figure-latent-2d"), copied.ID)
	assert.NotContains(t, report.Text("#decoders"), copied.ID)
	assert.Contains(t, report.Text("#decoders"), trials[2].ID)
	assert.Equal(t, 0, report.Count(".missing:not([hidden])"))
	assert.Empty(t, report.Errors())
}

func TestDashboard_DrawsScoresOfStudyWithoutDataset(t *testing.T) {
	t.Parallel()
	chromium := browser.Start(t)
	env := newTestEnv(t)
	env.writeFile("net.sh", tradeoffScript)
	env.runStudy("s", tradeoffModel+"methods: [{model: Net, size: [1, 2, 3]}]")
	address := env.startCommand("serve").waitForDashboardURL()
	tab := chromium.Open(address+"?token="+dashboardToken+"#study?study=s", viewportWidth)
	tab.WaitForExpression(`document.querySelectorAll("#results .figure, #training .figure").length === 3`)
	assertContainsAll(t, tab.Text("#results"), "Net !", "Pareto front of loss against Size", "Net: loss against each parameter")
	tab.WaitForExpression(`document.querySelector(".progress .caption")?.innerText.startsWith("Submitted by")`)
	assertNoErrorsOrForeignRequests(t, tab, address)
}
