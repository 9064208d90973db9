package formats

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
)

// Every case spells the same table: columns a, b and kind, with the rows (1.5, -2, x) and (3, 4000.25, y z).
func TestOpen_DetectsTextDialects(t *testing.T) {
	for _, c := range []struct {
		name, text string
		warnings   []string // substrings of the expected warnings
	}{
		{"clean", "a,b,kind\n1.5,-2,x\n3,4000.25,y z\n", nil},
		{"no last line end", "a,b,kind\n1.5,-2,x\n3,4000.25,y z", nil},
		{"decimal commas", "\ufeffa;b;kind\r\n1,5;-2;x\r\n3;4000,25;y z\r\n", nil},
		{"semicolons and points", "a;b;kind\n1.5;-2;x\n3;4000.25;y z\n", nil},
		{"quoted decimal commas", "a,b,kind\n\"1,5\",-2,x\n3,\"4000,25\",y z\n", nil},
		{"lone CR", "a\tb\tkind\r1.5\t-2\tx\r3\t4000.25\ty z\r", nil},
		{"doubled CR", "a|b|kind\r\r\n1.5|-2|x\r\r\n3|4000.25|y z\r\r\n", nil},
		{"aligned", "  a        b  kind\n1.5       -2  x \n  3  4000.25  \"y z\"\n", nil},
		{"quotes", "\"a\",\"b\",\"kind\"\n\"1.5\", \"-2\",\"x\"\n\"3\",\"4000.25\",\"y z\"\n", nil},
		{"spaces", " a , b ,kind \n 1.5 ,\u00a0−2 , x\n+3, 4.00025E3 ,y z \n", nil},
		{"sep line", "sep=;\na;b;kind\n1,5;-2;x\n3;4000,25;y z\n", []string{"line 1"}},
		{"title", "Run 7, plate 2\n\na,b,kind\n1.5,-2,x\n3,4000.25,y z\n", []string{`above the table`, `"Run 7"`}},
		{"title as wide as the table", "Run 7, plate 2, day 3\na,b,kind\n1.5,-2,x\n3,4000.25,y z\n", []string{"above the table"}},
		{"padded title", "Run;;\nPlate;2;\n;;\na;b;kind\n1,5;-2;x\n3;4000,25;y z\n", []string{"above the table", "1 more"}},
		{"comments", "# one, two, three\n#four\na,b,kind\n1.5,-2,x\n# five, six\n3,4000.25,y z\n",
			[]string{"above the table", "comments (line 5)"}},
		{"commented header", "# run 7\n# a,b,kind\n1.5,-2,x\n3,4000.25,y z\n", []string{"run 7"}},
		{"empty rows", "\n\na,b,kind\n\n1.5,-2,x\n,,\n  \n3,4000.25,y z\n,,\n\n", []string{"all empty (line 6 and 2 more)"}},
		{"trailing delimiters", "a,b,kind,\n1.5,-2,x,\n3,4000.25,y z,\n", nil},
		{"trailing delimiters in rows", "a,b,kind\n1.5,-2,x,\n3,4000.25,y z,,\n", nil},
		{"empty columns", ",a,,b,kind\n,1.5,,-2,x\n,3,,4000.25,y z\n", []string{"without a name or values"}},
		{"R", "\"a\" \"b\" \"kind\"\n\"1\" 1.5 -2 \"x\"\n\"2\" 3 4000.25 \"y z\"\n", []string{"row names"}},
		{"pandas", ",a,b,kind\n0,1.5,-2,x\n1,3,4000.25,y z\n", []string{"row names", "`id: \"Unnamed: 0\"`"}},
		{"thousands commas", "a,b,kind\n1.5,-2,x\n3,\"4,000.25\",y z\n", []string{`thousands separators (line 3, column "b")`}},
		{"thousands points", "a;b;kind\n1,5;-2;x\n3;4.000,25;y z\n", []string{"thousands separators"}},
		{"thousands spaces", "a;b;kind\n1,5;-2;x\n3;4\u202f000,25;y z\n", []string{"thousands separators"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			actual := mustRead(t, writeTempFile(t, "data.CSV", c.text), Options{Label: " Kind"})
			assertValues(t, []float64{1.5, -2, 3, 4000.25}, actual.Values)
			assert.Equal(t, []string{"a", "b"}, actual.Columns)
			assert.Equal(t, "kind", actual.Label)
			assert.Equal(t, []string{"x", "y z"}, actual.Labels)
			assertWarnings(t, actual, c.warnings...)
		})
	}
}

