package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

func TestRun_ContinuesAfterTrialFailure(t *testing.T) {
	env := newTestEnv(t)
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	env.configure("HUB_ENDPOINT", hub.URL)
	// With a full commit hash, the first request to the hub is the download in the weights step.
	const commit = "@0123456789012345678901234567890123456789"
	const firstRepository, secondRepository = "no/first", "no/second"
	const methods = `methods:
  - {model: irae, alpha: [1, 2]}
  - {model: irae, metric: vgg16, weights: ['hf:` + firstRepository + commit + `', 'hf:` + secondRepository + commit + `']}`
	run := env.startStudy("s", longTraining+methods).waitForStderr("weights: failed")
	run.waitForStderr(firstRepository).waitForStderr(secondRepository).waitForStderr("2 running, 2 failed")
	run.kill()

	run = env.startStudy("s", shortTraining+methods).waitForExit(exitFailure)
	trials := run.parseTrials()
	assert.Equal(t, "done done failed failed", joinStates(trials))
	assert.Contains(t, trials[len(trials)-1].Error, secondRepository)
	assert.Contains(t, env.runCommand("results", "s"), "2 of 4 trials done, 2 failed")
	assert.Contains(t, env.runCommand("status", "s"), secondRepository)
	assert.Equal(t, 2, run.countStartedSteps("weights"), "one download attempt for each repository")
}

func TestRun_StoresDivergenceAsResult(t *testing.T) {
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: ae, train: {lr: [1e30, 0.01]}}, {model: irae, train: {lr: 1e30}}]"
	run := env.runStudy("s", study)
	trials := run.parseTrials()
	assert.Equal(t, "diverged done diverged", joinStates(trials))
	for _, trial := range trials {
		assert.Equal(t, trial.State == starter.Done, trial.Selected, "only the finished trial is selected")
	}
	assertContainsAll(t, env.runCommand("results", "s"),
		"For irae identity (m=2), no trial is selected, because no candidate has valid scores",
		"For ae (m=2), the selected trial has the lowest or highest lr tried")
	assert.Equal(t, len(trials), run.countStartedSteps("fit"))
	assert.Equal(t, 0, env.runStudy("s", study).countStartedSteps("fit"), "a diverged trial is cached too")
}

func TestRun_RebuildsEveryCorruptObject(t *testing.T) {
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: irae, metric: invden}]"
	expected := env.runStudy("s", study).parseTrials()
	blobs := env.glob("home/store/blobs/*/*")
	assert.Len(t, blobs, 10, "blobs: four files, the plan, the data, the mixture, the model, its curve and its embeddings")
	for i, name := range blobs {
		original := env.readFile(name)
		env.corruptFile(name)
		if i%2 == 0 { // Half of the blobs are missing instead.
			require.NoError(t, os.Remove(env.resolvePath(name)))
		}
		assertSameResults(t, env.runStudy("s", study).parseTrials(), expected)
		assert.True(t, env.readFile(name) == original, name+" is restored")
	}

	// A corrupt model is trained again from the start if its checkpoints are gone too.
	env.corruptFile(getBlobPath(expected[0].Digest))
	assertContainsAll(t, env.startCommand("export", expected[0].ID, "--out", "export").waitForExit(exitFailure).stderr.String(),
		"is corrupt", "run its study again")
	require.NoError(t, os.RemoveAll(env.resolvePath("home/store/checkpoints")))
	run := env.runStudy("s", study)
	assertSameResults(t, run.parseTrials(), expected)
	assert.Contains(t, run.stderr.String(),
		"warning: irae invden m=2 alpha=0.01 epsilon=1 seed=0: its fit step was done again: its model: blob "+
			expected[0].Digest[:shortIDLength]+" is corrupt")
	assert.False(t, run.parseTrials()[0].Cached, "cached")

	manifests := env.glob("home/store/manifests/*/*/*")
	require.NotEmpty(t, manifests)
	for _, name := range manifests {
		env.corruptFile(name)
	}
	assertSameResults(t, env.runStudy("s", study).parseTrials(), expected)
}

func TestRun_RebuildsInputCorruptedDuringStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: irae, metric: invden}]"
	// The blocker occupies the only training slot, so the mixture is corrupted before the fit that reads it starts.
	env.startStudy("blocker", longTraining+"methods: [{model: ae}]", "--slots=1").waitForProgress()
	run := env.startStudy("s", study).waitForStderr("gmm: done")
	env.corruptFile(getBlobPath(env.readManifests("gmm")[0].Outputs["model"]))
	env.runCommand("cancel", "blocker")
	assertSameResults(t, run.waitForExit(exitSuccess).parseTrials(), newTestEnv(t).runStudy("s", study).parseTrials())
	assert.Contains(t, run.stderr.String(), "its gmm step was done again")
}

