package figure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/report"
)

const (
	// maxParamPanels bounds the parameters in one figure.
	maxParamPanels = 15
	// maxFallbackScores bounds the custom scores that are plotted for a method that lacks the objective's score.
	maxFallbackScores = 3
	// The labels of an axis's categories share axisRunes, and each is truncated to its share or to minTickRunes.
	axisRunes, minTickRunes = 40, 6
)

// listVaryingParams returns the displayed parameters that have several values among the group's candidates. A missing
// value counts as one, unless it follows from a missing input or guide.
func (g group) listVaryingParams() (names []string) {
	isChecked := map[string]bool{}
	for _, c := range g.candidates {
		for _, name := range c.trials[0].DisplayedParams {
			isDifferent := func(other candidate) bool {
				_, hasParam := other.trials[0].Hyperparameters[name]
				return (hasParam || !isNestedDetail(name)) && other.formatParam(name) != c.formatParam(name)
			}
			if !isChecked[name] && slices.ContainsFunc(g.candidates, isDifferent) {
				names = append(names, name)
			}
			isChecked[name] = true
		}
	}
	return names
}

// isNestedDetail reports whether a parameter belongs to an input or a guide, and is not the model of the outermost one.
func isNestedDetail(name string) bool {
	prefix, rest, _ := strings.Cut(name, ".")
	return name == catalog.GuideWeightParam || slices.Contains(catalog.NestedKeys[:], prefix) && rest != "model"
}

// formatParam returns the text of a parameter's value, or "none" if the candidate lacks the parameter.
func (c candidate) formatParam(name string) string {
	value, exists := c.trials[0].Hyperparameters[name]
	if !exists {
		return "none"
	}
	return report.FormatParam(value)
}

// buildParamFigures plots the objective's score against each varying parameter of each group. It omits a built-in method
// that varies only in α and ε, which have their own figures.
func (b *builder) buildParamFigures() (figures []Figure) {
	for _, g := range b.groups {
		names := g.listVaryingParams()
		hasOtherParam := slices.ContainsFunc(names, func(name string) bool { return name != "alpha" && name != "epsilon" })
		if len(names) == 0 || !g.representative.Command && !hasOtherParam {
			continue
		}
		scores := []string{b.results.GetObjective().Score}
		if _, hasScore := g.representative.Scores(b.getSweepSplit())[scores[0]]; !hasScore {
			scores = g.representative.ListCustomScores(b.getSweepSplit())
		}
		for _, score := range scores[:min(len(scores), maxFallbackScores)] {
			if f := b.buildParamFigure(g, names, score); len(f.Panels) > 0 {
				figures = append(figures, f)
			}
		}
	}
	return figures
}

// buildParamFigure returns a figure with a panel for each of paramNames, or without panels unless two candidates have score.
func (b *builder) buildParamFigure(g group, paramNames []string, score string) Figure {
	name := g.representative.formatWithLatent(g.representative.formatMethod())
	f := Figure{ID: formatFigureID("parameters", name, score), Section: SweepSection, Title: name + ": " + score + " against each parameter"}
	var points []candidatePoint
	for _, c := range g.candidates {
		if y := b.getMeanScore(c, score); !isNaN(y) {
			points = append(points, candidatePoint{candidate: c, y: y})
		}
	}
	if len(points) < 2 {
		return f
	}
	_, ys := splitCoordinates(points)
	for _, paramName := range paramNames[:min(len(paramNames), maxParamPanels)] {
		p := Panel{Title: paramName, X: assignParamCoordinates(points, paramName)}
		p.addCandidates(LegendEntry{Label: g.representative.formatMethod(), Colour: defaultBlue}, points)
		var bounds Floats
		p.Y, bounds = b.fitScoreAxis(score, ys)
		f.addBounds(&p, nil, bounds)
		f.Panels = append(f.Panels, p)
	}
	f.ColumnCount = chooseColumnCount(len(f.Panels))
	f.Caption = f.describeMarkers()
	if len(paramNames) > 1 {
		f.Caption += " Every panel has all candidates, so the other parameters vary too."
	}
	if dependsOnInputSpace(score) && len(partitionPoints(points, func(t trial) string { return t.GetInputKey() })) > 1 {
		f.Caption += " The candidates have different inputs, so their scores are in different spaces and not comparable."
	}
	if len(paramNames) > maxParamPanels {
		f.Caption += fmt.Sprintf(" Only the first %d of %d parameters are drawn.", maxParamPanels, len(paramNames))
	}
	return f
}

// assignParamCoordinates sets the x of each point to its value of a parameter, and returns their axis. Unless all values are
// numbers, x is the index of the value among the axis's categories.
func assignParamCoordinates(points []candidatePoint, name string) Axis {
	isNumeric := true
	for i, point := range points {
		value, isNumber := param.ToFloat(point.trials[0].Hyperparameters[name])
		points[i].x = float32(value)
		isNumeric = isNumeric && isNumber && isFinite(float64(points[i].x))
	}
	if isNumeric {
		xs, _ := splitCoordinates(points)
		return fitAxis(name, scoreLogRatio, xs)
	}
	var categories, labels []string
	for i, point := range points {
		text := point.formatParam(name)
		if !slices.Contains(categories, text) {
			categories = append(categories, text)
		}
		points[i].x = float32(slices.Index(categories, text))
	}
	for _, text := range categories {
		labels = append(labels, truncateMiddle(text, max(minTickRunes, axisRunes/len(categories))))
	}
	return newCategoryAxis(name, labels)
}

// truncateMiddle shortens text to maxRunes. It keeps both ends, since paths and lists often differ only at one.
func truncateMiddle(text string, maxRunes int) string {
	runes := []rune(text)
	if len(runes) <= maxRunes {
		return text
	}
	headLength := (maxRunes - 1) / 2
	return string(runes[:headLength]) + "…" + string(runes[len(runes)-(maxRunes-1-headLength):])
}