func TestOpen_ReadsTextTables(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		name, text string
		options    Options
		// The rest are expected results.
		columns   []string
		values    []float64
		textCells []string // the labels, then the ids, then the groups
		warnings  []string // substrings of the warnings
	}{
		{name: "no header", text: "1,5\n2,7\n", columns: []string{"x1", "x2"}, values: []float64{1, 5, 2, 7},
			warnings: []string{"no header", "`header: 1`"}},
		{name: "no header, decimal commas", text: "1,5;2,5\n3,5;4\n", columns: []string{"x1", "x2"},
			values: []float64{1.5, 2.5, 3.5, 4}, warnings: []string{"no header"}},
		{name: "no header, classes", text: "1.5,a\n2,b\n4,a\n", options: Options{Label: "x2"}, columns: []string{"x1"},
			values: []float64{1.5, 2, 4}, textCells: []string{"a", "b", "a"}, warnings: []string{"no header"}},
		{name: "no header, a gap first", text: "1,,\n2,3,4\n5,6,8\n", options: Options{AllowMissing: true},
			columns: []string{"x1", "x2", "x3"}, values: []float64{1, nan, nan, 2, 3, 4, 5, 6, 8}, warnings: []string{"no header"}},
		{name: "no header, all missing first", text: "NA,NA\n2,3\n5,6\n", options: Options{AllowMissing: true},
			columns: []string{"x1", "x2"}, values: []float64{nan, nan, 2, 3, 5, 6}, warnings: []string{"no header"}},
		{name: "title and no header", text: "Run 7\n1,5,3\n2,7,1\n", columns: []string{"x1", "x2", "x3"},
			values: []float64{1, 5, 3, 2, 7, 1}, warnings: []string{"no header", "Run 7"}},
		{name: "pandas' numbers", text: "0,1\n0.5,3\n2,7\n", columns: []string{"0", "1"}, values: []float64{0.5, 3, 2, 7},
			warnings: []string{"pandas", "`header: -1`"}},
		{name: "pandas' numbers and a label", text: "0,1,y\n0.5,3,1\n2,7,0\n", options: Options{Label: "y"},
			columns: []string{"0", "1"}, values: []float64{0.5, 3, 2, 7}, textCells: []string{"1", "0"}},
		{name: "header option of -1", text: "0,1\n0.5,3\n", options: Options{Header: -1}, columns: []string{"x1", "x2"},
			values: []float64{0, 1, 0.5, 3}},
		{name: "wavelengths", text: "name,400,402\ns1,0.5,3\ns2,1,2\n", options: Options{ID: "name"},
			columns: []string{"400", "402"}, values: []float64{0.5, 3, 1, 2}, textCells: []string{"s1", "s2"}},
		{name: "header line", text: "p,q\nr,s\n1,2\n", options: Options{Header: 2}, columns: []string{"r", "s"},
			values: []float64{1, 2}, warnings: []string{"line 1"}},
		{name: "one column", text: "v\n1.234\n2\n", columns: []string{"v"}, values: []float64{1.234, 2}},
		{name: "one column with a gap", text: "v\n1\n\n2\n", columns: []string{"v"}, values: []float64{1, 2},
			warnings: []string{"write NA", "line 3"}},
		{name: "one column, decimal commas", text: "v\n1,5\n2,25\n", options: Options{Decimal: "comma"}, columns: []string{"v"},
			values: []float64{1.5, 2.25}},
		{name: "decimal mark determined by a later row", text: "a;b\n1.234;1\n2;0,5\n", columns: []string{"a", "b"},
			values:   []float64{1234, 1, 2, 0.5},
			warnings: []string{"thousands"}},
		{name: "decimal mark determined by a leading zero", text: "a\tb\n1,234\t1\n2\t0,500\n", columns: []string{"a", "b"},
			values: []float64{1.234, 1, 2, 0.5}},
		{name: "decimal set", text: "a;b\n1,234;1\n", options: Options{Decimal: "point"}, columns: []string{"a", "b"},
			values: []float64{1234, 1}, warnings: []string{"thousands"}},
		{name: "missing", text: "a,b,y\nNA,,u\n#N/A,nan,\n?,1,u\n", options: Options{Label: "y", AllowMissing: true},
			columns: []string{"a", "b"}, values: []float64{nan, nan, nan, nan, nan, 1}, textCells: []string{"u", "", "u"}},
		{name: "empty cells between tabs", text: "a\tb\tc\n\t\t1\n2\t3\t4\n", options: Options{AllowMissing: true},
			columns: []string{"a", "b", "c"}, values: []float64{nan, nan, 1, 2, 3, 4}},
		{name: "booleans", text: "a,b\nTRUE,2\nFalse,3\n", columns: []string{"a", "b"}, values: []float64{1, 2, 0, 3},
			warnings: []string{"true and false"}},
		{name: "repeated names", text: "a,a,a.1\n1,2,3\n", columns: []string{"a", "a.2", "a.1"}, values: []float64{1, 2, 3},
			warnings: []string{`"a.2"`}},
		{name: "exact name wins", text: "a,A\n1,2\n", options: Options{Label: "A"}, columns: []string{"a"}, values: []float64{1},
			textCells: []string{"2"}},
		{name: "columns", text: "id,b,note,a\n1,2,x,3\n2,4,y,5\n", options: Options{Columns: []string{"A", "id"}},
			columns: []string{"a", "id"}, values: []float64{3, 1, 5, 2}, warnings: []string{`"b", "note"`}},
		{name: "optional", text: "a\n1\n", options: Options{Label: "y", Ignore: []string{"z"}, IsSecondaryInput: true},
			columns: []string{"a"}, values: []float64{1}},
		{name: "roles", text: "n,g,y,a,z\n007,1.0,1.0,5,t\n",
			options: Options{ID: "n", Group: "g", Label: "y", Ignore: []string{"z"}}, columns: []string{"a"}, values: []float64{5},
			textCells: []string{"1", "007", "1.0"}, warnings: []string{"integers"}},
		{name: "row names as ids", text: "a\tb\nr1\t1\t2\nr2\t3\t4\n", options: Options{ID: "unnamed: 0"},
			columns: []string{"a", "b"}, values: []float64{1, 2, 3, 4}, textCells: []string{"r1", "r2"}},
		{name: "totals", text: "n,a\nu,1\nv,2\nTotal,3\n", options: Options{Ignore: []string{"n"}, Summary: "drop"},
			columns: []string{"a"}, values: []float64{1, 2}, warnings: []string{"summary rows", "line 4"}},
		{name: "full-width digits and padding", text: "a,y\n－５．１,u\x00\n", options: Options{Label: "y"},
			columns: []string{"a"}, values: []float64{-5.1}, textCells: []string{"u"}},
		{name: "missing labels", text: "a,y\n1,NA\n3, \n2,none\n", options: Options{Label: "y"}, columns: []string{"a"},
			values: []float64{1, 3, 2}, textCells: []string{"", "", "none"}, warnings: []string{`"NA" is read as missing`}},
		{name: "quotes in text", text: "y,a\n5\" disk,1\n\"say \"\"a,b\"\"\r\nnow\",2\n#3,4\n", options: Options{Label: "y"},
			columns: []string{"a"}, values: []float64{1, 2, 4}, textCells: []string{"5\" disk", "say \"a,b\"\nnow", "#3"}},
		{name: "other delimiters in text", text: "a,y\n1,p;q r 1234\n2,s;t u 5678\n", options: Options{Label: "y"},
			columns: []string{"a"}, values: []float64{1, 2}, textCells: []string{"p;q r 1234", "s;t u 5678"}},
		{name: "encoding", text: "a,y\n1,\xe9\n", options: Options{Label: "y", Encoding: "latin1"}, columns: []string{"a"},
			values: []float64{1}, textCells: []string{"é"}},
		{name: "distinct integer measurements", text: "weight,grid\n61,1\n75,3\n58,4\n90,7\n83,9\n",
			columns: []string{"weight", "grid"}, values: []float64{61, 1, 75, 3, 58, 4, 90, 7, 83, 9}},
		{name: "an id that repeats", text: "mouse_id\n4\n4\n", columns: []string{"mouse_id"}, values: []float64{4, 4},
			warnings: []string{"`group: mouse_id`"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			actual := mustRead(t, writeTempFile(t, "data.csv", c.text), c.options)
			assertValues(t, c.values, actual.Values)
			assert.Equal(t, c.columns, actual.Columns)
			assert.Equal(t, c.textCells, slices.Concat(actual.Labels, actual.IDs, actual.Groups))
			assertWarnings(t, actual, c.warnings...)
		})
	}
}

