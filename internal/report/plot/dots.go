package plot

import (
	"cmp"
	"image"
	"image/color"
	imagedraw "image/draw"
	"math"
	"slices"

	"golang.org/x/image/vector"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// maxVectorDots is the number of dots in a panel above which they are rasterised, so that files stay small and open quickly.
const maxVectorDots = 500

// dot is a scatter point in page coordinates.
type dot struct {
	position vg.Point
	colour   color.NRGBA
	marker   figure.Marker
}

// newDot returns point i of the panel at position, with the colour and marker that figure.Points specifies.
func (p *panel) newDot(i int, position vg.Point) dot {
	switch report := p.layout.report; {
	case len(p.Points.Values) > 0 && isNaN(p.Points.Values[i]):
		return dot{position, figure.MissingColour.NRGBA(), figure.Circle}
	case p.layout.figure.Categories != nil:
		category := p.layout.figure.Categories[int(p.Points.Values[i])]
		return dot{position, category.Colour.NRGBA(), category.Marker}
	case len(p.Points.Values) > 0:
		return dot{position, p.layout.figure.Scale.GetColour(float64(p.Points.Values[i])), figure.Circle}
	case p.Points.Colour != "":
		return dot{position, p.Points.Colour.NRGBA(), figure.Circle}
	default:
		class := report.Classes[report.Rows.ClassIndices[p.Points.GetRowIndex(i)]]
		return dot{position, class.Colour.NRGBA(), class.Marker}
	}
}

// listDrawOrder returns the indices of a two-dimensional panel's points from the bottom to the top, as figure.Points specifies.
func (p *panel) listDrawOrder() []int {
	order := make([]int, len(p.Points.X))
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	if values := p.Points.Values; len(values) > 0 && p.layout.figure.Categories == nil {
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	}
	return order
}

// buildMarkerOutline returns the polygon of a marker that looks as large as a circle of the given radius.
func buildMarkerOutline(shape figure.Marker, centre vg.Point, radius vg.Length) (outline []vg.Point) {
	// The corners are evenly spaced in angle from startAngle. Corner i is radius × distances[i%len(distances)] from the centre.
	cornerCount, startAngle, distances := 16, 0.0, []vg.Length{1}
	switch shape {
	case figure.Triangle:
		cornerCount, startAngle, distances = 3, math.Pi/2, []vg.Length{1.4}
	case figure.Square:
		cornerCount, startAngle, distances = 4, math.Pi/4, []vg.Length{1.25}
	case figure.Diamond:
		cornerCount, distances = 4, []vg.Length{1.25}
	case figure.Plus:
		cornerCount, startAngle, distances = 12, -math.Pi/12, []vg.Length{1.35, 1.35, 0.5}
	case figure.Cross:
		cornerCount, startAngle, distances = 12, math.Pi/6, []vg.Length{1.35, 1.35, 0.5}
	}
	for i := range cornerCount {
		sin, cos := math.Sincos(startAngle + 2*math.Pi*float64(i)/float64(cornerCount))
		direction := vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}
		outline = append(outline, centre.Add(direction.Scale(radius*distances[i%len(distances)])))
	}
	return outline
}

// drawDots draws dots with a radius that decreases with their number. They are fainter beside a heat map or classless lines.
func (p *panel) drawDots(c draw.Canvas, dots []dot) {
	radius := min(max(9*vg.Length(math.Pow(float64(len(dots)), -0.3)), 0.35), 1.8)
	opacity := uint8(210)
	if p.HeatMap != nil {
		radius /= 2
		opacity = 110
	} else if len(p.Lines) > 0 && p.Lines[0].Class == figure.NoClass {
		opacity = 140
	}
	for i := range dots {
		dots[i].colour.A = opacity
	}
	if len(dots) <= maxVectorDots {
		for _, d := range dots {
			c.FillPolygon(d.colour, buildMarkerOutline(d.marker, d.position, radius))
		}
		return
	}
	if p.rasterDots == nil {
		p.rasterDots = rasteriseDots(c.Rectangle, dots, radius, float64(p.layout.dpi))
	}
	c.DrawImage(c.Rectangle, p.rasterDots)
}

// rasteriseDots draws dots on a transparent image that covers box, each aligned to a pixel.
func rasteriseDots(box vg.Rectangle, dots []dot, radius vg.Length, dpi float64) image.Image {
	canvas := image.NewRGBA(image.Rect(0, 0, int(box.Size().X.Dots(dpi)), int(box.Size().Y.Dots(dpi))))
	maskRadius := int(1.4*radius.Dots(dpi)) + 1
	masks := map[figure.Marker]*image.Alpha{}
	for _, d := range dots {
		if masks[d.marker] == nil {
			masks[d.marker] = newMarkerMask(d.marker, maskRadius, radius.Dots(dpi))
		}
		x := float64((d.position.X-box.Min.X)/box.Size().X) * float64(canvas.Rect.Dx())
		y := float64((box.Max.Y-d.position.Y)/box.Size().Y) * float64(canvas.Rect.Dy())
		mask := masks[d.marker]
		target := mask.Rect.Add(image.Pt(int(x)-maskRadius, int(y)-maskRadius))
		imagedraw.DrawMask(canvas, target, image.NewUniform(d.colour), image.Point{}, mask, image.Point{}, imagedraw.Over)
	}
	return canvas
}

// newMarkerMask returns a marker's alpha mask, which extends maskRadius pixels from its central pixel.
func newMarkerMask(shape figure.Marker, maskRadius int, radius float64) *image.Alpha {
	side := 2*maskRadius + 1
	rasterizer := vector.NewRasterizer(side, side)
	mask := image.NewAlpha(image.Rect(0, 0, side, side))
	for i, corner := range buildMarkerOutline(shape, vg.Point{}, vg.Length(radius)) {
		x, y := float32(side)/2+float32(corner.X), float32(side)/2-float32(corner.Y)
		if i == 0 {
			rasterizer.MoveTo(x, y)
		}
		rasterizer.LineTo(x, y)
	}
	rasterizer.ClosePath()
	rasterizer.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	return mask
}
