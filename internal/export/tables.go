package export

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/ml/matrix"
	"github.com/isosweep/isosweep/ml/tensorfile"
	"github.com/isosweep/isosweep/ml/training"
)

// encodeRowsCSV returns a table that identifies the dataset row of each embedding. For a generated dataset, whose points
// are in no file, it also holds their coordinates. It returns nil if data is nil.
func encodeRowsCSV(data *datasets.Dataset) []byte {
	if data == nil {
		return nil
	}
	type column struct {
		name       string
		isPresent  bool
		formatCell func(s datasets.NamedSplit, i int) string
	}
	columns := []column{
		{"split", true, func(s datasets.NamedSplit, _ int) string { return s.Name }},
		{"index", true, func(_ datasets.NamedSplit, i int) string { return strconv.Itoa(i) }},
		{"row", true, func(s datasets.NamedSplit, i int) string { return fmt.Sprint(s.SourceIndices[i]) }},
		{"id", data.ID != "", func(s datasets.NamedSplit, i int) string { return s.IDs[i] }},
		{"label", len(data.Classes) > 0, func(s datasets.NamedSplit, i int) string { return data.ClassName(s.Labels[i]) }},
		{"label", len(data.Test.Labels) > 0 && !data.IsCustom, func(s datasets.NamedSplit, i int) string { return fmt.Sprint(s.Labels[i]) }},
		{"group", len(data.Train.Groups) > 0, func(s datasets.NamedSplit, i int) string { return s.Groups[i] }},
	}
	// The rows of a generated dataset are a matrix.Dense, and its Chart holds each point's coordinates on the surface.
	points, _ := data.Test.Rows.(matrix.Dense)
	for j := range points.Cols {
		columns = append(columns, column{fmt.Sprint("x", j+1), !data.IsCustom, func(s datasets.NamedSplit, i int) string {
			return fmt.Sprint(s.Rows.(matrix.Dense).Row(i)[j])
		}})
	}
	for j, name := range []string{"along", "height"} {
		columns = append(columns, column{name, data.Test.Chart.Len() > 0, func(s datasets.NamedSplit, i int) string {
			return fmt.Sprint(s.Chart.Row(i)[j])
		}})
	}
	columns = slices.DeleteFunc(columns, func(c column) bool { return !c.isPresent })
	var out bytes.Buffer
	var record []string
	w := formats.NewCSVWriter(&out)
	writeRecord := func(formatCell func(column) string) {
		record = record[:0]
		for _, c := range columns {
			record = append(record, formatCell(c))
		}
		_ = w.Write(record)
	}
	writeRecord(func(c column) string { return c.name })
	for _, split := range data.Splits() {
		for i := range split.SourceIndices {
			writeRecord(func(c column) string { return c.formatCell(split, i) })
		}
	}
	_ = w.Flush() // Writing to a Buffer cannot fail.
	return out.Bytes()
}

// encodeCurveCSV converts the blob of a training curve to a table with a row for each optimizer step.
func encodeCurveCSV(blob []byte) ([]byte, error) {
	curve, err := tensorfile.ReadMatrix(blob, training.CurveTensor)
	if err != nil {
		return nil, err
	}
	out := []byte("step,data_term,regulariser\n")
	for i := range curve.Len() {
		out = fmt.Appendf(out, "%d,%v,%v\n", i+1, curve.Row(i)[0], curve.Row(i)[1])
	}
	return out, nil
}

// encodeValidationCurveCSV converts the blob of a training curve to a table with a row for each evaluation on the validation rows.
// It returns nil if the fit had no early stopping.
func encodeValidationCurveCSV(blob []byte) ([]byte, error) {
	_, curve, err := training.ReadCurves(blob)
	if err != nil || curve.Cols == 0 {
		return nil, err
	}
	out := []byte("step,loss,data_term,regulariser,best\n")
	bestIndex := training.FindBestEvaluation(curve)
	for i := range curve.Len() {
		row := curve.Row(i)
		terms := row[training.ValidationTermsColumn:]
		out = fmt.Appendf(out, "%.0f,%v,%v,%v,%t\n",
			row[training.ValidationStepColumn], row[training.ValidationLossColumn], terms[0], terms[1], i == bestIndex)
	}
	return out, nil
}

// encodeCommandCurveCSV is encodeCurveCSV for the progress that a command reported.
func encodeCommandCurveCSV(blob []byte) ([]byte, error) {
	curve, err := tensorfile.ReadMatrix(blob, catalog.CommandCurveMatrix)
	if err != nil {
		return nil, err
	}
	out := []byte("step,loss\n")
	for i := range curve.Len() {
		out = fmt.Appendf(out, "%s,%v\n", strconv.FormatFloat(float64(curve.Row(i)[0]), 'f', -1, 32), curve.Row(i)[1])
	}
	return out, nil
}
