package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/report"
)

// maxParetoPanels bounds the panels of one figure of Pareto fronts.
const maxParetoPanels = 15

func isDistortion(score string) bool { return score == "distortion" || score == "identity_distortion" }

// buildParetoFigures plots the objective's score against distortion, and against each constrained score. If it is itself a
// distortion, the dataset's default score replaces distortion.
func (b *builder) buildParetoFigures() (figures []Figure) {
	if b.results.SelectedOn == "" {
		return nil
	}
	objective := b.results.GetObjective()
	scores := objective.ListScores()[1:]
	mainScore := "distortion"
	if isDistortion(objective.Score) {
		mainScore = b.results.Dataset.SelectionScore()
	}
	scores = slices.DeleteFunc(scores, func(score string) bool { return score == mainScore })
	for _, score := range slices.Insert(scores, 0, mainScore) {
		if f := b.buildParetoFigure(score); len(f.Panels) > 0 {
			figures = append(figures, f)
		}
	}
	return figures
}

// collectComparablePoints returns the candidates that have both scores, in sets that share a latent size and, if a score is
// measured in the space of the input, an input. It omits a set with fewer than two finished candidates.
func (b *builder) collectComparablePoints(xScore, yScore string) (sets [][]candidatePoint) {
	setIndices := map[string]int{}
	for _, g := range b.groups {
		for _, c := range g.candidates {
			point := candidatePoint{c, b.getMeanScore(c, xScore), b.getMeanScore(c, yScore)}
			if isNaN(point.x) || isNaN(point.y) {
				continue
			}
			key := fmt.Sprint(c.trials[0].Latent)
			if dependsOnInputSpace(xScore, yScore) {
				key += c.trials[0].GetInputKey()
			}
			if _, exists := setIndices[key]; !exists {
				setIndices[key] = len(sets)
				sets = append(sets, nil)
			}
			sets[setIndices[key]] = append(sets[setIndices[key]], point)
		}
	}
	return slices.DeleteFunc(sets, func(points []candidatePoint) bool { return len(filterFinished(points)) < 2 })
}

func dependsOnInputSpace(scores ...string) bool {
	return slices.ContainsFunc(scores, func(score string) bool { return catalog.LookupScore(score).NeedsDecoder })
}

func filterFinished(points []candidatePoint) []candidatePoint {
	return slices.DeleteFunc(slices.Clone(points), candidatePoint.isPruned)
}

func (b *builder) buildParetoFigure(xScore string) Figure {
	objective := b.results.GetObjective()
	f := Figure{
		ID: formatFigureID("pareto", xScore), Section: ObjectiveSection,
		Title: fmt.Sprintf("Pareto front of %s against %s", objective.Score, xScore),
	}
	sets := b.collectComparablePoints(xScore, objective.Score)
	if len(sets) == 0 {
		return f
	}
	seriesByMethod := map[string]LegendEntry{}
	for _, points := range sets[:min(len(sets), maxParetoPanels)] {
		p := Panel{Title: formatParetoTitle(points[0].trials[0], dependsOnInputSpace(xScore, objective.Score))}
		for _, methodPoints := range partitionPoints(points, trial.formatMethod) {
			method := methodPoints[0].trials[0].formatMethod()
			if _, exists := seriesByMethod[method]; !exists {
				colour, _ := getSeriesStyle(len(seriesByMethod))
				seriesByMethod[method] = LegendEntry{Label: method, Class: NoClass, Colour: colour, Marker: Circle}
			}
			f.addLegendEntry(seriesByMethod[method])
			p.addCandidates(seriesByMethod[method], methodPoints)
		}
		b.addFronts(&f, &p, filterFinished(points), xScore)
		xs, ys := splitCoordinates(points)
		var xBounds, yBounds Floats
		p.X, xBounds = b.fitScoreAxis(xScore, xs)
		p.Y, yBounds = b.fitScoreAxis(objective.Score, ys)
		f.addBounds(&p, xBounds, yBounds)
		f.Panels = append(f.Panels, p)
	}
	// The lines follow the methods.
	slices.SortStableFunc(f.Legend, func(a, b LegendEntry) int { return cmp.Compare(b.Marker, a.Marker) })
	f.ColumnCount = chooseColumnCount(len(f.Panels))
	f.Caption = fmt.Sprintf("The objective is to %s. %s A grey line joins the candidates that no other beats in both scores, "+
		"whether or not they satisfy any constraints.", report.DescribeObjective(objective, b.results.SelectedOn), f.describeMarkers())
	if xScore == "distortion" || objective.Score == "distortion" {
		f.Caption += " Distortion is measured under each method's own metric, so each metric has its own front."
	}
	if len(sets) > maxParetoPanels {
		f.Caption += fmt.Sprintf(" Only the first %d of %d panels are drawn.", maxParetoPanels, len(sets))
	}
	return f
}

