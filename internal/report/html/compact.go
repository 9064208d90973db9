package html

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// maxExactPoints is the number of points in a panel above which their coordinates and values are quantized.
const maxExactPoints = 5000

// These types shadow fields of the types that they embed, so that large panels are encoded in 16 bits per value instead of 32.
type (
	compactReport struct {
		*figure.Report
		Figures []compactFigure `json:"figures"`
		Rows    figure.Rows     `json:"rows,omitzero"`
		// DrawnRowCount counts the rows that are a point in some panel. Rows has the IDs of only those.
		DrawnRowCount int                  `json:"drawn_row_count"`
		ColumnGroups  []encodedColumnGroup `json:"column_groups,omitempty"`
		// ColumnColours are those of the colour scale of every continuous column.
		ColumnColours []figure.Colour `json:"column_colours"`
		MissingColour figure.Colour   `json:"missing_colour"`
	}
	compactFigure struct {
		figure.Figure
		Panels []compactPanel `json:"panels"`
	}
	compactPanel struct {
		figure.Panel
		Points *compactPoints `json:"points,omitempty"`
	}
	compactPoints struct {
		*figure.Points
		X      any `json:"x"`
		Y      any `json:"y"`
		Z      any `json:"z,omitempty"`
		Values any `json:"values,omitempty"`
	}
)

// quantizedValues encodes the values Low + Step·n, where Levels holds each n as a little-endian uint16.
type quantizedValues struct {
	Low    float64 `json:"low"`
	Step   float64 `json:"step"`
	Levels []byte  `json:"levels"`
}

func compactFigures(report *figure.Report) *compactReport {
	if report == nil {
		return nil
	}
	drawnRows := listDrawnRows(report)
	out := &compactReport{
		Report: report, Figures: make([]compactFigure, len(report.Figures)), Rows: report.Rows, DrawnRowCount: len(drawnRows),
		ColumnColours: figure.NewColumnScale("", 0, 1).Colours, MissingColour: figure.MissingColour,
	}
	out.Rows.IDs = selectIDs(report.Rows.IDs, drawnRows)
	if len(drawnRows) > 0 {
		for _, group := range report.ColumnGroups {
			out.ColumnGroups = append(out.ColumnGroups, encodeColumnGroup(group, drawnRows, columnLimits{maxColumnValues, maxColumnBytes}))
		}
	}
	for i, figure := range report.Figures {
		panels := make([]compactPanel, len(figure.Panels))
		for j, panel := range figure.Panels {
			panels[j].Panel = panel
			if p := panel.Points; p != nil {
				panels[j].Points = &compactPoints{p, quantizeValues(p.X), quantizeValues(p.Y), quantizeValues(p.Z), quantizeValues(p.Values)}
			}
		}
		out.Figures[i] = compactFigure{Figure: figure, Panels: panels}
	}
	return out
}

// quantizeValues returns values as quantizedValues. It returns them unchanged if there are at most maxExactPoints, if all are
// equal, or if any is not finite.
func quantizeValues(values figure.Floats) any {
	if len(values) <= maxExactPoints {
		return values
	}
	out := quantizedValues{Low: float64(slices.Min(values))}
	out.Step = (float64(slices.Max(values)) - out.Low) / math.MaxUint16
	if !(out.Step > 0) || math.IsInf(out.Step, 0) {
		return values
	}
	for _, v := range values {
		level := math.Round((float64(v) - out.Low) / out.Step)
		out.Levels = binary.LittleEndian.AppendUint16(out.Levels, uint16(level))
	}
	return out
}
