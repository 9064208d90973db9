package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
)

// copyRowsScript returns the rows of newTestEnv's dataset as their own embeddings, so its latent size is pixelCount.
const copyRowsScript = "for split in train validation test; do cp inputs/$split.npy outputs; done\n"

// readParamFunction defines a shell function that prints the number or the string with the name $1 in params.json.
const readParamFunction = `get() { sed -n 's/.*"'$1'":"\{0,1\}\([^,"}]*\).*/\1/p' params.json; }` + "\n"

// countingScript counts to its budget "steps", and appends each number that it computes to the file $TRACE, if set. It saves a
// checkpoint and sleeps for $DELAY seconds after each number. Its score is x times the sum of the numbers.
const countingScript = readParamFunction + `stop=$(get stop_at); steps=$(get steps); x=$(get x); step=0; sum=0
if [ -f checkpoint ]; then read step sum <checkpoint; fi
while [ $step -lt ${stop:-$steps} ]; do
	step=$((step + 1)); sum=$((sum + step))
	echo "x $x step $step" | tee -a ${TRACE:-/dev/null}
	echo "{\"step\": $step, \"total\": $steps, \"loss\": $sum}" >>progress.jsonl
	echo $step $sum >next; mv next checkpoint
	sleep ${DELAY:-0}
done
echo $sum >outputs/sum.txt
echo "{\"validation\": {\"total\": $((x * sum))}, \"test\": {\"total\": 0}}" >outputs/scores.json
`

const countingModel = "models:\n  count: {command: [sh, count.sh], files: count.sh, params: {x: 1, steps: 9}, budget: steps}\n"

func TestCommand_IsCachedByContent(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("copy.sh", "#!/bin/sh\n. lib/copy.sh\n")
	env.writeFile("lib/copy.sh", copyRowsScript)
	formatStudy := func(name string) string {
		return "dataset: {name: mnist, path: data}\nmodels:\n  " + name + ": {command: [./copy.sh], files: [copy.sh, lib]}\n" +
			"methods: [{model: " + name + ", latent: 8}, {model: raw}]"
	}
	first := env.runStudy("s", formatStudy("Copy"))
	trials := first.parseTrials()
	require.Len(t, trials, 2)
	for _, score := range []string{"acc5", "trustworthiness", "geodesic_correlation"} {
		assert.Equal(t, trials[1].Test[score], trials[0].Test[score], "%s of the copied rows and of raw", score)
		assert.Positive(t, trials[0].Test[score])
	}

	require.NoError(t, os.Chtimes(env.resolvePath("lib/copy.sh"), time.Time{}, time.Now().Add(time.Hour)))
	env.writeFile("lib/__pycache__/copy.pyc", "a cache")
	cached := env.runStudy("s", formatStudy("renamed"))
	assert.Zero(t, cached.countStartedSteps("fit"))
	assert.NotContains(t, cached.stderr.String(), "warning")
	assert.Contains(t, env.runCommand("artifacts", "show", trials[0].ID), `["./copy.sh"]`)
	env.writeFile("lib/copy.sh", copyRowsScript+"# edited\n")
	assert.Equal(t, 1, env.runStudy("s", formatStudy("renamed")).countStartedSteps("fit"))
	assert.Empty(t, env.glob("home/isosweep-work/*/*"))
}

func TestCommand_GetsParamsAsData(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	trial := env.runStudy("s", `
seeds: [7]
models:
  show:
    command: [cp, params.json, outputs]
    params: {alpha: 1.0, epochs: 3, train: false, name: "", widths: [4], rates: [0.5], metric: cosine}
methods: [{model: show, alpha: 0, epochs: 2000000, train: true, name: '$(touch x); "é" <b>', widths: [1, 2], rates: [1, -2e-9]}]
`).parseTrials()[0]
	env.runCommand("export", trial.ID, "--out", "out")
	text := env.readFile("out/outputs/params.json")
	assert.JSONEq(t, `{"alpha": 0, "epochs": 2000000, "train": true, "name": "$(touch x); \"é\" <b>", "widths": [1, 2],
		"rates": [1, -2e-9], "metric": "cosine", "seed": 7, "latent": 2}`, text)
	assertContainsAll(t, text, `"alpha":0.0,`, `"epochs":2000000,`, `"rates":[1.0,-2e-09]`, `"widths":[1,2]`)
}

