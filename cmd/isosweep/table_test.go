package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/random"
)

// generateDuplicatedClusters returns the CSV lines of two distant clusters in which every row occurs twice.
func generateDuplicatedClusters() []string {
	rng := random.Stream(0, "clumps", 0)
	lines := []string{"id,x,y,z"}
	for i := range 60 {
		clusterCentre := 100 * float64(i%2)
		row := fmt.Sprintf("%.3f,%.3f,%.3f", clusterCentre+rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64())
		lines = append(lines, fmt.Sprintf("a%d,%s", i, row), fmt.Sprintf("b%d,%s", i, row))
	}
	return lines
}

func TestRun_HandlesDisconnectedAndDuplicateRows(t *testing.T) {
	const study = "dataset: {path: rows.csv, id: id, scale: none}\n" +
		"methods: [{model: [pca, lpp]}, {model: [isomap, le, lle, umap], neighbors: 6}]"
	env := newTestEnv(t)
	lines := generateDuplicatedClusters()
	env.writeFile("rows.csv", strings.Join(lines, "\n"))
	expected := env.runStudy("s", study).parseTrials()

	env.runSubtest("each graph-based method reports the components and duplicates", func(t *testing.T) {
		results := env.runCommand("results", "s")
		for _, model := range []string{"isomap", "le", "lle", "umap"} {
			linePattern := regexp.MustCompile(`(?m)^(.* )?` + model + ` \(m=2\).*$`)
			linesOfModel := strings.Join(linePattern.FindAllString(results, -1), "\n")
			assertContainsAll(t, linesOfModel, "in 2 pieces", "rows repeat")
		}
	})
	env.runSubtest("the embedding of a row does not depend on the other input rows", func(t *testing.T) {
		const latentSize, lastRowID = 2, "b59"
		header, lastRow := lines[0], lines[len(lines)-1]
		env.writeFile("one.csv", header+"\n"+lastRow)
		pcaAndLPP := expected[:2]
		for _, trial := range pcaAndLPP {
			singleRow := parseRowsByID(env.runCommand("embed", trial.ID, "one.csv", "--out", "-"), latentSize)
			allRows := parseRowsByID(env.runCommand("embed", trial.ID, "rows.csv", "--out", "-"), latentSize)
			require.Len(t, singleRow[lastRowID], latentSize)
			assert.InDeltaSlice(t, allRows[lastRowID], singleRow[lastRowID], 1e-5, trial.Model)
		}
	})
	env.runSubtest("the dataset is identified by its content", func(t *testing.T) {
		require.NoError(t, os.Rename(env.resolvePath("rows.csv"), env.resolvePath("renamed.csv")))
		rerun := env.runStudy("s", strings.Replace(study, "rows.csv", "renamed.csv", 1))
		assertSameResults(t, rerun.parseTrials(), expected)
		assert.Equal(t, 0, rerun.countStartedSteps("fit"), "fits after a rename")
		env.writeFile("rows.csv", strings.Join(lines, "\n")+"1") // The last cell gains a digit.
		assert.Equal(t, len(expected), env.runStudy("s", study).countStartedSteps("fit"), "fits after one cell is edited")
	})
}
