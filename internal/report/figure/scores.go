package figure

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
)

// scoreLogRatio is the ratio max/min above which a score axis is logarithmic.
const scoreLogRatio = 10

// getSweepSplit returns the split whose scores sweeps show. It is the selection split, so that a reader does not
// choose parameters by test scores unintentionally.
func (b *builder) getSweepSplit() string {
	if !b.results.HasDataset() && slices.ContainsFunc(b.results.Trials, func(t starter.Trial) bool { return len(t.Validation) > 0 }) {
		return cmp.Or(b.results.SelectedOn, "validation")
	}
	return cmp.Or(b.results.SelectedOn, "test")
}

func (b *builder) formatScoreLabel(score string) string {
	longNames := map[string]string{"acc5": "5-NN accuracy (%)", "mse": "mean squared error"}
	return b.getSweepSplit() + " " + cmp.Or(longNames[score], score)
}

// averageScore returns a candidate's mean score and its standard deviation, which is 0 for one seed. The mean is NaN
// if no seed has the score or none is done, which excludes a pruned candidate's shorter training.
func (b *builder) averageScore(c candidate, name string) (float32, float32) {
	mean, deviation, seedCount := c.SummarizeScore(b.getSweepSplit(), name)
	if seedCount == 0 || len(c.listDoneIDs()) == 0 {
		return nan(), 0
	}
	if seedCount == 1 {
		deviation = 0
	}
	return float32(mean), float32(deviation)
}

