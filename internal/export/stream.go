package export

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/output"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
)

// RowLayout describes the rows of a RowWriter.
type RowLayout struct {
	// TextColumns holds the names of the leading text columns, and NumberColumns holds the names of the numeric columns that follow.
	TextColumns, NumberColumns []string
	// Dims is the shape of a row in an array, if it is not flat.
	Dims []int
}

// RowWriter writes rows to a .csv or .npy file, which Commit creates atomically. An array cannot hold text, so the text
// columns of NAME.npy go to NAME.rows.csv.
type RowWriter struct {
	// Paths holds the paths of the files that are written.
	Paths []string
	// RowCount counts the rows so far.
	RowCount int
	// UnrelatedPath is set by Commit if the rows of NAME.npy have no text columns, but another program's NAME.rows.csv exists.
	UnrelatedPath string

	layout    RowLayout
	directory output.Directory
	// files has a nil entry for NAME.rows.csv if the rows have no text columns, so that Commit deletes an earlier one.
	files map[string]*output.File
	table *formats.CSVWriter
	array *formats.NPYWriter
}

// NewRowWriter returns a writer of the file with the name in directory, or of CSV to stdout if name is "-". Call Discard
// after use, even if NewRowWriter returns an error.
func NewRowWriter(directory output.Directory, name string, layout RowLayout, stdout io.Writer) (*RowWriter, error) {
	w := &RowWriter{layout: layout, directory: directory, files: map[string]*output.File{}}
	header := slices.Concat(layout.TextColumns, layout.NumberColumns)
	switch extension := filepath.Ext(name); {
	case name == "-":
		w.table = formats.NewCSVWriter(stdout)
		return w, w.table.Write(header)
	case strings.EqualFold(extension, ".csv"):
		return w, w.createTable(name, header)
	case strings.EqualFold(extension, ".npy"):
		return w, w.createArray(name)
	}
	return w, config.BadInput("--out is %q; it must end in .csv or .npy, or be - for standard output", directory.Join(name))
}

func (w *RowWriter) createTable(name string, header []string) error {
	file, err := w.createFile(name)
	if err != nil {
		return err
	}
	w.table = formats.NewCSVWriter(file)
	return w.table.Write(header)
}

// createArray creates an .npy file and, if the rows have text columns, a CSV file for them.
func (w *RowWriter) createArray(name string) error {
	file, err := w.createFile(name)
	if err != nil {
		return err
	}
	if w.layout.Dims == nil {
		w.layout.Dims = []int{len(w.layout.NumberColumns)}
	}
	w.array = formats.NewNPYWriter(file, w.layout.Dims...)
	tableName := strings.TrimSuffix(name, filepath.Ext(name)) + ".rows.csv"
	if len(w.layout.TextColumns) == 0 {
		w.files[tableName] = nil
		return nil
	}
	return w.createTable(tableName, w.layout.TextColumns)
}

func (w *RowWriter) createFile(name string) (*output.File, error) {
	file, err := w.directory.Create(name)
	if err != nil {
		return nil, err
	}
	w.Paths = append(w.Paths, w.directory.Join(name))
	w.files[name] = file
	return file, nil
}

// RoundToFloat32 rounds numbers to float32.
func RoundToFloat32[T float32 | float64](numbers []T) []float32 {
	return datasets.AppendRelativeToOrigin(nil, numbers, datasets.Scaling{})
}

// WriteRows appends rows to w. The slices text and numbers hold the cells of the text and numeric columns in row-major order.
func WriteRows[T float32 | float64](w *RowWriter, text []string, numbers []T) (err error) {
	numberCount, textCount := len(w.layout.NumberColumns), len(w.layout.TextColumns)
	rowCount := len(numbers) / numberCount
	w.RowCount += rowCount
	if w.array != nil {
		if err := w.array.Write(RoundToFloat32(numbers)); err != nil || w.table == nil {
			return err
		}
		numberCount = 0 // The table gets only the text.
	}
	for i := range rowCount {
		rowText := text[i*textCount : (i+1)*textCount]
		switch rowNumbers := any(numbers[i*numberCount : (i+1)*numberCount]).(type) {
		case []float32:
			err = w.table.WriteSingles(rowText, rowNumbers)
		case []float64:
			err = w.table.WriteFloat64s(rowText, rowNumbers)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Commit flushes the files and renames them to their final paths.
func (w *RowWriter) Commit() (err error) {
	if w.table != nil {
		err = w.table.Flush()
	}
	if w.array != nil {
		err = errors.Join(err, w.array.Close())
	}
	if err != nil || len(w.files) == 0 {
		return err
	}
	if err := w.directory.Commit(w.files); err != nil {
		return err
	}
	for name, file := range w.files {
		if _, err := os.Lstat(w.directory.Join(name)); err == nil && file == nil {
			w.UnrelatedPath = w.directory.Join(name)
		}
	}
	return nil
}

// Discard removes the files that were not committed.
func (w *RowWriter) Discard() {
	for _, file := range w.files {
		if file != nil {
			_ = file.Cleanup() // At worst a hidden temporary file stays.
		}
	}
}
