package html

import (
	"slices"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// listDrawnRows returns the distinct indices in report.Rows of all points. It takes one point from each panel in turn, so
// any prefix of the result has the first points of every panel, which are a random sample of that panel.
func listDrawnRows(report *figure.Report) (rows []int32) {
	var layers []*figure.Points
	for _, f := range report.Figures {
		for _, panel := range f.Panels {
			if panel.Points != nil {
				layers = append(layers, panel.Points)
			}
		}
	}
	isListed := make([]bool, len(report.Rows.SplitIndices))
	for i := 0; len(layers) > 0; i++ {
		layers = slices.DeleteFunc(layers, func(points *figure.Points) bool { return i >= len(points.X) })
		for _, points := range layers {
			if row := points.GetRowIndex(i); !isListed[row] {
				isListed[row] = true
				rows = append(rows, int32(row))
			}
		}
	}
	return rows
}

// selectIDs returns a copy of ids in which every index that rows lacks is "".
func selectIDs(ids []string, rows []int32) []string {
	if len(ids) == 0 || len(rows) == 0 {
		return nil
	}
	selected := make([]string, slices.Max(rows)+1)
	for _, row := range rows {
		selected[row] = ids[row]
	}
	return selected
}
