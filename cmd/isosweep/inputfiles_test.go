package main

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRun_TrainsOnUnlabelledRows(t *testing.T) {
	env := newTestEnv(t)
	const emptyLabelCount, naLabelCount = 10, 10
	table := strings.Replace(generateCellsCSV(), ",B\n", ",\n", emptyLabelCount)
	table = strings.Replace(table, ",T\n", ",NA\n", naLabelCount)
	env.writeFile("cells.csv", table)
	assert.Contains(t, env.runCommand("init", "cells.csv"), "90 rows of 3 numbers in 3 classes")
	trials := env.runStudy("cells", cellsDataset+"methods: [{model: [pca, rca, itml]}]\n").parseTrials()
	for _, trial := range trials {
		// Of the 18 test rows, 14 have a label. The accuracy must be a percentage of only these rows.
		const labelledTestRowCount = 14
		correctCount := trial.Test["acc1"] / 100 * labelledTestRowCount
		assert.InDelta(t, math.Round(correctCount), correctCount, 1e-9, trial.Model)
		assert.Greater(t, math.Round(correctCount), labelledTestRowCount/2.0, trial.Model)
	}
	assert.Len(t, trials, 3, "trials")
	env.runCommand("export", trials[0].ID, "--out", "model")
	assert.Equal(t, emptyLabelCount+naLabelCount, strings.Count(env.readFile("model/rows.csv"), ",\n"), "exported rows without a label")
}

func TestInit_AdvisesOnlyItsOwnFlags(t *testing.T) {
	env := newTestEnv(t)
	help := env.runCommand("init", "--help")
	advicePattern := regexp.MustCompile("`([^ `]+) [^`]*`") // It matches `FLAG VALUE`.
	header, rows, _ := strings.Cut(generateCellsCSV(), "\n")
	for _, text := range []string{
		header + "\n,mm,g,s,,\n" + rows,                // A row of units.
		generateCellsCSV() + "Total,1,2,3,,\n",         // A row of totals.
		generateCellsCSV() + "last,(1.5),2,3,seen,B\n", // A negative number in accounting format.
		generateCellsCSV() + "last,inf,2,3,seen,B\n",   // An infinite value.
	} {
		env.writeFile("cells.csv", text)
		message := env.startCommand("init", "cells.csv").waitForRejection()
		assertContainsAll(t, message, "line ", "`--")
		for _, match := range advicePattern.FindAllStringSubmatch(message, -1) {
			flagName := match[1]
			assert.Contains(t, help, " "+flagName+" ")
		}
	}
}
