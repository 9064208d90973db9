package scaffold

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
)

// formatCountTable returns a table with an ID, and two columns whose values are small integers plus offset.
func formatCountTable(offset float64) []byte {
	text := []byte("cell,a,b\n")
	for i := range 40 {
		text = fmt.Appendf(text, "c%d,%v,%v\n", i, float64(i%7)+offset, float64(i*i%11)+offset)
	}
	return text
}

func TestGenerateStudy_SuggestsPreprocessingOnlyForCounts(t *testing.T) {
	for offset, isExpected := range map[float64]bool{0: true, 0.5: false, -1: false} {
		path := filepath.Join(t.TempDir(), "a.csv")
		writeFile(t, path, formatCountTable(offset))
		study := testutil.Must(GenerateStudy(t.Context(), Request{Data: path, File: "s.yaml"}))
		assert.Equal(t, isExpected, bytes.Contains(study.Text, []byte("# preprocess: [normalize_total, log1p]")), offset)
	}
}

func TestGenerateStudy_IgnoresTextColumnsForRowTotals(t *testing.T) {
	text := bytes.ReplaceAll(formatCountTable(0), []byte("\n"), []byte(",note\n"))
	request := Request{Preprocess: []string{"normalize_total"}, ReadOptions: formats.Options{Columns: []string{"a"}}}
	keys := generateDatasetKeys(t, "a.csv", text, request)
	assert.Equal(t, request.Preprocess, keys.Preprocess)
	assert.Equal(t, []string{"note"}, keys.Ignore)
}

func TestGenerateStudy_PreprocessesTenXDataset(t *testing.T) {
	for requested, expected := range map[string][]string{"": {"normalize_total", "log1p"}, "log1p": {"log1p"}, "none": nil} {
		request := Request{Data: "../../../ml/datasets/testdata/train", File: "s.yaml", Preprocess: strings.Fields(requested)}
		study, err := GenerateStudy(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, "train: 25 rows of 7 numbers", study.Summary)
		assert.Equal(t, expected, testutil.Must(config.ParseStudy("s.yaml", study.Text)).Dataset.Custom.Preprocess)
	}
}

func TestGenerateStudy_NamesChosenSheet(t *testing.T) {
	request := Request{Data: "../../../ml/formats/testdata/workbooks/lab.xlsx", File: "s.yaml", Test: "0.25", Validation: "0"}
	study, err := GenerateStudy(t.Context(), request)
	require.NoError(t, err)
	dataset := testutil.Must(config.ParseStudy("s.yaml", study.Text)).Dataset
	assert.Equal(t, "lab.xlsx:Plate 1", filepath.Base(dataset.Path))
	assert.Equal(t, "median", dataset.Custom.Missing)
}
