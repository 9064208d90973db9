package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/isosweep/isosweep/ml/formats"
)

func TestCounts_TenXDatasetFromInitToDecode(t *testing.T) {
	const geneCount = 7
	env := newTestEnv(t)
	require.NoError(t, os.CopyFS(env.resolvePath("cells"), os.DirFS("../../ml/datasets/testdata/train")))
	labels := "Barcode,Cluster\n"
	for i := range 25 {
		labels += fmt.Sprintf("TRAIN%d-1,%d\n", 24-i, i%2)
	}
	env.writeFile("clusters.csv", labels)
	env.runCommand("init", "cells", "--labels", "clusters.csv")
	assert.Contains(t, env.readFile("cells.yaml"), "\n  preprocess: [normalize_total, log1p] ")

	const study = "dataset: {path: cells, labels: clusters.csv, preprocess: [normalize_total, log1p]%s}\n" +
		"train: {epochs: 2}\nmethods: [%s]\n"
	trials := env.runStudy("all", fmt.Sprintf(study, "", "{model: pca, latent: 7}, {model: ae}")).parseTrials()
	env.runCommand("export", trials[0].ID, "--out", "pca")
	assert.Contains(t, env.readFile("pca/model.json"), `"isosweep_export": 4`)
	env.assertEmbedMatchesExport("pca", "cells")

	env.runSubtest("decode returns normalized counts", func(t *testing.T) {
		env.runCommand("embed", "pca", "cells", "--out", "embeddings.csv")
		rows := parseRowsByID(env.runCommand("decode", "pca", "embeddings.csv", "--out", "-"), geneCount)
		targetSum := floats.Sum(rows["TRAIN0-1"])
		assert.Greater(t, targetSum, 10.0)
		assert.InDelta(t, 0, math.Remainder(targetSum, 0.5), 1e-3, "a median of integers")
		assert.InDelta(t, targetSum, floats.Sum(rows["TRAIN1-1"]), 1e-3)
		assert.InDelta(t, 0, floats.Sum(rows["TRAIN3-1"]), 1e-3, "the cell without counts")
	})
	env.runSubtest("embed rejects a negative count", func(*testing.T) {
		env.writeFile("negative.npy", string(formats.EncodeNPY([]float32{1, 2, 3, 4, -5, 6, 7}, 1, geneCount)))
		env.assertRejected("embed pca negative.npy --out -", "row 1, column 5: -5 is negative")
	})
	env.runSubtest("totals include genes that are not selected", func(*testing.T) {
		chain := fmt.Sprintf(study, ", columns: [LYZ, CD3E, NKG7]", "{model: ae, input: {model: pca}}")
		env.runCommand("export", env.runStudy("some", chain).parseTrials()[0].ID, "--out", "chain")
		env.assertEmbedMatchesExport("chain", "cells")
		env.writeFile("selected.csv", "LYZ,CD3E,NKG7\n1,5,2\n")
		env.assertRejected("embed chain selected.csv --out -", "lacks 4 needed columns")
		env.writeFile("selected.npy", string(formats.EncodeNPY([]float32{1, 5, 2}, 1, 3)))
		env.assertRejected("embed chain selected.npy --out -", "also sums columns that are not features")
	})
	env.runSubtest("an imported network needs the same steps", func(*testing.T) {
		for _, method := range []string{"{model: encoder, encoder: %q}", "{model: ae, init: %q}"} {
			other := fmt.Sprintf(study, "", fmt.Sprintf(method, trials[1].ID))
			env.writeFile("other.yaml", strings.Replace(other, "normalize_total, ", "", 1))
			stderr := env.startCommand("run", "other.yaml").waitForExit(exitInvalidInput).stderr.String()
			assert.Contains(env.t, stderr, "trained with preprocess [normalize_total, log1p], and this study has [log1p]")
		}
	})
}
