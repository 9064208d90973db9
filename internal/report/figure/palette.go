package figure

import (
	"fmt"
	"image/color"
	"strconv"
)

// Colour has the form #rrggbb.
type Colour string

// NRGBA returns the colour, opaque.
func (c Colour) NRGBA() color.NRGBA {
	rgb, _ := strconv.ParseUint(string(c[1:]), 16, 24) // Every colour comes from this file.
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 255}
}

// Marker is the shape of a point.
type Marker string

// The markers. The first four are filled, and the others are two strokes: + and ×.
const (
	Circle   Marker = "circle"
	Triangle Marker = "triangle"
	Square   Marker = "square"
	Diamond  Marker = "diamond"
	Plus     Marker = "plus"
	Cross    Marker = "cross"
)

const (
	nearBlack   Colour = "#222222"
	grey        Colour = "#999999"
	darkGrey    Colour = "#666666"
	darkRed     Colour = "#b2182b"
	defaultBlue Colour = "#4477aa"
)

// MissingColour is the colour of a point without a value.
const MissingColour Colour = "#d5d5d5"

// colourCount is the number of distinct series colours, and styleCount the number of pairs of colour and marker.
const colourCount, styleCount = 10, 60

// getSeriesStyle returns the colour and marker of class or series i. The colours are Paul Tol's colour-blind-safe
// "muted" scheme and black. The marker changes every colourCount series.
func getSeriesStyle(i int) (Colour, Marker) {
	scheme := [colourCount]Colour{"#cc6677", "#332288", "#ddcc77", "#117733", "#88ccee", "#882255", "#44aa99", "#999933", "#aa4499", "#000000"}
	markers := []Marker{Circle, Triangle, Square, Diamond, Plus, Cross}
	return scheme[i%colourCount], markers[(i/colourCount)%len(markers)]
}

// getLineColour returns the colour of line i of n. More than colourCount lines take their colours from a sequential scale.
func getLineColour(i, n int) Colour {
	if n <= colourCount {
		colour, _ := getSeriesStyle(i)
		return colour
	}
	c := newSequentialScale("", 0, 1.1*float64(n-1)).GetColour(float64(i)) // The scale's end is too pale for a line.
	return Colour(fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B))
}

// newSequentialScale returns a scale in the colours of viridis.
func newSequentialScale(label string, low, high float64) *ColourScale {
	colours := []Colour{"#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"}
	return &ColourScale{label, low, high, colours}
}

// newDivergingScale returns a scale over ±maxMagnitude in the colours of ColorBrewer's RdBu, which is pale at 0.
func newDivergingScale(label string, maxMagnitude float64) *ColourScale {
	colours := []Colour{"#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", "#b2182b"}
	return &ColourScale{label, -maxMagnitude, maxMagnitude, colours}
}

// GetColour returns the colour of a value, which must not be NaN.
func (s *ColourScale) GetColour(value float64) color.NRGBA {
	position := min(max((value-s.Min)/(s.Max-s.Min), 0), 1) * float64(len(s.Colours)-1)
	i := min(int(position), len(s.Colours)-2)
	from, to := s.Colours[i].NRGBA(), s.Colours[i+1].NRGBA()
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (position-float64(i))*(float64(b)-float64(a)) + 0.5) }
	return color.NRGBA{R: mix(from.R, to.R), G: mix(from.G, to.G), B: mix(from.B, to.B), A: 255}
}