func TestOpen_RejectsInvalidText(t *testing.T) {
	for _, c := range []struct {
		name, text string
		options    Options
		expected   []string
	}{
		{"text cell", "a,b\n1,2\n\n3,4x\n5,6\n7,8\n", Options{},
			[]string{`data.csv: line 4, column "b": "4x" is not a number; correct`}},
		{"text column", "a,b\n1,u\n2,v\n", Options{}, []string{"line 2", "`label: b`", "`id: b`", "`ignore: [b]`"}},
		{"underscore", "a,b\n1,1_2\n", Options{}, []string{`"1_2" is not a number`}},
		{"units", "a,b\n-,kg\n1,2\n3,4\n", Options{}, []string{`line 2`, `units`}},
		{"units that are all dashes", "a,b\n-,-\n1,2\n3,4\n", Options{AllowMissing: true}, []string{`line 2`, `"-"`, `units`}},
		{"joined files", "a,b\n1,2\na,b\n3,4\n", Options{}, []string{"line 3 repeats the header"}},
		{"empty cell", "a,b\r\n1,2\r\n3,\r\n", Options{}, []string{"line 3, column \"b\"", "`missing: median`"}},
		{"infinity", "a,b\n1,-Inf\n", Options{AllowMissing: true}, []string{"line 2", "infinite"}},
		{"overflows float32", "a,b\n1,1e39\n", Options{AllowMissing: true}, []string{"float32"}},
		{"overflows float64", "a,b\n1,1e999\n", Options{AllowMissing: true}, []string{"infinite"}},
		{"empty id", "a,y\n1,u\n2,\n", Options{ID: "y", AllowMissing: true}, []string{"line 3", "id is empty"}},
		{"short row", "a,b,c\n1,2,3\n4,5\n6,7,8\n", Options{AllowMissing: true}, []string{"line 3", "2 cells", "3 columns"}},
		{"short first row", "a,b,c\n4,5\n1,2,3\n6,7,8\n", Options{}, []string{"line 2", "2 cells"}},
		{"long row", "a,b\n1,2\n4,5,6\n6,7\n", Options{}, []string{"line 3", "3 cells", "2 columns"}},
		{"short header", "a,b\n1.5,2,3\n4.5,5,6\n", Options{}, []string{"line 2", "3 cells", "header"}},
		{"open quote", "a,y\n1,\"u\n2,v\n3,w\n", Options{Label: "y"}, []string{"line 2", "quote is not closed"}},
		{"open quote first", "y,a\nt,0\n\"u,1\nv,2\nw,3\n", Options{Label: "y"}, []string{"line 3", "quote is not closed"}},
		{"thousands or not", "a;b\n1.234;5\n7;2.500\n", Options{}, []string{"line 2", "1.234 or 1234", "`decimal: comma`"}},
		{"quoted thousands or not", "a,b\n\"1,234\",5\n", Options{}, []string{"1234 or 1.234", "`decimal: point`"}},
		{"two marks", "a;b\n1,5;2\n3.5;4\n", Options{}, []string{`line 3`, `"3.5"`, `"1,5" on line 2`, `decimal`}},
		{"one column or two", "v\n1,5\n2,25\n", Options{}, []string{"`decimal: comma`"}},
		{"header or data", "0,1\n5,3\n2,7\n", Options{}, []string{"line 1", "`header: 1`", "`header: -1`"}},
		{"wavelengths or data", "400,402,404,406,408\n5,3,4,1,2\n", Options{}, []string{"`header: 1`"}},
		{"names or data", "name,400\ns1,0.5\ns2,1\n", Options{}, []string{"`header: 1`"}},
		{"header past the end", "a\n1\n", Options{Header: 9}, []string{"`header: 9`"}},
		{"only a header", "a,b\n", Options{}, []string{"no rows"}},
		{"only empty rows", "\n,,\n", Options{}, []string{"no rows"}},
		{"named id", "SampleID,a\n17,1\n4,1\n", Options{},
			[]string{"\"SampleID\" looks like an id", "`id: SampleID`", "`ignore: [SampleID]`", "columns"}},
		{"row numbers", "n,a\n7,1\n8,1\n9,1\n10,1\n11,1\n", Options{}, []string{"counts up by one"}},
		{"unknown name", "size,species\n1,u\n", Options{Label: "specis"}, []string{"`label: specis`", "nearest is \"species\""}},
		{"ambiguous name", "ab,AB,c\n1,2,3\n", Options{Label: "Ab"}, []string{`"ab", "AB"`}},
		{"repeated label", "y,y,c\n1,2,3\n", Options{Label: "y"}, []string{"more than one column"}},
		{"absent column", "a,b\n1,2\n", Options{Columns: []string{"a", "c"}, IsSecondaryInput: true}, []string{`lacks`, `"c"`}},
		{"column with two roles", "a,b\n1,2\n", Options{Columns: []string{"a"}, Label: "a"}, []string{"both"}},
		{"no numeric column", "y\nu\n", Options{Label: "y"}, []string{"no column is left"}},
		{"not UTF-8", "a,y\n1,u\n2,\xe9\n", Options{Label: "y"}, []string{"line 3", "`encoding: windows-1252`"}},
		{"UTF-16 without a mark", "a\x00,\x00b\x00\n\x001\x00,\x002\x00\n\x00", Options{}, []string{"encoding"}},
		{"too wide", strings.Repeat("1,", MaxColumns+5) + "1\n", Options{Delimiter: "comma"},
			[]string{"200,006 columns", "200,000"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := readAll(writeTempFile(t, "data.csv", c.text), c.options)
			requireErrorContainsAll(t, err, c.expected...)
		})
	}
}

