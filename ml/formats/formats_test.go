package formats

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/matrix"
)

const referenceDirectory = "testdata/reference/"

// reference holds the expected values that scripts/reference_formats.py computed with NumPy, pandas and Pillow.
type reference struct {
	Table  []float64
	Images map[string]struct {
		Shape  matrix.ImageShape
		Pixels []int
	}
}

func loadReference(t *testing.T) (r reference) {
	t.Helper()
	require.NoError(t, json.Unmarshal(readTestFile(t, referenceDirectory+"reference.json"), &r))
	return r
}

func readTestFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// writeTempFile writes a file into a new temporary directory, and returns its path.
func writeTempFile[T string | []byte](t testing.TB, name string, data T) string {
	t.Helper()
	return writeFileIn(t, t.TempDir(), name, data)
}

func writeFileIn[T string | []byte](t testing.TB, directory, name string, data T) string {
	t.Helper()
	path := filepath.Join(directory, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(data), 0o644))
	return path
}

// readResult holds the concatenated blocks of a file, with its warnings joined by newlines.
type readResult struct {
	Block
	Schema
	warnings   string
	blockCount int
}

func readAll(path string, options Options) (all readResult, err error) {
	r, err := Open(path, options)
	if err != nil {
		return all, err
	}
	defer r.Close()
	all.Schema = r.Schema()
	for {
		b, err := r.Next()
		if errors.Is(err, io.EOF) {
			all.warnings = strings.Join(r.Notices(), "\n")
			return all, nil
		}
		if err != nil {
			return all, err
		}
		if b.Len() == 0 || len(b.Values)+len(b.Float32s)+len(b.Pixels) != b.Len()*all.Width {
			panic("a block is empty, or does not agree with the schema")
		}
		all.blockCount++
		all.Values = append(all.Values, b.Values...)
		all.Float32s = append(all.Float32s, b.Float32s...)
		all.Pixels = append(all.Pixels, b.Pixels...)
		all.Labels = append(all.Labels, b.Labels...)
		all.IDs = append(all.IDs, b.IDs...)
		all.Groups = append(all.Groups, b.Groups...)
		all.Lines = append(all.Lines, b.Lines...)
	}
}

func mustRead(t testing.TB, path string, options Options) readResult {
	t.Helper()
	all, err := readAll(path, options)
	require.NoError(t, err)
	return all
}

// assertValues compares two slices exactly. Unlike assert.Equal, it treats NaN as equal to NaN.
func assertValues(t *testing.T, expected, actual []float64) {
	t.Helper()
	if !slices.EqualFunc(actual, expected, func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }) {
		t.Errorf("actual values %v, expected %v", actual[:min(len(actual), 50)], expected[:min(len(expected), 50)])
	}
}

// assertWarnings asserts that the warnings of result contain each of substrings, or that there are none if substrings
// is empty.
func assertWarnings(t *testing.T, result readResult, substrings ...string) {
	t.Helper()
	if len(substrings) == 0 {
		assert.Empty(t, result.warnings)
	}
	for _, substring := range substrings {
		assert.Contains(t, result.warnings, substring)
	}
}

// requireErrorContainsAll stops the test unless the message of err contains each of substrings.
func requireErrorContainsAll(t *testing.T, err error, substrings ...string) {
	t.Helper()
	require.Error(t, err, "expected %q", substrings)
	for _, substring := range substrings {
		require.ErrorContains(t, err, substring)
	}
}

func TestOpen_ReadsSameValuesFromEveryFormat(t *testing.T) {
	expected := loadReference(t).Table
	tables, _ := filepath.Glob(referenceDirectory + "table*")
	numbers, _ := filepath.Glob(referenceDirectory + "numbers*")
	require.Len(t, tables, 11)
	require.Len(t, numbers, 6)
	for _, path := range tables {
		t.Run(filepath.Base(path), func(t *testing.T) {
			actual := mustRead(t, path, Options{Label: "KIND"})
			assertValues(t, expected, actual.Values)
			assert.Equal(t, []string{"a", "b", "c"}, actual.Columns)
			assert.Equal(t, []string{"x", "y y", "é", "x", "y y", "é"}, actual.Labels)
		})
	}
	for _, path := range numbers {
		t.Run(filepath.Base(path), func(t *testing.T) { assertValues(t, expected, mustRead(t, path, Options{}).Values) })
	}
}

func TestOpen_RejectsUnsupportedFilesAndOptions(t *testing.T) {
	for _, c := range []struct {
		fileName, content string
		options           Options
		expected          []string
	}{
		{"a.ods", "PK\x03\x04", Options{}, []string{"a.ods: ", "workbook", ".xlsx"}},
		{"a.xlsx", "PK\x03\x04", Options{}, []string{"a.xlsx: ", "corrupt"}},
		{"a.xlsx", oleMagic, Options{}, []string{"password"}},
		{"a.csv", "PK\x03\x04", Options{}, []string{"workbook", "CSV UTF-8"}},
		{"a.json", "{}", Options{}, []string{`".json"`, `.parquet`}},
		{"a.pt", "PK", Options{}, []string{"numpy.save"}},
		{"a.zip", "PK", Options{}, []string{"extract"}},
		{"a.npy.gz", gzipMagic, Options{}, []string{"decompress"}},
		{"a.csv.gz", gzipMagic + "\x08", Options{}, []string{"truncated"}},
		{"a.csv", "", Options{}, []string{"empty"}},
		{"a.npy", "1,2", Options{}, []string{"numpy.save"}},
		{"a.npz", "1,2", Options{}, []string{"corrupt"}},
		{"a.parquet", "PAR1\xff\xff\xff\x7fPAR1", Options{}, []string{"corrupt"}},
		{"a.csv", "1", Options{Delimiter: ":"}, []string{"`delimiter: \":\"`", "semicolon"}},
		{"a.csv", "1", Options{Encoding: "klingon"}, []string{"`encoding: klingon`", "windows-1252"}},
		{"a.csv", "1", Options{Header: -2}, []string{"`header: -2`"}},
		{"a.csv", "1", Options{PixelMax: math.NaN()}, []string{"pixel_max"}},
		{"a.csv", "1", Options{Image: matrix.ImageShape{Channels: 2}}, []string{"`colour: grey`"}},
		{"a.csv", "1", Options{Image: matrix.ImageShape{Height: 1 << 40}}, []string{"100,000,000 pixels"}},
		{"a.csv", "1",
			Options{Decimal: "dot", SettingFormatter: func(key, value string) string { return "--" + key + " " + value }},
			[]string{"`--decimal dot`"}},
	} {
		_, err := readAll(writeTempFile(t, c.fileName, c.content), c.options)
		requireErrorContainsAll(t, err, c.expected...)
	}
	_, err := Open("absent.csv", Options{})
	assert.ErrorIs(t, err, os.ErrNotExist)
}
