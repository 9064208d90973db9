package plot

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// enlargedSide is the minimum size, in pixels, to which enlargeImage scales an image's longer side. Viewers would blur a smaller one.
const enlargedSide = 600

func enlargeImage(small image.Image) image.Image {
	size := small.Bounds().Size()
	factor := math.Ceil(enlargedSide / float64(max(size.X, size.Y)))
	large := image.NewRGBA(image.Rectangle{Max: size.Mul(int(factor))})
	xdraw.NearestNeighbor.Scale(large, large.Rect, small, small.Bounds(), xdraw.Src, nil)
	return large
}

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

func drawHeatMap(c draw.Canvas, heat *figure.HeatMap, scale *figure.ColourScale) {
	cells := image.NewNRGBA(image.Rect(0, 0, heat.ColumnCount, heat.RowCount))
	colour := func(i int) color.NRGBA {
		if isNaN(heat.Values[i]) {
			return color.NRGBA{R: 0xcc, G: 0xcc, B: 0xcc, A: 255} // Grey, because white may be on the scale.
		}
		return scale.GetColour(float64(heat.Values[i]))
	}
	for i := range heat.Values {
		cells.SetNRGBA(i%heat.ColumnCount, heat.RowCount-1-i/heat.ColumnCount, colour(i))
	}
	c.DrawImage(c.Rectangle, enlargeImage(cells))
	for i, label := range heat.Texts {
		style := newTextStyle(smallSize, 0, text.XCenter, text.YCenter)
		if color.GrayModel.Convert(colour(i)).(color.Gray).Y < 128 {
			style.Color = color.White
		}
		position := vg.Point{
			X: c.X((float64(i%heat.ColumnCount) + 0.5) / float64(heat.ColumnCount)),
			Y: c.Y((float64(i/heat.ColumnCount) + 0.5) / float64(heat.RowCount)),
		}
		c.FillText(style, position, truncateText(label, smallSize, c.Size().X/vg.Length(heat.ColumnCount)))
	}
}

func newLineStyle(colour figure.Colour, dashed bool) draw.LineStyle {
	style := draw.LineStyle{Color: colour.NRGBA(), Width: 0.8}
	if dashed {
		style.Dashes = []vg.Length{3, 2}
	}
	return style
}

// splitAtGaps splits a line at its NaNs, and returns the non-empty segments in page coordinates.
func splitAtGaps(xs, ys figure.Floats, toPage func(x, y float32) vg.Point) [][]vg.Point {
	segments := [][]vg.Point{nil}
	for i, x := range xs {
		if isNaN(x) || isNaN(ys[i]) {
			segments = append(segments, nil)
		} else {
			segments[len(segments)-1] = append(segments[len(segments)-1], toPage(x, ys[i]))
		}
	}
	return slices.DeleteFunc(segments, func(segment []vg.Point) bool { return segment == nil })
}

func drawLines(c draw.Canvas, lines []figure.Line, toPage func(x, y float32) vg.Point) {
	for _, line := range lines {
		if len(line.Low) == 0 {
			continue
		}
		highs := splitAtGaps(line.X, line.High, toPage)
		tint := line.Colour.NRGBA()
		tint.A = 50
		for i, low := range splitAtGaps(line.X, line.Low, toPage) {
			slices.Reverse(low)
			c.FillPolygon(tint, c.ClipPolygonXY(slices.Concat(highs[i], low)))
		}
	}
	for _, line := range lines {
		segments := splitAtGaps(line.X, line.Y, toPage)
		if line.Class != figure.NoClass { // A white outline separates it from the points of the same colour.
			c.StrokeLines(newGreyStroke(255, 1.7), c.ClipLinesXY(segments...)...)
		}
		if !line.Unconnected {
			c.StrokeLines(newLineStyle(line.Colour, line.Dashed), c.ClipLinesXY(segments...)...)
		}
		for _, position := range slices.Concat(segments...) {
			if line.Marker != "" && c.Contains(position) {
				c.FillPolygon(line.Colour.NRGBA(), buildMarkerOutline(line.Marker, position, vg.Length(2.2*cmp.Or(line.MarkerScale, 1))))
			}
		}
	}
}