func formatParetoTitle(t trial, namesInput bool) string {
	var parts []string
	if !t.OmitsLatent {
		parts = append(parts, fmt.Sprint("m = ", t.Latent))
	}
	if namesInput && t.HasInput() {
		isOtherParam := func(name string) bool { return !strings.HasPrefix(name, catalog.InputKey+".") }
		inputParams := t.formatParams(slices.DeleteFunc(slices.Clone(t.DisplayedParams), isOtherParam))
		parts = append(parts, "in the space of "+strings.Join(inputParams, ", "))
	}
	return cmp.Or(strings.Join(parts, ", "), "All candidates")
}

// partitionPoints groups points by the getKey of their trials, in order of first appearance.
func partitionPoints(points []candidatePoint, getKey func(trial) string) (parts [][]candidatePoint) {
	partIndices := map[string]int{}
	for _, point := range points {
		key := getKey(point.trials[0])
		if _, exists := partIndices[key]; !exists {
			partIndices[key] = len(parts)
			parts = append(parts, nil)
		}
		parts[partIndices[key]] = append(parts[partIndices[key]], point)
	}
	return parts
}

// addFronts puts the Pareto front of points under the panel's markers. If a score is distortion, each metric has its own front.
func (b *builder) addFronts(f *Figure, p *Panel, points []candidatePoint, xScore string) {
	objective := b.results.GetObjective()
	xSign, ySign := getScoreSign(objective, xScore), getScoreSign(objective, objective.Score)
	getMetric := func(t trial) string {
		if xScore != "distortion" && objective.Score != "distortion" {
			return ""
		}
		return cmp.Or(t.Metric, "identity")
	}
	entry := LegendEntry{Label: "Pareto front", Class: NoClass, Colour: darkGrey}
	for _, metricPoints := range partitionPoints(points, getMetric) {
		line := Line{Label: entry.Label, Class: NoClass, Colour: entry.Colour}
		front := findParetoFront(metricPoints, xSign, ySign)
		line.X, line.Y = splitCoordinates(front)
		for _, point := range front {
			line.Vertices = append(line.Vertices, Vertex{Label: point.trials[0].formatTitle(), TrialIDs: point.listDoneIDs()})
		}
		p.Lines = slices.Insert(p.Lines, 0, line)
		f.addLegendEntry(entry)
	}
}

// findParetoFront returns the points that no other dominates, from the best x to the best y. Of equal points it keeps the
// first. A sign is 1 if higher values are better, -1 if lower ones are, and 0 if the coordinate does not matter.
func findParetoFront(points []candidatePoint, xSign, ySign float32) (front []candidatePoint) {
	sorted := slices.SortedStableFunc(slices.Values(points), func(a, b candidatePoint) int {
		return cmp.Or(cmp.Compare(xSign*b.x, xSign*a.x), cmp.Compare(ySign*b.y, ySign*a.y))
	})
	for _, point := range sorted {
		if len(front) == 0 || ySign*point.y > ySign*front[len(front)-1].y {
			front = append(front, point)
		}
	}
	return front
}
