package main

import (
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
	"github.com/isosweep/isosweep/starter"
)

// The table of generateCellsCSV has cellCount rows, and the cellFeatureCount numeric columns size, weight and time.
const cellCount, cellFeatureCount = 90, 3

// generateCellsCSV returns rows near a plane, in three classes. The IDs and one class name look like spreadsheet
// formulas, so isosweep's CSV files prefix them with an apostrophe.
func generateCellsCSV() string {
	rng := random.Stream(0, "cells", 0)
	classNames := []string{"B", "=1+1", "T"}
	lines := []string{"cell,size,weight,time,note,kind"}
	for i := range cellCount {
		label := i % len(classNames)
		size := rng.NormFloat64() + float64(3*label)
		weightDeviation := rng.NormFloat64()
		weight := 70 + 9*weightDeviation
		timestamp := 1.7e9 + size + weightDeviation + 0.01*rng.NormFloat64() // float32 alone cannot resolve its variation.
		lines = append(lines, fmt.Sprintf("@c%d,%.3f,%.2f,%.3f,seen,%s", i, size, weight, timestamp, classNames[label]))
	}
	return strings.Join(lines, "\n") + "\n"
}

const cellsDataset = "dataset: {path: cells.csv, label: kind, id: cell, ignore: note}\n"

// parseRowsByID parses a CSV with a header, IDs in the first column and numbers in the next columnCount columns.
func parseRowsByID(text string, columnCount int) map[string][]float64 {
	rows := map[string][]float64{}
	for _, record := range parseCSV(text)[1:] {
		id := strings.TrimPrefix(record[0], "'")
		for _, cell := range record[1 : 1+columnCount] {
			rows[id] = append(rows[id], parseFloat(cell))
		}
	}
	return rows
}

// assertEmbedMatchesExport embeds input with the export in directory, and asserts that each row gets the embedding that
// the export lists for its ID. The command must not create a store.
func (env *testEnv) assertEmbedMatchesExport(directory, input string) {
	env.t.Helper()
	env.runCommand("embed", directory, input, "--out", "embeddings.npy", "--home", "unused")
	assert.Empty(env.t, env.glob("unused"), "files of a store")
	embeddedRows := parseCSV(env.readFile("embeddings.rows.csv"))[1:] // Below the header, each record starts with an ID.
	actual := env.readArray("embeddings.npy")
	expectedBySplit := map[string][][]float32{}
	for _, split := range []string{"train", "validation", "test"} {
		expectedBySplit[split] = env.readArray(directory + "/" + split + ".npy")
	}
	for _, row := range env.readCSVRows(directory + "/rows.csv") {
		indexInInput := slices.IndexFunc(embeddedRows, func(record []string) bool { return record[0] == row["id"] })
		indexInSplit := Must(strconv.Atoi(row["index"]))
		expected := expectedBySplit[row["split"]][indexInSplit]
		require.LessOrEqual(env.t, computeDistance(actual[indexInInput], expected), 1e-5, "%s: embedding of %v", directory, row)
	}
}

// generateReorderedCellsTSV returns the table of generateCellsCSV with reversed rows, reordered and recapitalised columns,
// and an extra column.
func generateReorderedCellsTSV() string {
	lines := []string{"TIME\textra\tWeight\tCell\tsize"}
	for _, record := range slices.Backward(parseCSV(generateCellsCSV())[1:]) {
		id, size, weight, timestamp := record[0], record[1], record[2], record[3]
		lines = append(lines, strings.Join([]string{timestamp, "7", weight, id, size}, "\t"))
	}
	return strings.Join(lines, "\n")
}

