package datasets

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

func writeTempFile(t *testing.T, name, text string) File {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return File{Path: path}
}

// formatTable returns header and rowCount lines from formatRow.
func formatTable(header string, rowCount int, formatRow func(i int) string) string {
	lines := []string{header}
	for i := range rowCount {
		lines = append(lines, formatRow(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

// getCellKind returns the label of a row in formatCellTable: a, b and c in the ratio 6:3:1.
func getCellKind(row int) string {
	const kindCycle = "aaaaaabbbc"
	return string(kindCycle[row%len(kindCycle)])
}

// formatCellTable returns a table of 100 rows, named c0 to c99, from 20 donors.
func formatCellTable() string {
	rng := random.Stream(0, "cells", 0)
	return formatTable("name,donor,size,weight,kind", 100, func(i int) string {
		return fmt.Sprintf("c%d,d%d,%.2f,%.1f,%s",
			i, i/5, rng.NormFloat64(), 50+10*rng.NormFloat64(), getCellKind(i))
	})
}

func newCellOptions() Options {
	return Options{Read: formats.Options{Label: "kind", ID: "name", Ignore: []string{"donor"}}, Validation: 0.25}
}

func mustLoad(t *testing.T, file File, options Options) (*Dataset, string) {
	t.Helper()
	d, warnings, err := Load(t.Context(), file, options)
	require.NoError(t, err)
	return d, strings.Join(warnings, "\n")
}

func getColumn(rows matrix.Rows, j int) (values []float64) {
	for row := range slices.Chunk(rows.(matrix.Dense).Data, rows.Width()) {
		values = append(values, float64(row[j]))
	}
	return values
}

func TestLoad_StratifiesAndKeepsEveryRow(t *testing.T) {
	file := writeTempFile(t, "cells.csv", formatCellTable())
	// The test split takes the default 20% of 100 rows, and validation 25% of the other 80.
	expectedClassSizes := map[string][3]int{"train": {36, 18, 6}, "validation": {12, 6, 2}, "test": {12, 6, 2}}
	testSplits := map[string]bool{}
	for seed := range 10 {
		options := newCellOptions()
		options.Seed = seed
		d, _ := mustLoad(t, file, options)
		var rows []int32
		for _, s := range d.Splits() {
			var counts [3]int
			for i, label := range s.Labels {
				counts[label]++
				require.Equal(t, fmt.Sprint("c", s.SourceIndices[i]), s.IDs[i], "seed %d", seed)
				require.Equal(t, getCellKind(int(s.SourceIndices[i])), d.Classes[label], "seed %d", seed)
			}
			assert.Equal(t, expectedClassSizes[s.Name], counts, "seed %d, %s", seed, s.Name)
			assert.IsNonDecreasing(t, s.SourceIndices, "seed %d, %s", seed, s.Name)
			rows = append(rows, s.SourceIndices...)
		}
		slices.Sort(rows)
		assert.Len(t, slices.Compact(rows), 100, "seed %d", seed)
		testSplits[fmt.Sprint(d.Test.SourceIndices)] = true
	}
	assert.Len(t, testSplits, 10, "each seed must give another split")
}

func TestLoad_KeepsGroupInOneSplit(t *testing.T) {
	for seed := range 30 {
		rng := random.Stream(seed, "groups", 1)
		groupCount := 3 + rng.IntN(20)
		text := formatTable("g,x", 200, func(i int) string { // The first group is often the largest by far.
			group := rng.IntN(groupCount) * rng.IntN(2)
			if i < groupCount { // Every group has a row.
				group = i
			}
			return fmt.Sprintf("g%d,%f", group, rng.Float64())
		})
		d, _ := mustLoad(t, writeTempFile(t, "g.csv", text),
			Options{Read: formats.Options{Group: "g"}, Validation: 0.1, Seed: seed})
		splitByGroup := map[string]string{}
		for _, s := range d.Splits() {
			for _, group := range s.Groups {
				if other, ok := splitByGroup[group]; ok && other != s.Name {
					t.Fatalf("seed %d: %s is in %s and %s", seed, group, other, s.Name)
				}
				splitByGroup[group] = s.Name
			}
			assert.Positive(t, s.Rows.Len(), "seed %d, %s", seed, s.Name)
			assert.LessOrEqual(t, s.Rows.Len(), d.Train.Rows.Len(), "seed %d, %s", seed, s.Name)
		}
	}
}

func TestLoad_FitsScalingOnTrainingRows(t *testing.T) {
	const weightColumn, weightCell = 1, 3 // the index of "weight" among the numeric columns, and in a line
	text := formatCellTable()
	for _, scale := range []string{"standard", "minmax"} {
		options := newCellOptions()
		options.Scale = scale
		d, _ := mustLoad(t, writeTempFile(t, "a.csv", text), options)
		values := getColumn(d.Train.Rows, weightColumn)
		mean, deviation := stat.PopMeanStdDev(values, nil)
		actual := []float64{mean, deviation}
		if scale == "minmax" {
			actual = []float64{slices.Min(values), slices.Max(values)}
		}
		assert.InDeltaSlice(t, []float64{0, 1}, actual, 1e-6, scale)
		assert.Equal(t, scale == "minmax", d.Bounded, scale)

		lines := strings.Split(text, "\n")
		for _, row := range slices.Concat(d.Test.SourceIndices, d.Validation.SourceIndices) {
			cells := strings.Split(lines[row+1], ",")
			cells[weightCell] = "-99999.5"
			lines[row+1] = strings.Join(cells, ",")
		}
		other, _ := mustLoad(t, writeTempFile(t, "b.csv", strings.Join(lines, "\n")), options)
		assert.Equal(t, values, getColumn(other.Train.Rows, weightColumn), "held-out rows must not affect the training rows")
	}
}

func TestLoad_KeepsPrecisionOfLargeValues(t *testing.T) {
	// Timestamps in steps of 1/8, where float32 has steps of 128.
	getTime := func(i int) float64 { return 1.7e9 + float64(i*37%100)/8 }
	text := formatTable("time,constant", 100, func(i int) string { return fmt.Sprintf("%.3f,5", getTime(i)) })
	d, _ := mustLoad(t, writeTempFile(t, "times.csv", text), Options{})
	restored := d.Scaling.Undo(nil, d.Test.Rows.(matrix.Dense))
	for i, row := range d.Test.SourceIndices {
		time, constant := restored[2*i], restored[2*i+1]
		require.InDelta(t, getTime(int(row)), time, 1e-5, "row %d", row)
		require.Equal(t, 5.0, constant, "row %d", row)
	}
}

func TestLoad_FillsOrDropsMissingValues(t *testing.T) {
	train := writeTempFile(t, "train.csv", "x,y\n1,0.5\n2,0.7\nNA,0.1\n9,0.2\n")
	test := writeTempFile(t, "test.csv", "Y,X\n0.3,\n0.4,100\n")
	// The first test row lacks x. The training values of x are 1, 2 and 9, with median 2 and mean 4.
	expectedByStrategy := map[string][]float64{"median": {2, 100}, "mean": {4, 100}, "zero": {0, 100}, "drop": {100}}
	for strategy, expected := range expectedByStrategy {
		d, warnings := mustLoad(t, train, Options{Test: test, MissingStrategy: strategy, Scale: "none"})
		assert.Equal(t, expected, getColumn(d.Test.Rows, 0), strategy)
		if strategy == "drop" {
			assert.Contains(t, warnings, "1 of 4 rows have a missing value")
			assert.Equal(t, []int32{0, 1, 3}, d.Train.SourceIndices)
		} else {
			assert.Contains(t, warnings, "2 missing values are filled in")
		}
	}
}

func TestMarshal_IgnoresTextDialect(t *testing.T) {
	loadAndMarshal := func(text string) []byte {
		d, _ := mustLoad(t, writeTempFile(t, "cells.csv", text), newCellOptions())
		return testutil.Must(d.Marshal())
	}
	spreadsheetText := "\ufeffCells of the second batch\r\n\r\n" +
		strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n;;;;\r\n").Replace(formatCellTable())
	expected := loadAndMarshal(formatCellTable())
	assert.Equal(t, expected, loadAndMarshal(spreadsheetText))
	restored := testutil.Must(Unmarshal(loadAndMarshal(spreadsheetText)))
	assert.Equal(t, expected, testutil.Must(restored.Marshal()))
}

func TestLoad_WarnsOfClassesAndGroups(t *testing.T) {
	train := writeTempFile(t, "train.csv", "g,x,y\np,1.5,Cat\np,2.5,cat\nq,3.5,dog\n")
	test := writeTempFile(t, "test.csv", "g,x,y\np,2.5,cat\nr,2.5,eel\nr,7,dog\n")
	d, warnings := mustLoad(t, train, Options{Read: formats.Options{Label: "y", Group: "g"}, Test: test})
	assert.Contains(t, warnings, `"Cat" and "cat" are two classes`)
	assert.Contains(t, warnings, `such as "p", have both training and test rows`)
	assert.Contains(t, warnings, `no training row has, such as "eel"`)
	assert.Equal(t, 2, d.CountDuplicateTestRows(), "two test rows repeat the training row x = 2.5")
}

func TestLoad_ReadsLabelsFile(t *testing.T) {
	rows := writeTempFile(t, "x.npy", string(formats.EncodeNPY([]float32{1, 5, 2, 7, 3, 1, 4, 4, 9, 0, 8, 8}, 6, 2)))
	for _, text := range []string{"10\n2\n10\n2\n10\n2\n", "label\n10\n2\n10\n2\n10\n2\n"} {
		d, _ := mustLoad(t, rows, Options{Labels: writeTempFile(t, "y.csv", text)})
		assert.Equal(t, []string{"2", "10"}, d.Classes, text)
		labelCycle := []string{"10", "2"}
		assert.Equal(t, labelCycle[d.Test.SourceIndices[0]%2], d.ClassName(d.Test.Labels[0]), text)
	}
	// An extra first line is not a header if it is a number or occurs again.
	for _, text := range []string{"2\n10\n2\n10\n2\n10\n2\n", "a\nb\na\nb\na\nb\na\n"} {
		_, _, err := Load(t.Context(), rows, Options{Labels: writeTempFile(t, "y.csv", text)})
		assert.ErrorContains(t, err, "has 7 labels", text)
	}
}

func TestLoad_RejectsInvalidInput(t *testing.T) {
	labelled := formats.Options{Label: "y"}
	oneRareLabel := formatTable("x,y", 30, func(i int) string {
		label := "usual"
		if i == 4 { // line 6
			label = "rare"
		}
		return fmt.Sprintf("%d.5,%s", i*7%11, label)
	})
	for _, c := range []struct {
		text     string
		options  Options
		expected string
	}{
		{oneRareLabel, Options{Read: labelled, Validation: 0.1},
			"a.csv: line 6: class \"rare\" is too small to split: it has 1 row for 3 splits; correct the label, or set `stratify: false`"},
		{"x,y\n1.5,0.1\n2,0.2\n7,0.3\n", Options{Read: labelled}, "look like measurements or ids"},
		{"x,y\n1.5,\n2,NA\n7,\n3,\n", Options{Read: labelled}, "none of the 3 rows of the train split has a label"},
		{"x,y\n1.5,\n,2\n", Options{MissingStrategy: "drop"}, "leaves none"},
		{"x,y\n1.5,2\n3,1\n", Options{}, "a test fraction of 0.2 leaves 0 of 2 rows"},
		{"x,y\n1.5,a\n3,a\n8,a\n", Options{Read: formats.Options{Group: "y"}}, "a group for each split"},
		{"x\n1e30\n2e30\n5\n7\n1\n", Options{Scale: "none"}, "too large to compute with"},
		{"x,y\n1.5,a\n3,b\n", Options{Read: labelled, Test: writeTempFile(t, "t.csv", "x\n1\n")}, "t.csv has no labels"},
		{"x,y\n1.5,2\n3,1\n", Options{Test: writeTempFile(t, "t.npy", string(formats.EncodeNPY([]float32{1, 2, 3}, 1, 3)))},
			"rows of 3 numbers"},
		{"x,y\n1.5,2\n3,1\n", Options{Read: formats.Options{Image: matrix.ImageShape{Height: 8}}},
			"size, colour and pixel_max do not apply"},
	} {
		_, _, err := Load(t.Context(), writeTempFile(t, "a.csv", c.text), c.options)
		assert.ErrorContains(t, err, c.expected)
	}
	mustLoad(t, writeTempFile(t, "a.csv", oneRareLabel), Options{Read: labelled, Validation: 0.1, Unstratified: true})
}

func TestTrainingRowFinder_FindsRowsByID(t *testing.T) {
	d, _ := mustLoad(t, writeTempFile(t, "cells.csv", formatCellTable()), newCellOptions())
	const heldOut = -1
	find := d.NewTrainingRowFinder()
	assert.Equal(t, 7, testutil.Must(find(d.Train.IDs[7])))
	assert.Equal(t, heldOut, testutil.Must(find(d.Validation.IDs[0])))
	assert.Equal(t, heldOut, testutil.Must(find(d.Test.IDs[0])))
	_, err := find("c100")
	assert.Error(t, err)
}

func TestLoad_WarnsOfRowWithoutNumbers(t *testing.T) {
	options := newCellOptions()
	options.MissingStrategy = "median"
	_, warnings := mustLoad(t, writeTempFile(t, "cells.csv", formatCellTable()+"Source: lab 3,,,,\n"), options)
	assert.Contains(t, warnings, "line 102 has no number, so all its values are filled in (1 such row in all)")
}