func TestCommand_HalvingContinuesFromEachRung(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.variables = append(env.variables, "TRACE="+env.resolvePath("trace"))
	env.writeFile("count.sh", countingScript)
	study := countingModel + "objective: {score: total, direction: minimize}\nsearch: {strategy: halving, rungs: 2}\n" +
		"methods: [{model: count, x: [5, 4, 3, -2, 1, 6, 7, 8, 9]}]"
	var winner starter.Trial
	for _, trial := range env.runStudy("s", study).parseTrials() {
		if trial.Selected {
			winner = trial
		}
	}
	const sumToNine = 45
	assert.Equal(t, -2.0*sumToNine, winner.Validation["total"])
	// 9 candidates take 1 step, 3 of them 2 more, and the winner the remaining 6.
	assert.Equal(t, 9*1+3*2+6, strings.Count(env.readFile("trace"), "\n"))

	withoutBudget := strings.Replace(countingModel, ", budget: steps", "", 1) + "methods: [{model: count, x: 20}]"
	env.runStudy("grid", withoutBudget)
	env.runCommand("artifacts", "rm", "grid")
	halved := env.runStudy("later", strings.Replace(study, "5, 4, 3", "20, 4, 3", 1)).parseTrials()[0]
	assert.Equal(t, 20.0, halved.Validation["total"], "a rung of 1 step resumed from the run without a budget")
	env.runCommand("artifacts", "rm", "later")

	log := env.runCommand("logs", winner.ID, "--follow")
	assert.Equal(t, 9, strings.Count(log, "x -2 step "), log)
	env.runCommand("export", winner.ID, "--out", "out")
	assert.Equal(t, "45\n", env.readFile("out/outputs/sum.txt"))
	assert.Equal(t, "step,loss\n1,1\n2,3\n3,6\n4,10\n5,15\n6,21\n7,28\n8,36\n9,45\n", env.readFile("out/curve.csv"))
	assert.Contains(t, env.readFile("out/files.tar"), countingScript)
	env.assertRejected("embed out data --out z.csv", "is a command")
	env.assertRejected("embed "+winner.ID+" data --out z.csv", "is a command")

	env.runCommand("artifacts", "tag", winner.ID, "best")
	env.runCommand("artifacts", "rm", "s")
	env.runCommand("artifacts", "gc")
	assert.Len(t, env.glob("home/store/logs/*/*"), 1)
	assert.Equal(t, log, env.runCommand("logs", "best"))
	env.runCommand("artifacts", "copy", "best", "--to", "./other")
	assert.Len(t, env.glob("other/logs/*/*"), 1)
	env.runCommand("artifacts", "verify")
	assert.Contains(t, env.runCommand("artifacts", "lineage", "best"), "fit")
}

func TestCommand_TPEFindsMinimum(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("parabola.sh", readParamFunction+`x=$(get x)
echo "{\"validation\": {\"y\": $(((x + 30) * (x + 30)))}}" >outputs/scores.json`)
	trials := env.runStudy("s", `
models:
  parabola: {command: [sh, parabola.sh], files: parabola.sh, params: {x: 0}}
objective: {score: y, direction: minimize}
search: {strategy: tpe, trials: 24}
methods: [{model: parabola, x: {linear: [-1000, 1000]}}]
`).parseTrials()
	require.Len(t, trials, 24)
	findMinimum := func(trials []starter.Trial) float64 {
		best := trials[0].Validation["y"]
		for _, trial := range trials {
			best = min(best, trial.Validation["y"])
		}
		return best
	}
	const randomTrialCount = 8
	assert.Less(t, findMinimum(trials[randomTrialCount:]), findMinimum(trials[:randomTrialCount]))
}

