package main

import (
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/autoencoder"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/matrix"
)

func TestRun_SweepsRealImages(t *testing.T) {
	env := newTestEnv(t)
	env.writeFile("s.yaml", `
dataset: {name: fashion-sample, limit: 3000}
network: {widths: [64], activation: silu}
train: {epochs: 12, lr: 5e-3, schedule: cosine}
methods: [{model: ae}, {model: irae, alpha: 0.03}, {model: irae, metric: invden, alpha: 0.03, latent: 3}]`)
	// 300 of the 3,000 rows are held out for validation, and the default batch size is 100.
	const optimizerStepCount = 12 * 2700 / 100
	// The 5 jobs are the three trials, the data step and the Gaussian mixture of invden.
	assertContainsAll(t, env.runCommand("plan", "s.yaml"), "0 of 5 jobs are cached", "the rest trains for about")
	assert.Equal(t, "The store has no studies yet.\n", env.runCommand("status"), "studies after plan")

	assertContainsAll(t, env.runCommand("run", "s.yaml", "--out", "out"), "3 of 3 trials done",
		"fashion-sample, with 2700 training rows (not the full set)")
	trials := env.readTrials("s")
	for _, trial := range trials {
		assert.GreaterOrEqual(t, trial.Test["acc5"], 45.0, "chance level is 10")
		assert.Equal(t, optimizerStepCount, trial.Steps)
		assert.True(t, trial.Selected)
	}
	aeScores, identityScores, invdenScores := trials[0].Test, trials[1].Test, trials[2].Test
	assert.Less(t, identityScores["distortion"], aeScores["distortion"]/3, "the regulariser must reduce the distortion")
	assert.NotEqual(t, invdenScores["identity_distortion"], invdenScores["distortion"])
	assert.Greater(t, invdenScores["effective_share"], 0.0)
	assert.Less(t, invdenScores["effective_share"], 1.0)
	assert.Equal(t, env.runCommand("results", "s", "--format", "csv"), env.readFile("out/results.csv"), "results.csv")
	Must(png.Decode(strings.NewReader(env.readFile("out/latent.png"))))
	assert.Contains(t, env.runCommand("plan", "s.yaml"), "5 of 5 jobs are cached")
	assert.Contains(t, env.runCommand("status"), "3 of 3 trials done")
}

func TestRun_PrintsJSONDocument(t *testing.T) {
	run := newTestEnv(t).runStudy("s", shortTraining+"methods: [{model: irae, metric: invden}]")
	var document struct {
		Study  string
		Trials []map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal([]byte(run.stdout.String()), &document))
	assert.Equal(t, "s", document.Study)
	for field, expected := range map[string]string{
		"model": `"irae"`, "metric": `"invden"`, "latent": "2", "seed": "0", "params": `{"alpha":0.01,"epsilon":1}`,
		"state": `"done"`, "cached": "false", "selected": "true", "steps": strconv.Itoa(3 * stepsPerEpoch),
	} {
		tokens := strings.Fields(string(document.Trials[0][field]))
		assert.Equal(t, expected, strings.Join(tokens, ""), field)
	}
	for _, split := range []string{"validation", "test"} {
		assertContainsAll(t, string(document.Trials[0][split]), `"acc1"`, `"acc5"`, `"acc10"`, `"acc20"`, `"mse"`, `"distortion"`)
	}
}

func TestRun_SelectsNothingWithoutValidationRows(t *testing.T) {
	env := newTestEnv(t)
	study := strings.Replace(shortTraining, "path: data", "path: data, validation: 0", 1) + "latent: 1\nmethods: [{model: ae}]"
	trial := env.runStudy("s", study).parseTrials()[0]
	assert.False(t, trial.Selected)
	assert.Nil(t, trial.Validation)
	assert.NotEmpty(t, trial.Test)
	env.runCommand("export", trial.ID, "--out", "export")
	assert.True(t, env.runStudy("s", study+"\nselect: test").parseTrials()[0].Selected, "selected on request")
	assert.Contains(t, env.runCommand("results", "s"), "by TEST acc5")
}

