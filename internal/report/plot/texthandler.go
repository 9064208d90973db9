package plot

import (
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// textHandler measures and draws all text. Like gonum's font cache it is shared, because loading fonts is slow.
var textHandler = shapingHandler{plot.DefaultTextHandler, &shaper{addFonts: addSystemFonts}}

// shapingHandler is a text.Handler for one line in any script. It leaves text that needs no shaping to the embedded Handler.
type shapingHandler struct {
	text.Handler
	shaper *shaper
}

// Box implements text.Handler.
func (h shapingHandler) Box(line string, f font.Font) (width, height, depth vg.Length) {
	width, height, depth = h.Handler.Box(line, f)
	if needsShaping(line) {
		_, width = h.shaper.shape(line, f.Size)
	}
	return width, height, depth
}

// Draw implements text.Handler. Shaped text becomes outlines, except in an SVG, whose viewer has its own fonts and shaper.
func (h shapingHandler) Draw(c vg.Canvas, line string, style text.Style, position vg.Point) {
	if !needsShaping(line) {
		h.Handler.Draw(c, line, style, position)
		return
	}
	outlines, width := h.shaper.shape(line, style.Font.Size)
	// This is the start of the baseline as text.Plain places it.
	baseline := style.Height(line)*vg.Length(style.YAlign) - style.FontExtents().Ascent + style.Font.Size
	c.SetColor(style.Color)
	c.Push()
	defer c.Pop()
	c.Translate(position)
	c.Rotate(style.Rotation)
	c.Translate(vg.Point{X: vg.Length(style.XAlign) * width, Y: baseline})
	if isSVG(c) {
		c.FillString(h.Cache().Lookup(style.Font, style.Font.Size), vg.Point{}, line)
	} else if len(outlines) > 0 {
		c.Fill(outlines)
	}
}

func isSVG(c vg.Canvas) bool {
	switch c := c.(type) {
	case *draw.Canvas:
		return isSVG(c.Canvas)
	case draw.Canvas:
		return isSVG(c.Canvas)
	case *vgsvg.Canvas:
		return true
	}
	return false
}

// needsShaping reports whether line has a character that the embedded font lacks, a combining mark, or right-to-left text.
func needsShaping(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool {
		if r <= unicode.MaxASCII {
			return false
		}
		face := plot.DefaultTextHandler.Cache().Lookup(newFont(labelSize), labelSize)
		glyph, err := face.Face.GlyphIndex(nil, r)
		return err != nil || glyph == 0 || unicode.In(r, unicode.Hebrew, unicode.Mark)
	})
}