func TestCustomDataset_TableFromInitToGeodesic(t *testing.T) {
	env := newTestEnv(t)
	env.writeFile("cells.csv", generateCellsCSV())
	env.writeFile("reordered.tsv", generateReorderedCellsTSV())
	assert.Contains(t, env.startCommand("init", "cells.csv").waitForExit(exitSuccess).stderr.String(), "note: text")
	assertContainsAll(t, env.readFile("cells.yaml"), "\n  label: kind ", "\n  id: cell ", "\n  ignore: [note] ")
	env.assertRejected("init cells.csv", "cells.yaml exists")
	study := strings.Replace(env.readFile("cells.yaml"), "epochs: 1000", "epochs: 30", 1)
	trials := env.runStudy("cells", study).parseTrials()
	pca := trials[0] // The study that init writes starts with PCA and ends with an IRAE with the invden metric.
	irae := trials[len(trials)-1]
	env.runCommand("artifacts", "tag", irae.ID, "best")
	env.assertRejected("artifacts tag "+pca.ID+" best", "--force")
	env.runCommand("export", "best", "--out", "irae")
	env.runCommand("export", pca.ID, "--out", "pca")

	env.runSubtest("a BOM, a title, semicolons and decimal commas give the same dataset", func(t *testing.T) {
		toSpreadsheetDialect := strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n")
		env.writeFile("cells.csv", "\ufeffBatch 2\r\n\r\n"+toSpreadsheetDialect.Replace(generateCellsCSV()))
		rerun := env.runStudy("cells", study)
		assertSameResults(t, rerun.parseTrials(), trials)
		assert.Equal(t, 0, rerun.countStartedSteps("fit"), "fits")
	})
	t.Run("export escapes formulas", func(t *testing.T) {
		assert.Contains(t, env.readFile("irae/rows.csv"), ",'@c1,'=1+1\n")
	})
	env.runSubtest("embed matches columns by name", func(t *testing.T) {
		env.assertEmbedMatchesExport("irae", "reordered.tsv")
		env.assertEmbedMatchesExport("pca", "reordered.tsv")
		assert.Equal(t, env.runCommand("embed", "irae", "reordered.tsv", "--out", "-"),
			env.runCommand("embed", "best", "reordered.tsv", "--out", "-"), "embeddings from a tag")
	})
	env.runSubtest("embedding rows without IDs removes the earlier ID file", func(t *testing.T) {
		env.runCommand("embed", "pca", "cells.csv", "--out", "embeddings.npy")
		require.FileExists(t, env.resolvePath("embeddings.rows.csv"))
		env.writeFile("plain.csv", "size,weight,time\n0.5,70,1700000000\n")
		env.runCommand("embed", "pca", "plain.csv", "--out", "embeddings.npy")
		assert.NoFileExists(t, env.resolvePath("embeddings.rows.csv"))
	})

	env.runCommand("embed", "pca", "cells.csv", "--out", "embeddings.csv")
	env.runSubtest("decode restores the rows in their own units", func(t *testing.T) {
		decoded := env.runCommand("decode", "pca", "embeddings.csv", "--out", "-")
		assert.Equal(t, []string{"cell", "size", "weight", "time"}, parseCSV(decoded)[0], "header")
		actual := parseRowsByID(decoded, cellFeatureCount)
		for id, expected := range parseRowsByID(generateCellsCSV(), cellFeatureCount) {
			require.Len(t, actual[id], cellFeatureCount, "row %s", id)
			require.InDeltaSlice(t, expected, actual[id], 0.1, "row %s", id)
		}
	})
	env.runSubtest("embed reports missing values and outliers", func(t *testing.T) {
		// The time of the row "odd" is far from the plane of the training rows.
		env.writeFile("outliers.csv", "cell,size,weight,time\nusual,0,70,1700000000\nodd,0,70,1700000009\ngap,0,,1700000000\n")
		env.assertRejected("embed pca outliers.csv --out embeddings.csv", `outliers.csv: line 4, column "weight"`)
		assert.Len(t, env.readCSVRows("embeddings.csv"), cellCount, "rows of the earlier output")
		checked := env.startCommand("embed", "pca", "outliers.csv", "--out", "-", "--missing", "nan").waitForExit(exitSuccess)
		assertContainsAll(t, checked.stderr.String(), "1 of 3 rows reconstruct", `the first is "odd"`)
		assert.Contains(t, checked.stdout.String(), "gap,NaN,NaN")
		assert.Equal(t, checked.stdout.String(), env.runCommand("embed", "pca", "outliers.csv", "--out", "-", "--missing", "nan", "--no-check"))
		env.assertRejected("embed pca outliers.csv --out outliers.csv", "the input itself")
	})
	env.runSubtest("the length of PCA's straight line is its latent length", func(t *testing.T) {
		var paths struct {
			Ratio float64 // The geodesic's length divided by the straight line's length.
			Line  struct {
				Length     float64
				Embeddings [][]float32 `json:"codes"`
			}
		}
		document := env.runCommand("geodesic", "pca", "--from", "@c0", "--to", "row:5", "--json")
		require.NoError(t, json.Unmarshal([]byte(document), &paths))
		points := paths.Line.Embeddings
		assert.InEpsilon(t, computeDistance(points[0], points[len(points)-1]), paths.Line.Length, 1e-4, "PCA's decoder is an isometry")
		assert.Positive(t, paths.Ratio)
		assert.LessOrEqual(t, paths.Ratio, 1.0001)
	})
	env.runSubtest("geodesic finds its endpoints by ID", func(t *testing.T) {
		summary := env.runCommand("geodesic", "irae", "reordered.tsv", "--from", "@c0", "--to", "@c5", "--steps", "4", "--out", "steps.csv")
		assert.Contains(t, summary, "invden metric")
		assert.Len(t, env.readCSVRows("steps.csv"), 2*4, "4 points each on the straight line and on the geodesic")
		env.assertRejected("geodesic pca --from c0 --to @c5", `has the id "c0"`)
	})
}

