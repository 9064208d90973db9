package plot

import (
	"bytes"
	"image/png"
	"strings"
	"testing"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/report/figure"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// useTestFonts replaces the machine's fonts by DejaVu Sans, which has Arabic but no Chinese, until the test ends.
func useTestFonts(t *testing.T) {
	original := textHandler
	t.Cleanup(func() { textHandler = original })
	textHandler.shaper = &shaper{addFonts: func(fonts *fontscan.FontMap) {
		require.NoError(t, fonts.AddFont(bytes.NewReader(dejavusans.TTF), "dejavu", ""))
	}}
}

func newLegendReport(label string) *figure.Report {
	return newReport(0, figure.Figure{
		Panels: []figure.Panel{{MissingReason: "not run"}}, Legend: []figure.LegendEntry{{Label: label, Colour: red, Marker: figure.Circle}},
	})
}

// The expected glyphs are Unicode's presentation forms: final U+062A, medial U+064A and initial U+0628, from left to right.
func TestShaper_JoinsAndReordersArabic(t *testing.T) {
	useTestFonts(t)
	textHandler.shaper.loadFonts()
	runs := textHandler.shaper.shapeRuns([]rune("aبيت"))
	require.Len(t, runs, 2)
	var expected, actual []font.GID
	for i, r := range []rune{0xFE96, 0xFEF4, 0xFE91} {
		glyph, _ := runs[1].Face.NominalGlyph(r)
		expected, actual = append(expected, glyph), append(actual, runs[1].Glyphs[i].GlyphID)
	}
	assert.Equal(t, expected, actual)
}

// A number continues the right-to-left text before it, so it is drawn on that text's left.
func TestShaper_OrdersNestedDirections(t *testing.T) {
	useTestFonts(t)
	textHandler.shaper.loadFonts()
	runes := []rune("T بيت 42 cell")
	var texts []string
	for _, run := range textHandler.shaper.shapeRuns(runes) {
		texts = append(texts, string(runes[run.Runes.Offset:][:run.Runes.Count]))
	}
	assert.Equal(t, []string{"T", "42", "بيت", "cell"}, strings.Fields(strings.Join(texts, " ")))
}

// The labels of a pair have the same width, so only their glyphs can make the files differ.
func TestRenderFiles_DistinguishesLabelsInEveryScript(t *testing.T) {
	useTestFonts(t)
	for _, labels := range [][2]string{{"بيت", "بنت"}, {"丁", "丂"}, {"क", "ख"}} {
		first := Must(RenderFiles(t.Context(), newLegendReport(labels[0]), 0))
		second := Must(RenderFiles(t.Context(), newLegendReport(labels[1]), 0))
		for _, name := range []string{"f.png", "f.pdf"} {
			assert.False(t, bytes.Equal(first[name], second[name]), "%s of %q", name, labels)
		}
		assert.Contains(t, string(first["f.svg"]), ">"+labels[0]+"</text>")
	}
}

// An accent that is a separate character makes Latin text need shaping.
func TestShapingHandler_PlacesTextLikeThePlainHandler(t *testing.T) {
	useTestFonts(t)
	render := func(label string) [2]int {
		picture := Must(png.Decode(bytes.NewReader(Must(RenderFiles(t.Context(), newLegendReport(label), 0))["f.png"])))
		box := findColourBounds(picture, "#000000")
		return [2]int{box.Max.X, box.Max.Y}
	}
	const precomposed, decomposed = "Hypothèse, hypothèse", "Hypothe\u0300se, hypothe\u0300se"
	require.True(t, needsShaping(decomposed))
	require.False(t, needsShaping(precomposed))
	expected, actual := render(precomposed), render(decomposed)
	assert.InDeltaSlice(t, expected[:], actual[:], 2, "the bottom right corner of the label, in pixels")
}

func TestDescribeMissingGlyphs_NamesTheCharacter(t *testing.T) {
	useTestFonts(t)
	assert.Empty(t, DescribeMissingGlyphs(newLegendReport("α بيت")))
	assert.Contains(t, DescribeMissingGlyphs(newLegendReport("T 細胞")), `'細' of "T 細胞", so PDF and PNG files show it as [U+7D30]`)
}
