package html

import (
	"bytes"
	"compress/flate"
	"math"
	"slices"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// The limits of one figure.ColumnGroup in a page. A wide table keeps all its columns, for fewer rows.
const maxColumnValues, maxColumnBytes = 20_000_000, 4_000_000

// columnLimits bounds the number of encoded values, which bounds the time, and their compressed size.
type columnLimits struct{ valueCount, byteCount int }

// continuousLevelCount is the number of distinct values that a continuous column has in a page.
const continuousLevelCount = 255

// encodedColumnGroup is a figure.ColumnGroup with its values at some rows.
type encodedColumnGroup struct {
	Columns []encodedColumn `json:"columns"`
	// RowCount counts the rows that have values, and Rows holds their indices in figure.Report.Rows, unless those are 0, 1, 2
	// and so on.
	RowCount int         `json:"row_count"`
	Rows     figure.Ints `json:"rows,omitempty"`
	// Levels is a raw DEFLATE stream of little-endian integers of LevelBytes bytes, column by column. 0 is a missing value.
	// Level n is category n-1, or the nth of continuousLevelCount evenly spaced values from the column's Min to its Max.
	Levels     []byte `json:"levels,omitempty"`
	LevelBytes int    `json:"level_bytes"`
}

type encodedColumn struct {
	figure.Column
	Min float64 `json:"min,omitempty"`
	Max float64 `json:"max,omitempty"`
}

// encodeColumnGroup encodes group at a prefix of rows that is within limits, or else at the first row.
func encodeColumnGroup(group figure.ColumnGroup, rows []int32, limits columnLimits) encodedColumnGroup {
	if column := group.Columns[0]; column.IsClass { // The page has the classes already.
		return encodedColumnGroup{Columns: []encodedColumn{{Name: column.Name, IsClass: true}}}
	}
	rowCount := min(len(rows), max(1, limits.valueCount/len(group.Columns)))
	for {
		encoded := encodeRows(group, slices.Sorted(slices.Values(rows[:rowCount])))
		if len(encoded.Levels) <= limits.byteCount || rowCount == 1 {
			return encoded
		}
		const safetyFactor = 0.95 // Fewer rows compress slightly worse.
		rowCount = max(1, int(safetyFactor*float64(rowCount)*float64(limits.byteCount)/float64(len(encoded.Levels))))
	}
}

// encodeRows encodes group at rows, which is sorted.
func encodeRows(group figure.ColumnGroup, rows []int32) encodedColumnGroup {
	encoded := encodedColumnGroup{Columns: measureColumns(group, rows), RowCount: len(rows), LevelBytes: 1}
	if int(rows[len(rows)-1]) >= len(rows) {
		encoded.Rows = rows
	}
	if slices.ContainsFunc(group.Columns, func(c figure.Column) bool { return len(c.Categories) > math.MaxUint8 }) {
		encoded.LevelBytes = 4
	}
	levels := make([]byte, len(rows)*len(group.Columns)*encoded.LevelBytes)
	var values []float64
	for i, row := range rows {
		values = group.AppendRow(values[:0], int(row))
		for j, value := range values {
			level := encoded.Columns[j].toLevel(value)
			for b := range encoded.LevelBytes {
				levels[(j*len(rows)+i)*encoded.LevelBytes+b] = byte(level >> (8 * b))
			}
		}
	}
	var out bytes.Buffer
	writer, _ := flate.NewWriter(&out, flate.BestSpeed) // The level is valid, and writes to a bytes.Buffer cannot fail.
	_, _ = writer.Write(levels)
	_ = writer.Close()
	encoded.Levels = out.Bytes()
	return encoded
}

// measureColumns returns the columns of group, with the range at rows of each continuous one.
func measureColumns(group figure.ColumnGroup, rows []int32) []encodedColumn {
	lows := slices.Repeat([]float64{math.Inf(1)}, len(group.Columns))
	highs := slices.Repeat([]float64{math.Inf(-1)}, len(group.Columns))
	var values []float64
	for _, row := range rows {
		values = group.AppendRow(values[:0], int(row))
		for j, value := range values {
			if value < lows[j] { // Unlike min and max, these comparisons skip NaN.
				lows[j] = value
			}
			if value > highs[j] {
				highs[j] = value
			}
		}
	}
	columns := make([]encodedColumn, len(group.Columns))
	for j, column := range group.Columns {
		columns[j].Column = column
		if column.Categories != nil {
			continue
		}
		if math.IsInf(highs[j]-lows[j], 0) { // No value is finite.
			lows[j], highs[j] = 0, 0
		}
		scale := figure.NewColumnScale(column.Name, column.Round(lows[j]), column.Round(highs[j]))
		columns[j].Min, columns[j].Max = scale.Min, scale.Max
	}
	return columns
}

// toLevel returns value as encodedColumnGroup.Levels holds it.
func (c *encodedColumn) toLevel(value float64) int {
	switch {
	case math.IsNaN(value):
		return 0
	case c.Categories != nil:
		return 1 + int(value)
	}
	return min(max(int((continuousLevelCount-1)*(value-c.Min)/(c.Max-c.Min)+1.5), 1), continuousLevelCount)
}
