package scaffold

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/parquet-go/parquet-go"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/ingest"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/random"
)

// formatTable returns header and rowCount rows. Each has the cells from formatCells, and then two random numbers.
func formatTable(header string, rowCount int, formatCells func(i int) string) []byte {
	rng := random.Stream(0, "draft", 0)
	text := []byte(header + "\n")
	for i := range rowCount {
		text = fmt.Appendf(text, "%s,%.3f,%.3f\n", formatCells(i), rng.Float64(), rng.Float64())
	}
	return text
}

func writeFile(t *testing.T, path string, contents []byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, contents, 0o666))
}

// loadGeneratedDataset generates a study for the data at path, and returns the dataset that running it would upload.
func loadGeneratedDataset(t *testing.T, path string) *datasets.Dataset {
	t.Helper()
	study, err := GenerateStudy(t.Context(), Request{Data: path, File: "s.yaml"})
	require.NoError(t, err)
	parsed := Must(config.ParseStudy("s.yaml", study.Text))
	data := Must(ingest.ReadCustomDataset(t.Context(), parsed.Dataset))
	return Must(datasets.Unmarshal(data.Blob))
}

func TestGenerateStudy_TakesRowNumbersForID(t *testing.T) {
	// The row numbers ascend from 1, with a gap after every seventh.
	table := formatTable("no,a,b", 60, func(i int) string { return fmt.Sprint(1 + i + i/7) })
	expected := config.CustomDataset{ID: "no", Scale: "standard", TestShare: 0.2}
	actual := generateDatasetKeys(t, "a.csv", table, Request{})
	assert.Equal(t, expected, actual)
	// A column that the user lists as a feature is not taken for the ID.
	expected.ID = ""
	expected.Columns = []string{"no", "a"}
	actual = generateDatasetKeys(t, "a.csv", table, Request{ReadOptions: formats.Options{Columns: expected.Columns}})
	assert.Equal(t, expected, actual)
}

func TestGenerateStudy_FollowsPandasMetadata(t *testing.T) {
	type row struct {
		A, B           float64
		Grade, Barcode int64
	}
	var rows []row
	rng := random.Stream(0, "draft", 0)
	for i := range 60 {
		rows = append(rows, row{rng.Float64(), rng.Float64(), int64(i % 3), rng.Int64N(1e9)})
	}
	var file bytes.Buffer
	const metadata = `{"index_columns": ["Barcode"], "columns": [{"field_name": "Grade", "pandas_type": "categorical"}]}`
	require.NoError(t, parquet.Write(&file, rows, parquet.KeyValueMetadata("pandas", metadata)))
	expected := config.CustomDataset{ID: "Barcode", Label: "Grade", Scale: "standard", TestShare: 0.2}
	actual := generateDatasetKeys(t, "a.parquet", file.Bytes(), Request{})
	assert.Equal(t, expected, actual)
}

func TestGenerateStudy_ReportsLineOfNonNumericCell(t *testing.T) {
	t.Chdir(t.TempDir())
	formatNumber := func(i int) string { return fmt.Sprintf("%d.5", i) }
	for expected, table := range map[string][]byte{
		`line 2, column "x": "mm" is not a number`: formatTable("x,a,b\nmm,g,s", 60, formatNumber),
		`line 2, column "L": "x" is not a number`:  formatTable("L,L,R\nx,y,x", 60, formatNumber),
		`line 3, column "x": "(1.5)" is not a plain number`: formatTable("x,a,b", 60, func(i int) string {
			if i%3 == 0 {
				return formatNumber(i)
			}
			return "(" + formatNumber(i) + ")"
		}),
		`line 2, column "x": "0.5%" is not a plain number`: formatTable("x,a,b", 60, func(i int) string { return formatNumber(i) + "%" }),
		`line 62, column "x": "<5" is not a number`:        append(formatTable("x,a,b", 60, formatNumber), "<5,0.1,0.9\n"...),
	} {
		writeFile(t, "a.csv", table)
		formatFlag := func(key, value string) string { return "--" + key + " " + value }
		_, err := GenerateStudy(t.Context(), Request{Data: "a.csv", File: "s.yaml", ReadOptions: formats.Options{SettingFormatter: formatFlag}})
		assert.ErrorContains(t, err, expected)
		assert.ErrorContains(t, err, "`--")
	}
}

func TestGenerateStudy_EnlargesSmallValidationSplit(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a.csv", formatTable("x,a,b", 30, func(i int) string { return fmt.Sprintf("%d.5", i*i) }))
	// 24 of the 30 rows are not test rows. The default share of 0.1 holds out too few of them, and 0.2 holds out 5.
	assert.Equal(t, 5, loadGeneratedDataset(t, "a.csv").Validation.Rows.Len())
}

func TestGenerateStudy_UsesSplitDirectories(t *testing.T) {
	t.Chdir(t.TempDir())
	classes := []string{"ant", "bee"}
	for split, count := range map[string]int{"training_set": 10, "valid": 3, "test_set": 4} {
		for i := range count {
			canvas := image.NewGray16(image.Rect(0, 0, 4, 4))
			// 12 bits in the training images, and 10 or 11 elsewhere.
			canvas.SetGray16(1, 1, color.Gray16{Y: uint16(300*count + i)})
			var file bytes.Buffer
			require.NoError(t, png.Encode(&file, canvas))
			writeFile(t, fmt.Sprintf("insects/%s/%s/%d.png", split, classes[i%2], i), file.Bytes())
		}
	}
	dataset := loadGeneratedDataset(t, "insects")
	assert.Equal(t, classes, dataset.Classes)
	assert.Equal(t, 10, dataset.Train.Rows.Len())
	assert.Equal(t, 3, dataset.Validation.Rows.Len())
	assert.Equal(t, 4, dataset.Test.Rows.Len())
	assert.EqualValues(t, 12, dataset.BitDepth)
	// The first validation image has the value 300 * 3 at (1, 1), and is scaled by the training images' 12-bit maximum.
	pixels := make([]float32, 4*4)
	dataset.Validation.Rows.CopyRow(pixels, 0)
	assert.InDelta(t, 900.0/4095, pixels[1*4+1], 0.004)
}
