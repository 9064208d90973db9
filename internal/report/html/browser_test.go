package html

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/testutil/browser"
	"github.com/isosweep/isosweep/starter"
)

const red, blue, green figure.Colour = "#ff0000", "#0000ff", "#00ff00"

// firstImageRed is the red level of the first of two one-pixel images. The second image is green.
const firstImageRed = 7

// newReportWithEveryLayer returns a figure of each kind. Row 0 is red and at the centre of its panels, and row 1 is blue.
func newReportWithEveryLayer() *figure.Report {
	sheet := image.NewRGBA(image.Rect(0, 0, 2, 1))
	sheet.Set(0, 0, color.RGBA{R: firstImageRed, A: 255})
	sheet.Set(1, 0, green.NRGBA())
	var picture bytes.Buffer
	Must(0, png.Encode(&picture, sheet))

	xAxis, yAxis := figure.Axis{Label: markup, Min: -4, Max: 4}, figure.Axis{Min: -1, Max: 1}
	points := &figure.Points{X: figure.Floats{0, 3}, Y: figure.Floats{0, 0.5}, Z: figure.Floats{0, 0.5}}
	// These are enough points to be quantized. All but the first two are at (3, -0.5), and refer to row 1.
	const manyCount = 2 * maxExactPoints
	manyPoints := &figure.Points{X: make(figure.Floats, manyCount), Y: make(figure.Floats, manyCount)}
	manyPoints.RowIndices = make(figure.Ints, manyCount)
	for i := 1; i < len(manyPoints.X); i++ {
		manyPoints.X[i], manyPoints.Y[i], manyPoints.RowIndices[i] = 3, -0.5, 1
	}
	manyPoints.X[1], manyPoints.Y[1] = -2, 0.25
	contour := figure.Line{Label: markup, Class: 0, Colour: red, X: figure.Floats{-3, -1}, Y: figure.Floats{1, 1}}
	curve := figure.Line{Label: "loss", Class: figure.NoClass, Colour: green, X: figure.Floats{1, 10, 100}, Y: figure.Floats{-1, 0.1, 1}}
	classLegend := []figure.LegendEntry{
		{Label: markup, Class: 0, Colour: red, Marker: figure.Circle}, {Label: "other", Class: 1, Colour: blue, Marker: figure.Square},
	}
	newFigure := func(id string, legend []figure.LegendEntry, panels ...figure.Panel) figure.Figure {
		return figure.Figure{
			ID: id, Section: figure.LatentSection, Title: markup, Caption: markup, ColumnCount: 2, Legend: legend, Panels: panels,
		}
	}
	heatMap := &figure.HeatMap{ColumnCount: 1, RowCount: 2, Values: figure.Floats{0.25, 1}}
	heat := newFigure("heat", nil, figure.Panel{X: xAxis, Y: yAxis, HeatMap: heatMap})
	images := &figure.Images{ColumnCount: 2, RowCount: 1, PNG: picture.Bytes()}
	heat.Scale = &figure.ColourScale{Label: markup, Max: 1, Colours: []figure.Colour{red, blue}}
	return &figure.Report{
		View:    figure.ViewAngle{Azimuth: figure.DefaultAzimuth, Elevation: figure.DefaultElevation},
		Classes: []figure.Class{{Name: markup, Colour: red, Marker: figure.Circle}, {Name: "other", Colour: blue, Marker: figure.Square}},
		Rows: figure.Rows{
			ClassIndices: figure.Ints{0, 1}, SplitNames: []string{"train", "test"}, SplitIndices: []byte{1, 0}, SourceRows: figure.Ints{41, 5},
			IDs: []string{"id" + markup, ""}, ColumnNames: []string{"weight"}, Cells: [][]string{{"6.5"}},
			Sprites: &figure.Sprites{Count: 2, ColumnCount: 2, Width: 1, Height: 1, Image: picture.Bytes()},
		},
		Figures: []figure.Figure{
			newFigure("plane", classLegend,
				figure.Panel{Title: markup, Subtitle: markup, X: xAxis, Y: yAxis, EqualScales: true, Points: points, Lines: []figure.Line{contour}},
				figure.Panel{MissingReason: markup}),
			newFigure("space", classLegend, figure.Panel{X: xAxis, Y: yAxis, Z: &yAxis, EqualScales: true, Points: points}),
			newFigure("curve", []figure.LegendEntry{{Label: "loss", Class: figure.NoClass, Colour: green}},
				figure.Panel{X: figure.Axis{Label: "step", Min: 1, Max: 100, IsLog: true}, Y: yAxis, Lines: []figure.Line{curve}}),
			newFigure("images", nil, figure.Panel{X: xAxis, Y: yAxis, EqualScales: true, Images: images}),
			newFigure("many", nil, figure.Panel{X: xAxis, Y: yAxis, Points: manyPoints}),
			heat,
		},
	}
}

