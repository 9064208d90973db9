package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/starter"
)

// guidedChain has three links: a SimCLR network, UMAP of its features, and an IRAE that UMAP guides.
const guidedChain = "simclr: {backbone: small, epochs: 10, batch: 50}\n" +
	"methods: [{model: irae, regularizer_batch: 10, guide: {model: umap, input: {model: simclr}}}]"

func listDigests(trials []starter.Trial) (digests []string) {
	for _, trial := range trials {
		digests = append(digests, trial.Digest)
	}
	return digests
}

func TestChain_ResumesExactlyAndIgnoresTestRows(t *testing.T) {
	t.Parallel()
	const study = tinyNetwork + "train: {epochs: 100, batch: 50}\n" + guidedChain
	expected := newTestEnv(t).runStudy("s", study).parseResults()
	require.Equal(t, "done", joinStates(expected.Trials))
	require.Equal(t, "done done", joinStates(expected.Baselines))
	assert.Equal(t, "input", expected.Baselines[0].Role)
	assert.Equal(t, 256, expected.Baselines[0].Latent, "features of the small backbone")
	assert.Equal(t, "guide", expected.Baselines[1].Role)

	t.Run("killed in each link", func(t *testing.T) {
		env := newTestEnv(t)
		env.killWhen(env.startStudy("s", study, checkpointEveryStep), killImmediately)
		require.Empty(t, env.readManifests(catalog.SimCLRKind), "SimCLR was still training")

		// The fits run in the order of the links, and the log has a line as each starts.
		p := env.startStudy("s", study, checkpointEveryStep)
		WaitUntil(t, "UMAP", func() bool { return p.countStartedSteps(catalog.FitKind) >= 2 })
		p.kill()

		simclrCheckpointCount := len(env.glob("home/store/checkpoints/*"))
		p = env.startStudy("s", study, checkpointEveryStep)
		WaitUntil(t, "the IRAE's checkpoint", func() bool { return len(env.glob("home/store/checkpoints/*")) > simclrCheckpointCount })
		p.kill()
		require.Len(t, env.readManifests(catalog.FitKind), 2, "the IRAE was still training")

		actual := env.runStudy("s", study).parseResults()
		assertSameResults(t, actual.Trials, expected.Trials)
		assertSameResults(t, actual.Baselines, expected.Baselines)
	})
	t.Run("other test rows", func(t *testing.T) {
		env := newTestEnv(t)
		env.writeSplit(catalog.TestImages, catalog.TestLabels, testRowCount, random.Stream(2, "other rows", 0))
		actual := env.runStudy("s", study).parseResults()
		assert.NotEqual(t, expected.Trials[0].Test, actual.Trials[0].Test)
		assert.Equal(t, listDigests(expected.Trials), listDigests(actual.Trials))
		assert.Equal(t, listDigests(expected.Baselines), listDigests(actual.Baselines))
	})
}

// writeWineStudy returns the start of a study of the Wine table, which it copies to wine.csv.
func (env *testEnv) writeWineStudy() string {
	env.writeFile("wine.csv", string(Must(os.ReadFile("../../examples/data/wine.csv"))))
	return "dataset: {path: wine.csv, label: cultivar, id: sample}\nnetwork: {widths: [16]}\ntrain: {epochs: 30}\n"
}

func TestChain_TravelsThroughExport(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	p := env.runStudy("s", env.writeWineStudy()+`methods:
  - {model: irae, metric: invden, input: {model: pca, latent: 6}}
  - {model: pca, input: {model: ae, latent: 4, input: {model: pca, latent: 6}}}
  - {model: ae, input: {model: classifier}}
  - {model: umap, input: {model: pca, latent: 6}}
  - {model: pca, latent: 6}
  - {model: irae, metric: classifier, feature_loss_weight: 0.1}`)
	results := p.parseResults()
	trials := results.Trials
	irae, threeLinks, onFeatures, umap, pca := trials[0], trials[1], trials[2], trials[3], trials[4]
	require.Equal(t, "done done done done done done", joinStates(trials))
	assert.True(t, onFeatures.Supervised, "its input learned from labels")
	assert.False(t, irae.Supervised)
	assert.Equal(t, 8, p.countStartedSteps(catalog.FitKind), "six trials and two nested methods, since one PCA serves all")
	assert.Contains(t, env.runCommand("results", "s"), "mse and distortion are measured in the space of the input's embedding")

	env.runSubtest("embed reproduces the stored embeddings", func(t *testing.T) {
		for _, trial := range []starter.Trial{threeLinks, onFeatures, irae} {
			env.runCommand("export", trial.ID, "--out", "model")
			env.assertEmbedMatchesExport("model", "wine.csv")
		}
		assert.Empty(t, env.glob("model/input.input.*"), "files of the earlier, longer chain")
	})
	env.runSubtest("a non-parametric link keeps its training rows", func(t *testing.T) {
		env.runCommand("export", umap.ID, "--out", "umap")
		assert.Len(t, env.readArray("umap/test.npy")[0], 2)
		lines := strings.Split(env.readFile("wine.csv"), "\n")
		testRows := []string{lines[0]}
		for _, row := range env.readCSVRows("umap/rows.csv") {
			if row["split"] == "test" {
				testRows = append(testRows, lines[1+int(parseFloat(row["row"]))])
			}
		}
		env.writeFile("test.csv", strings.Join(testRows, "\n"))
		env.runCommand("embed", "umap", "test.csv", "--out", "test.npy")
		for i, expected := range env.readArray("umap/test.npy") {
			assert.InDelta(t, 0, computeDistance(env.readArray("test.npy")[i], expected), 1e-3)
		}
	})
	env.runSubtest("decode runs every link backwards", func(t *testing.T) {
		env.writeFile("z.csv", "z1,z2\n0.5,-1\n")
		decoded := parseCSV(env.runCommand("decode", "model", "z.csv", "--out", "-"))
		require.Len(t, decoded[1], 13, "columns of the table")
		// A decoded row lies in the PCA's subspace, so that PCA alone reconstructs it exactly.
		env.runCommand("decode", "model", "z.csv", "--out", "row.csv")
		env.runCommand("embed", pca.ID, "row.csv", "--out", "pca.csv")
		for i, text := range parseCSV(env.runCommand("decode", pca.ID, "pca.csv", "--out", "-"))[1] {
			assert.InEpsilon(t, parseFloat(decoded[1][i]), parseFloat(text), 1e-4)
		}
		assert.Contains(t, env.runCommand("geodesic", "model", "--from", "w001", "--to", "w170"), "length")
		env.assertRejected(fmt.Sprintf("decode %s z.csv --out -", onFeatures.ID), "its input classifier has no decoder")
	})
	env.runSubtest("a tag keeps the whole chain", func(*testing.T) {
		env.runArtifacts("tag " + threeLinks.ID + " best")
		env.runArtifacts("rm s")
		env.runArtifacts("gc")
		env.assertRejected("export "+umap.ID+" --out gone", "no finished trial")
		env.runCommand("export", "best", "--out", "best")
		env.assertEmbedMatchesExport("best", "wine.csv")
	})
}

