package html

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/testutil/browser"
	"github.com/isosweep/isosweep/starter"
)

// openReport opens the page of status and figures in a window of the given width. The test fails if the page logs an error.
func openReport(t *testing.T, status starter.Status, figures *figure.Report, width int) *browser.Tab {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	Must(0, os.WriteFile(path, Must(RenderReport(status, figures)), 0o666))
	tab := browser.Start(t).OpenFile(path, width)
	t.Cleanup(func() { assert.Empty(t, tab.Errors()) })
	return tab
}

// newThreeRowReport returns a report whose figure "plane" has rows 0, 1 and 2 at a quarter, a half and three quarters of its
// width. The figure "sample" lacks row 2. Of 2,000 genes, gene N is 7 in row N%3 and 0 in the others.
func newThreeRowReport() *figure.Report {
	classes := []figure.Class{{Name: "ant", Colour: red, Marker: figure.Circle}}
	batch := newColumnGroup(1, func(row, _ int) float64 { return float64(row / 2) })
	batch.Columns[0] = figure.Column{
		Name: markup, Categories: []figure.Class{{Name: "early", Colour: blue}, {Name: "late", Colour: green}},
	}
	genes := newColumnGroup(2000, func(row, column int) float64 {
		if column%3 == row {
			return 7
		}
		return 0
	})
	axis := figure.Axis{Min: -2, Max: 2}
	newFigure := func(id string, panel figure.Panel) figure.Figure {
		panel.X, panel.Y = axis, axis
		return figure.Figure{
			ID: id, Section: figure.LatentSection, ColumnCount: 1, Panels: []figure.Panel{panel}, ColoursRows: true,
			Legend: []figure.LegendEntry{{Label: "ant", Colour: red, Marker: figure.Circle}},
		}
	}
	points := &figure.Points{X: figure.Floats{-1, 0, 1}, Y: make(figure.Floats, 3), Z: make(figure.Floats, 3)}
	return &figure.Report{
		Classes: classes, View: figure.ViewAngle{Azimuth: -90},
		ColumnGroups: []figure.ColumnGroup{{Columns: []figure.Column{{Name: "class", Categories: classes, IsClass: true}}}, batch, genes},
		Rows: figure.Rows{
			ClassIndices: make(figure.Ints, 4), SplitNames: []string{"train"}, SplitIndices: make([]byte, 4),
			SourceRows: figure.Ints{10, 11, 12, 13}, IDs: []string{"cell-a", "cell-b", "cell-c", "not-drawn"},
			ColumnNames: []string{"weight"}, Cells: [][]string{{"6.5"}},
		},
		Figures: []figure.Figure{
			newFigure("plane", figure.Panel{Points: points}), newFigure("space", figure.Panel{Z: &axis, Points: points}),
			newFigure("sample", figure.Panel{Points: &figure.Points{X: figure.Floats{0, 1}, Y: figure.Floats{0, 1}}}),
		},
	}
}

func TestRenderReport_ColoursByTypedColumn(t *testing.T) {
	const highestColour figure.Colour = "#fde725"
	tab := openReport(t, newHalfDoneStatus(), newThreeRowReport(), 1000)
	tab.Type("#colour-by", "GENE1997")
	tab.WaitForExpression(`document.querySelector("#figure-plane .colour-bar span")?.textContent === "gene1997"`)
	_, meanX := countPixels(tab, "plane", highestColour)
	assert.InDelta(t, 0.75, meanX, 0.05, "position of the only point with a high value")
	assert.True(t, showsColour(tab, "space", highestColour))
	assert.False(t, showsColour(tab, "plane", red), "the class's colour")
	tab.Hover(tab.ScrollToPoint(planeSelector, 0.75, 0.5))
	assert.Contains(t, tab.Text(".tooltip"), "gene1997\nabout 7")
	assert.Contains(t, tab.Text(".tooltip"), "cells\nomitted; the page has those of 1 of the 4 rows")

	tab.Type("#colour-by", "ne199")
	assert.Equal(t, 11, tab.Count("#colour-by-suggestions option"), "gene199, and gene1990 to gene1999")
	assert.Contains(t, tab.Text(".row-controls"), "No column is named “ne199”")
	assert.True(t, showsColour(tab, "plane", red), "the default colours must return")

	tab.Type("#colour-by", markup)
	tab.WaitForExpression(`document.querySelector(".column-name")`)
	assert.Equal(t, "early\nlate", tab.Text("#figure-plane .key"))
	assert.Equal(t, 0, tab.Count("b"), "elements from a column's name")
	assert.True(t, showsColour(tab, "space", blue))
	tab.Click("#figure-plane .key")
	assert.False(t, showsColour(tab, "space", blue), "a hidden category")
	assert.True(t, showsColour(tab, "space", green))

	tab.Type("#colour-by", "class")
	assert.Equal(t, "ant", tab.Text("#figure-plane .key"))
}

