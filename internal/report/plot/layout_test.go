package plot

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/random"
)

// recordingCanvas records what a page draws.
type recordingCanvas struct {
	recorder.Canvas
	size vg.Point
}

func (c *recordingCanvas) Size() (width, height vg.Length) { return c.size.X, c.size.Y }

// drawnText is a text with its bounding box on the page. The box is not valid if isRotated is set.
type drawnText struct {
	text      string
	box       vg.Rectangle
	isRotated bool
}

// listDrawnTexts returns the texts of the report's first figure on a page of the given width.
func listDrawnTexts(report *figure.Report, width vg.Length) (texts []drawnText) {
	page := Must(newPageLayout(report, report.Figures[0], printDPI, width))
	canvas := &recordingCanvas{size: page.size}
	page.draw(canvas)
	isRotated := false
	for _, action := range canvas.Actions {
		switch action := action.(type) {
		case *recorder.Rotate:
			isRotated = true
		case *recorder.Pop:
			isRotated = false
		case *recorder.FillString:
			const digitHeight = 0.7 // As a fraction of the font size.
			size := vg.Point{X: newTextStyle(action.Size, 0, 0, 0).Width(action.String), Y: digitHeight * action.Size}
			texts = append(texts, drawnText{action.String, vg.Rectangle{Min: action.Point, Max: action.Point.Add(size)}, isRotated})
		}
	}
	return texts
}

// findOverlap returns two horizontal texts whose boxes overlap, or "".
func findOverlap(texts []drawnText) string {
	texts = slices.DeleteFunc(slices.Clone(texts), func(t drawnText) bool { return t.isRotated })
	for i, a := range texts {
		for _, b := range texts[:i] {
			if a.box.Min.X < b.box.Max.X && b.box.Min.X < a.box.Max.X && a.box.Min.Y < b.box.Max.Y && b.box.Min.Y < a.box.Max.Y {
				return a.text + " and " + b.text
			}
		}
	}
	return ""
}

func TestPageLayout_SeparatesTickLabelsOfCollapsedModels(t *testing.T) {
	rng := random.Stream(0, "axes", 0)
	newAxis := func() figure.Axis {
		middle := rng.NormFloat64() * math.Pow10(rng.IntN(12)-6)
		length := math.Abs(middle) * math.Pow10(-3-rng.IntN(3))
		return figure.Axis{Min: middle - length, Max: middle + length}
	}
	for range 50 {
		plane := figure.Panel{X: newAxis(), Y: newAxis()}
		space := figure.Panel{X: newAxis(), Y: newAxis(), Z: new(newAxis()), Points: new(figure.Points)}
		for _, panel := range []figure.Panel{plane, space} {
			texts := listDrawnTexts(newReport(0, figure.Figure{Panels: slices.Repeat([]figure.Panel{panel}, 3)}), 0)
			assert.GreaterOrEqual(t, len(texts), 2*3, "tick labels of three panels")
			assert.Empty(t, findOverlap(texts), "axes %v, %v and %v", panel.X, panel.Y, panel.Z)
		}
	}
}

func TestPageLayout_RotatesCrowdedCategories(t *testing.T) {
	axis := figure.Axis{Max: 6}
	for i := range 6 {
		axis.Ticks = append(axis.Ticks, figure.Tick{Position: float64(i) + 0.5, Label: fmt.Sprint("a long category ", i)})
	}
	texts := listDrawnTexts(newReport(0, figure.Figure{Panels: []figure.Panel{{X: axis, Y: figure.Axis{Max: 1, Hidden: true}}}}), 0)
	require.Len(t, texts, len(axis.Ticks))
	assert.True(t, texts[0].isRotated)
}