// assertExportMatchesModel exports a trial, and asserts that each exported embedding equals the exported model's
// embedding of the dataset row that rows.csv names.
func (env *testEnv) assertExportMatchesModel(id, digest string) {
	env.runCommand("export", id, "--out", "export")
	modelFile := []byte(env.readFile("export/model.safetensors"))
	assert.Equal(env.t, digest, artifacts.Digest(modelFile), "digest")
	encoder := Must(autoencoder.Unmarshal(modelFile)).Encoder()
	cpu := Must(device.Open("cpu", 1))
	defer cpu.Close()
	rows := env.readCSVRows("export/rows.csv")
	assert.Len(env.t, rows, trainFileRowCount+testRowCount, "rows")
	imageFiles := map[string]string{"train": catalog.TrainImages, "validation": catalog.TrainImages, "test": catalog.TestImages}
	for split, imageFile := range imageFiles {
		pixels := []byte(env.readFile("data/" + imageFile))[imageHeaderBytes:]
		expected := Must(encoder.Features(env.t.Context(), cpu, matrix.Pixels{Cols: pixelCount, Data: pixels}))
		actual := env.readArray("export/" + split + ".npy")
		for _, row := range rows {
			if row["split"] != split {
				continue
			}
			indexInSplit := Must(strconv.Atoi(row["index"]))
			indexInFile := Must(strconv.Atoi(row["row"]))
			assert.Equal(env.t, strconv.Itoa(indexInFile%classCount), row["label"])
			require.LessOrEqual(env.t, computeDistance(actual[indexInSplit], expected.Row(indexInFile)), 1e-5, "embedding of %v", row)
		}
	}
}

func TestExport_AcceptsFullAndShortID(t *testing.T) {
	env := newTestEnv(t)
	trial := env.runStudy("s", shortTraining+"methods: [{model: irae}]").parseTrials()[0]
	env.assertExportMatchesModel(trial.ID, trial.Digest)
	env.assertExportMatchesModel(trial.ID[:6], trial.Digest)
}

// testdata/format1 is a store of format 1, which every later release must read completely. Never regenerate it.
func TestStoreFormat1_Opens(t *testing.T) {
	env := newTestEnv(t)
	require.NoError(t, os.CopyFS(env.resolvePath("home/store"), os.DirFS("testdata/format1/store")))
	expected := parseTrials(t, string(Must(os.ReadFile("testdata/format1/results.json"))))
	assertSameResults(t, env.readTrials("old"), expected)
	irae := expected[1]
	env.assertExportMatchesModel(irae.ID, irae.Digest)
	env.runCommand("geodesic", irae.ID, "--from", "0", "--to", "1")

	// The fit steps have higher versions than in that store, so the study retrains on the stored data and keeps the
	// earlier results.
	rerun := env.runStudy("old", shortTraining+"methods: [{model: ae}, {model: irae, metric: invden}]").parseTrials()
	assert.Len(t, rerun, len(expected), "trials")
	for i, trial := range rerun {
		assert.NotEqual(t, expected[i].ID, trial.ID)
		assert.False(t, trial.Cached)
	}
	assert.Len(t, env.readManifests("data"), 1, "data steps")
	env.runCommand("export", expected[0].ID, "--out", "earlier")
	env.runCommand("artifacts", "verify")
}

func TestPlan_AcceptsEveryExample(t *testing.T) {
	examples := append(Must(filepath.Glob("../../examples/*.yaml")), Must(filepath.Glob("../../examples/results/*.yaml"))...)
	assert.NotEmpty(t, examples, "example files")
	for _, example := range examples {
		assert.Contains(t, newTestEnv(t).runCommand("plan", Must(filepath.Abs(example))), "the rest trains for about")
	}
}