func TestRenderReport_HighlightsRowInEveryPanel(t *testing.T) {
	tab := openReport(t, newHalfDoneStatus(), newThreeRowReport(), 400)
	for _, query := range []string{"cell-c", "row:12"} {
		tab.Type("#find-row", query)
		assert.Contains(t, tab.Text(".row-controls"), "ant (train, row 12 of its file)")
		for _, id := range []string{"plane", "space"} {
			tab.ScrollToPoint("#figure-"+id+" .plot", 0, 0)
			tab.Hover(tab.ScrollToPoint(fmt.Sprintf("#figure-%s .highlight", id), 0.5, 0.5))
			assert.Contains(t, tab.Text(".tooltip"), "cell-c", "the point inside the ring of %s", id)
		}
		tab.ScrollToPoint("#figure-sample .plot", 0, 0)
		assert.Equal(t, "Row not in this panel", tab.Text("#figure-sample .plot-status"))
		assert.Equal(t, 2, tab.Count(".highlight"))
	}
	tab.Type("#find-row", "not-drawn")
	assert.Contains(t, tab.Text(".row-controls"), "None of the 3 drawn rows of 4 has the id “not-drawn”")
	tab.WaitForExpression(`!document.querySelector(".highlight")`)
	assert.True(t, browser.Eval[bool](tab, "document.documentElement.scrollWidth <= innerWidth"), "fits a narrow window")
}

func TestRenderReport_DrawsAFigureOfCategories(t *testing.T) {
	report := newThreeRowReport()
	f := &report.Figures[0]
	f.ColoursRows = false
	f.Categories = report.ColumnGroups[1].Columns[0].Categories
	f.Legend = []figure.LegendEntry{{Label: "early", Class: figure.NoClass, Colour: blue}}
	f.Panels[0].Points = &figure.Points{X: figure.Floats{-1, 1}, Y: figure.Floats{0, 0}, Values: figure.Floats{0, 1}}
	tab := openReport(t, newHalfDoneStatus(), report, 1000)
	tab.Type("#colour-by", "gene0")
	tab.WaitForExpression(`document.querySelector("#figure-space .colour-bar")`)
	assert.True(t, showsColour(tab, "plane", blue), "the figure must keep its own colours")
	tab.Click("#figure-plane .key")
	assert.False(t, showsColour(tab, "plane", blue), "a hidden category")
	tab.Hover(tab.ScrollToPoint(planeSelector, 0.75, 0.5))
	assert.Contains(t, tab.Text(".tooltip"), "category\nlate")
}

func TestRenderReport_SaysWhyARowHasNoImage(t *testing.T) {
	report := newThreeRowReport()
	report.Rows.Cells = nil
	report.Rows.Sprites = newReportWithEveryLayer().Rows.Sprites
	tab := openReport(t, newHalfDoneStatus(), report, 1000)
	tab.Hover(tab.ScrollToPoint(planeSelector, 0.75, 0.5))
	assert.Contains(t, tab.Text(".tooltip"), "image\nomitted; the page has those of 2 of the 4 rows")
}

func TestRenderReport_SaysWhenAColumnIsSampled(t *testing.T) {
	tab := openReport(t, newHalfDoneStatus(), newThreeRowReport(), 1000)
	report := newThreeRowReport()
	views := compactFigures(report)
	views.ColumnGroups[2] = encodeColumnGroup(report.ColumnGroups[2], []int32{2, 0, 1}, columnLimits{2 * 2000, maxColumnBytes})
	browser.Eval[bool](tab, fmt.Sprintf(`{
		document.querySelector("#views-json").textContent = JSON.stringify(%s);
		for (const element of document.querySelectorAll("section, .row-controls")) element.remove();
		drawReport();
		true }`, Must(json.Marshal(views))))
	tab.Type("#colour-by", "gene2")
	tab.WaitForExpression(`document.querySelector(".colour-bar")`)
	assert.Contains(t, tab.Text("#figure-plane .legend"), "this column for 2 of the 3 drawn rows")
	for xFraction, expected := range map[float64]string{0.25: "about 0", 0.5: "not in this page", 0.75: "about 7"} {
		tab.Hover(tab.ScrollToPoint(planeSelector, xFraction, 0.5))
		assert.Contains(t, tab.Text(".tooltip"), "gene2\n"+expected)
	}
}
