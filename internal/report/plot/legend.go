package plot

import (
	"fmt"
	"image"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/isosweep/isosweep/internal/report/figure"
)

// Lengths in points. symbolWidth is the space for an entry's marker or line.
const symbolWidth, legendRowHeight, maxLabelWidth = 18, 11, 220

// maxLabelLines is the number of lines at which an entry's label is truncated.
const maxLabelLines = 5

// legend is a table of entries, filled row by row. labels is parallel to entries.
type legend struct {
	entries      []figure.LegendEntry
	labels       []paragraph
	columnWidths []vg.Length
}

// newLegend lays out the entries in as few rows as fit width. A long label is wrapped.
func newLegend(entries []figure.LegendEntry, width vg.Length) legend {
	l := legend{entries: entries}
	style := newTextStyle(labelSize, darkGrey, text.XLeft, text.YCenter)
	labelWidth := min(maxLabelWidth, width-symbolWidth-gap)
	var labelWidths []vg.Length
	for i, entry := range entries {
		label := wrapText(entry.Label, style, labelWidth, maxLabelLines)
		if label.isTruncated { // The number distinguishes labels that differ only in the omitted part.
			label = wrapText(fmt.Sprintf("(%d) %s", i+1, entry.Label), style, labelWidth, maxLabelLines)
		}
		l.labels = append(l.labels, label)
		labelWidths = append(labelWidths, style.Width(strings.Join(label.lines, "\n")))
	}
	for rowCount := 1; rowCount <= len(entries) && (rowCount == 1 || l.width() > width); rowCount++ {
		l.columnWidths = make([]vg.Length, (len(entries)+rowCount-1)/rowCount)
		for i := range entries {
			column := i % len(l.columnWidths)
			l.columnWidths[column] = max(l.columnWidths[column], symbolWidth+labelWidths[i]+gap)
		}
	}
	return l
}

// getRowHeight returns the height of the row whose first entry is at index start.
func (l legend) getRowHeight(start int) vg.Length {
	height := vg.Length(legendRowHeight)
	for _, label := range l.labels[start:min(start+len(l.columnWidths), len(l.labels))] {
		height = max(height, label.height()+legendRowHeight-lineSpacing*labelSize)
	}
	return height
}

func (l legend) width() (sum vg.Length) {
	for _, w := range l.columnWidths {
		sum += w
	}
	return sum
}

func (l legend) height() vg.Length {
	if len(l.entries) == 0 {
		return 0
	}
	height := vg.Length(gap / 2)
	for start := 0; start < len(l.entries); start += len(l.columnWidths) {
		height += l.getRowHeight(start)
	}
	return height
}

// draw draws the legend with the middle of its upper edge at topCentre.
func (l legend) draw(c draw.Canvas, topCentre vg.Point) {
	var position vg.Point
	rowTop := topCentre.Y
	for i, entry := range l.entries {
		if i%len(l.columnWidths) == 0 {
			position = vg.Point{X: topCentre.X - (l.width()-gap)/2, Y: rowTop - legendRowHeight/2.0}
			rowTop -= l.getRowHeight(i)
		}
		if entry.Marker != "" {
			c.FillPolygon(entry.Colour.NRGBA(), buildMarkerOutline(entry.Marker, vg.Point{X: position.X + symbolWidth - 7, Y: position.Y}, 3))
		} else {
			c.StrokeLine2(newLineStyle(entry.Colour, entry.Dashed), position.X, position.Y, position.X+symbolWidth-4, position.Y)
		}
		l.labels[i].draw(c, vg.Point{X: position.X + symbolWidth, Y: position.Y})
		position.X += l.columnWidths[i%len(l.columnWidths)]
	}
}

// drawColourBar draws a vertical colour bar whose bottom left is at corner, with its ticks and label on its right.
func drawColourBar(c draw.Canvas, scale *figure.ColourScale, corner vg.Point, height vg.Length) {
	const width, pixelColumns, pixelRows = 8, 16, 256
	ramp := image.NewNRGBA(image.Rect(0, 0, pixelColumns, pixelRows))
	for i := range pixelColumns * pixelRows {
		column, row := i%pixelColumns, i/pixelColumns
		ramp.SetNRGBA(column, row, scale.GetColour(scale.Max-(float64(row)+0.5)/pixelRows*(scale.Max-scale.Min)))
	}
	box := vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: width, Y: height})}
	c.DrawImage(box, ramp)
	c.StrokeLines(newGreyStroke(mediumGrey, 0.5), listCorners(box))
	var maxTickWidth vg.Length
	tickStyle := newTextStyle(smallSize, darkGrey, text.XLeft, text.YCenter)
	locate := func(t plot.Tick) vg.Point {
		return vg.Point{Y: corner.Y + height*vg.Length((t.Value-scale.Min)/(scale.Max-scale.Min))}
	}
	for _, t := range thinTicks(chooseLinearTicks(scale.Min, scale.Max), tickStyle, locate) {
		y := locate(t).Y
		c.StrokeLine2(newGreyStroke(mediumGrey, 0.5), box.Max.X, y, box.Max.X+2, y)
		c.FillText(tickStyle, vg.Point{X: box.Max.X + 4, Y: y}, t.Label)
		maxTickWidth = max(maxTickWidth, tickStyle.Width(t.Label))
	}
	labelStyle := newTextStyle(labelSize, darkGrey, text.XCenter, text.YTop)
	labelStyle.Rotation = math.Pi / 2
	label := truncateText(scale.Label, labelSize, height+2*gap)
	c.FillText(labelStyle, vg.Point{X: box.Max.X + maxTickWidth + 7, Y: corner.Y + height/2}, label)
}
