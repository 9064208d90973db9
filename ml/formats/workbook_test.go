package formats

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
)

// workbookDirectory holds the files of scripts/reference_workbooks.py.
const workbookDirectory = "testdata/workbooks/"

// writeWorkbook saves a workbook with the sheets Sheet1, Sheet2 and so on.
func writeWorkbook(t *testing.T, sheets ...[][]any) string {
	t.Helper()
	book := excelize.NewFile()
	defer book.Close()
	for k, rows := range sheets {
		name := fmt.Sprint("Sheet", k+1)
		testutil.Must(book.NewSheet(name))
		for i, row := range rows {
			require.NoError(t, book.SetSheetRow(name, fmt.Sprint("A", i+1), &row))
		}
	}
	path := filepath.Join(t.TempDir(), "book.xlsx")
	require.NoError(t, book.SaveAs(path))
	return path
}

// writeSheetXML saves a workbook whose only sheet has the given XML.
func writeSheetXML(t *testing.T, sheetXML string) string {
	t.Helper()
	source := testutil.Must(zip.OpenReader(writeWorkbook(t)))
	defer source.Close()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, entry := range source.File {
		if entry.Name == "xl/worksheets/sheet1.xml" {
			testutil.Must(io.WriteString(testutil.Must(archive.Create(entry.Name)), sheetXML))
		} else {
			require.NoError(t, archive.Copy(entry))
		}
	}
	require.NoError(t, archive.Close())
	return writeTempFile(t, "book.xlsx", file.Bytes())
}

func TestOpen_ReadsFormattedWorkbook(t *testing.T) {
	actual := mustRead(t, workbookDirectory+"lab.xlsx", Options{ID: "sample", Label: "kind", Group: "day", AllowMissing: true})
	assert.Equal(t, []string{"yield (share)", "cost", "ratio", "dose", "passed"}, actual.Columns)
	assertValues(t, []float64{
		0.125, 1234.5678, math.NaN(), 1.5, 1,
		0.3, -20.25, 1, 0.25, 0,
		0.07, 0.1, 0.5, 3, 1,
		1, 7, 1.0 / 3, 2, 0,
	}, actual.Values)
	assert.Equal(t, []string{"000", "001", "002", "003"}, actual.IDs)
	assert.Equal(t, []string{"control", "control", "treated", "treated"}, actual.Labels)
	assert.Equal(t, []string{"2024-02-01", "2024-02-02", "2024-02-03", "2024-02-04"}, actual.Groups)
	assert.Equal(t, []int32{5, 6, 7, 8}, actual.Lines)
	assertWarnings(t, actual, `of the sheets "Notes", "Plate 1", "Plate 1" is read`,
		"Assay results", `"#DIV/0!" in cell G5`, "hidden", "merged")

	_, err := readAll(workbookDirectory+"lab.xlsx", Options{ID: "sample", Label: "kind", AllowMissing: true})
	requireErrorContainsAll(t, err, `line 5, column "day": "2024-02-01" is not a number`)
}

func TestOpen_ReadsSameValuesFromSheetAsFromText(t *testing.T) {
	for seed := range 5 {
		rng := random.Stream(seed, "sheet", 0)
		rows := [][]any{{"name", "a", "b"}}
		text := "name,a,b\n"
		for i := range 30 {
			// excelize writes at most 15 digits.
			a := testutil.Must(strconv.ParseFloat(fmt.Sprintf("%.14fe%d", rng.NormFloat64(), rng.IntN(40)-20), 64))
			b := rng.IntN(5)
			rows = append(rows, []any{fmt.Sprintf(`r,"%d`, i), a, b})
			text += fmt.Sprintf("\"r,\"\"%d\",%v,%d\n", i, a, b)
		}
		expected := mustRead(t, writeTempFile(t, "a.csv", text), Options{ID: "name"})
		assert.Equal(t, expected, mustRead(t, writeWorkbook(t, rows), Options{ID: "name"}))
	}
}

func TestOpen_SelectsSheet(t *testing.T) {
	path := writeWorkbook(t, [][]any{{"a"}, {1.5}, {0.5}, {2.5}}, nil, [][]any{{"b"}, {4.5}, {3.5}, {5.5}})
	assertValues(t, []float64{4.5, 3.5, 5.5}, mustRead(t, path, Options{Array: "sheet3"}).Values)
	assert.Equal(t, "Sheet3", testutil.Must(Inspect(path, Options{Array: "sheet3"})).Sheet)
	assert.Equal(t, []string{"b", "4.5", "3.5", "5.5"}, testutil.Must(ReadLabels(path, Options{Array: "Sheet3"})))
	for sheet, expected := range map[string]string{
		"":       `the sheets "Sheet1", "Sheet3"; choose one, as with`,
		"Sheet2": `sheet "Sheet2": the sheet is empty`,
		"Shet1":  `the nearest is "Sheet1"`,
	} {
		_, err := readAll(path, Options{Array: sheet})
		assert.ErrorContains(t, err, expected)
	}
}

// The decimal mark of text must not change how stored numbers are read.
func TestOpen_AppliesDecimalMarkOnlyToTextCells(t *testing.T) {
	path := writeWorkbook(t, [][]any{{"a", "b"}, {"1,5", 1.234}, {"2,25", 5.678}})
	_, err := readAll(path, Options{})
	requireErrorContainsAll(t, err, `"1,5"`, "`decimal: comma`")
	assertValues(t, []float64{1.5, 1.234, 2.25, 5.678}, mustRead(t, path, Options{Decimal: "comma"}).Values)
}

func TestOpen_RejectsInvalidWorkbook(t *testing.T) {
	const start, end = `<worksheet><sheetData><row r="1"><c r="A1"><v>1</v></c></row>`, "</sheetData></worksheet>"
	for name, c := range map[string]struct{ path, expected string }{
		"openpyxl's formulas":   {workbookDirectory + "uncomputed-openpyxl.xlsx", "cell B2 has a formula whose result is not stored"},
		"XlsxWriter's formulas": {workbookDirectory + "uncomputed-xlsxwriter.xlsx", "cell B2 has a formula whose result is not stored"},
		"no values":             {writeWorkbook(t), "no visible sheet"},
		"zip bomb":              {writeSheetXML(t, start+strings.Repeat(" ", 20<<20)+end), "the workbook unpacks to 20,9"},
		"stray cell":            {writeSheetXML(t, start+`<row r="9000"><c r="XFD9000"><v>1</v></c></row>`+end), "up to cell XFD9000"},
		"truncated sheet":       {writeSheetXML(t, start), "corrupt or truncated"},
		"repeated row":          {writeSheetXML(t, start+`<row r="1"><c r="A1"><v>2</v></c></row>`+end), "row 1 is out of order"},
		"total":                 {writeWorkbook(t, [][]any{{"", "a"}, {"x", 1.5}, {"y", 2.5}, {"Total", 4}}), "line 4 looks like a summary"},
	} {
		_, err := readAll(c.path, Options{})
		assert.ErrorContains(t, err, c.expected, name)
	}
}
