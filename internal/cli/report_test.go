package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/internal/testutil"
)

func TestParseViewAngle_RequiresTwoAnglesInRange(t *testing.T) {
	assert.Equal(t, figure.ViewAngle{Azimuth: -45.5, Elevation: 90}, testutil.Must(parseViewAngle("-45.5, 90")))
	for _, text := range []string{"", "30", "30,91", "30,20,10", "NaN,0", "Inf,0", "left,up"} {
		_, err := parseViewAngle(text)
		assert.ErrorContains(t, err, "--view is", text)
	}
}

func TestParseFigureWidth_RequiresAUnitAndFigures(t *testing.T) {
	for text, expectedPoints := range map[string]float64{"": 0, "3.5in": 252, "254mm": 720, "25.4cm": 720, "240pt": 240, "60mm": 170.08} {
		width := testutil.Must(reportFlags{figureDirectory: "paper", figureWidth: text}.parseFigureWidth())
		assert.InDelta(t, expectedPoints, width.Points(), 0.01, text)
	}
	for _, text := range []string{"180", "10mm", "1000mm", "240px", "NaNmm", "wide"} {
		_, err := reportFlags{figureDirectory: "paper", figureWidth: text}.parseFigureWidth()
		assert.ErrorContains(t, err, "it must be from 60mm to 500mm", text)
	}
	_, err := reportFlags{figureWidth: "85mm"}.parseFigureWidth()
	assert.ErrorContains(t, err, "add --figures")
}
