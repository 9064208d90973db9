package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/starter"
)

func TestRun_ReportsTieAndFewValidationRows(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	table := "x,y,z,class\n"
	for i := range 100 { // Two clusters that any model separates.
		label := i % 2
		centre := 1000 * label
		table += fmt.Sprintf("%d,%d,%d,%c\n", centre+i%7, centre+i%11, centre+i%13, 'a'+label)
	}
	env.writeFile("clusters.csv", table)
	run := env.runStudy("s", "dataset: {path: clusters.csv, label: class}\nnetwork: {widths: [8]}\ntrain: {epochs: 20, lr: 0.02}\n"+
		"methods: [{model: irae, alpha: [2, 10, 30]}]")
	results := run.parseResults()

	// All trials have the same validation accuracy, so the lowest validation mse decides.
	require.Len(t, results.Ties, 1)
	assert.Len(t, results.Ties[0].Trials, 3)
	lowestErrorTrial := slices.MinFunc(results.Trials,
		func(a, b starter.Trial) int { return cmp.Compare(a.Validation["mse"], b.Validation["mse"]) })
	assert.True(t, lowestErrorTrial.Selected)
	assert.NotEqual(t, 10.0, lowestErrorTrial.Params["alpha"], "the first alpha in text order would win without the rule")
	// The validation split has 10% of the 80 rows that are not test rows.
	for _, text := range []string{env.runCommand("results", "s"), env.readFile("results/s/report.html")} {
		assert.True(t, strings.Contains(text, "and the lower validation mse decides"), "the tie is not reported")
		assert.True(t, strings.Contains(text, "too few rows (8)"), "there is no warning about the 8 validation rows")
	}
}
