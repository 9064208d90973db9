package plot

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// toRadians converts degrees to radians.
func toRadians(degrees float64) float64 { return degrees * math.Pi / 180 }

// draw3D draws a panel of three dimensions as a cube, whose sides are the ranges of its axes, in an orthographic projection.
func (p *panel) draw3D(c draw.Canvas) {
	sinAzimuth, cosAzimuth := math.Sincos(toRadians(p.layout.report.View.Azimuth))
	sinElevation, cosElevation := math.Sincos(toRadians(p.layout.report.View.Elevation))
	viewDirection := r3.Vec{X: cosAzimuth * cosElevation, Y: sinAzimuth * cosElevation, Z: sinElevation}
	right := r3.Vec{X: -sinAzimuth, Y: cosAzimuth}
	up := r3.Cross(viewDirection, right)
	measureCube := func(direction r3.Vec) float64 {
		return math.Abs(direction.X) + math.Abs(direction.Y) + math.Abs(direction.Z)
	}
	edgeLength := c.Size().Y / vg.Length(max(1.45, 1.03*measureCube(up)))
	// toPage projects a point of the unit cube.
	toPage := func(v r3.Vec) vg.Point {
		v = r3.Sub(v, r3.Vec{X: 0.5, Y: 0.5, Z: 0.5})
		return c.Center().Add(vg.Point{X: vg.Length(r3.Dot(v, right)), Y: vg.Length(r3.Dot(v, up))}.Scale(edgeLength))
	}
	p.drawCube(c, viewDirection, toPage)

	inCube := make([]r3.Vec, len(p.Points.X))
	order := make([]int, len(p.Points.X)) // From back to front, once it is sorted.
	for i := range inCube {
		inCube[i].X = normalizeToAxis(p.X, float64(p.Points.X[i]))
		inCube[i].Y = normalizeToAxis(p.Y, float64(p.Points.Y[i]))
		inCube[i].Z = normalizeToAxis(*p.Z, float64(p.Points.Z[i]))
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Compare(r3.Dot(inCube[i], viewDirection), r3.Dot(inCube[j], viewDirection))
	})
	dots := make([]dot, len(order))
	for n, i := range order {
		dots[n] = p.newDot(i, toPage(inCube[i]))
	}
	p.drawDots(c, dots)
}

// drawCube draws the three far walls of the unit cube, the two near edges of its floor as the x and y axes, and its
// leftmost vertical edge as the z axis.
func (p *panel) drawCube(c draw.Canvas, viewDirection r3.Vec, toPage func(r3.Vec) vg.Point) {
	findFarSide := func(component float64) float64 {
		if component < 0 {
			return 1
		}
		return 0
	}
	far := r3.Vec{X: findFarSide(viewDirection.X), Y: findFarSide(viewDirection.Y), Z: findFarSide(viewDirection.Z)}
	x, y, z := r3.Vec{X: 1 - 2*far.X}, r3.Vec{Y: 1 - 2*far.Y}, r3.Vec{Z: 1 - 2*far.Z} // The edges from the far corner.
	for _, edges := range [][2]r3.Vec{{x, y}, {y, z}, {x, z}} {
		a, b := r3.Add(far, edges[0]), r3.Add(far, edges[1])
		outline := []vg.Point{toPage(far), toPage(a), toPage(r3.Add(a, edges[1])), toPage(b), toPage(far)}
		c.FillPolygon(color.Gray{Y: 0xf8}, outline)
		c.StrokeLines(newGreyStroke(0xbb, 0.5), outline)
	}
	labelBoxes := drawEdge(c, nil, p.X, toPage(r3.Vec{Y: 1 - far.Y, Z: far.Z}), toPage(r3.Vec{X: 1, Y: 1 - far.Y, Z: far.Z}))
	labelBoxes = drawEdge(c, labelBoxes, p.Y, toPage(r3.Vec{X: 1 - far.X, Z: far.Z}), toPage(r3.Vec{X: 1 - far.X, Y: 1, Z: far.Z}))
	left := slices.MinFunc([]r3.Vec{r3.Add(far, x), r3.Add(far, y)}, func(a, b r3.Vec) int { return cmp.Compare(toPage(a).X, toPage(b).X) })
	drawEdge(c, labelBoxes, *p.Z, toPage(r3.Vec{X: left.X, Y: left.Y}), toPage(r3.Vec{X: left.X, Y: left.Y, Z: 1}))
}

// normalizeToAxis maps the range of a linear axis to [0, 1].
func normalizeToAxis(a figure.Axis, value float64) float64 { return (value - a.Min) / (a.Max - a.Min) }

// drawEdge draws an edge of the cube as an axis, with its labels on the side away from the cube's centre.
// It omits the tick labels that would overlap labelBoxes, and returns labelBoxes with the boxes of the others appended.
func drawEdge(c draw.Canvas, labelBoxes []vg.Rectangle, a figure.Axis, from, to vg.Point) []vg.Rectangle {
	c.StrokeLines(newGreyStroke(mediumGrey, 0.5), []vg.Point{from, to})
	edge := to.Sub(from)
	length := vg.Length(math.Hypot(float64(edge.X), float64(edge.Y)))
	if length < 2*labelSize { // The edge points at the viewer, and has no room for labels.
		return labelBoxes
	}
	outward := vg.Point{X: edge.Y, Y: -edge.X}.Scale(1 / length)
	if outward.Dot(from.Sub(c.Center())) < 0 {
		outward = outward.Scale(-1)
	}
	tickStyle := newTextStyle(smallSize-1, darkGrey, text.XCenter, text.YCenter)
	var labelExtent vg.Length
	ticks := slices.DeleteFunc(chooseTicks(a), func(t plot.Tick) bool {
		// On an edge of the floor, labels near the ends would overlap those of the next edge.
		return math.Abs(float64(edge.X)) >= 1 && math.Abs(normalizeToAxis(a, t.Value)-0.5) >= 0.42
	})
	locate := func(t plot.Tick) vg.Point { return from.Add(edge.Scale(vg.Length(normalizeToAxis(a, t.Value)))) }
	for _, t := range thinTicks(ticks, tickStyle, locate) {
		position := locate(t)
		halfExtent := (tickStyle.Width(t.Label)*max(outward.X, -outward.X) + smallSize*max(outward.Y, -outward.Y)) / 2
		labelCentre := position.Add(outward.Scale(3 + halfExtent))
		box := tickStyle.Rectangle(t.Label).Add(labelCentre)
		if slices.ContainsFunc(labelBoxes, func(other vg.Rectangle) bool { return areOverlapping(box, other) }) {
			continue
		}
		labelBoxes = append(labelBoxes, box)
		c.StrokeLines(newGreyStroke(mediumGrey, 0.5), []vg.Point{position, position.Add(outward.Scale(2))})
		c.FillText(tickStyle, labelCentre, t.Label)
		labelExtent = max(labelExtent, 2*halfExtent)
	}
	labelStyle := newTextStyle(labelSize, darkGrey, text.XCenter, text.YCenter)
	labelStyle.Rotation = math.Pi / 2
	if math.Abs(float64(edge.X)) >= 1 {
		labelStyle.Rotation = math.Atan(float64(edge.Y / edge.X))
	}
	labelCentre := from.Add(edge.Scale(0.5)).Add(outward.Scale(labelExtent + labelSize))
	c.FillText(labelStyle, labelCentre, truncateText(a.Label, labelSize, c.Size().X/2))
	return labelBoxes
}