func TestCommand_FeedsAndFollowsBuiltinMethods(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("copy.sh", copyRowsScript+"ls inputs >outputs/listing")
	env.writeFile("size.sh", `size=$(wc -c <inputs/validation.npy); labels=$(wc -c <inputs/test_labels.npy)
echo "{\"validation\": {\"size\": $size, \"labels\": $labels}}" >outputs/scores.json`)
	study := shortTraining + `
models:
  copy: {command: [sh, copy.sh], files: copy.sh}
  peek: {command: [sh, copy.sh], files: copy.sh, supervised: true}
methods:
  - {model: pca, latent: 3}
  - {model: pca, latent: 3, input: {model: copy}}
  - {model: [copy, peek], latent: 3, input: {model: pca, latent: 3}}
  - {model: ae, guide: {model: copy, input: {model: pca, latent: 2}}}
`
	trials := env.runStudy("s", study).parseTrials()
	require.Len(t, trials, 5)
	pca, pcaOfCopy, copyOfPCA, supervisedCopy, guided := trials[0], trials[1], trials[2], trials[3], trials[4]
	assert.Equal(t, pca.Test["acc1"], pcaOfCopy.Test["acc1"])
	assert.Equal(t, pca.Test["trustworthiness"], copyOfPCA.Test["trustworthiness"])
	env.runCommand("export", supervisedCopy.ID, "--out", "out")
	assert.Contains(t, env.readFile("out/outputs/listing"), "test_labels.npy")
	env.runCommand("export", copyOfPCA.ID, "--out", "out")
	assert.NotContains(t, env.readFile("out/outputs/listing"), "labels")
	env.runCommand("export", pcaOfCopy.ID, "--out", "out")
	assert.Empty(t, env.glob("out/outputs/*"), "the outputs of the earlier export")
	env.assertRejected("decode out out/test.npy --out x.npy", "its input", "is a command")
	env.runCommand("export", guided.ID, "--out", "guided")
	env.runCommand("decode", "guided", "guided/test.npy", "--out", "x.npy")

	scored := env.runStudy("s", study+"scores:\n  size: {command: [sh, size.sh], files: size.sh}\n")
	assert.Zero(t, scored.countStartedSteps("fit"))
	const npyHeaderBytes, validationRowCount, float32Bytes = 128, 26, 4
	var sizes []float64
	for _, manifest := range env.readManifests(catalog.CommandScoreKind) {
		sizes = append(sizes, (manifest.Values["validation.size"]-npyHeaderBytes)/validationRowCount/float32Bytes)
		assert.Greater(t, manifest.Values["validation.labels"], 8.0*testRowCount)
	}
	// The latent sizes of the five trials, and of the nested methods that are not trials too.
	assert.ElementsMatch(t, []float64{3, 3, 3, 3, 2, pixelCount, 2, 2}, sizes)
}

func TestCommand_BadScriptsGetCauseAndCostNothingElse(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.configure("CHECKPOINT_INTERVAL", "10ms")
	cases := []struct {
		name, script, keys string
		expectedState      starter.State
		expectedCause      []string
	}{
		{"good", copyRowsScript, "", starter.Done, nil},
		{"flood", "yes line | head -c 50000000; echo end\n" + copyRowsScript, "", starter.Done, nil},
		{"junk", "head -c 300000 /dev/zero >progress.jsonl; mkdir checkpoint\n" + copyRowsScript, "", starter.Done, nil},
		{"exit", `seq 100; printf 'bad \377 byte\n' >&2; exit 3`, "", starter.Failed, []string{"status 3", "92\n", "100\n", "bad \uFFFD byte"}},
		{"crash", "kill -SEGV $$", "", starter.Failed, []string{"signal 11"}},
		{"memory", "echo $$ >checkpoint; sleep 0.4; echo CUDA out of memory; exit 1", "", starter.Failed,
			[]string{"in 3 attempts", "CUDA out of memory"}},
		{"hang", "echo waiting; sleep 600", ", timeout: 1s", starter.Failed, []string{"timeout of 1s", "waiting"}},
		{"silent", "", "", starter.Failed, []string{"wrote nothing to outputs/"}},
		{"partial", "cp inputs/train.npy outputs", "", starter.Failed, []string{"outputs/validation.npy is missing"}},
		{"shape", copyRowsScript + "cp inputs/train.npy outputs/test.npy", "", starter.Failed, []string{"outputs/test.npy", "wrong shape"}},
		{"truncated", copyRowsScript + "head -c 500 inputs/test.npy >outputs/test.npy", "", starter.Failed, []string{"truncated"}},
		{"pipe", "mkfifo outputs/pipe; ln -s .. outputs/link; mkdir -p a/b; chmod 500 a\n" + copyRowsScript, "", starter.Done, nil},
		{"flat", `echo '{"loss": 1}' >outputs/scores.json`, "", starter.Failed, []string{"scores.json", `"loss"`, "must have the form"}},
		{"nan", `echo '{"test": {"loss": NaN}}' >outputs/scores.json`, "", starter.Diverged, nil},
		// These four bytes, in place of the last value, are a float32 NaN.
		{"nanrow", copyRowsScript + `truncate -s -4 outputs/test.npy; printf '\377\377\377\377' >>outputs/test.npy`, "", starter.Diverged, nil},
	}
	models := "  absent: {command: [no-such-program]}\n"
	var names []string
	for _, c := range cases {
		env.writeFile(c.name+".sh", c.script)
		models += "  " + c.name + ": {command: [sh, " + c.name + ".sh], files: " + c.name + ".sh" + c.keys + "}\n"
		names = append(names, c.name)
	}
	study := "dataset: {name: mnist, path: data}\nlatent: 8\nmodels:\n" + models +
		"methods: [{model: [" + strings.Join(names, ", ") + ", absent]}]"
	trials := env.startStudy("s", study).waitForExit(exitFailure).parseTrials()
	require.Len(t, trials, len(cases)+1)
	for i, c := range cases {
		assert.Equal(t, c.expectedState, trials[i].State, "%s: %s", c.name, trials[i].Error)
		assertContainsAll(t, trials[i].Error, c.expectedCause...)
	}
	assertContainsAll(t, trials[len(cases)].Error, "cannot start", "no-such-program")

	floodLog := env.runCommand("logs", trials[1].ID)
	assert.Less(t, len(floodLog), 1<<20+100)
	assert.Contains(t, floodLog, "[isosweep omitted 48951428 bytes here]") // 50,000,004 bytes less 1 MiB.
	assert.True(t, strings.HasSuffix(floodLog, "line\nend\n"))
	assert.True(t, strings.HasPrefix(env.runCommand("logs", trials[3].ID, "--follow"), "1\n2\n"))
	env.assertRejected("logs 0123456789ab", "no study has a job")
	assert.Empty(t, env.glob("home/isosweep-work/*/*"))
}