func TestPageLayout_KeepsLongLegendLabelsDistinct(t *testing.T) {
	f := figure.Figure{Panels: []figure.Panel{{X: newUnitAxis(), Y: newUnitAxis()}}}
	for _, prefix := range []string{strings.Repeat("memory T cell, ", 6), strings.Repeat("x", 100), strings.Repeat("y", 2000)} {
		for _, suffix := range []string{"first", "second"} {
			f.Legend = append(f.Legend, figure.LegendEntry{Label: prefix + suffix, Colour: red, Marker: figure.Circle})
		}
	}
	texts := listDrawnTexts(newReport(0, f), 0)
	assert.Empty(t, findOverlap(texts))
	var joined string
	for _, text := range texts {
		joined += strings.ReplaceAll(text.text, " ", "")
	}
	for _, entry := range f.Legend[:4] {
		assert.Contains(t, joined, strings.ReplaceAll(entry.Label, " ", ""))
	}
	assert.Regexp(t, `\(5\)y+…\(6\)y+…$`, joined, "labels that are too long to wrap are numbered")
}

func TestRenderFiles_FitsTheRequestedWidth(t *testing.T) {
	for _, millimetres := range []vg.Length{60, 85, 180} {
		report := newReportWithEveryLayer()
		width := millimetres * vg.Millimeter
		files := Must(RenderFiles(t.Context(), report, width))
		assert.InDelta(t, float64(millimetres)/25.4*printDPI, Must(png.DecodeConfig(bytes.NewReader(files["f.png"]))).Width, 1)
		assert.Contains(t, string(files["f.pdf"]), fmt.Sprintf("/MediaBox [0 0 %.2f ", width.Points()))
		texts := listDrawnTexts(report, width)
		assert.Empty(t, findOverlap(texts), "at %v mm", millimetres)
		for _, text := range texts {
			assert.True(t, text.isRotated || text.box.Min.X >= 0 && text.box.Max.X <= width, "%v leaves a page of %v mm", text, millimetres)
		}
	}
}

// The red point is at the centre of the cube, and the blue one at the end of the x axis.
func TestRenderLatentPNG_UsesTheViewAngle(t *testing.T) {
	axis := figure.Axis{Min: -1, Max: 1}
	points := &figure.Points{X: figure.Floats{0, 1}, Y: figure.Floats{0, 0}, Z: figure.Floats{0, 0}}
	for view, expectedDirection := range map[figure.ViewAngle]float64{ // In degrees, clockwise from the right.
		{Azimuth: -90, Elevation: 0}: 0, {Azimuth: 0, Elevation: 90}: 90, {Azimuth: 180, Elevation: 45}: -90,
		{Azimuth: 45, Elevation: 30}: 180 - math.Atan(0.5)*180/math.Pi,
	} {
		report := newReport(2, figure.Figure{Panels: []figure.Panel{{X: axis, Y: axis, Z: &axis, Points: points}}})
		report.View = view
		picture := Must(png.Decode(bytes.NewReader(Must(RenderLatentPNG(report)))))
		from, to := findColourBounds(picture, red), findColourBounds(picture, blue)
		offset := to.Min.Add(to.Max).Sub(from.Min.Add(from.Max))
		assert.InDelta(t, expectedDirection, math.Atan2(float64(offset.Y), float64(offset.X))*180/math.Pi, 1, "%+v", view)
	}
}

func TestRenderFiles_DrawsHighValuesOnTopAndNamesCategories(t *testing.T) {
	points := &figure.Points{X: figure.Floats{0.5, 0.5, 0.5}, Y: figure.Floats{0.5, 0.5, 0.5}, Values: figure.Floats{0, 1, 0}}
	f := figure.Figure{Panels: []figure.Panel{{X: newUnitAxis(), Y: newUnitAxis(), Points: points}}}
	f.Scale = &figure.ColourScale{Max: 1, Colours: []figure.Colour{green, blue}}
	picture := Must(png.Decode(bytes.NewReader(Must(RenderLatentPNG(newReport(3, f))))))
	assert.Less(t, findColourBounds(picture, blue).Min.X, picture.Bounds().Dx()/2, "the point must be blue, left of the colour bar")

	f.Scale = nil
	f.Categories = []figure.Class{{Name: "train", Colour: green}, {Name: "test", Colour: blue}}
	files := Must(RenderFiles(t.Context(), newReport(3, f), 0))
	assert.Contains(t, string(files["f.csv"]), ",β,0.5,0.5,test\n")
	assert.False(t, findColourBounds(Must(png.Decode(bytes.NewReader(files["f.png"]))), green).Empty())
}
