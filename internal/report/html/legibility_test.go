package html

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/internal/testutil/browser"
)

// countOverlaps returns the number of pairs of distinct elements that match the two selectors, and whose boxes overlap.
func countOverlaps(tab *browser.Tab, firstSelector, secondSelector string) int {
	return browser.Eval[int](tab, fmt.Sprintf(`d3.cross(document.querySelectorAll(%q), document.querySelectorAll(%q)).filter(pair => {
		const [a, b] = pair.map(element => element.getBoundingClientRect());
		return pair[0] !== pair[1] && a.left < b.right && b.left < a.right && a.top < b.bottom - 0.1 && b.top < a.bottom - 0.1;
	}).length`, firstSelector, secondSelector))
}

// Seen from the negative y axis, the three points are at the centre of the panel, and row 1 is in front.
func TestRenderReport_NamesTheFrontPointAtTheFilesAngle(t *testing.T) {
	report := newThreeRowReport()
	report.Figures[1].Panels[0].Points = &figure.Points{X: figure.Floats{0, 0.01, 0}, Y: figure.Floats{1, -1, 0}, Z: make(figure.Floats, 3)}
	report.Figures[2].Panels[0].Points = &figure.Points{X: figure.Floats{1, 0}, Y: figure.Floats{0, 0}, Z: figure.Floats{0, 1}}
	report.Figures[2].Panels[0].Z = report.Figures[1].Panels[0].Z
	tab := openReport(t, newHalfDoneStatus(), report, 1000)
	for _, xFraction := range []float64{0.5, 0.49} { // On the points, and beside them.
		tab.Hover(tab.ScrollToPoint(spaceSelector, xFraction, 0.5))
		assert.Contains(t, tab.Text(".tooltip"), "cell-b")
	}
	// A unit is 0.9/√3/4 = 0.13 of the panel. The x axis points right, and the z axis up.
	for id, fractions := range map[string][2]float64{"cell-a": {0.63, 0.5}, "cell-b": {0.5, 0.37}} {
		tab.Hover(tab.ScrollToPoint("#figure-sample .plot", fractions[0], fractions[1]))
		assert.Contains(t, tab.Text(".tooltip"), id)
	}
	// A drag over the whole width is half a rotation.
	tab.Drag(tab.ScrollToPoint(spaceSelector, 0.5, 0.5), tab.ScrollToPoint(spaceSelector, 0.25, 0.5))
	assert.Equal(t, "--view -45,0", tab.Text("#figure-space .plot-status"))
	assert.Equal(t, 3, tab.Count(".tools"))
	assert.Zero(t, countOverlaps(tab, ".tools", ".plot canvas, h3, h4"), "buttons over a plot or a title")
}

func TestRenderReport_IsLegibleInANarrowWindow(t *testing.T) {
	report := newThreeRowReport()
	collapsed := figure.Axis{Min: -0.12345699, Max: -0.12345561}
	for _, f := range report.Figures[:2] {
		f.Panels[0].X, f.Panels[0].Y = collapsed, collapsed
	}
	report.Figures[0].Legend = slices.Repeat([]figure.LegendEntry{{Label: "a class with a long name", Colour: red}}, 40)
	status := newSubmittedStatus("latent: [2, 3, 4, 5, 6]\nmethods: [{model: irae, metric: invden, alpha: [1, 2, 3, 4], epsilon: [1, 2, 3]}]")
	finishJob(status, status.Plan.Trials[0].Job, 1, map[string]float64{"validation.acc5": 70, "test.acc5": 71})
	tab := openReport(t, status, report, 360)

	t.Run("the table says that it is cut, and keeps its method column", func(t *testing.T) {
		assert.Equal(t, "Scroll the table down for more rows, and sideways for more columns.", tab.Text("#results .overflow-hint"))
		assert.InDelta(t, 0, browser.Eval[float64](tab, `{
			const scroller = document.querySelector(".scroller");
			scroller.scrollLeft = 300;
			scroller.querySelector("td.method").getBoundingClientRect().x - scroller.getBoundingClientRect().x }`), 2)
	})

	t.Run("a cut legend can be expanded", func(t *testing.T) {
		assert.Equal(t, "Show all 40 entries of the legend", tab.Text(".legend-expander:not([hidden])"))
		tab.Click("#figure-plane .legend-expander")
		assert.True(t, browser.Eval[bool](tab, `(e => e.scrollHeight <= e.clientHeight)(document.querySelector("#figure-plane .legend"))`))
	})

	t.Run("tick labels of a collapsed model are distinct and apart", func(t *testing.T) {
		for _, id := range []string{"plane", "space"} {
			tab.ScrollToPoint("#figure-"+id+" .plot", 0, 0)
			selector := "#figure-" + id + " .plot text:not(.label)"
			assert.GreaterOrEqual(t, tab.Count(selector), 3)
			assert.Zero(t, countOverlaps(tab, selector, selector))
			assert.Regexp(t, `0\.12345[67]`, tab.Text(selector))
		}
	})

	t.Run("the text of every state has WCAG's minimum contrast", func(t *testing.T) {
		for _, state := range []string{"pending", "running", "pruned", "cancelled", "diverged", "failed"} {
			assert.GreaterOrEqual(t, browser.Eval[float64](tab, fmt.Sprintf(`{
				const note = document.querySelector(".gaps div"), context = new OffscreenCanvas(1, 1).getContext("2d");
				note.dataset.state = %q;
				const measureLuminance = colour => {
					context.fillStyle = colour;
					context.fillRect(0, 0, 1, 1);
					const [r, g, b] = Array.from(context.getImageData(0, 0, 1, 1).data, level => ((level / 255 + 0.055) / 1.055) ** 2.4);
					return 0.2126 * r + 0.7152 * g + 0.0722 * b;
				};
				const style = getComputedStyle(note);
				(measureLuminance(style.getPropertyValue("--winner")) + 0.05) / (measureLuminance(style.color) + 0.05) }`, state)), 4.5, state)
		}
	})
}
