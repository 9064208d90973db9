package scaffold

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/random"
)

// generateDatasetKeys returns the dataset section of the study that is generated for a file, with paths relative to
// that file.
func generateDatasetKeys(t *testing.T, name string, contents []byte, r Request) config.CustomDataset {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(name, contents, 0o666))
	r.Data, r.File = name, filepath.Join("studies", "s.yaml")
	study, err := GenerateStudy(t.Context(), r)
	require.NoError(t, err)
	keys := Must(config.ParseStudy(r.File, study.Text)).Dataset.Custom
	for _, path := range []*string{&keys.Test, &keys.Labels, &keys.TestLabels} {
		*path = strings.TrimPrefix(*path, Must(os.Getwd())+"/")
	}
	return keys
}

func TestGenerateStudy_AssignsColumnRoles(t *testing.T) {
	// cycle returns a formatter that repeats values.
	cycle := func(values ...string) func(int) string {
		return func(i int) string { return values[i%len(values)] }
	}
	sex, species := cycle("f", "m"), cycle("a", "b", "c")
	formatSexAndSpecies := func(i int) string { return sex(i) + "," + species(i) }
	// Each table has the random features x and y, and then the columns of header.
	for name, c := range map[string]struct {
		header      string
		formatCells func(i int) string
		request     Request
		expected    config.CustomDataset
	}{
		"integers without a conventional name are a feature": {
			header: "count", formatCells: func(i int) string { return fmt.Sprint(i * i % 7) },
		},
		"conventional names of an ID and a label": {
			header: "ID,target", formatCells: func(i int) string { return fmt.Sprint(i+1, ",", i%3) },
			expected: config.CustomDataset{ID: "ID", Label: "target"},
		},
		"a conventional name wins over an earlier text column": {
			header: "sex,Species", formatCells: formatSexAndSpecies,
			expected: config.CustomDataset{Label: "Species", Ignore: []string{"sex"}},
		},
		"no label on request": {
			header: "sex,Species", formatCells: formatSexAndSpecies, request: Request{Label: "none"},
			expected: config.CustomDataset{Ignore: []string{"sex", "Species"}},
		},
		"groups and empty cells": {
			header: "patient_id,gap", formatCells: func(i int) string { return fmt.Sprint(i/4, ",", cycle("1.5", "", "2.25")(i)) },
			expected: config.CustomDataset{Group: "patient_id", Missing: "median"},
		},
		"a class with one row prevents stratification": {
			header: "class",
			formatCells: func(i int) string {
				switch i {
				case 0:
					return "rare"
				case 1:
					return ""
				}
				return cycle("a", "b")(i)
			},
			expected: config.CustomDataset{Label: "class", Unstratified: true},
		},
		"names that YAML must quote": {
			header:      `"a: b, #c",null,"line` + "\n" + `break"`,
			formatCells: func(i int) string { return fmt.Sprintf("%s,n%d,%s", cycle("x", "y")(i), i, cycle("u", "v")(i)) },
			expected:    config.CustomDataset{Label: "a: b, #c", ID: "null", Ignore: []string{"line\nbreak"}},
		},
	} {
		rng := random.Stream(0, "draft", 0)
		text := "x,y," + c.header + "\n"
		for i := range 60 {
			text += fmt.Sprintf("%.3f,%.3f,%s\n", rng.Float64(), rng.Float64(), c.formatCells(i))
		}
		// Every table gets these keys.
		c.expected.Scale = "standard"
		c.expected.TestShare = 0.2
		assert.Equal(t, c.expected, generateDatasetKeys(t, "my #1.csv", []byte(text), c.request), name)
	}
}

func TestGenerateStudy_AssignsArrayRoles(t *testing.T) {
	// The brightest pixel is below dimPixelThreshold, so it becomes pixel_max.
	const side, maxPixel, classCount = 5, 16, 2
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for split, imageCount := range map[string]int{"train": 30, "test": 9} {
		pixels := make([]float32, imageCount*side*side)
		for i := range pixels {
			pixels[i] = float32(i % (maxPixel + 1))
		}
		labels := make([]float32, imageCount)
		for i := range labels {
			labels[i] = float32(i % classCount)
		}
		addArray(writer, "x_"+split, formats.EncodeNPY(pixels, imageCount, side, side))
		addArray(writer, "y_"+split, formats.EncodeNPY(labels, imageCount))
	}
	require.NoError(t, writer.Close())
	expected := config.CustomDataset{Labels: "d.npz:y_train", Test: "d.npz:x_test", TestLabels: "d.npz:y_test", PixelMax: maxPixel}
	assert.Equal(t, expected, generateDatasetKeys(t, "d.npz", archive.Bytes(), Request{}))
}
