package plot

import (
	"bytes"
	"compress/zlib"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
)

// unsafeText has a spreadsheet formula, XML markup, a control character, and two characters that the font lacks.
const unsafeText = "=1+1 </text><b>&\"\x01細😀"

const red, green, blue figure.Colour = "#ff0000", "#00ff00", "#0000ff"

func newUnitAxis() figure.Axis { return figure.Axis{Max: 1} }

// newReport returns a report with the figure f and rowCount rows that alternate between two classes. The rows
// start at position 10 of their file, and only the first has an ID.
func newReport(rowCount int, f figure.Figure) *figure.Report {
	report := &figure.Report{Classes: []figure.Class{
		{Name: unsafeText, Colour: red, Marker: figure.Circle}, {Name: "β", Colour: blue, Marker: figure.Cross},
	}}
	report.Rows = figure.Rows{SplitNames: []string{"train"}, SplitIndices: make([]byte, rowCount), IDs: make([]string, rowCount)}
	copy(report.Rows.IDs, []string{"first"})
	report.View = figure.ViewAngle{Azimuth: figure.DefaultAzimuth, Elevation: figure.DefaultElevation}
	for i := range int32(rowCount) {
		report.Rows.ClassIndices = append(report.Rows.ClassIndices, i%2)
		report.Rows.SourceRows = append(report.Rows.SourceRows, i+10)
	}
	f.ID = "f"
	f.Section = figure.LatentSection
	f.ColumnCount = len(f.Panels)
	report.Figures = []figure.Figure{f}
	return report
}

// newReportWithEveryLayer returns a report whose figure has a panel of each kind.
func newReportWithEveryLayer() *figure.Report {
	var pixels bytes.Buffer
	Must(0, png.Encode(&pixels, &image.Gray{Pix: []byte{1, 2, 3, 4}, Stride: 2, Rect: image.Rect(0, 0, 2, 2)}))
	nan := float32(math.NaN())
	return newReport(2, figure.Figure{
		Title: "All", Caption: "Every layer.",
		Legend: []figure.LegendEntry{{Label: unsafeText, Colour: red, Marker: figure.Plus}, {Label: "ε", Colour: blue, Dashed: true}},
		Scale:  &figure.ColourScale{Label: "value", Max: 1, Colours: []figure.Colour{red, blue}},
		Panels: []figure.Panel{
			{
				Title: "α = 1", TrialIDs: []string{"t1"}, X: newUnitAxis(), Y: newUnitAxis(), Z: new(newUnitAxis()),
				Points: &figure.Points{X: figure.Floats{0.1, 0.2}, Y: figure.Floats{0.3, 0.4}, Z: figure.Floats{0.5, 0.6}},
			},
			{X: figure.Axis{Min: 1, Max: 100, IsLog: true}, Y: newUnitAxis(), Lines: []figure.Line{{
				Label: "l", Colour: blue, X: figure.Floats{1, 10, 20}, Y: figure.Floats{0.5, 0.6, nan},
				Low: figure.Floats{0.4, 0.5, nan}, High: figure.Floats{0.6, 0.7, nan},
			}}},
			{
				X: newUnitAxis(), Y: figure.Axis{Max: 1, Ticks: []figure.Tick{{Position: 0.5, Label: "only"}}},
				HeatMap: &figure.HeatMap{ColumnCount: 2, RowCount: 1, Values: figure.Floats{0.75, nan}, Texts: []string{"a", "b"}},
			},
			{X: newUnitAxis(), Y: newUnitAxis(), Images: &figure.Images{ColumnCount: 1, RowCount: 2, PNG: pixels.Bytes()}},
			{Title: unsafeText, MissingReason: "not run"},
		},
	})
}

func TestRenderFiles_IsDeterministic(t *testing.T) {
	first := Must(RenderFiles(t.Context(), newReportWithEveryLayer(), 0))
	second := Must(RenderFiles(t.Context(), newReportWithEveryLayer(), 0))
	assert.True(t, maps.EqualFunc(first, second, bytes.Equal))
}

