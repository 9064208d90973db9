package figure

import (
	"fmt"
	"math"

	"github.com/isosweep/isosweep/ml/matrix"
)

// Column is a named value of every row, by which points can be coloured. It is categorical or continuous.
type Column struct {
	// Name is unique in the report.
	Name string `json:"name"`
	// Categories makes the column categorical: each of its values is an index into Categories.
	Categories []Class `json:"categories,omitempty"`
	// IsClass marks the column of Report.Classes, which colours the points by default.
	IsClass bool `json:"is_class,omitempty"`
	// Resolution, if not 0, is the power of ten below which the digits of a value are rounding errors.
	Resolution float64 `json:"-"`
}

// Round returns value without the digits below c.Resolution.
func (c Column) Round(value float64) float64 { return roundToMultiple(value, c.Resolution) }

// ColumnGroup holds columns that are read together, a row at a time.
type ColumnGroup struct {
	Columns []Column
	// AppendRow appends the value of each column at an index of Report.Rows to dst. A missing value is NaN.
	// It is not safe for concurrent use.
	AppendRow func(dst []float64, row int) []float64
}

// NewColumnScale returns the colour scale of a continuous column whose values lie in [low, high].
func NewColumnScale(name string, low, high float64) *ColourScale {
	if high <= low {
		high = low + max(1, math.Abs(low))
	}
	return newSequentialScale(name, low, high)
}

// listColumnGroups returns the class, the split and, unless rows are images, the features after preprocessing and before scaling.
func (d *shuffledDataset) listColumnGroups() (groups []ColumnGroup) {
	if d.err != nil {
		return nil
	}
	if len(d.classes) > 0 {
		class := Column{Name: "class", Categories: d.classes, IsClass: true}
		groups = append(groups, newSingleColumnGroup(class, func(row int) float64 { return float64(d.labels[row]) }))
	}
	groups = append(groups, d.newSplitGroup())
	if d.Image.Size() == 0 {
		groups = append(groups, d.newFeatureGroup())
	}
	assignUniqueNames(groups)
	return groups
}

func newSingleColumnGroup(column Column, getValue func(row int) float64) ColumnGroup {
	return ColumnGroup{[]Column{column}, func(dst []float64, row int) []float64 { return append(dst, getValue(row)) }}
}

// newSplitGroup returns a column with a category for each split that has rows.
func (d *shuffledDataset) newSplitGroup() ColumnGroup {
	column := Column{Name: "split"}
	categoryBySplit := make([]float64, len(d.splits))
	for i, split := range d.splits {
		if split.Rows.Len() > 0 {
			categoryBySplit[i] = float64(len(column.Categories))
			colour, marker := getSeriesStyle(i)
			column.Categories = append(column.Categories, Class{Name: split.Name, Colour: colour, Marker: marker})
		}
	}
	return newSingleColumnGroup(column, func(row int) float64 { return categoryBySplit[d.order[row].split] })
}

func (d *shuffledDataset) newFeatureGroup() (group ColumnGroup) {
	scaledRow := matrix.New(1, d.Train.Rows.Width())
	for j := range scaledRow.Cols {
		group.Columns = append(group.Columns, Column{Name: d.getColumnName(j), Resolution: d.getResolution(j)})
	}
	group.AppendRow = func(dst []float64, row int) []float64 {
		position := d.order[row]
		d.splits[position.split].Rows.CopyRow(scaledRow.Data, position.index)
		return d.Scaling.Undo(dst, scaledRow)
	}
	return group
}

// assignUniqueNames appends " (2)", " (3)" and so on to repeated names. Later groups, which hold the user's columns, have priority.
func assignUniqueNames(groups []ColumnGroup) {
	isUsed := map[string]bool{}
	for i := len(groups) - 1; i >= 0; i-- {
		for j := range groups[i].Columns {
			column := &groups[i].Columns[j]
			baseName := column.Name
			for number := 2; isUsed[column.Name]; number++ {
				column.Name = fmt.Sprintf("%s (%d)", baseName, number)
			}
			isUsed[column.Name] = true
		}
	}
}
