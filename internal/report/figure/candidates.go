package figure

import (
	"math"
	"slices"

	"github.com/isosweep/isosweep/config"
)

const (
	// maxLabelledPoints is the number of points in a series up to which each has its parameters as a label.
	maxLabelledPoints = 300
	// maxScoreDecades bounds the range of a logarithmic score axis, since a linear isometry has a distortion of about 1e-14.
	maxScoreDecades     = 5
	selectedMarkerScale = 1.8
)

// candidatePoint is a candidate in a scatter plot of candidates.
type candidatePoint struct {
	candidate
	x, y float32
}

// getMeanScore returns the mean that ranks the candidate, or for a pruned one the mean at its last rung. It is NaN unless
// every seed has a finite score.
func (b *builder) getMeanScore(c candidate, score string) float32 {
	mean := float32(c.ComputeMean(b.getSweepSplit(), score))
	if !c.IsDone() && !c.isPruned() || !isFinite(float64(mean)) {
		return nan()
	}
	return mean
}

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

// getPointStyle returns a line without points that has the marker of the candidate's outcome.
func (c candidate) getPointStyle(series LegendEntry) Line {
	style := Line{Label: series.Label, Class: NoClass, Colour: series.Colour, Marker: Circle, Unconnected: true}
	switch first := c.trials[0]; {
	case first.Selected:
		style.Marker, style.MarkerScale = Diamond, selectedMarkerScale
	case c.isPruned():
		style.Marker, style.Colour = Plus, grey
	case first.IsInfeasible():
		style.Marker = Cross
	}
	return style
}

// addCandidates adds a line of unconnected markers for each outcome among points.
func (p *Panel) addCandidates(series LegendEntry, points []candidatePoint) {
	linesByMarker := map[Marker]Line{}
	for _, point := range points {
		style := point.getPointStyle(series)
		line, exists := linesByMarker[style.Marker]
		if !exists {
			line = style
		}
		var vertex Vertex
		for _, t := range point.trials {
			vertex.TrialIDs = append(vertex.TrialIDs, t.ID)
		}
		if len(points) <= maxLabelledPoints {
			vertex.Label = point.trials[0].formatTitle()
		}
		line.X, line.Y = append(line.X, point.x), append(line.Y, point.y)
		line.Vertices = append(line.Vertices, vertex)
		linesByMarker[style.Marker] = line
		p.TrialIDs = append(p.TrialIDs, vertex.TrialIDs...)
	}
	for _, marker := range []Marker{Plus, Cross, Circle, Diamond} { // The selected candidate is drawn on top.
		if line, exists := linesByMarker[marker]; exists {
			p.Lines = append(p.Lines, line)
		}
	}
	p.Subtitle = formatTrialIDs(p.TrialIDs)
}

// describeMarkers explains the markers that addCandidates has put in f.
func (f Figure) describeMarkers() string {
	text := "Each point is a candidate, at its mean over the seeds."
	for _, explanation := range []struct {
		marker   Marker
		sentence string
	}{
		{Diamond, " A diamond is a selected one."},
		{Cross, " A cross violates a constraint."},
		{Plus, " A grey plus was pruned, and shows its last rung."},
	} {
		hasMarker := func(p Panel) bool {
			return slices.ContainsFunc(p.Lines, func(line Line) bool { return line.Marker == explanation.marker })
		}
		if slices.ContainsFunc(f.Panels, hasMarker) {
			text += explanation.sentence
		}
	}
	return text
}

// fitScoreAxis returns an axis for values of score, and the bounds of its constraint that the axis covers. It covers a bound
// that a value violates or is near, so that a loose constraint does not compress the points.
func (b *builder) fitScoreAxis(score string, values Floats) (axis Axis, bounds Floats) {
	low, high := findFiniteRange(values)
	constraint := b.results.Objective.Constraints[score]
	if constraint.Min != nil && *constraint.Min >= low-(high-low) {
		bounds = append(bounds, float32(*constraint.Min))
	}
	if constraint.Max != nil && *constraint.Max <= high+(high-low) {
		bounds = append(bounds, float32(*constraint.Max))
	}
	bounds = slices.DeleteFunc(bounds, func(bound float32) bool { return !isFinite(float64(bound)) })
	logRatio := float64(scoreLogRatio)
	if low, high := findFiniteRange(values, bounds); high > low*math.Pow10(maxScoreDecades) {
		logRatio = linearOnly
	}
	return fitAxis(b.formatScoreLabel(score), logRatio, values, bounds), bounds
}

// addBounds draws the bounds of constraints across the panel, whose axes must be set, and gives f their legend entry.
func (f *Figure) addBounds(p *Panel, xBounds, yBounds Floats) {
	entry := LegendEntry{Label: "constraint", Class: NoClass, Colour: darkRed, Dashed: true}
	addLine := func(x, y Floats) {
		p.Lines = slices.Insert(p.Lines, 0, Line{Label: entry.Label, Class: NoClass, Colour: entry.Colour, Dashed: true, X: x, Y: y})
		f.addLegendEntry(entry)
	}
	for _, x := range xBounds {
		addLine(Floats{x, x}, Floats{float32(p.Y.Min), float32(p.Y.Max)})
	}
	for _, y := range yBounds {
		addLine(Floats{float32(p.X.Min), float32(p.X.Max)}, Floats{y, y})
	}
}

func (f *Figure) addLegendEntry(entry LegendEntry) {
	if !slices.Contains(f.Legend, entry) {
		f.Legend = append(f.Legend, entry)
	}
}

func splitCoordinates(points []candidatePoint) (xs, ys Floats) {
	for _, point := range points {
		xs, ys = append(xs, point.x), append(ys, point.y)
	}
	return xs, ys
}

// getScoreSign returns 1 if a higher score is better, and -1 if a lower one is. A custom score that is not the objective's
// improves away from its bound. The result is 0 if it has two bounds, and so no direction.
func getScoreSign(objective config.Objective, score string) float32 {
	direction := config.GetNaturalDirection(score)
	if score == objective.Score {
		direction = objective.Direction
	}
	bounds := objective.Constraints[score]
	switch {
	case direction == config.Maximize || direction == "" && bounds.Max == nil:
		return 1
	case direction == config.Minimize || bounds.Min == nil:
		return -1
	}
	return 0
}
