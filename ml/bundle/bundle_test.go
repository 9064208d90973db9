package bundle_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/bundle"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/internal/mltest"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/random"
)

func writeTempFile(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o666))
	return path
}

// A long file is read in several batches, and each batch is split into blocks across several devices.
func TestEmbed_MatchesExportedEmbeddingAtAnyRowIndex(t *testing.T) {
	model := testutil.Must(bundle.OpenFolder(exported))
	wineText := string(testutil.Must(os.ReadFile(wine)))
	lines := strings.Split(strings.TrimSpace(wineText), "\n")
	header, records := lines[0], lines[1:]
	expectedEmbeddings := map[string][]float32{}
	rng := random.Stream(0, "rows", 0)
	longFileLines := []string{header}
	var expectedIDs []string
	for range 30_011 {
		line := records[rng.IntN(len(records))]
		id, _, _ := strings.Cut(line, ",")
		longFileLines = append(longFileLines, line)
		expectedIDs = append(expectedIDs, id)
		if expectedEmbeddings[id] == nil {
			expectedEmbeddings[id] = testutil.Must(model.Code(id))
		}
	}
	input := testutil.Must(model.OpenRows(writeTempFile(t, "long.csv", []byte(strings.Join(longFileLines, "\n"))), formats.Options{}))
	defer input.Close()
	var actualIDs []string
	batchCount := 0
	err := model.Embed(t.Context(), []*device.Device{mltest.OpenCPU(t), mltest.OpenCPU(t)}, input,
		func(ids []string, results matrix.Dense) error {
			actualIDs = append(actualIDs, ids...)
			batchCount++
			for i, id := range ids {
				if math.Sqrt(matrix.SquaredDistance(results.Row(i), expectedEmbeddings[id])) > 1e-4 {
					return fmt.Errorf("%s got %v, expected %v", id, results.Row(i), expectedEmbeddings[id])
				}
			}
			return nil
		})
	require.NoError(t, err)
	assert.Equal(t, expectedIDs, actualIDs)
	assert.Greater(t, batchCount, 1)
}

// The model takes the 13 columns of the wine data.
func TestEmbed_RejectsInvalidInput(t *testing.T) {
	model := testutil.Must(bundle.OpenFolder(exported))
	for _, c := range []struct{ name, text, expected string }{
		{"narrow.npy", string(formats.EncodeNPY(make([]float32, 24), 2, 12)), "has rows of 12 numbers, and the model takes rows of 13"},
		{"huge.npy", string(formats.EncodeNPY(slices.Repeat([]float32{3e38}, 13), 1, 13)), "row 1: its values are too large"},
		{"few.csv", "alcohol,hue\n13.5,1.1\n", `"malic_acid"`},
	} {
		input, err := model.OpenRows(writeTempFile(t, c.name, []byte(c.text)), formats.Options{})
		if err == nil {
			err = model.Embed(t.Context(), []*device.Device{mltest.OpenCPU(t)}, input, func([]string, matrix.Dense) error { return nil })
			input.Close()
		}
		assert.ErrorContains(t, err, c.expected, c.name)
	}
}

func TestOpen_RejectsCorruptExport(t *testing.T) {
	for _, c := range []struct{ file, old, edited, expected string }{
		{bundle.ModelFile, "encoder.0.bias", "encoder.0.biaz", "is corrupt"},
		{bundle.MetadataFile, `"isosweep_export": 1`, `"isosweep_export": 2`, "lacks input.model.json"},
		{bundle.MetadataFile, `"isosweep_export": 1`, `"isosweep_export": 5`, "upgrade it"},
		{bundle.MetadataFile, `"alcohol",`, "", "row widths, 13 and 12"},
		{bundle.MetadataFile, `"model": "irae"`, `"model": "pca"`, "no F32 tensor"},
	} {
		_, err := bundle.Open(func(name string) ([]byte, error) {
			file, err := os.ReadFile(filepath.Join(exported, name))
			if name == c.file {
				file = bytes.Replace(file, []byte(c.old), []byte(c.edited), 1)
			}
			return file, err
		})
		assert.ErrorContains(t, err, c.expected, "%s replaced by %s", c.old, c.edited)
	}
}
