package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/build"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// release010 holds a store, an export and outputs that release 0.1.0 wrote. Never regenerate or edit it.
const release010 = "testdata/release-0.1.0"

// newRelease010Env returns an environment with copies of the release's store, export and study files.
func newRelease010Env(t *testing.T) *testEnv {
	env := newTestEnv(t)
	env.configure("OWNER", "lab")
	for destination, source := range map[string]string{"home/store": "store", "export": "export", ".": "studies"} {
		require.NoError(t, os.CopyFS(env.resolvePath(destination), os.DirFS(filepath.Join(release010, source))))
	}
	for _, name := range env.glob("*.yaml") { // This is the changelog's upgrade step for a custom dataset.
		env.writeFile(name, strings.Replace(env.readFile(name), "train: {", "train: {early_stopping: false, weight_decay: 0, ", 1))
	}
	return env
}

func readRelease010File(name string) string {
	return string(Must(os.ReadFile(filepath.Join(release010, name))))
}

func readRelease010Trials(t *testing.T, study string) []starter.Trial {
	return parseTrials(t, readRelease010File("expected/"+study+".json"))
}

func TestRelease010_KeepsResultsThroughGCAndCopy(t *testing.T) {
	t.Parallel()
	env := newRelease010Env(t)
	env.runCommand("artifacts", "gc")
	env.runCommand("artifacts", "verify")
	for _, study := range []string{"finished", "halving", "tpe"} {
		expected := readRelease010Trials(t, study)
		env.runCommand("artifacts", "copy", study, "--to", "./copy/store")
		assertSameResults(t, parseTrials(t, env.runCommand("results", study, "--json", "--home", "copy")), expected)
		rerun := parseTrials(t, env.runCommand("run", study+".yaml", "--json"))
		assertSameResults(t, rerun, expected)
		for _, trial := range rerun {
			assert.True(t, trial.Cached, "%s: trial %s", study, trial.ID)
		}
	}

	// Only the tag references this trial, since its study was removed.
	env.runCommand("export", "wine-best", "--out", "again")
	for _, name := range []string{"model.safetensors", "train.npy", "validation.npy", "test.npy", "umap.npy", "rows.csv", "curve.csv"} {
		assert.True(t, env.readFile("again/"+name) == readRelease010File("export/"+name), name+" is unchanged")
	}
}

func TestRelease010_ResumesFromCheckpoints(t *testing.T) {
	t.Parallel()
	env := newRelease010Env(t)
	env.runCommand("artifacts", "gc")
	// Each value is the first trial's total number of optimizer steps minus the position of its newest checkpoint.
	for study, remainingSteps := range map[string]float64{"half-trained": 3000 - 1048, "half-searched": 1800 - 783} {
		actual := parseTrials(t, env.runCommand("run", study+".yaml", "--json"))
		expected := readRelease010Trials(t, study)
		assert.Equal(t, joinStates(expected), joinStates(actual))
		assert.Equal(t, expected[0].ID, actual[0].ID, "trial ID")
		assert.InEpsilon(t, expected[0].Test["mse"], actual[0].Test["mse"], 0.02, "%s: test mse against the uninterrupted run", study)
		var stepsTaken float64
		for _, manifest := range env.readManifests(catalog.FitKind) {
			if manifest.Outputs[catalog.ModelBlob] != actual[0].Digest {
				continue
			}
			stepsTaken = manifest.Values[step.AttemptOptimizerStepsValue]
			if manifest.Environments[0].CPU == build.GetCPUClass() { // Another class of CPU rounds differently.
				assertSameResults(t, actual, expected)
			}
		}
		assert.Equal(t, remainingSteps, stepsTaken, study+": steps taken")
	}
}

func TestRelease010_EmbedsWithTagAndExport(t *testing.T) {
	t.Parallel()
	env := newRelease010Env(t)
	expected := parseCSV(readRelease010File("expected/embedding.csv"))
	for _, model := range []string{"wine-best", "export"} {
		actual := parseCSV(env.runCommand("embed", model, "wine.csv", "--out", "-"))
		require.Len(t, actual, len(expected))
		for i, expectedRecord := range expected {
			require.Len(t, actual[i], len(expectedRecord))
			for j, expectedCell := range expectedRecord {
				if actual[i][j] != expectedCell { // Only numbers may differ.
					assert.InDelta(t, parseFloat(expectedCell), parseFloat(actual[i][j]), 1e-5, "%s: line %d", model, i+1)
				}
			}
		}
	}
}