func TestOpen_LimitsLineLengthInGzip(t *testing.T) {
	var compressed bytes.Buffer
	w := testutil.Must(gzip.NewWriterLevel(&compressed, gzip.BestSpeed))
	testutil.Must(w.Write(append([]byte("a,b\n1,2\n"), bytes.Repeat([]byte("7"), MaxLineBytes+1<<20)...)))
	require.NoError(t, w.Close())
	_, err := readAll(writeTempFile(t, "data.csv.gz", compressed.Bytes()), Options{Delimiter: "comma"})
	requireErrorContainsAll(t, err, "line 3", "8,388,608 bytes")
}

// generateLongTable returns a table with only integers in its first half, so that its decimal mark is detected late.
func generateLongTable(rowCount int) (lines []string, values []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	lines = []string{"name;a;b"}
	for i := range rowCount {
		a, b := float64(random.IntN(100)), random.NormFloat64()
		if i < rowCount/2 {
			b = math.Round(1e15 * b)
		}
		values = append(values, a, b)
		withComma := strings.Replace(strconv.FormatFloat(b, 'f', -1, 64), ".", ",", 1)
		lines = append(lines, fmt.Sprintf("%040d;%v;%s", i, a, withComma))
	}
	return lines, values
}

func TestReader_ReturnsBlocksInOrder(t *testing.T) {
	lines, values := generateLongTable(80_000)
	path := writeTempFile(t, "data.csv", strings.Join(lines, "\r\n"))
	actual := mustRead(t, path, Options{ID: "name"})
	assertValues(t, values, actual.Values)
	for i, line := range actual.Lines {
		require.Equal(t, i+2, int(line), "row 0 is on line 2, below the header")
		expectedID, _, _ := strings.Cut(lines[line-1], ";")
		require.Equal(t, expectedID, actual.IDs[i])
	}
	assert.GreaterOrEqual(t, actual.blockCount, 6, "the file must need more batches than are in flight")
}

