package html

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
)

// newColumnGroup returns continuous columns named gene0, gene1 and so on, with the values of getValue.
func newColumnGroup(columnCount int, getValue func(row, column int) float64) (group figure.ColumnGroup) {
	for j := range columnCount {
		group.Columns = append(group.Columns, figure.Column{Name: fmt.Sprint("gene", j)})
	}
	group.AppendRow = func(dst []float64, row int) []float64 {
		for j := range columnCount {
			dst = append(dst, getValue(row, j))
		}
		return dst
	}
	return group
}

func decompressLevels(encoded encodedColumnGroup) []byte {
	return Must(io.ReadAll(flate.NewReader(bytes.NewReader(encoded.Levels))))
}

func TestEncodeColumnGroup_KeepsEveryColumnWithinLimits(t *testing.T) {
	const rowCount, columnCount = 300, 100
	rng := random.Stream(0, "columns", 0)
	noise := random.Normal(rng, rowCount*columnCount)
	getValue := func(row, column int) float64 { return 1e9 + float64(noise[row*columnCount+column]) }
	var rows []int32
	for _, row := range rng.Perm(rowCount) {
		rows = append(rows, int32(row))
	}
	for limits, minRowCount := range map[columnLimits]int{{1e6, 1e6}: rowCount, {5000, 1e6}: 50, {1e6, 10_000}: 85} {
		encoded := encodeColumnGroup(newColumnGroup(columnCount, getValue), rows, limits)
		levels := decompressLevels(encoded)
		require.Len(t, levels, encoded.RowCount*columnCount)
		assert.GreaterOrEqual(t, encoded.RowCount, minRowCount)
		assert.LessOrEqual(t, len(levels), limits.valueCount)
		assert.LessOrEqual(t, len(encoded.Levels), limits.byteCount)
		points := figure.Points{RowIndices: encoded.Rows}
		for i, level := range levels {
			row, j := points.GetRowIndex(i%encoded.RowCount), i/encoded.RowCount
			step := (encoded.Columns[j].Max - encoded.Columns[j].Min) / (continuousLevelCount - 1)
			require.InDelta(t, getValue(row, j), encoded.Columns[j].Min+step*float64(level-1), 0.501*step)
		}
	}
}

func TestEncodeColumnGroup_HandlesConstantsMissingValuesAndManyCategories(t *testing.T) {
	values := [][]float64{{5, math.NaN(), 299}, {5, math.NaN(), math.NaN()}}
	group := newColumnGroup(3, func(row, column int) float64 { return values[row][column] })
	group.Columns[2].Categories = make([]figure.Class, 300)
	encoded := encodeColumnGroup(group, []int32{0, 1}, columnLimits{100, 100})
	levels := make([]uint32, 6)
	Must(binary.Decode(decompressLevels(encoded), binary.LittleEndian, levels))
	assert.Equal(t, []uint32{1, 1, 0, 0, 300, 0}, levels)
	assert.InDelta(t, 5, encoded.Columns[0].Min, 0)
}

func TestListDrawnRows_AlternatesBetweenPanels(t *testing.T) {
	report := &figure.Report{Rows: figure.Rows{SplitIndices: make([]byte, 10)}, Figures: []figure.Figure{{Panels: []figure.Panel{
		{Points: &figure.Points{X: make(figure.Floats, 4)}}, {},
		{Points: &figure.Points{X: make(figure.Floats, 3), RowIndices: figure.Ints{2, 7, 9}}},
	}}}}
	assert.Equal(t, []int32{0, 2, 1, 7, 9, 3}, listDrawnRows(report))
}