func TestCommand_HasNoSecrets(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	const secret = "a-secret-of-the-worker"
	env.configure("HUB_TOKEN", secret, "THREADS", "3")
	env.variables = append(env.variables, "AWS_SECRET_ACCESS_KEY=aws-secret", "ALIAS=https://user:"+secret+"@host", "OTHER=kept")
	env.writeFile("secret.txt", secret)
	env.writeFile("show.sh", readParamFunction+"env >outputs/env; cat "+env.resolvePath("secret.txt")+"; exit $(get seed)")
	const study = "seeds: [0, 1]\nmodels: {show: {command: [sh, show.sh], files: show.sh}}\nmethods: [{model: show}]"
	failed := env.startStudy("s", study).waitForExit(exitFailure)
	trials := failed.parseTrials()
	require.Equal(t, starter.Done, trials[0].State)
	assert.Contains(t, trials[1].Error, strings.Repeat("*", len(secret)))
	assert.Equal(t, strings.Repeat("*", len(secret)), env.runCommand("logs", trials[0].ID))
	env.runCommand("export", trials[0].ID, "--out", "out")
	variables := env.readFile("out/outputs/env")
	assertContainsAll(t, variables, "OTHER=kept\n", "OMP_NUM_THREADS=3\n", "CUDA_VISIBLE_DEVICES=\n",
		"ISOSWEEP_TRIAL_DIR="+filepath.Join(env.dir, "home", "isosweep-work"))
	for _, forbidden := range []string{secret, "aws-secret", "ISOSWEEP_DASHBOARD_TOKEN"} {
		assert.NotContains(t, variables+failed.stderr.String(), forbidden)
	}
}

func TestCommand_ScoreOverridesModelsOwn(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("rate.sh", `echo "{\"validation\": {\"quality\": $1}}" >outputs/scores.json; `+copyRowsScript)
	trials := env.startStudy("s", `
dataset: {name: mnist, path: data}
latent: 8
models:
  embed: {command: [sh, rate.sh, 111], files: rate.sh}
  plain: {command: [touch, outputs/file]}
  broken: {command: ["false"]}
scores:
  quality: {command: [sh, rate.sh, 5], files: rate.sh}
methods: [{model: [embed, plain]}, {model: embed, input: {model: broken}}]
`).waitForExit(exitFailure).parseTrials()
	assert.Equal(t, 5.0, trials[0].Validation["quality"])
	assert.Empty(t, trials[1].UnfinishedScores, "the score of a trial without embeddings")
	assert.Empty(t, env.runCommand("logs", trials[2].ID, "--follow"), "the log of a trial whose input failed")
}