func TestInit_StartsFromStoredWeights(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	prefix := env.writeWineStudy()
	first := env.runStudy("first", prefix+"methods: [{model: ae}]").parseTrials()[0]
	// At this learning rate the weights do not change, so the scores are those of the initial weights.
	const frozen = "methods: [{model: irae, init: %s, latent: %d, train: {lr: 1e-30, epochs: 1}}]"
	second := env.runStudy("second", prefix+fmt.Sprintf(frozen, first.ID, 2)).parseTrials()[0]
	assert.InEpsilon(t, first.Test["mse"], second.Test["mse"], 1e-6)
	assert.Contains(t, strings.Join(second.Warnings, " "), "trained on none of the rows held out here")

	otherSplit := strings.Replace(prefix, "id: sample", "id: sample, seed: 1", 1)
	leaking := env.runStudy("third", otherSplit+fmt.Sprintf(frozen, first.ID, 2)).parseTrials()[0]
	assert.Contains(t, strings.Join(leaking.Warnings, " "), "which inflates its scores")

	env.writeFile("wider.yaml", prefix+fmt.Sprintf(frozen, first.ID, 3))
	env.assertRejected("run wider.yaml", "layers of sizes [16 2], and widths and latent give [16 3]")
}

func TestChain_HandlesSpecialLinks(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	prefix := env.writeWineStudy()
	env.runSubtest("a diverged link makes its consumers diverge", func(t *testing.T) {
		trials := env.runStudy("diverging", prefix+`methods:
  - {model: pca, input: &diverging {model: ae, train: {lr: 1e30}}}
  - {model: ae, guide: *diverging}
  - {model: pca}`).parseTrials()
		assert.Equal(t, "diverged diverged done", joinStates(trials))
	})
	env.runSubtest("constraints name rows by their IDs", func(t *testing.T) {
		chunklets := "row,chunklet\n"
		for row := 1; row <= 178; row++ { // The table is sorted by class, so consecutive rows mostly share one.
			chunklets += fmt.Sprintf("w%03d,%d\n", row, row/6)
		}
		env.writeFile("chunklets.csv", chunklets)
		trials := env.runStudy("rca", prefix+"methods: [{model: rca, chunklets: chunklets.csv, input: {model: pca}}]").parseTrials()
		assert.Greater(t, trials[0].Test["acc5"], 85.0)
	})
	env.runSubtest("only a network of dataset rows can be imported", func(t *testing.T) {
		// The default input keeps all 13 columns, so the width alone does not tell the networks apart.
		trials := env.runStudy("networks", prefix+"methods: [{model: ae, input: {model: pca}}, {model: classifier}]").parseTrials()
		env.runCommand("export", trials[0].ID, "--out", "chain")
		env.writeFile("init.yaml", prefix+"methods: [{model: ae, init: chain/model.safetensors}]")
		env.assertRejected("run init.yaml", "fitted on the embedding of another method")
		imported := env.runStudy("import", prefix+"methods: [{model: encoder, encoder: "+trials[1].ID+"}]").parseTrials()
		assert.Equal(t, trials[1].Test, imported[0].Test)
		assert.Contains(t, strings.Join(imported[0].Warnings, " "), "learned from labels")
	})
	env.runSubtest("the report draws no metric of an input's space", func(t *testing.T) {
		env.runStudy("figures", prefix+"methods: [{model: ae}, {model: irae, metric: invden, input: {model: pca, latent: 5}}]")
		assert.NotContains(t, env.readFile("results/figures/report.html"), `"id":"logdet-metrics"`)
	})
}