func (c candidate) listDoneIDs() (ids []string) {
	for _, t := range c.trials {
		if t.isDone() {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// buildAlphaFigure plots scores over α for the sweeps of one latent size, and for their unregularised models.
func (b *builder) buildAlphaFigure(latent int, sweeps []alphaSweep) Figure {
	f := Figure{
		ID: fmt.Sprintf("alpha-m%d", latent), Section: SweepSection, Title: fmt.Sprintf("Scores over α, m = %d", latent), ColumnCount: 4,
		Caption: "Means over the finished seeds, with bands of one standard deviation if there are several. " +
			"Other parameters are those of each method's best trial. " +
			"Distortion is measured under each method's own metric, and is 0 for an isometry. " +
			"A dashed line is a model without the regulariser, under the identity.",
		Panels: []Panel{{Title: "Neighbours"}, {Title: "Reconstruction"}, {Title: "Distortion"}, {Title: "Reconstruction against distortion"}},
	}
	scores := []string{b.results.Dataset.SelectionScore(), "mse", "distortion"}
	if score := b.results.GetObjective().Score; !slices.Contains(scores, score) {
		scores[0] = score
		f.Panels[0].Title = "Objective"
	}
	addSeries := func(entry LegendEntry, alphas Floats, candidates []candidate) {
		f.Legend = append(f.Legend, entry)
		for j, score := range scores {
			f.Panels[j].Lines = append(f.Panels[j].Lines, b.buildScoreLine(entry, alphas, candidates, score))
		}
		distortions := b.buildScoreLine(entry, alphas, candidates, "distortion").Y
		tradeOff := b.buildScoreLine(entry, distortions, candidates, "mse")
		tradeOff.Low, tradeOff.High = nil, nil
		tradeOff.Marker = cmp.Or(entry.Marker, Cross)
		f.Panels[len(scores)].Lines = append(f.Panels[len(scores)].Lines, tradeOff)
	}
	if slices.ContainsFunc(sweeps, func(s alphaSweep) bool { return s.representative.HasInput() }) {
		f.Caption += " With an input, the error and the distortion are in the space of its embedding, and not comparable with the others."
	}
	var allAlphas Floats
	for i, s := range sweeps {
		// A logarithmic axis cannot show α = 0.
		candidates := slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool { return c.getFirstDoneTrial().getAlpha() == 0 })
		var alphas Floats
		for _, c := range candidates {
			alphas = append(alphas, float32(c.getFirstDoneTrial().getAlpha()))
		}
		colour, marker := getSeriesStyle(i)
		addSeries(LegendEntry{Label: s.representative.formatTitle("alpha"), Class: NoClass, Colour: colour, Marker: marker}, alphas, candidates)
		allAlphas = append(allAlphas, alphas...)
	}
	low, high := findFiniteRange(allAlphas)
	for _, s := range sweeps {
		c, ok := b.findUnregularised(s)
		if !ok {
			continue
		}
		t := c.getFirstDoneTrial()
		colour := map[string]Colour{"ae": nearBlack, "vae": grey}[t.Model]
		entry := LegendEntry{Label: t.formatTitle(), Class: NoClass, Colour: colour, Dashed: true}
		if !slices.Contains(f.Legend, entry) {
			addSeries(entry, Floats{float32(low), float32(high)}, []candidate{c, c})
		}
	}
	for j := range f.Panels {
		p := &f.Panels[j]
		if j < len(scores) {
			p.fitAxesToLines("α", alwaysLog, b.formatScoreLabel(scores[j]), scoreLogRatio)
		} else {
			p.fitAxesToLines(b.formatScoreLabel("distortion"), scoreLogRatio, b.formatScoreLabel("mse"), scoreLogRatio)
		}
		for _, line := range p.Lines {
			p.TrialIDs = append(p.TrialIDs, line.TrialIDs...)
		}
		p.Subtitle = formatTrialIDs(p.TrialIDs)
	}
	return f
}

// buildScoreLine returns a line with the mean score of candidates[i] at x[i]. A dashed line repeats one candidate.
func (b *builder) buildScoreLine(entry LegendEntry, x Floats, candidates []candidate, score string) Line {
	line := Line{Label: entry.Label, Class: NoClass, Colour: entry.Colour, Marker: entry.Marker, Dashed: entry.Dashed, X: x}
	for _, c := range candidates {
		mean, deviation := b.averageScore(c, score)
		line.Y = append(line.Y, mean)
		line.TrialIDs = append(line.TrialIDs, c.listDoneIDs()...)
		if len(c.trials) > 1 {
			low := mean - deviation
			if catalog.LookupScore(score).IsMinimized { // It is never negative, and a band that reached 0 would rule out a logarithmic axis.
				low = max(low, mean/scoreLogRatio)
			}
			line.Low = append(line.Low, low)
			line.High = append(line.High, mean+deviation)
		}
	}
	if entry.Dashed {
		line.TrialIDs = line.TrialIDs[:len(line.TrialIDs)/len(candidates)]
	}
	return line
}

// buildAlphaEpsilonFigure draws the selection score as a heat map. It returns false unless the group has a grid over α and ε.
func (b *builder) buildAlphaEpsilonFigure(g group) (Figure, bool) {
	candidates := g.findCandidatesVarying("alpha", "epsilon")
	listDistinctValues := func(name string) (numbers []float64, labels []string) {
		for _, c := range candidates {
			numbers = append(numbers, c.getFirstDoneTrial().getNumericParam(name))
		}
		slices.Sort(numbers)
		numbers = slices.Compact(numbers)
		for _, v := range numbers {
			labels = append(labels, fmt.Sprint(v))
		}
		return numbers, labels
	}
	alphas, alphaLabels := listDistinctValues("alpha")
	epsilons, epsilonLabels := listDistinctValues("epsilon")
	// The candidates of a random search fill less than a third of the cells.
	if len(alphas) < 2 || len(epsilons) < 2 || 3*len(candidates) < len(alphas)*len(epsilons) {
		return Figure{}, false
	}
	score := b.results.GetObjective().Score
	format := cmp.Or(map[string]string{"acc5": "%.1f", "trustworthiness": "%.3f"}[score], "%.3g")
	cellCount := len(alphas) * len(epsilons)
	heat := &HeatMap{
		ColumnCount: len(alphas), RowCount: len(epsilons),
		Values: slices.Repeat(Floats{nan()}, cellCount), Texts: slices.Repeat([]string{"not run"}, cellCount),
	}
	panel := Panel{
		Title: g.representative.formatTitle("alpha", "epsilon"),
		X:     newCategoryAxis("α", alphaLabels), Y: newCategoryAxis("ε", epsilonLabels), HeatMap: heat,
	}
	for _, c := range candidates {
		t := c.getFirstDoneTrial()
		row, column := slices.Index(epsilons, t.getNumericParam("epsilon")), slices.Index(alphas, t.getAlpha())
		i := row*len(alphas) + column
		heat.Values[i], _ = b.averageScore(c, score)
		if !math.IsNaN(float64(heat.Values[i])) {
			heat.Texts[i] = fmt.Sprintf(format, heat.Values[i])
		} else if t.State != starter.Pending {
			heat.Texts[i] = string(t.State)
		} else if t.Steps > 0 || t.LastRung != nil {
			heat.Texts[i] = "paused"
		}
		panel.TrialIDs = append(panel.TrialIDs, c.listDoneIDs()...)
		if t.Selected {
			heat.Texts[i] += "*"
		} else if t.IsInfeasible() {
			heat.Texts[i] += "!"
		}
	}
	panel.Subtitle = formatTrialIDs(panel.TrialIDs)
	if len(panel.TrialIDs) == 0 {
		panel = panel.toPlaceholder(errors.New("no trial has finished"))
	}
	caption := "Means over the finished seeds. A star marks the selected trial."
	if len(b.results.Objective.Constraints) > 0 {
		caption += " An exclamation mark means that a constraint is violated."
	}
	valueRange := fitAxis("", linearOnly, heat.Values)
	method, latent := g.representative.formatMethod(), g.representative.Latent
	return Figure{
		ID: formatFigureID("alpha-epsilon", method, fmt.Sprint("m", latent)), Section: SweepSection, ColumnCount: 1, Panels: []Panel{panel},
		Title:   fmt.Sprintf("%s, m = %d, over α and ε", method, latent),
		Caption: caption,
		Scale:   newSequentialScale(b.formatScoreLabel(score), valueRange.Min, valueRange.Max),
	}, true
}