// countPixels returns the number of pixels near colour in a figure's first canvas, and their mean x as a fraction of its width.
func countPixels(tab *browser.Tab, figure string, colour figure.Colour) (pixels int, meanX float64) {
	selector := "#figure-" + figure + " canvas"
	c := colour.NRGBA()
	tab.ScrollToPoint(selector, 0, 0)
	found := browser.Eval[[2]float64](tab, fmt.Sprintf(`{
		const canvas = document.querySelector(%q), {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		let n = 0, sum = 0;
		for (let i = 0; i < data.length; i += 4) {
			if (Math.hypot(data[i] - %d, data[i + 1] - %d, data[i + 2] - %d) < 90) [n, sum] = [n + 1, sum + (i / 4 %% width) / width];
		}
		[n, sum / n || 0] }`, selector, c.R, c.G, c.B))
	return int(found[0]), found[1]
}

func showsColour(tab *browser.Tab, figure string, colour figure.Colour) bool {
	pixels, _ := countPixels(tab, figure, colour)
	return pixels > 0
}

// measureUnitLength returns the pixels per data unit on the axis "x" or "y" of the figure "plane", from its ticks.
func measureUnitLength(tab *browser.Tab, axis string) float64 {
	return browser.Eval[float64](tab, fmt.Sprintf(`{
		const [a, b] = [...document.querySelectorAll("#figure-plane .%[1]s .tick")].map(
			tick => [Number(tick.textContent.replace("−", "-")), tick.querySelector("line").getBoundingClientRect().%[1]s]);
		Math.abs((b[1] - a[1]) / (b[0] - a[0])) }`, axis))
}

const planeSelector, spaceSelector = "#figure-plane .plot rect", "#figure-space .plot"

// The checks share one browser tab, and each starts from the state that the previous one leaves.
func TestRenderReport_WorksInBrowser(t *testing.T) {
	status := newHalfDoneStatus()
	path := filepath.Join(t.TempDir(), "report.html")
	status.Plan.Study = markup
	Must(0, os.WriteFile(path, Must(RenderReport(status, newReportWithEveryLayer())), 0o666))
	const wideWindowPixels, narrowWindowPixels = 1000, 400
	tab := browser.Start(t).OpenFile(path, wideWindowPixels)
	tab.WaitForExpression(`document.querySelector("#figure-heat .tick")`) // It is far below the window.

	checkTableGraphAndProvenance(t, tab)
	checkTooltipsAndEscaping(t, tab)
	checkImageOrder(t, tab)
	checkLegendClicks(t, tab)
	checkZoomAndRotation(t, tab)
	checkRedrawKeepsZoom(t, tab, status)

	tab.Resize(narrowWindowPixels)
	tab.WaitForRender()
	assert.True(t, browser.Eval[bool](tab, "document.documentElement.scrollWidth <= innerWidth"), "fits a narrow window")
	assert.Empty(t, tab.Errors())
	assert.Equal(t, []string{"file://" + path}, tab.Requests())

	const injectScript = `document.body.appendChild(document.createElement("script")).text = "window.ran = true", "ran" in window`
	assert.False(t, browser.Eval[bool](tab, injectScript), "the Content-Security-Policy must block other scripts")
}

func checkTableGraphAndProvenance(t *testing.T, tab *browser.Tab) {
	// 73.03 is the paper's acc5 for ae. The other texts follow from newHalfDoneStatus.
	for _, expected := range []string{"ae *", "72.00", "± 2.83", "73.03", "seed 1 not run", "\nnot run", "diverged", "failed: " + markup} {
		assert.Contains(t, tab.Text(".results"), expected)
	}
	tab.Click(".winners-only input")
	assert.NotContains(t, tab.Text(".results"), "not run", "the filter must hide rows that are not selected")
	tab.Hover(tab.ScrollToPoint(".graph [data-state=failed]", 0.5, 0.5))
	for _, expected := range []string{"irae invden m=2 alpha=0.1 epsilon=1 seed=1", "failed: " + markup} {
		assert.Contains(t, tab.Text(".tooltip"), expected)
	}
	assert.Equal(t, 2, tab.Count(".graph [data-state=cached]"), "cache hits: the data job and the first seed of ae")
	assert.Equal(t, 3, tab.Count(".graph path"), "edges: data to gmm, data to ae, and gmm to irae")
	assert.Contains(t, tab.Text("#provenance"), markup+" on desk")
}