func TestRenderFiles_WritesTextToSVGAndPDF(t *testing.T) {
	files := Must(RenderFiles(t.Context(), newReportWithEveryLayer(), 0))
	var texts []string
	decoder := xml.NewDecoder(bytes.NewReader(files["f.svg"]))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if text, ok := Must(token, err).(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	// These are renderSVG's corrections to the markup.
	for _, expected := range []string{"Arial", `<image preserveAspectRatio="none"`, "data:image/png"} {
		assert.Contains(t, string(files["f.svg"]), expected)
	}
	// The page is the PDF's first stream, and has its text in UTF-16.
	_, stream, _ := bytes.Cut(files["f.pdf"], []byte("stream\n"))
	decompressor := Must(zlib.NewReader(bytes.NewReader(stream)))
	page := string(Must(io.ReadAll(decompressor)))
	assert.Contains(t, texts, "=1+1 </text><b>&\" 細😀", "text of the SVG")
	for _, expected := range []string{"α = 1", "ε", "not run", "value", "only"} {
		assert.Contains(t, texts, expected, "text of the SVG")
		var encoded []byte
		for _, r := range expected {
			encoded = append(encoded, byte(r>>8), byte(r))
		}
		assert.Contains(t, page, string(encoded), "the PDF lacks the text %q", expected)
	}
}

func TestRenderFiles_WritesEveryLayerToCSV(t *testing.T) {
	files := Must(RenderFiles(t.Context(), newReportWithEveryLayer(), 0))
	reader := csv.NewReader(bytes.NewReader(files["f.csv"]))
	var actual []string
	for _, record := range Must(reader.ReadAll()) {
		actual = append(actual, strings.Join(record, "|"))
	}
	// An apostrophe keeps a spreadsheet from running unsafeText. The x and y of a heat map cell or an image are its centre.
	expected := []string{
		"panel|title|trials|layer|series|split|row|id|class|x|y|z|value|low|high|note|pixels",
		"1|α = 1|t1|point||train|10|first|'" + unsafeText + "|0.1|0.3|0.5|||||",
		"1|α = 1|t1|point||train|11||β|0.2|0.4|0.6|||||",
		"2|||line|l|||||1|0.5|||0.4|0.6||",
		"2|||line|l|||||10|0.6|||0.5|0.7||",
		"2|||line|l|||||20|||||||",
		"3|||heat||||||0.25|only||0.75||||",
		"3|||heat||||||0.75|only||||||",
		"4|||image||||||0.5|0.75||||||1 2",
		"4|||image||||||0.5|0.25||||||3 4",
		"5|'" + unsafeText + "||||||||||||||not run|",
	}
	assert.Equal(t, expected, actual)
}

// findColourBounds returns the bounding box of the pixels whose channels have the same high bits as colour's.
func findColourBounds(picture image.Image, colour figure.Colour) (box image.Rectangle) {
	expected := colour.NRGBA()
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
			if c.R>>7 == expected.R>>7 && c.G>>7 == expected.G>>7 && c.B>>7 == expected.B>>7 {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestRenderLatentPNG_AlignsLayersOnEqualScales(t *testing.T) {
	// One picture has red points at the corners of the square [5, 7] × [1, 3]. Another has a heat map of unit cells on the same
	// axes, in which only two diagonal cells of that square are coloured. Both must cover the same pixels.
	const columnCount, rowCount = 8, 4
	render := func(pointCount int, panel figure.Panel, scale *figure.ColourScale) *image.RGBA {
		report := newReport(pointCount, figure.Figure{Panels: []figure.Panel{panel}, Scale: scale})
		file := Must(RenderLatentPNG(report))
		return Must(png.Decode(bytes.NewReader(file))).(*image.RGBA)
	}
	for _, pointCount := range []int{4, 4 * maxVectorDots} { // Drawn as vectors, and rasterised.
		points := &figure.Points{
			X: slices.Repeat(figure.Floats{5, 7, 5, 7}, pointCount/4), Y: slices.Repeat(figure.Floats{1, 1, 3, 3}, pointCount/4), Colour: red,
		}
		panel := figure.Panel{X: figure.Axis{Max: columnCount}, Y: figure.Axis{Max: rowCount}, EqualScales: true, Points: points}
		square := findColourBounds(render(pointCount, panel, nil), red)
		nan := float32(math.NaN())
		panel.Points = &figure.Points{}
		emptyCells := slices.Repeat(figure.Floats{nan}, columnCount*rowCount)
		panel.HeatMap = &figure.HeatMap{ColumnCount: columnCount, RowCount: rowCount, Values: emptyCells}
		panel.HeatMap.Values[1*columnCount+5] = 0 // Row 1, column 5 is green.
		panel.HeatMap.Values[2*columnCount+6] = 1 // Row 2, column 6 is blue.
		scale := &figure.ColourScale{Max: 1, Colours: []figure.Colour{green, blue}}
		heatPicture := render(pointCount, panel, scale)
		heatPicture = heatPicture.SubImage(image.Rect(0, 0, square.Max.X+20, heatPicture.Rect.Dy())).(*image.RGBA) // Without the colour bar.
		greenCell, blueCell := findColourBounds(heatPicture, green), findColourBounds(heatPicture, blue)
		cells := greenCell.Union(blueCell)
		offset := square.Min.Add(square.Max).Sub(cells.Min.Add(cells.Max)) // Twice the offset between the centres.
		maxOffset := max(offset.X, -offset.X, offset.Y, -offset.Y)
		assert.LessOrEqual(t, maxOffset, 4, "%d points lie at %v, and their cells at %v", pointCount, square, cells)
		assert.Greater(t, greenCell.Min.Y, blueCell.Min.Y, "the heat map's first row must be at the bottom")
		assert.GreaterOrEqual(t, square.Dx(), 100)
		assert.InDelta(t, square.Dx(), square.Dy(), 2, "width and height of the square of %d points", pointCount)
	}
}

func TestRenderFiles_KeepsFilesSmallWithManyPoints(t *testing.T) {
	const pointCount = 70_000
	axis := figure.Axis{Min: -4, Max: 4}
	rng := random.Stream(0, "points", 0)
	panel := figure.Panel{X: axis, Y: axis, Points: &figure.Points{X: random.Normal(rng, pointCount), Y: random.Normal(rng, pointCount)}}
	report := newReport(pointCount, figure.Figure{Panels: []figure.Panel{panel}})
	files := Must(RenderFiles(t.Context(), report, 0))
	for _, name := range []string{"f.svg", "f.pdf", "f.png"} {
		assert.LessOrEqual(t, len(files[name]), 1<<20, "size of %s", name)
	}
	assert.Equal(t, pointCount+1, bytes.Count(files["f.csv"], []byte("\n")), "lines of the CSV, with its header")
}

func TestRenderLatentPNG_ReturnsNilWithoutEmbeddings(t *testing.T) {
	report := newReport(0, figure.Figure{Panels: []figure.Panel{{MissingReason: "failed"}}})
	assert.Nil(t, Must(RenderLatentPNG(report)))
}

func TestChooseTicks_ReturnsFewRoundValues(t *testing.T) {
	for _, c := range []struct {
		axis     figure.Axis
		expected string
	}{
		{figure.Axis{Min: -7.3, Max: 12}, "-5 0 5 10"},
		{figure.Axis{Min: -0.05, Max: 0.35}, "0 0.1 0.2 0.3"},
		{figure.Axis{Min: -5000, Max: 170_000}, "0 50000 100000 150000"},
		{figure.Axis{Min: 0.99991, Max: 0.99999}, "0.99992 0.99994 0.99996 0.99998"},
		{figure.Axis{Min: 0.015, Max: 0.3, IsLog: true}, "0.02 0.05 0.1 0.2"},
		{figure.Axis{Min: 5e-7, Max: 200, IsLog: true}, "1e-06 0.0001 0.01 1 100"},
		{figure.Axis{Min: 0.11, Max: 0.19, IsLog: true}, "0.12 0.14 0.16 0.18"},
	} {
		var labels []string
		for _, tick := range chooseTicks(c.axis) {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, c.expected, strings.Join(labels, " "), "%v", c.axis)
	}
}

func TestRenderFiles_OmitsEmptyCSVColumns(t *testing.T) {
	line := figure.Line{Class: figure.NoClass, Colour: "#332288", X: figure.Floats{0, 1}, Y: figure.Floats{1, 0.5}}
	panel := figure.Panel{Title: "Loss", X: newUnitAxis(), Y: newUnitAxis(), Lines: []figure.Line{line}}
	lossFigure := figure.Figure{ID: "loss", ColumnCount: 1, Panels: []figure.Panel{panel}}
	files := Must(RenderFiles(t.Context(), &figure.Report{Figures: []figure.Figure{lossFigure}}, 0))
	assert.Equal(t, []string{"captions.txt", "loss.csv", "loss.pdf", "loss.png", "loss.svg"}, slices.Sorted(maps.Keys(files)))
	assert.Equal(t, "panel,title,layer,x,y\n1,Loss,line,0,1\n1,Loss,line,1,0.5\n", string(files["loss.csv"]))
}