func TestCommands_RejectInvalidInputWithOneMessage(t *testing.T) {
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: ae}]\n"
	expected := env.runStudy("s", study).parseTrials()
	for _, name := range dataFiles {
		text := env.readFile("data/" + name)
		env.writeFile("truncated/"+name, text[:len(text)-3])
		env.writeFile("truncatedgz/"+name+".gz", compressGzip(text)[:30])
	}
	env.writeFile("user/test.npy", "user data")
	withPath := func(directory string) string { return strings.Replace(study, "path: data", "path: "+directory, 1) }
	for _, c := range []struct{ study, args, expectedMessage string }{
		{study + "lantent: 2", "run s.yaml", `s.yaml:5: the study has no key "lantent"`},
		{shortTraining + "methods: [{model: irae, alpha: -1}]", "run s.yaml", `s.yaml:4: alpha is "-1"`},
		{withPath("truncated"), "run s.yaml", "train-images-idx3-ubyte: it is truncated"},
		{withPath("truncatedgz"), "plan s.yaml", "ubyte.gz: the gzip file is truncated"},
		{withPath("data, validation: 0.0001"), "run s.yaml", "holds out 0 of 256 rows"},
		{shortTraining + "methods: [{model: irae, metric: invden, components: 240}]", "run s.yaml",
			"at most the number of training rows, 230"},
		{shortTraining + "methods: [{model: irae, metric: height}]", "run s.yaml", "method irae height: it needs points"},
		{shortTraining + "methods: [{model: irae, metric: resnet18, weights: user/test.npy}]", "run s.yaml",
			"test.npy: the weights are not a safetensors file"},
		{shortTraining + "methods: [{model: irae, metric: encoder, encoder: user/test.npy}]", "run s.yaml", "is not an autoencoder"},
		{shortTraining + "methods: [{model: irae, metric: encoder, encoder: 000000}]", "run s.yaml", "no finished trial has the ID 000000"},
		{withPath("missing"), "run s.yaml", "no such file or directory"},
		{withPath("user"), "run s.yaml", "has no t10k-images-idx3-ubyte"},
		{study, "run missing.yaml", "cannot read the study"},
		{study, "run s.yaml --temporal-address " + FindFreeAddress(), "cannot reach Temporal at 127.0.0.1:"},
		{study, "run s.yaml --store-endpoint http://" + FindFreeAddress(), "check ISOSWEEP_STORE_ENDPOINT"},
		{study, "run s.yaml --slots 0", "setting slots"},
		{study, "run s.yaml --device cuda:99", "device cuda:99"},
		{study, "run s.yaml --out s.yaml", "--out"},
		{study, "worker", "set ISOSWEEP_TEMPORAL_ADDRESS"},
		{study, "results t", `no study "t"`},
		{study, "results s --format xml", "it must be text, csv"},
		{study, "export 000000 --out x", "no finished trial has the ID 000000"},
		{study, "export ../../x --out x", "is neither a tag nor an ID"},
		{study, "export " + expected[0].ID + " --out user", "is not an earlier output of isosweep export"},
	} {
		env.writeFile("s.yaml", c.study)
		p := env.startCommand(strings.Fields(c.args)...).waitForExit(exitInvalidInput)
		assert.Contains(t, p.stderr.String(), c.expectedMessage)
		unwrappedStderr := strings.ReplaceAll(p.stderr.String(), "\n  ", " ") // An indented line continues a message.
		assert.Equal(t, 1, strings.Count(unwrappedStderr+p.stdout.String(), "\n"), "messages in %s", &p.stderr)
	}
	for _, args := range []string{"run", "rnu s.yaml", "run s.yaml --slot 1", "export abcdef"} {
		env.assertRejected(args, "--help")
	}

	// The rejected commands changed nothing.
	assertSameResults(t, env.readTrials("s"), expected)
	assert.Contains(t, env.readFile("results/s/results.csv"), expected[0].Digest)
	assert.Equal(t, "user data", env.readFile("user/test.npy"), "the user's file")
}

func TestRun_SuggestsLocalCopyAfterFailedDownload(t *testing.T) {
	env := newTestEnv(t)
	// The mirror /closed rejects every request, and the mirror /wrong serves a file with the wrong content.
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/wrong/mnist/"+catalog.TestImages+".gz" {
			_, _ = w.Write([]byte(compressGzip(strings.Repeat("x", 8<<20))))
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer mirror.Close()
	env.configure("DATA_MIRRORS", mirror.URL+"/closed "+mirror.URL+"/wrong")
	run := env.startStudy("s", "dataset: mnist\nmethods: [{model: ae}]").waitForExit(exitFailure)
	assertContainsAll(t, run.stderr.String(), "403 Forbidden", "its file has SHA-256", "dataset: {name: mnist, path: DIRECTORY}")
	assert.Len(t, env.glob("home/store/blobs/*/*"), 1, "blobs, the only one being the plan")
}
