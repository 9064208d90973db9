package plot

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/language"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// shapingSize is the font size at which text is shaped, so that its fixed-point positions have negligible rounding errors.
const shapingSize = 256

// shaper converts text to glyph outlines, from the embedded font or else from the fonts that addFonts supplies.
type shaper struct {
	addFonts func(*fontscan.FontMap)

	mu       sync.Mutex
	fonts    *fontscan.FontMap // It is nil until loadFonts is called.
	harfbuzz shaping.HarfbuzzShaper
}

// addSystemFonts adds the installed fonts, whose index the library keeps in the user's cache directory.
func addSystemFonts(fonts *fontscan.FontMap) {
	_ = fonts.UseSystemFonts("") // It fails on a machine without fonts, which DescribeMissingGlyphs reports.
}

// loadFonts sets s.fonts on its first call. The caller holds s.mu.
func (s *shaper) loadFonts() {
	if s.fonts != nil {
		return
	}
	const embeddedFamily = "embedded"
	s.fonts = fontscan.NewFontMap(log.New(io.Discard, "", 0))
	_ = s.fonts.AddFont(bytes.NewReader(liberationsansregular.TTF), embeddedFamily, embeddedFamily) // The font is valid.
	s.addFonts(s.fonts)
	s.fonts.SetQuery(fontscan.Query{Families: []string{embeddedFamily, fontscan.SansSerif}})
}

// hasOutline reports whether some font has an outline for r. The caller holds s.mu.
func (s *shaper) hasOutline(r rune) bool {
	s.loadFonts()
	s.fonts.SetScript(language.LookupScript(r))
	face := s.fonts.ResolveFace(r)
	glyph, exists := face.NominalGlyph(r)
	if !exists {
		return false
	}
	_, exists = face.GlyphDataOutline(glyph)
	return exists
}

// listMissingRunes returns the runes of line for which no font has an outline.
func (s *shaper) listMissingRunes(line string) []rune {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc([]rune(line), s.hasOutline)
}

// shape returns the outlines of line, with the start of its baseline at the origin, and its width. A rune that no font has
// is drawn as its code point, as in [U+7D30], so that different texts stay different.
func (s *shaper) shape(line string, size vg.Length) (outlines vg.Path, width vg.Length) {
	for _, r := range s.listMissingRunes(line) {
		line = strings.ReplaceAll(line, string(r), fmt.Sprintf("[%U]", r))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	toLength := func(v fixed.Int26_6) vg.Length { return vg.Length(v) / vg.Length(fixed.I(shapingSize)) * size }
	for _, run := range s.shapeRuns([]rune(line)) {
		for _, glyph := range run.Glyphs {
			outline, _ := run.Face.GlyphDataOutline(glyph.GlyphID)
			origin := vg.Point{X: width + toLength(glyph.XOffset), Y: toLength(glyph.YOffset)}
			appendOutline(&outlines, outline.Segments, origin, size/vg.Length(run.Face.Upem()))
			width += toLength(glyph.Advance)
		}
	}
	return outlines, width
}

// shapeRuns returns the runs of one font, script and direction in a left-to-right paragraph, from left to right.
func (s *shaper) shapeRuns(runes []rune) (runs []shaping.Output) {
	for _, bidiRun := range listVisualRuns(runes) {
		input := shaping.Input{Text: runes, RunStart: bidiRun.Start, RunEnd: bidiRun.End, Size: fixed.I(shapingSize)}
		if !bidiRun.IsLeftToRight() {
			input.Direction = di.DirectionRTL
		}
		parts := new(shaping.Segmenter).Split(input, s.fonts)
		if !bidiRun.IsLeftToRight() {
			slices.Reverse(parts)
		}
		for _, part := range parts {
			runs = append(runs, s.harfbuzz.Shape(part))
		}
	}
	return runs
}

// appendOutline appends a glyph's segments to path as lines and cubic curves. unit is the length of one font unit.
func appendOutline(path *vg.Path, segments []opentype.Segment, origin vg.Point, unit vg.Length) {
	for _, segment := range segments {
		var points [3]vg.Point
		for i, point := range segment.Args {
			points[i] = origin.Add(vg.Point{X: vg.Length(point.X), Y: vg.Length(point.Y)}.Scale(unit))
		}
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			path.Move(points[0])
		case opentype.SegmentOpLineTo:
			path.Line(points[0])
		case opentype.SegmentOpQuadTo:
			start, control, end := (*path)[len(*path)-1].Pos, points[0].Scale(2), points[1]
			path.CubeTo(start.Add(control).Scale(1.0/3), end.Add(control).Scale(1.0/3), end)
		case opentype.SegmentOpCubeTo:
			path.CubeTo(points[0], points[1], points[2])
		}
	}
}
