package figure

import (
	"cmp"
	"fmt"
	"slices"
)

// maxNameInID is the number of bytes of a column's name that a Figure.ID can contain.
const maxNameInID = 60

// selectedColumn is a column that Options.ColumnNames names.
type selectedColumn struct {
	Column
	// slug identifies the column in a Figure.ID.
	slug      string
	readValue func(row int) float32
}

// selectColumns returns the columns that lists name, as findNames reads them. It returns none if groups is empty.
func selectColumns(groups []ColumnGroup, lists []string) (selected []selectedColumn, _ error) {
	if len(groups) == 0 || len(lists) == 0 {
		return nil, nil
	}
	var known []string
	var columns []selectedColumn
	for _, group := range groups {
		var rowValues []float64
		for j, column := range group.Columns {
			known = append(known, column.Name)
			columns = append(columns, selectedColumn{Column: column, readValue: func(row int) float32 {
				rowValues = group.AppendRow(rowValues[:0], row)
				return float32(column.Round(rowValues[j]))
			}})
		}
	}
	indices, err := findNames("column", known, lists)
	for _, index := range indices {
		column := columns[index]
		slug := formatFigureID(column.Name)
		column.slug = cmp.Or(slug[:min(len(slug), maxNameInID)], fmt.Sprint("column-", index+1))
		selected = append(selected, column)
	}
	return selected, err
}

// colourByColumn returns a copy of f, a figure without a legend, whose points are coloured by column.
func colourByColumn(f Figure, column selectedColumn) Figure {
	f.ID = formatFigureID(f.ID, "by", column.slug)
	f.Title += ", coloured by " + column.Name
	f.ColumnCount = chooseColumnCount(len(f.Panels))
	f.Panels = slices.Clone(f.Panels)
	var series []Floats
	valueByRow := map[int]float32{} // Panels share most rows, and a wide row is slow to read.
	for i, panel := range f.Panels {
		if panel.Points == nil {
			continue
		}
		points := *panel.Points
		points.Colour = ""
		points.Values = make(Floats, len(points.X))
		for j := range points.Values {
			row := points.GetRowIndex(j)
			if _, isRead := valueByRow[row]; !isRead {
				valueByRow[row] = column.readValue(row)
			}
			points.Values[j] = valueByRow[row]
		}
		f.Panels[i].Points = &points
		series = append(series, points.Values)
	}
	if column.Categories == nil {
		low, high := findFiniteRange(series...)
		f.Scale = NewColumnScale(column.Name, low, high)
		f.Caption += " In two dimensions, points with higher values are drawn on top."
		return f
	}
	f.Categories = column.Categories
	f.addCategoryLegend(column.Categories)
	for i := range f.Legend {
		f.Legend[i].Class = NoClass
	}
	return f
}
