package formats

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
)

const (
	bannerStart   = "%%MatrixMarket matrix "
	generalBanner = bannerStart + "coordinate real general\n"
)

func TestOpen_ReadsMatrixMarket(t *testing.T) {
	for text, expected := range map[string][]float64{
		"coordinate real general\n% note\n\n2 3 4\n2 3 1e1\n1 2 -.5\n2 3 2\n  2\t1   7 \n": {0, -0.5, 0, 7, 0, 12},
		"Coordinate Integer General\r\n2 2 1\r\n2 1 3":                                     {0, 0, 3, 0},
		"coordinate real general\n1 2 0\n":                                                 {0, 0},
		"coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n":                                  {1, 1, 1, 0},
		"coordinate real skew-symmetric\n2 2 1\n2 1 3\n":                                   {0, -3, 3, 0},
		"array real general\n2 3\n1\n2\n3\n4\n5\n6\n":                                      {1, 3, 5, 2, 4, 6},
		"array real symmetric\n2 2\n1\n2\n3\n":                                             {1, 2, 2, 3},
		"array real skew-symmetric\n3 3\n1\n2\n3\n":                                        {0, -1, -2, 1, 0, -3, 2, 3, 0},
	} {
		assertValues(t, expected, mustRead(t, writeTempFile(t, "matrix.mtx", bannerStart+text), Options{}).Values)
	}
}

func TestOpen_ReadsMatrixMarketEntriesInAnyOrder(t *testing.T) {
	const rowCount, width, entryCount = 700, 400, 3000
	for seed := range 4 {
		rng := random.Stream(seed, "entries", 0)
		expected := make([]float64, rowCount*width)
		text := fmt.Appendf(nil, "%s%d %d %d\n", generalBanner, rowCount, width, entryCount)
		for i := range entryCount {
			row, column, value := rng.IntN(rowCount), rng.IntN(width), rng.NormFloat64()
			if seed%2 == 0 {
				row = i * rowCount / entryCount
			}
			expected[row*width+column] += value
			text = fmt.Appendln(text, row+1, column+1, value)
		}
		actual := mustRead(t, writeTempFile(t, "a.mtx", text), Options{})
		assertValues(t, expected, actual.Values)
		assert.Greater(t, actual.blockCount, 1)
	}
}

func TestOpen_RejectsInvalidMatrixMarket(t *testing.T) {
	for text, expected := range map[string]string{
		"2 2 1\n1 1 1\n": "starts with a line such as",
		bannerStart + "coordinate complex general\n":             `"complex" are not supported`,
		bannerStart + "coordinate real symmetric\n2 3 0\n":       "symmetric, and its shape is 2×3",
		bannerStart + "coordinate pattern general\n1 1 1\n1 1 5": "entries have no values",
		generalBanner:                             "truncated",
		generalBanner + "2 2\n":                   "rows, columns and entries",
		generalBanner + "0 2 0\n":                 "empty",
		generalBanner + "2 2 2\n1 1 1\n":          "declares 2 entries, and it has 1",
		generalBanner + "2 2 1\n1 1 1\n2 2 1\n":   "line 4 follows the 1 entries",
		generalBanner + "2 2 1\n0 1 1\n":          `line 3 ("0 1 1"): an entry starts with a row from 1 to 2`,
		generalBanner + "2 2 1\n1 3 1\n":          "a column from 1 to 2",
		generalBanner + "2 2 1\n1 1\n":            "ends with one number",
		generalBanner + "2 2 1\n1 1 1,5\n":        "ends with one number",
		generalBanner + "2 2 1\n1 1 1 5\n":        "ends with one number",
		generalBanner + "2 2 1\n1 1 NaN\n":        "the value is missing",
		generalBanner + "2 2 1\n1 1 1e999\n":      "the value is infinite",
		generalBanner + "3 999999 1\nx\n":         "999,999 columns",
		generalBanner + "1000000 100000 1\nx\n":   "more than the limit of 1,000,000,000 in all",
		generalBanner + "9000 9000 99999999\nx\n": "99,999,999 entries in 9,000 rows take more",
	} {
		_, err := readAll(writeTempFile(t, "a.mtx", text), Options{LimitTotalSize: true})
		assert.ErrorContains(t, err, expected, text)
	}
}