// ScrollToPoint takes fractions of the element's width and height, from its top left.
func checkTooltipsAndEscaping(t *testing.T, tab *browser.Tab) {
	tab.Hover(tab.ScrollToPoint(planeSelector, 0.5, 0.5))
	for _, expected := range []string{"id" + markup, "test, row 41", "weight\n6.5", "0, 0"} {
		assert.Contains(t, tab.Text(".tooltip"), expected)
	}
	const thumbnailRed = `document.querySelector(".tooltip canvas").getContext("2d").getImageData(0, 0, 1, 1).data[0]`
	assert.Equal(t, firstImageRed, browser.Eval[int](tab, thumbnailRed))
	assert.Equal(t, 0, tab.Count("b"), "elements from users' text")
	for _, selector := range []string{
		"title", "h1", "h3", "h4", ".missing:not([hidden])", ".key", ".label", ".colour-bar span", ".tooltip strong",
	} {
		assert.Contains(t, tab.Text(selector), markup)
	}
	tab.Hover(tab.ScrollToPoint("#figure-many .plot rect", 7.0/8, 0.75)) // The point (3, -0.5).
	for _, expected := range []string{"other", "3, −0.5"} {
		assert.Contains(t, tab.Text(".tooltip"), expected)
	}
	tab.Hover(tab.ScrollToPoint("#figure-heat .plot rect", 0.5, 0.75)) // The lower cell.
	assert.Contains(t, tab.Text(".tooltip"), markup+"\n0.25")
	tab.Hover(tab.ScrollToPoint("#figure-curve .plot rect", 0.5, 0.45)) // The point (10, 0.1).
	for _, expected := range []string{"loss", "step\n10"} {
		assert.Contains(t, tab.Text(".tooltip"), expected)
	}
}

func checkImageOrder(t *testing.T, tab *browser.Tab) {
	pixelCount, meanX := countPixels(tab, "images", green)
	assert.Positive(t, pixelCount)
	assert.Greater(t, meanX, 0.7, "the second image must be on the right")
}

// A click on a class's legend entry hides its points and contour in every figure. Any other entry affects only its own figure.
func checkLegendClicks(t *testing.T, tab *browser.Tab) {
	listVisibility := func() []bool {
		return []bool{showsColour(tab, "plane", red), showsColour(tab, "space", red), showsColour(tab, "curve", green)}
	}
	assert.Equal(t, []bool{true, true, true}, listVisibility(), "before the clicks")
	tab.Click("#figure-space .key")
	tab.Click("#figure-curve .key")
	assert.Equal(t, 3, tab.Count(".key[aria-pressed=false]"), "hidden legend entries: the class in two figures, and the curve")
	assert.Equal(t, []bool{false, false, false}, listVisibility(), "after the clicks")
	assert.True(t, showsColour(tab, "plane", blue), "the other class must stay visible")
	assert.True(t, showsColour(tab, "space", blue), "the other class must stay visible")
	tab.Hover(tab.ScrollToPoint(planeSelector, 0.5, 0.5))
	assert.Equal(t, 0, tab.Count(".tooltip"), "tooltips for a hidden point")
}

// Zooming keeps the scales equal, and dragging rotates a three-dimensional panel.
func checkZoomAndRotation(t *testing.T, tab *browser.Tab) {
	initialUnit := measureUnitLength(tab, "x")
	tab.Pinch(tab.ScrollToPoint(planeSelector, 0.3, 0.6), -100)
	xUnit, yUnit := measureUnitLength(tab, "x"), measureUnitLength(tab, "y")
	assert.GreaterOrEqual(t, xUnit, 1.2*initialUnit)
	assert.InEpsilon(t, yUnit, xUnit, 0.001)
	_, xBefore := countPixels(tab, "space", blue)
	tab.Drag(tab.ScrollToPoint(spaceSelector, 0.1, 0.5), tab.ScrollToPoint(spaceSelector, 0.9, 0.5))
	_, xAfter := countPixels(tab, "space", blue)
	assert.GreaterOrEqual(t, xBefore, 0.6)
	assert.LessOrEqual(t, xAfter, 0.4, "almost a half turn must move the point to the left")

	initialRightEdge := tab.ScrollToPoint(spaceSelector, 1, 0).X
	tab.Click("#figure-space .tools button:last-child")
	assert.Greater(t, tab.ScrollToPoint(spaceSelector, 1, 0).X, 1.3*initialRightEdge, "right edge of the enlarged panel")
}

func checkRedrawKeepsZoom(t *testing.T, tab *browser.Tab, status starter.Status) {
	finishJob(status, status.Plan.Trials[highAlphaSeed1].Job, 1, map[string]float64{"test.acc5": 12.34})
	zoomedUnit := measureUnitLength(tab, "x")
	planeFigure := newReportWithEveryLayer().Figures[0]
	planeFigure.Panels = planeFigure.Panels[:1]
	browser.Eval[bool](tab, fmt.Sprintf(`{
		const study = %s;
		drawTable(document.querySelector("#results > div"), study.table);
		drawGraph(document.querySelector("#jobs > div"), study.graph);
		drawFigure(document.querySelector("#figure-plane"), %s);
		true }`, Must(json.Marshal(DescribeStudy(status))), Must(json.Marshal(planeFigure))))
	tab.Click(".winners-only input")
	for _, expected := range []string{"12.34", "2 of 6 done"} {
		assert.Contains(t, tab.Text(".results")+tab.Text(".graph"), expected)
	}
	tab.ScrollToPoint(planeSelector, 0, 0)
	assert.InDelta(t, zoomedUnit, measureUnitLength(tab, "x"), 0.005)
	assert.Equal(t, 1, tab.Count("#figure-plane .panel"))
}
