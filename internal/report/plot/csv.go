package plot

import (
	"bytes"
	"image"
	"image/color"
	"strconv"
	"strings"

	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/ml/formats"
)

// The columns that a figure's CSV can have. renderCSV omits a column that is empty in every record.
const (
	panelColumn = iota
	titleColumn
	trialsColumn
	layerColumn
	seriesColumn
	splitColumn
	rowColumn
	idColumn
	classColumn
	xColumn
	yColumn
	zColumn
	valueColumn
	lowColumn
	highColumn
	noteColumn
	pixelsColumn
	columnCount
)

type csvRecord [columnCount]string

// renderCSV returns the figure's data, with a record for each point, line vertex, heat map cell and image.
func (l *pageLayout) renderCSV() ([]byte, error) {
	var isColumnUsed [columnCount]bool
	l.emitRecords(func(r csvRecord) {
		for j, cell := range r {
			isColumnUsed[j] = isColumnUsed[j] || cell != ""
		}
	})
	var out bytes.Buffer
	var cells []string
	w := formats.NewCSVWriter(&out)
	write := func(r csvRecord) {
		cells = cells[:0]
		for j, cell := range r {
			if isColumnUsed[j] {
				cells = append(cells, cell)
			}
		}
		_ = w.Write(cells) // Flush returns any error of Write.
	}
	write(csvRecord{
		"panel", "title", "trials", "layer", "series", "split", "row", "id", "class", "x", "y", "z", "value", "low", "high", "note", "pixels",
	})
	l.emitRecords(write)
	err := w.Flush()
	return out.Bytes(), err
}

// formatValue formats values[i], or returns "" if it is NaN or does not exist.
func formatValue(values figure.Floats, i int) string {
	if i >= len(values) || isNaN(values[i]) {
		return ""
	}
	return strconv.FormatFloat(float64(values[i]), 'g', -1, 32)
}

func (l *pageLayout) emitRecords(emit func(csvRecord)) {
	for panelIndex, p := range l.panels {
		panelRecord := csvRecord{panelColumn: strconv.Itoa(panelIndex + 1), titleColumn: p.Title, noteColumn: p.MissingReason}
		panelRecord[trialsColumn] = strings.Join(p.TrialIDs, " ")
		if p.MissingReason != "" {
			emit(panelRecord)
		}
		if p.Images != nil {
			p.emitImageRecords(panelRecord, emit)
		}
		if heat := p.HeatMap; heat != nil {
			r := panelRecord
			r[layerColumn] = "heat"
			for i := range heat.Values {
				r[valueColumn] = formatValue(heat.Values, i)
				r[xColumn] = formatCellCentre(p.X, i%heat.ColumnCount, heat.ColumnCount)
				r[yColumn] = formatCellCentre(p.Y, i/heat.ColumnCount, heat.RowCount)
				emit(r)
			}
		}
		if p.Points != nil {
			p.emitPointRecords(panelRecord, emit)
		}
		for _, line := range p.Lines {
			r := panelRecord
			r[layerColumn] = "line"
			r[seriesColumn] = line.Label
			if len(line.TrialIDs) > 0 {
				r[trialsColumn] = strings.Join(line.TrialIDs, " ")
			}
			for i := range line.X {
				r[xColumn], r[yColumn] = formatValue(line.X, i), formatValue(line.Y, i)
				r[lowColumn], r[highColumn] = formatValue(line.Low, i), formatValue(line.High, i)
				if line.Vertices != nil {
					r[trialsColumn], r[noteColumn] = strings.Join(line.Vertices[i].TrialIDs, " "), line.Vertices[i].Label
				}
				if ticks := p.X.Ticks; line.Unconnected && ticks != nil { // The axis has a category at each integer.
					r[xColumn] = ticks[int(line.X[i])].Label
				}
				emit(r)
			}
		}
	}
}

// formatCellCentre formats the centre of cell i of n along an axis, or returns its tick label if every cell has one.
func formatCellCentre(a figure.Axis, i, n int) string {
	if len(a.Ticks) == n {
		return a.Ticks[i].Label
	}
	return formatValue(figure.Floats{float32(a.Min + (float64(i)+0.5)/float64(n)*(a.Max-a.Min))}, 0)
}

func (p *panel) emitPointRecords(r csvRecord, emit func(csvRecord)) {
	rows := p.layout.report.Rows
	points := p.Points
	r[layerColumn] = "point"
	for i := range points.X {
		row := points.GetRowIndex(i)
		r[splitColumn] = rows.SplitNames[rows.SplitIndices[row]]
		r[rowColumn] = strconv.Itoa(int(rows.SourceRows[row]))
		if len(rows.IDs) > 0 {
			r[idColumn] = rows.IDs[row]
		}
		if len(rows.ClassIndices) > 0 {
			r[classColumn] = p.layout.report.Classes[rows.ClassIndices[row]].Name
		}
		r[xColumn], r[yColumn], r[zColumn] = formatValue(points.X, i), formatValue(points.Y, i), formatValue(points.Z, i)
		r[valueColumn] = formatValue(points.Values, i)
		if categories := p.layout.figure.Categories; categories != nil && r[valueColumn] != "" {
			r[valueColumn] = categories[int(points.Values[i])].Name
		}
		emit(r)
	}
}

// emitImageRecords emits each image's pixels row by row from its top left, as grey or RGB levels from 0 to 255.
func (p *panel) emitImageRecords(r csvRecord, emit func(csvRecord)) {
	columns, rows := p.Images.ColumnCount, p.Images.RowCount
	width, height := p.images.Bounds().Dx()/columns, p.images.Bounds().Dy()/rows
	_, isGrey := p.images.(*image.Gray)
	r[layerColumn] = "image"
	for i := range columns * rows {
		left, top := (i%columns)*width, (i/columns)*height
		var levels []string
		for j := range width * height {
			c := color.NRGBAModel.Convert(p.images.At(left+j%width, top+j/width)).(color.NRGBA)
			levels = append(levels, strconv.Itoa(int(c.R)))
			if !isGrey {
				levels = append(levels, strconv.Itoa(int(c.G)), strconv.Itoa(int(c.B)))
			}
		}
		r[pixelsColumn] = strings.Join(levels, " ")
		r[xColumn], r[yColumn] = formatCellCentre(p.X, i%columns, columns), formatCellCentre(p.Y, rows-1-i/columns, rows)
		emit(r)
	}
}