// writeTenX writes 2 cells with 3 genes, as Cell Ranger 2 does. overrides replaces files, and removes those that are "".
func writeTenX(t *testing.T, prefix string, overrides map[string]string) string {
	t.Helper()
	files := map[string]string{
		"matrix.mtx":   generalBanner + "3 2 4\n1 1 5\n3 1 7\n2 2 1\n3 2 2\n",
		"genes.tsv":    "E1\tA\nE2\tB\nE3\tC\n",
		"barcodes.tsv": "AC-1\nGT-1\n",
	}
	maps.Copy(files, overrides)
	directory := t.TempDir()
	for name, text := range files {
		if text != "" {
			writeFileIn(t, directory, prefix+name, text)
		}
	}
	return directory
}

func TestOpen_ReadsTenXDataset(t *testing.T) {
	for name, path := range map[string]string{
		"directory":       writeTenX(t, "", nil),
		"matrix":          filepath.Join(writeTenX(t, "", nil), "matrix.mtx"),
		"prefix":          writeTenX(t, "GSM1_", nil),
		"subdirectory":    writeTenX(t, "hg19/", nil),
		"only symbols":    writeTenX(t, "", map[string]string{"genes.tsv": "A\r\nB\r\nC\r\n\r\n"}),
		"only antibodies": writeTenX(t, "", map[string]string{"features.tsv": "1\tA\tAntibody\n2\tB\tAntibody\n3\tC\tAntibody\n"}),
		"cells as rows":   writeTenX(t, "", map[string]string{"matrix.mtx": generalBanner + "2 3 4\n1 1 5\n1 3 7\n2 2 1\n2 3 2\n"}),
	} {
		actual := mustRead(t, path, Options{})
		assert.Equal(t, []float64{5, 0, 7, 0, 1, 2}, actual.Values, name)
		assert.Equal(t, []string{"A", "B", "C"}, actual.Columns, name)
		assert.Equal(t, []string{"AC-1", "GT-1"}, actual.IDs, name)
	}
	assertValues(t, []float64{7, 5, 2, 0}, mustRead(t, writeTenX(t, "", nil), Options{Columns: []string{"c", "A"}}).Values)
	assertValues(t, []float64{0, 7, 1, 2}, mustRead(t, writeTenX(t, "", nil), Options{Ignore: []string{"A"}}).Values)
}

func TestOpen_AppliesSizeLimitToSelectedGenes(t *testing.T) {
	const count = 40_000
	var names strings.Builder
	for i := range count {
		fmt.Fprintf(&names, "N%d\n", i)
	}
	matrix := fmt.Sprintf("%s%d %[2]d 1\n8 2 5\n", generalBanner, count)
	path := writeTenX(t, "", map[string]string{"matrix.mtx": matrix, "genes.tsv": names.String(), "barcodes.tsv": names.String()})
	_, err := Open(path, Options{LimitTotalSize: true})
	require.ErrorContains(t, err, "more than the limit")
	actual := mustRead(t, path, Options{LimitTotalSize: true, Columns: []string{"N7"}})
	assert.Len(t, actual.Values, count)
	assertValues(t, []float64{0, 5, 0}, actual.Values[:3])
}

func TestOpen_RejectsInvalidTenXDataset(t *testing.T) {
	for expected, overrides := range map[string]map[string]string{
		"needs barcodes.tsv":                 {"barcodes.tsv": ""},
		"needs features.tsv or genes.tsv":    {"genes.tsv": ""},
		"barcodes.tsv has 3 lines":           {"barcodes.tsv": "barcode\nAC-1\nGT-1\n"},
		"genes.tsv has 4 lines":              {"genes.tsv": "id\tname\nE1\tA\nE2\tB\nE3\tC\n"},
		"matrix.mtx: the file is truncated":  {"matrix.mtx": generalBanner + "3 2 4\n"},
		"the directory has 2 matrices; give": {"raw_matrix.mtx": "x"},
	} {
		_, err := readAll(writeTenX(t, "", overrides), Options{})
		assert.ErrorContains(t, err, expected)
	}
	_, err := readAll(writeTenX(t, "", nil), Options{Label: "A"})
	assert.ErrorContains(t, err, "its labels go in `labels: FILE`")
}

