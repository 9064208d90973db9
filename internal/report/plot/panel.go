package plot

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// maxTitleLines is the number of lines at which a panel's title, or its subtitle, is truncated.
const maxTitleLines = 8

// panel is a figure.Panel that is ready to draw.
type panel struct {
	figure.Panel
	layout          *pageLayout
	title, subtitle paragraph
	// plot draws the axes of a two-dimensional panel, and is nil for any other.
	plot *plot.Plot
	// images is the decoded PNG of Images.
	images image.Image
	// rasterDots caches the rasterised points, which all formats share.
	rasterDots image.Image
}

func (l *pageLayout) newPanel(view figure.Panel) (p *panel, err error) {
	p = &panel{
		Panel: view, layout: l,
		title:    wrapText(view.Title, newTextStyle(titleSize, darkGrey, text.XCenter, text.YTop), l.dataSize.X+gap/2, maxTitleLines),
		subtitle: wrapText(view.Subtitle, newTextStyle(smallSize, mediumGrey, text.XCenter, text.YTop), l.dataSize.X+gap/2, maxTitleLines),
	}
	if view.MissingReason == "" && view.Z == nil {
		p.plot = plot.New()
		p.plot.BackgroundColor = nil
		frameSize := p.getFrameSize()
		configureAxis(&p.plot.X, view.X, l.dataSize.X)
		configureAxis(&p.plot.Y, view.Y, l.dataSize.Y)
		setTicks(&p.plot.X, view.X, vg.Point{X: frameSize.X})
		setTicks(&p.plot.Y, view.Y, vg.Point{Y: frameSize.Y})
	}
	if view.Images != nil {
		p.images, err = png.Decode(bytes.NewReader(view.Images.PNG))
	}
	return p, err
}

// getFrameSize returns the size of the frame of a two-dimensional panel, which equal scales can make smaller than its data area.
func (p *panel) getFrameSize() vg.Point {
	size := p.layout.dataSize
	if !p.EqualScales {
		return size
	}
	ranges := vg.Point{X: vg.Length(p.X.Max - p.X.Min), Y: vg.Length(p.Y.Max - p.Y.Min)}
	return ranges.Scale(min(size.X/ranges.X, size.Y/ranges.Y))
}

func configureAxis(a *plot.Axis, view figure.Axis, length vg.Length) {
	a.Min, a.Max = view.Min, view.Max
	a.Padding = 0
	a.Label.Padding = 2
	a.Label.Text = truncateText(view.Label, labelSize, length+gap)
	a.Label.TextStyle.Font = newFont(labelSize)
	a.LineStyle = draw.LineStyle{Color: color.Transparent} // The panel's frame replaces the axis line.
	a.Tick.LineStyle = newGreyStroke(mediumGrey, 0.5)
	a.Tick.Length = 2.5
	a.Tick.Label.Font = newFont(smallSize)
	a.Label.TextStyle.Handler, a.Tick.Label.Handler = textHandler, textHandler
	if view.IsLog {
		a.Scale = plot.LogScale{}
	}
}

// setTicks gives a, which spans the vector edge on the page, ticks whose labels do not overlap. It rotates the explicit
// labels of a horizontal axis before it omits any.
func setTicks(a *plot.Axis, view figure.Axis, edge vg.Point) {
	if view.Hidden {
		a.Tick.Marker = plot.ConstantTicks(nil)
		return
	}
	ticks := chooseTicks(view)
	locate := func(t plot.Tick) vg.Point { return edge.Scale(vg.Length(a.Norm(t.Value))) }
	if len(view.Ticks) > 0 && edge.X > 0 && len(thinTicks(ticks, a.Tick.Label, locate)) < len(ticks) {
		a.Tick.Label.Rotation, a.Tick.Label.XAlign, a.Tick.Label.YAlign = math.Pi/2, text.XRight, text.YCenter
	}
	a.Tick.Marker = plot.ConstantTicks(thinTicks(ticks, a.Tick.Label, locate))
}

// findPlotCanvas returns the canvas on which p.plot, with its axes, has box as its data area.
func (p *panel) findPlotCanvas(box draw.Canvas) draw.Canvas {
	c := box
	for range 4 { // Iterate, because the padding for the outermost tick labels depends slightly on the canvas.
		data := p.plot.DataCanvas(c)
		c.Min, c.Max = c.Min.Add(box.Min.Sub(data.Min)), c.Max.Add(box.Max.Sub(data.Max))
	}
	return c
}

// measureAxisMargins returns the space that the axes need to the left of the data (X) and below it (Y).
func (p *panel) measureAxisMargins() vg.Point {
	if p.Z != nil {
		var maxTickWidth vg.Length
		for _, tick := range chooseTicks(*p.Z) {
			maxTickWidth = max(maxTickWidth, newTextStyle(smallSize-1, darkGrey, text.XLeft, text.YTop).Width(tick.Label))
		}
		return vg.Point{X: max(2*gap, gap+maxTickWidth), Y: 1.5 * gap}
	}
	if p.plot == nil {
		return vg.Point{X: 2 * gap, Y: gap}
	}
	return p.findPlotCanvas(draw.Canvas{Max: p.layout.dataSize}).Min.Scale(-1)
}

// draw draws the panel's layers in box, and its axes outside it.
func (p *panel) draw(box draw.Canvas) {
	switch {
	case p.MissingReason != "":
		box.StrokeLines(newGreyStroke(lightGrey, 0.5), listCorners(box.Rectangle))
		reason := wrapText(p.MissingReason, newTextStyle(labelSize, mediumGrey, text.XCenter, text.YTop), box.Size().X-gap, 10)
		reason.draw(box, box.Center().Add(vg.Point{Y: reason.height() / 2}))
		return
	case p.Z != nil:
		p.draw3D(box)
		return
	}
	unused := box.Size().Sub(p.getFrameSize())
	box = draw.Crop(box, unused.X/2, -unused.X/2, unused.Y, 0)
	toX, toY := p.plot.Transforms(&box)
	toPage := func(x, y float32) vg.Point { return vg.Point{X: toX(float64(x)), Y: toY(float64(y))} }
	if p.images != nil {
		box.DrawImage(box.Rectangle, enlargeImage(p.images))
	}
	if p.HeatMap != nil {
		drawHeatMap(box, p.HeatMap, p.layout.figure.Scale)
	}
	if p.Points != nil {
		var dots []dot
		for _, i := range p.listDrawOrder() {
			if position := toPage(p.Points.X[i], p.Points.Y[i]); box.Contains(position) {
				dots = append(dots, p.newDot(i, position))
			}
		}
		p.drawDots(box, dots)
	}
	drawLines(box, p.Lines, toPage)
	box.StrokeLines(newGreyStroke(mediumGrey, 0.5), listCorners(box.Rectangle))
	p.plot.Draw(p.findPlotCanvas(box))
}