// generateHalfBrightPNG returns a noisy square image whose top or bottom half is bright.
func generateHalfBrightPNG(t *testing.T, rng *rand.Rand, side int, isBottomBright bool) string {
	grayImage := image.NewGray(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			brightness := rng.IntN(60)
			if isBottomHalf := y >= side/2; isBottomHalf == isBottomBright {
				brightness += 190
			}
			grayImage.SetGray(x, y, color.Gray{Y: uint8(brightness)})
		}
	}
	var file strings.Builder
	require.NoError(t, png.Encode(&file, grayImage))
	return file.String()
}

func TestCustomDataset_ImageDirectoryToGeodesicStrip(t *testing.T) {
	env := newTestEnv(t)
	rng := random.Stream(0, "images", 0)
	classNames := []string{"low", "high"} // The position of the bright half.
	for i := range 40 {
		side := 8
		if i%5 == 4 { // Every fifth image must be resized.
			side = 16
		}
		className := classNames[i%len(classNames)]
		env.writeFile(fmt.Sprintf("photos/%s/%d.png", className, i), generateHalfBrightPNG(t, rng, side, className == "low"))
	}
	env.writeFile("photos/notes.txt", "not an image")
	run := env.runStudy("s", "dataset: {path: photos}\ntrain: {epochs: 5}\nmethods: [{model: irae, network: {kind: conv, widths: [4]}}]")
	assert.Contains(t, run.stderr.String(), "notes.txt")
	trial := run.parseTrials()[0]
	assert.Equal(t, 100.0, trial.Test["acc1"])
	env.runCommand("export", trial.ID, "--out", "model")
	env.assertEmbedMatchesExport("model", "photos")

	// The strip has 2 rows, the straight line and the geodesic, of 5 enlarged images with a gap on every side.
	const imageSide, gap = 64, 4
	env.runCommand("geodesic", "model", "--from", "low/0.png", "--to", "high/1.png", "--steps", "5", "--out", "strip.png")
	strip := Must(png.Decode(strings.NewReader(env.readFile("strip.png"))))
	assert.Equal(t, 5*(imageSide+gap)+gap, strip.Bounds().Dx())
	assert.Equal(t, 2*(imageSide+gap)+gap, strip.Bounds().Dy())
}

