package formats

import (
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"testing"
)

// fuzzFile checks that no reader panics, that the values from Open are finite, and that Inspect counts as many rows.
func fuzzFile(f *testing.F, name string, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	directory := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte, lenient bool) {
		path := writeFileIn(t, directory, name, data)
		options := Options{}
		if lenient {
			options = Options{Label: "kind", IsSecondaryInput: true, AllowMissing: true}
		}
		_, _ = ReadLabels(path, options)
		_, _, _, _ = ReadRecords(path)
		info, inspectErr := Inspect(path, options)
		actual, err := readAll(path, options)
		if err != nil {
			return
		}
		if actual.Kind == Table && inspectErr == nil && info.Rows != actual.Len() {
			t.Errorf("Open read %d rows, and Inspect counted %d", actual.Len(), info.Rows)
		}
		for _, value := range actual.Values {
			if math.IsInf(float64(float32(value)), 0) || math.IsNaN(value) && !lenient {
				t.Errorf("the value %v is not finite", value)
			}
		}
	})
}

func FuzzText(f *testing.F) {
	fuzzFile(f, "a.csv", []byte("a,b,kind\n1.5,-2,x\n3,\"4,000.25\",\"y\nz\"\n"),
		[]byte("sep=;\r\nRun;;\r\n;a;a\r\n0;1,5;NA\r\n# c\r\n1;1.234;2;\r\n"),
		[]byte("# a b\n1 2\n"), []byte("0\t1\n0.5\t3\n"), []byte("a,b\nr,1,2\n"))
}

func FuzzNPY(f *testing.F) {
	fuzzFile(f, "a.npy", EncodeNPY([]float32{1, 2}, 1, 2), encodeRawNPY(">i2", true, "1, 2, 2, 3", make([]byte, 24)),
		encodeRawNPY("<U1", false, "1,", []byte("a\x00\x00\x00")))
}

func FuzzNPZ(f *testing.F) { fuzzFile(f, "a.npz", readTestFile(f, referenceDirectory+"xy.npz")) }

func FuzzParquet(f *testing.F) {
	fuzzFile(f, "a.parquet", readTestFile(f, referenceDirectory+"table-none.parquet"), readTestFile(f, parquetTypes))
}

// FuzzCell checks that swapping the point and the comma keeps a number's value, and that the value agrees with strconv
// once the thousands separators are removed.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"1.5", "-1,234.5", "1e3", "1,23", "NA", ".5", "12 345", "5."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		value, kind := parseCell(cell, '.')
		swapped := strings.NewReplacer(".", ",", ",", ".").Replace(cell)
		if other, otherKind := parseCell(swapped, ','); otherKind.isNumeric() && (other != value || !kind.isNumeric()) {
			t.Errorf("actual %v for %q, and %v for %q", value, cell, other, swapped)
		}
		if expected, err := strconv.ParseFloat(strings.ReplaceAll(cell, ",", ""), 64); err == nil && kind.isNumeric() &&
			value != expected {
			t.Errorf("%q: actual %v, expected %v", cell, value, expected)
		}
	})
}

// FuzzCSVWriter checks that a cell round-trips except for apostrophes, and starts no formula wherever the line is
// split.
func FuzzCSVWriter(f *testing.F) {
	for _, seed := range []string{"a", "=1", "a;\"=1", "-5", " \t@x", "a\n+b,c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		line := encodeCSVRow(t, cell, "end")
		row, err := csv.NewReader(strings.NewReader(line)).Read()
		stripEscapes := strings.NewReplacer("'", "", "\r", "").Replace
		if err != nil || len(row) != 2 || stripEscapes(row[0]) != stripEscapes(cell) {
			t.Fatalf("%q: actual %q and %v", cell, row, err)
		}
		if _, err := strconv.ParseFloat(cell, 64); err == nil {
			return
		}
		isSeparator := func(r rune) bool { return strings.ContainsRune(";\t\r\n", r) }
		for _, field := range append(row, strings.FieldsFunc(line, isSeparator)...) {
			if strings.IndexAny(strings.TrimLeft(field, ` "`), "=+-@") == 0 {
				t.Errorf("%q: the field %q is a formula", cell, field)
			}
		}
	})
}
