package plot

import (
	"cmp"
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// Lengths in points.
const (
	// A panel's data area is a square of panelSide. In a figure of at most two panels it is wideSide wide.
	panelSide, wideSide = 140, 200
	// gap separates panels from each other and from the page's edge, and titleGap a panel from its subtitle.
	gap, titleGap = 12, 3
	// colourBarWidth includes the bar's ticks and label.
	colourBarWidth = 60
	// minTickSpacing is the minimum width for each explicit tick on a wide panel's x axis.
	minTickSpacing = 32
	// minPanelSide is the width of a data area below which a page of a given width gets fewer columns.
	minPanelSide = 75
)

// The range of the width that RenderFiles accepts.
const (
	MinWidth = 60 * vg.Millimeter
	MaxWidth = 500 * vg.Millimeter
)

// pageLayout is a figure laid out on a page. The data areas of all its panels have the same size.
type pageLayout struct {
	report *figure.Report
	figure figure.Figure
	dpi    int
	panels []*panel
	// dataSize is the size of a panel's data area. axisMargins is the space left of and below that area, and titleHeight above.
	dataSize, axisMargins vg.Point
	titleHeight           vg.Length
	legend                legend
	heading, caption      paragraph
	size                  vg.Point
}

// newPageLayout lays out f on a page that is width wide, or as wide as its panels need if width is 0.
func newPageLayout(report *figure.Report, f figure.Figure, dpi int, width vg.Length) (*pageLayout, error) {
	page := &pageLayout{report: report, figure: f, dpi: dpi, dataSize: vg.Point{X: panelSide, Y: panelSide}}
	if len(f.Panels) <= 2 {
		page.dataSize = vg.Point{X: wideSide, Y: wideSide}
		if first := f.Panels[0]; !first.EqualScales && first.Images == nil {
			page.dataSize = vg.Point{X: max(wideSide, minTickSpacing*vg.Length(len(first.X.Ticks))), Y: panelSide}
		}
	}
	if err := page.layOutPanels(); err != nil {
		return nil, err
	}
	if width > 0 {
		if err := page.fitWidth(width); err != nil {
			return nil, err
		}
	}
	page.size.X = cmp.Or(width, page.getFixedWidth()+vg.Length(f.ColumnCount)*page.getCellSize().X)
	page.legend = newLegend(f.Legend, page.size.X-2*gap)
	page.heading = wrapText(f.Title, newTextStyle(headingSize, darkGrey, text.XLeft, text.YTop), page.size.X-2*gap, 2)
	page.caption = wrapText(f.Caption, newTextStyle(smallSize, mediumGrey, text.XLeft, text.YTop), page.size.X-2*gap, 10)
	rowCount := (len(f.Panels) + page.figure.ColumnCount - 1) / page.figure.ColumnCount
	cellHeight := page.getCellSize().Y
	page.size.Y = gap + 1.5*page.heading.height() + vg.Length(rowCount)*cellHeight + page.legend.height() + page.caption.height() + gap/2
	return page, nil
}

// layOutPanels sets panels, titleHeight and axisMargins for the current dataSize.
func (l *pageLayout) layOutPanels() error {
	l.panels, l.titleHeight, l.axisMargins = nil, 0, vg.Point{}
	for _, view := range l.figure.Panels {
		p, err := l.newPanel(view)
		if err != nil {
			return err
		}
		margins := p.measureAxisMargins()
		l.panels = append(l.panels, p)
		l.titleHeight = max(l.titleHeight, p.title.height()+p.subtitle.height()+titleGap)
		l.axisMargins = vg.Point{X: max(l.axisMargins.X, margins.X), Y: max(l.axisMargins.Y, margins.Y)}
	}
	return nil
}

// fitWidth sets the column count and dataSize so that the panels fill a page of the given width. Fonts keep their size.
func (l *pageLayout) fitWidth(width vg.Length) error {
	computeSide := func(columnCount int) vg.Length {
		return max((width-l.getFixedWidth())/vg.Length(columnCount)-l.axisMargins.X-gap, gap)
	}
	columnCount := l.figure.ColumnCount
	for columnCount > 1 && computeSide(columnCount) < minPanelSide {
		columnCount--
	}
	rowCount := (len(l.panels) + columnCount - 1) / columnCount
	if columnCount < l.figure.ColumnCount {
		l.figure.ColumnCount = (len(l.panels) + rowCount - 1) / rowCount
	}
	aspectRatio := l.dataSize.Y / l.dataSize.X
	for range 2 { // Iterate, because the margins depend on the ticks, which depend on dataSize.
		side := computeSide(l.figure.ColumnCount)
		l.dataSize = vg.Point{X: side, Y: max(aspectRatio*side, min(side, minPanelSide))}
		if err := l.layOutPanels(); err != nil {
			return err
		}
	}
	return nil
}

// getFixedWidth returns the part of the page's width that is not in a panel's cell.
func (l *pageLayout) getFixedWidth() vg.Length {
	if l.figure.Scale != nil {
		return gap + colourBarWidth
	}
	return gap
}

// getCellSize returns the size of a panel including its titles, axes and gap.
func (l *pageLayout) getCellSize() vg.Point {
	return vg.Point{X: l.axisMargins.X + l.dataSize.X + gap, Y: l.titleHeight + l.dataSize.Y + l.axisMargins.Y + gap}
}

func (l *pageLayout) draw(target vg.CanvasSizer) {
	c := draw.New(target)
	c.FillPolygon(color.White, listCorners(c.Rectangle))
	l.heading.draw(c, vg.Point{X: gap, Y: l.size.Y - gap})
	panelsTop := l.size.Y - gap - 1.5*l.heading.height() - l.titleHeight
	for i, p := range l.panels {
		corner := vg.Point{
			X: gap + l.axisMargins.X + vg.Length(i%l.figure.ColumnCount)*l.getCellSize().X,
			Y: panelsTop - l.dataSize.Y - vg.Length(i/l.figure.ColumnCount)*l.getCellSize().Y,
		}
		subtitleTop := corner.Add(vg.Point{X: l.dataSize.X / 2, Y: l.dataSize.Y + titleGap + p.subtitle.height()})
		p.subtitle.draw(c, subtitleTop)
		p.title.draw(c, subtitleTop.Add(vg.Point{Y: p.title.height()}))
		p.draw(draw.Canvas{Canvas: target, Min: corner, Max: corner.Add(l.dataSize)})
	}
	if l.figure.Scale != nil {
		drawColourBar(c, l.figure.Scale, vg.Point{X: l.size.X - colourBarWidth + 2, Y: panelsTop - l.dataSize.Y}, l.dataSize.Y)
	}
	l.legend.draw(c, vg.Point{X: l.size.X / 2, Y: gap/2 + l.caption.height() + l.legend.height()})
	l.caption.draw(c, vg.Point{X: gap, Y: gap/2 + l.caption.height()})
}

// listCorners returns a rectangle's closed outline: its four corners, and the first one again.
func listCorners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}, r.Min}
}