func TestReadBarcodeLabels_MatchesRowsByBarcode(t *testing.T) {
	barcodes := []string{"AC-1", "GT-1", "TT-1"}
	for _, c := range []struct {
		text, label string
		expected    []string
		warning     string
	}{
		{"Barcode,Cluster\nTT-1,3\nAC-1,1\nGT-1,2\n", "", []string{"1", "2", "3"}, ""},
		{"TT\tCD4 T\nAC\tB\n", "", []string{"B", "", "CD4 T"}, ""},
		{"\"size\" \"kind\"\n\"GT-1\" 5 \"x y\"\n\"CC-1\" 6 \"z\"\n", "kind", []string{"", "x y", ""}, `lacks ("CC-1")`},
		{"CD4 T\nB\nNK\n", "", nil, ""},
		{"cell,kind\n1,a\n2,b\n3,c\n", "kind", nil, "by position"},
	} {
		actual, warnings, err := ReadBarcodeLabels(writeTempFile(t, "a.csv", c.text), barcodes, Options{Label: c.label})
		require.NoError(t, err)
		assert.Equal(t, c.expected, actual, c.text)
		assert.Equal(t, c.warning != "", len(warnings) > 0, c.text)
		assert.Contains(t, strings.Join(warnings, ""), c.warning)
	}
	for text, expected := range map[string]string{
		"b,kind\nAC-1,x\nAC-1,y\n": `"AC-1" occurs twice`,
		"b,size,kind\nAC-1,1,x\n":  "`label: NAME`",
		"b,kind\nAC-1\nGT-1,y\n":   "has 1 cells",
	} {
		_, _, err := ReadBarcodeLabels(writeTempFile(t, "a.csv", text), barcodes, Options{})
		assert.ErrorContains(t, err, expected)
	}
}

func TestOpen_SumsExtraColumns(t *testing.T) {
	options := Options{Columns: []string{"B"}, ExtraTerm: math.Sqrt}
	parquetPath := filepath.Join(t.TempDir(), "a.parquet")
	require.NoError(t, parquet.WriteFile(parquetPath, []struct{ A, B, C float64 }{{5, 0, 7}, {0, 1, 2}}))
	for _, path := range []string{writeTenX(t, "", nil), writeTempFile(t, "a.csv", "A,B,C\n5,0,7\n0,1,2\n"), parquetPath} {
		reader := testutil.Must(Open(path, options))
		block := testutil.Must(reader.Next())
		assert.Equal(t, []string{"A", "C"}, reader.Schema().ExtraColumns)
		assertValues(t, []float64{0, 1}, block.Values)
		assertValues(t, []float64{math.Sqrt(5) + math.Sqrt(7), math.Sqrt(2)}, block.ExtraSums)
		assert.Contains(t, strings.Join(reader.Notices(), ""), `total includes 2 columns besides the selected ones: "A", "C"`)
		require.NoError(t, reader.Close())
	}
	_, err := readAll(writeTempFile(t, "a.csv", "A,B\n5,0\n-1,1\n"), options)
	requireErrorContainsAll(t, err, `column "A": -1 is negative`)
	_, err = readAll(writeTempFile(t, "a.csv", "A,B\nx,0\ny,1\n"), options)
	requireErrorContainsAll(t, err, "`ignore: [A]`")
}

func TestOpen_WarnsOfBarcodesBesideOtherMatrix(t *testing.T) {
	path := writeFileIn(t, writeTenX(t, "", nil), "counts.mtx", generalBanner+"3 2 0\n")
	assertWarnings(t, mustRead(t, path, Options{}), `"barcodes.tsv" is not used`)
}