func TestRun_FitsEveryClassicalMethod(t *testing.T) {
	env := newTestEnv(t)
	env.writeFile("cells.csv", generateCellsCSV())
	pairs := "a,b,link\n"
	for i := range 80 { // The three classes alternate, so row i+3 has the class of row i, and row i+1 does not.
		pairs += fmt.Sprintf("@c%d,@c%d,must\n", i, i+3)
		pairs += fmt.Sprintf("@c%d,@c%d,cannot\n", i, i+1)
	}
	env.writeFile("pairs.csv", pairs)
	run := env.runStudy("s", cellsDataset+`train: {epochs: 5}
methods:
  - {model: [raw, pca, mds, ica, le, lle, lpp, npe, rca]}
  - {model: isomap, landmarks: 30}
  - {model: itml, pairs: pairs.csv}
  - {model: irae, metric: mahalanobis, mahalanobis: {model: rca, chunklets: pairs.csv}}
  - {model: irae, metric: simclr, simclr: {epochs: 2}}`)
	trials := run.parseTrials()
	trialsByMethod := map[string]starter.Trial{}
	for _, trial := range trials {
		trialsByMethod[trial.Method()] = trial
	}

	t.Run("the graph-based methods share one neighbour graph", func(t *testing.T) {
		assert.Equal(t, 1, run.countStartedSteps("graph"))
	})
	t.Run("every method has plausible scores", func(t *testing.T) {
		supervisedMethods := []string{"rca", "itml", "irae mahalanobis"}
		for _, trial := range trials {
			method := trial.Method()
			assert.Equal(t, slices.Contains(supervisedMethods, method), trial.Supervised, method+" is supervised")
			assert.GreaterOrEqual(t, trial.Test["trustworthiness"], 0.5, method)
			assert.GreaterOrEqual(t, trial.Test["continuity"], 0.5, method)
			assert.NotZero(t, trial.Test["geodesic_correlation"], method)
			assert.GreaterOrEqual(t, trial.Test["acc5"], 30.0, method)
		}
	})
	env.runSubtest("the results describe the fits", func(t *testing.T) {
		assert.EqualValues(t, 30, trialsByMethod["isomap"].Fit["landmarks"])
		// The pairs name rows 0 to 82, of which the default split holds out 23.
		assertContainsAll(t, env.runCommand("results", "s"), "30 landmarks",
			"For itml (m=2), 23 rows that its pairs name are not training rows", "rca metric")
	})
	env.runSubtest("LLE's export embeds but does not decode", func(t *testing.T) {
		env.runCommand("export", trialsByMethod["lle"].ID, "--out", "lle")
		env.assertEmbedMatchesExport("lle", "cells.csv")
		env.assertRejected("decode lle embeddings.npy --out rows.csv", "lle has no decoder")
		require.NoError(t, os.Remove(env.resolvePath("lle/fitted.safetensors")))
		env.assertRejected("embed lle cells.csv --out -", "lacks fitted.safetensors")
	})
	env.runSubtest("ITML's exported metric A is PᵀP for its projection P", func(t *testing.T) {
		env.runCommand("export", trialsByMethod["itml"].ID, "--out", "itml")
		projection, metricMatrix := env.readArray("itml/P.npy"), env.readArray("itml/A.npy")
		for i := range cellFeatureCount {
			for j := range cellFeatureCount {
				var expected float64
				for _, row := range projection {
					expected += float64(row[i]) * float64(row[j])
				}
				assert.InDelta(t, expected, metricMatrix[i][j], 1e-5*math.Abs(expected), "A[%d][%d]", i, j)
			}
		}
	})
	env.runSubtest("a pair with an unknown ID is rejected", func(t *testing.T) {
		env.writeFile("pairs.csv", pairs+"@c1,nobody,must\n")
		message := env.startStudy("s", cellsDataset+"methods: [{model: itml, pairs: pairs.csv}]").waitForRejection()
		assert.Contains(t, message, `no row has the id "nobody"`)
	})
}
