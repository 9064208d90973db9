package main

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/tensors/numpy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/starter"
)

func (p *process) parseTrials() []starter.Trial { return parseTrials(p.t, p.stdout.String()) }

func (p *process) parseResults() (results starter.Results) {
	require.NoError(p.t, json.Unmarshal([]byte(p.stdout.String()), &results))
	return results
}

func parseCSV(text string) [][]string { return Must(csv.NewReader(strings.NewReader(text)).ReadAll()) }

// readCSVRows returns the rows of a CSV file below its header, each as a map from column name to cell.
func (env *testEnv) readCSVRows(name string) (rows []map[string]string) {
	records := parseCSV(env.readFile(name))
	header := records[0]
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range header {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func parseFloat(text string) float64 { return Must(strconv.ParseFloat(text, 64)) }

// readArray returns the rows of a two-dimensional .npy file.
func (env *testEnv) readArray(name string) [][]float32 {
	return Must(numpy.FromNpyFile(env.resolvePath(name))).Value().([][]float32)
}

func computeDistance(a, b []float32) float64 { return math.Sqrt(matrix.SquaredDistance(a, b)) }

// parseTrials returns the trials of a results document. It requires exactly one JSON value and at least one trial.
func parseTrials(t *testing.T, document string) []starter.Trial {
	t.Helper()
	var results starter.Results
	if err := json.Unmarshal([]byte(document), &results); err != nil || len(results.Trials) == 0 {
		t.Fatalf("%v in %q", err, document)
	}
	return results.Trials
}

// joinStates returns the states of the trials, separated by spaces.
func joinStates(trials []starter.Trial) string {
	var names []string
	for _, trial := range trials {
		names = append(names, string(trial.State))
	}
	return strings.Join(names, " ")
}

// assertSameResults asserts that all trials have a model, and equal IDs, digests, optimizer step counts and test scores.
func assertSameResults(t *testing.T, actual, expected []starter.Trial) {
	t.Helper()
	if !slices.EqualFunc(actual, expected, func(a, b starter.Trial) bool {
		return a.Digest != "" && a.ID == b.ID && a.Digest == b.Digest && a.Steps == b.Steps && maps.Equal(a.Test, b.Test)
	}) {
		t.Errorf("trials differ:\nactual   %+v\nexpected %+v", actual, expected)
	}
}

func assertContainsAll(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		assert.Contains(t, text, substring)
	}
}
