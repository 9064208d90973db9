package plot

import (
	"image/color"
	"strings"
	"unicode"

	"github.com/go-text/typesetting/segmenter"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The font sizes, in points, and the line spacing as a multiple of the font size.
const (
	headingSize, titleSize, labelSize, smallSize = 11, 8.5, 8, 7
	lineSpacing                                  = 1.2
)

// Grey levels.
const darkGrey, mediumGrey, lightGrey = 0x22, 0x55, 0xdd

func newFont(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func newTextStyle(size vg.Length, level uint8, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: color.Gray{Y: level}, Font: newFont(size), XAlign: x, YAlign: y, Handler: textHandler}
}

func newGreyStroke(level uint8, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: color.Gray{Y: level}, Width: width}
}

// replaceUnprintable replaces each non-graphic character with a space, because XML cannot hold it and fonts cannot draw it.
func replaceUnprintable(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s)
}

// truncateText returns s if it fits width at the font size, and otherwise its longest prefix that fits with "…" appended.
func truncateText(s string, size, width vg.Length) string {
	measure := newTextStyle(size, darkGrey, text.XLeft, text.YTop)
	s = replaceUnprintable(s)
	if measure.Width(s) <= width {
		return s
	}
	runes := []rune(s)
	runes = runes[:min(len(runes), int(4*width/size))] // Assume that a character is at least size/4 wide.
	for len(runes) > 0 && measure.Width(string(runes)+"…") > width {
		runes = runes[:len(runes)-1]
	}
	return string(runes) + "…"
}

// paragraph is a text broken into lines.
type paragraph struct {
	lines       []string
	style       text.Style
	isTruncated bool
}

// wrapText breaks s at spaces into at most maxLines lines that fit width, and truncates the last. Centred text breaks
// after commas where possible. A word that is wider than width breaks between characters.
func wrapText(s string, style text.Style, width vg.Length, maxLines int) paragraph {
	p := paragraph{style: style}
	for phrase := range strings.SplitAfterSeq(replaceUnprintable(s), ", ") {
		words := strings.Fields(phrase)
		if joined := strings.Join(words, " "); joined != "" && style.XAlign == text.XCenter && style.Width(joined) <= width {
			words = []string{joined}
		}
		for _, word := range words {
			if last := len(p.lines) - 1; last >= 0 && (last == maxLines-1 || style.Width(p.lines[last]+" "+word) <= width) {
				p.lines[last] += " " + word
			} else {
				p.lines = append(p.lines, breakWord(word, style, width, maxLines-len(p.lines))...)
			}
		}
	}
	for i, line := range p.lines {
		if style.XAlign == text.XCenter { // In a title, the line break replaces the comma.
			line = strings.TrimSuffix(line, ",")
		}
		p.lines[i] = truncateText(line, style.Font.Size, width)
		p.isTruncated = p.isTruncated || p.lines[i] != line
	}
	return p
}

// breakWord splits word between grapheme clusters into at most maxLines lines, of which all but the last fit width.
func breakWord(word string, style text.Style, width vg.Length, maxLines int) []string {
	var clusters segmenter.Segmenter
	clusters.Init([]rune(word))
	lines := []string{""}
	for iterator := clusters.GraphemeIterator(); iterator.Next(); {
		cluster := string(iterator.Grapheme().Text)
		if line := lines[len(lines)-1]; len(lines) < maxLines && line != "" && style.Width(line+cluster) > width {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += cluster
	}
	return lines
}

func (p paragraph) height() vg.Length {
	return vg.Length(len(p.lines)) * lineSpacing * p.style.Font.Size
}

// draw draws the paragraph's lines downwards from position.
func (p paragraph) draw(c draw.Canvas, position vg.Point) {
	for _, line := range p.lines {
		c.FillText(p.style, position, line)
		position.Y -= lineSpacing * p.style.Font.Size
	}
}
