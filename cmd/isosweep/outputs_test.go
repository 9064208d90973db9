package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	outputfiles "github.com/isosweep/isosweep/internal/output"
	. "github.com/isosweep/isosweep/internal/testutil"
)

const cellsStudy = cellsDataset + "methods: [{model: pca}]"

// assertPreserved asserts that the command in args is rejected with the message "PATH REASON", and leaves the file at
// path unchanged.
func (env *testEnv) assertPreserved(path, reason string, args ...string) {
	env.t.Helper()
	before := env.readFile(path)
	assert.Contains(env.t, env.startCommand(args...).waitForRejection(), path+" "+reason)
	assert.True(env.t, env.readFile(path) == before, path+" is unchanged")
}

func TestRun_RejectsOutputConflictBeforeTraining(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("results.csv", generateCellsCSV())
	env.writeFile("s.yaml", strings.Replace(cellsStudy, "cells.csv", "results.csv", 1))
	env.assertPreserved("results.csv", "is the input itself", "run", "s.yaml", "--out", ".")
	env.writeFile("results/s/latent.png", "the user's picture")
	env.assertPreserved("results/s/latent.png", "exists and is not an earlier output", "run", "s.yaml")
	assert.Empty(t, env.glob("home/store/manifests/*"))
	assert.Empty(t, env.glob("home/store/studies/*"))
}

func TestRun_WritesResultsDespiteLateReportConflict(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	run := env.startStudy("s", longTraining+"methods: [{model: pca}, {model: ae}]").waitForStderr("pca m=2 seed=0: done")
	env.writeFile("results/s/report.html", "written during the run")
	env.runCommand("cancel", "s")
	assertContainsAll(t, run.waitForRejection(), "results.csv is written", "report.html exists and is not")
	assert.Contains(t, env.readFile("results/s/results.csv"), ",pca,")
	assert.Equal(t, "written during the run", env.readFile("results/s/report.html"), "the user's file")
}

func TestStudyOutputs_BelongToOneStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("cells.csv", generateCellsCSV())
	env.runStudy("a", cellsStudy)
	env.runStudy("b", cellsDataset+"methods: [{model: ica}]")
	env.runCommand("report", "a", "--figures", "paper")
	env.assertPreserved("results/a/results.csv", `is the output of study "a"`, "run", "b.yaml", "--out", "results/a")
	env.assertPreserved("results/a/report.html", `is the output of study "a"`, "report", "b", "--out", "results/a")
	figure := env.readFile("paper/latent-2d.csv")
	assert.Contains(t, env.startCommand("report", "b", "--figures", "paper").waitForRejection(), `is the output of study "a"`)
	assert.True(t, env.readFile("paper/latent-2d.csv") == figure, "the figure is unchanged")
	env.writeFile("index.html", "the user's page")
	env.assertPreserved("index.html", "exists and is not", "report", "a", "--out", "index.html")
	env.writeFile("results/a/results.csv", env.readFile("results/a/results.csv")+"a note\n")
	env.assertPreserved("results/a/results.csv", "has been changed", "run", "a.yaml")
}

func TestModelCommands_ReplaceOnlyOwnOutput(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("cells.csv", generateCellsCSV())
	trialID := env.runStudy("s", cellsStudy).parseTrials()[0].ID
	env.runCommand("export", trialID, "--out", "model")
	env.writeFile("model/umap.npy", "the user's projection")
	env.runCommand("export", trialID, "--out", "model")
	assert.Equal(t, "the user's projection", env.readFile("model/umap.npy"), "a file that this export lacks")
	env.writeFile("model/rows.csv", "edited")
	env.assertPreserved("model/rows.csv", "has been changed", "export", trialID, "--out", "model")

	env.writeFile("embeddings.rows.csv", "the user's rows")
	env.assertPreserved("embeddings.rows.csv", "exists and is not", "embed", "model", "cells.csv", "--out", "embeddings.npy")
	assert.Empty(t, env.glob("*embeddings.npy*"), "arrays without their ids")
	env.runCommand("embed", "model", "cells.csv", "--out", "plain.npy")
	decode := env.startCommand("decode", "model", "plain.npy", "--out", "embeddings.npy").waitForExit(exitSuccess)
	assert.Contains(t, decode.stderr.String(), "embeddings.rows.csv is not from this command")
	assert.Equal(t, "the user's rows", env.readFile("embeddings.rows.csv"), "a file beside an array without ids")
	env.assertPreserved("cells.csv", "exists and is not", "decode", "model", "plain.npy", "--out", "cells.csv")
	env.assertPreserved("cells.csv", "exists and is not", "geodesic", trialID, "--from", "row:0", "--to", "row:1", "--out", "cells.csv")
	env.assertPreserved("cells.csv", "is the input itself", "init", "cells.csv", "--out", "cells.csv", "--force")
}

func TestOutputs_AdoptFilesWithoutRecord(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("cells.csv", generateCellsCSV())
	env.runStudy("other", cellsDataset+"methods: [{model: lpp}]")
	pca := env.runStudy("s", cellsStudy).parseTrials()[0]
	env.runCommand("export", pca.ID, "--out", "model")
	env.runCommand("report", "s", "--figures", "paper")
	env.runCommand("embed", "model", "cells.csv", "--out", "embeddings.csv")
	// Recreate the outputs of release 0.1.0, which have no ownership record, only a list of the figures' digests.
	digests := map[string][]string{}
	for _, path := range env.glob("paper/[a-z]*") {
		digests[strings.TrimPrefix(path, "paper/")] = []string{artifacts.Digest([]byte(env.readFile(path)))}
	}
	env.writeFile("paper/.isosweep-figures.json", string(Must(json.Marshal(digests))))
	for _, directory := range []string{".", "model", "paper", "results/s"} {
		require.NoError(t, os.Remove(env.resolvePath(directory+"/"+outputfiles.RecordFile)))
	}
	env.assertPreserved("results/s/results.csv", "exists and is not", "run", "other.yaml", "--out", "results/s")
	assert.Contains(t, env.startCommand("report", "other", "--figures", "paper").waitForRejection(), "exists and is not")

	// The commands that wrote the files may replace them.
	earlierResults := env.readFile("results/s/results.csv")
	env.runCommand("embed", "model", "cells.csv", "--out", "embeddings.csv")
	ica := env.runStudy("s", cellsDataset+"methods: [{model: [pca, ica]}]").parseTrials()[1]
	env.runCommand("export", ica.ID, "--out", "model")
	env.runCommand("report", "s", "--figures", "paper")
	assert.Contains(t, env.readFile("results/s/results.csv"), ",ica,")
	backups := env.glob("results/s/" + outputfiles.BackupDirectory + "/*-results.csv")
	assert.Equal(t, earlierResults, env.readFile(backups[0]), "the backup")
}