func TestReader_ClosesWhileBatchesAreInFlight(t *testing.T) {
	lines, _ := generateLongTable(80_000)
	path := writeTempFile(t, "data.csv", strings.Join(lines, "\r\n"))
	r, err := Open(path, Options{ID: "name"})
	require.NoError(t, err)
	_, err = r.Next()
	require.NoError(t, err)
	require.NoError(t, r.Close())
	require.NoError(t, r.Close())
	_, err = r.Next()
	assert.ErrorIs(t, err, os.ErrClosed)
}

// Batches are parsed in parallel, so a later error may be found first.
func TestReader_ReturnsEarliestError(t *testing.T) {
	lines, _ := generateLongTable(80_000)
	lines[30_000] = "n;1;first"
	lines[30_001] = "n;1"
	lines[45_000] = "n;1;later"
	_, err := readAll(writeTempFile(t, "data.csv", strings.Join(lines, "\n")), Options{ID: "name"})
	requireErrorContainsAll(t, err, `line 30001, column "b": "first"`)
}

func TestLineReader_ConvertsLineBreaksAcrossReads(t *testing.T) {
	text := iotest.OneByteReader(strings.NewReader("a\r\nb\r\rc\n\r\n"))
	actual, err := io.ReadAll(&lineReader{text: text, remainingBytes: 100})
	require.NoError(t, err)
	assert.Equal(t, "a\nb\n\nc\n\n", string(actual))
}

