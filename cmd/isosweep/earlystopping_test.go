package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/starter"
)

// noiseStudy starts a study of the files that newNoiseEnv writes. It has 45 training rows, which an autoencoder soon overfits.
const noiseStudy = "dataset: {path: rows.npy, test: test.npy, validation: 0.25}\nnetwork: {widths: [32]}\n"

// newNoiseEnv returns an environment with Gaussian rows. testSeed determines only the test rows.
func newNoiseEnv(t *testing.T, testSeed int) *testEnv {
	const rowCount, width = 60, 40
	env := newTestEnv(t)
	for name, seed := range map[string]int{"rows.npy": 0, "test.npy": testSeed} {
		env.writeFile(name, string(formats.EncodeNPY(random.Normal(random.Stream(seed, name, 0), rowCount*width), rowCount, width)))
	}
	return env
}

func (env *testEnv) exportValidationCurve(trial starter.Trial) string {
	env.runCommand("export", trial.ID, "--out", "export")
	return env.readFile("export/validation_curve.csv")
}

func TestEarlyStopping_ResumesExactlyAndIgnoresTestRows(t *testing.T) {
	const study = noiseStudy + "train: {epochs: 200, batch: 9, lr: 0.01, weight_decay: 0.1}\n" +
		"methods: [{model: irvae, guide: {model: pca}}]"
	uninterruptedEnv, env := newNoiseEnv(t, 1), newNoiseEnv(t, 2)
	expected := uninterruptedEnv.runStudy("s", study).parseTrials()[0]
	require.Less(t, expected.Fit["best_step"], 500.0)
	env.killWhen(env.startStudy("s", study, checkpointEveryStep), killImmediately)
	env.killWhen(env.startStudy("s", study, checkpointEveryStep), func() bool {
		return env.readCheckpointStep() > int(expected.Fit["best_step"])
	})
	actual := env.runStudy("s", study).parseTrials()[0]
	assert.Equal(t, expected.Digest, actual.Digest)
	assert.NotEqual(t, expected.Test["mse"], actual.Test["mse"], "the test rows differ")
	curve := env.exportValidationCurve(actual)
	assert.Equal(t, uninterruptedEnv.exportValidationCurve(expected), curve)
	assert.True(t, strings.HasPrefix(curve, "step,loss,data_term,regulariser,best\n20,"), curve)
	assert.Regexp(t, fmt.Sprintf("\n%g,.*,true\n", actual.Fit["best_step"]), curve)
}

func TestEarlyStopping_HalvingAndRaisedEpochsMatchOneRun(t *testing.T) {
	formatStudy := func(epochs int) string {
		return noiseStudy + fmt.Sprintf("train: {epochs: %d, batch: 45, schedule: constant, lr: [0.01, 0.02, 0.03]}\n", epochs) +
			"methods: [{model: ae}]\n"
	}
	expected := newNoiseEnv(t, 1).runStudy("s", formatStudy(95)).parseTrials()

	env := newNoiseEnv(t, 1)
	env.runStudy("s", formatStudy(17))
	assertSameResults(t, env.runStudy("s", formatStudy(95)).parseTrials(), expected)

	searched := newNoiseEnv(t, 1).runStudy("s", formatStudy(95)+"search: {strategy: halving, rungs: 2}").parseTrials()
	survivor := slices.IndexFunc(searched, func(trial starter.Trial) bool { return trial.State == starter.Done })
	assertSameResults(t, searched[survivor:survivor+1], expected[survivor:survivor+1])
}

func TestResults_NotesModelWorseThanMean(t *testing.T) {
	env := newNoiseEnv(t, 1)
	env.runStudy("s", noiseStudy+"train: {epochs: 300, lr: 0.02, batch: 45, early_stopping: false}\nmethods: [{model: ae}]")
	assert.Contains(t, env.runCommand("results", "s"), "For ae (m=2), the test rows are reconstructed worse than by the training mean")
}

func TestCosineDistance_ExportEmbedsAsTheTrialDid(t *testing.T) {
	env := newNoiseEnv(t, 1)
	trials := env.runStudy("s", noiseStudy+"methods: [{model: [umap, lle], distance: [euclidean, cosine]}]").parseTrials()
	require.Len(t, trials, 4)
	embeddings := map[string]bool{}
	for _, trial := range trials {
		env.runCommand("export", trial.ID, "--out", "export")
		env.runCommand("embed", "export", "test.npy", "--out", "embedded.npy")
		assert.True(t, strings.HasSuffix(env.readFile("embedded.npy"), env.readFile("export/test.npy")[128:]), "%v", trial.Params)
		embeddings[env.readFile("export/test.npy")] = true
	}
	assert.Len(t, embeddings, len(trials))
}