func TestReadRecords_ReturnsHeaderAndLines(t *testing.T) {
	for _, c := range []struct {
		name, text string
		header     []string
		records    [][]string
		lines      []int32
	}{
		{"title and empty lines", "Pairs\n\na;b\ncell 1; cell 2\n\nc3;c4\n",
			[]string{"a", "b"}, [][]string{{"cell 1", "cell 2"}, {"c3", "c4"}}, []int32{4, 6}},
		{"pandas index", ",a,b\n0,3,4\n1,5,6\n", []string{"a", "b"}, [][]string{{"3", "4"}, {"5", "6"}}, []int32{2, 3}},
		{"no header", "3,4\n5,6\n", []string{"x1", "x2"}, [][]string{{"3", "4"}, {"5", "6"}}, []int32{1, 2}},
		{"evenly spaced first row", "2,1,0\n4,9,1\n3,8,1\n5,4,0\n7,1,0\n6,2,1\n", []string{"x1", "x2", "x3"},
			[][]string{{"2", "1", "0"}, {"4", "9", "1"}, {"3", "8", "1"}, {"5", "4", "0"}, {"7", "1", "0"}, {"6", "2", "1"}},
			[]int32{1, 2, 3, 4, 5, 6}},
	} {
		header, records, lines, err := ReadRecords(writeTempFile(t, "pairs.csv", c.text))
		assert.NoError(t, err, c.name)
		assert.Equal(t, c.header, header, c.name)
		assert.Equal(t, c.records, records, c.name)
		assert.Equal(t, c.lines, lines, c.name)
	}
}
