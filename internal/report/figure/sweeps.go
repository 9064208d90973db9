package figure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
)

// maxStripPoints is the sample size of each panel in buildStripFigure.
const maxStripPoints = 1200

// alphaSweep holds the candidates of a group that differ from its representative only in α, sorted by α.
type alphaSweep group

// findCandidatesVarying returns the group's candidates that differ from its representative at most in paramNames.
func (g group) findCandidatesVarying(paramNames ...string) (matches []candidate) {
	formatOtherParams := func(t trial) string {
		params := maps.Clone(t.Hyperparameters)
		maps.DeleteFunc(params, func(name string, _ any) bool { return slices.Contains(paramNames, name) })
		return fmt.Sprint(params)
	}
	for _, c := range g.candidates {
		if formatOtherParams(c.trials[0]) == formatOtherParams(g.representative) {
			matches = append(matches, c)
		}
	}
	return matches
}

// buildSweepFigures returns the figures that show the effects of α and ε, and of the parameters of commands on their embeddings.
func (b *builder) buildSweepFigures() []Figure {
	var stripFigures, scoreFigures, heatMapFigures []Figure
	sweepsByLatent := map[int][]alphaSweep{}
	for _, g := range b.groups {
		if g.representative.Command {
			stripFigures = append(stripFigures, b.buildCommandStripFigures(g)...)
			continue
		}
		sweep := alphaSweep{representative: g.representative, candidates: g.findCandidatesVarying("alpha")}
		slices.SortFunc(sweep.candidates, func(x, y candidate) int {
			return cmp.Compare(x.getFirstDoneTrial().getAlpha(), y.getFirstDoneTrial().getAlpha())
		})
		if len(sweep.candidates) > 1 && g.representative.isDone() {
			stripFigures = append(stripFigures, b.buildStripFigure(sweep))
			// A pruned candidate trained for fewer steps, so its scores are not comparable.
			sweep.candidates = slices.DeleteFunc(sweep.candidates, candidate.isPruned)
			if len(sweep.candidates) > 1 {
				sweepsByLatent[g.representative.Latent] = append(sweepsByLatent[g.representative.Latent], sweep)
			}
		}
		if f, ok := b.buildAlphaEpsilonFigure(g); ok {
			heatMapFigures = append(heatMapFigures, f)
		}
	}
	for _, latent := range slices.Sorted(maps.Keys(sweepsByLatent)) {
		scoreFigures = append(scoreFigures, b.buildAlphaFigure(latent, sweepsByLatent[latent]))
	}
	return slices.Concat(scoreFigures, heatMapFigures, stripFigures)
}

// findUnregularised returns the finished candidate, if any, of the sweep's base model with the same latent size, network
// and training settings.
func (b *builder) findUnregularised(sweep alphaSweep) (candidate, bool) {
	for _, g := range b.groups {
		for _, c := range g.candidates {
			t := c.getFirstDoneTrial()
			sweepValues := param.Values{}
			for name := range t.Hyperparameters {
				sweepValues[name] = sweep.representative.Hyperparameters[name]
			}
			// sweepValues lacks the nested methods and initial weights that only the sweep has.
			lacksAddition := slices.ContainsFunc([]string{catalog.InputKey + ".model", catalog.GuideKey + ".model", catalog.InitParam},
				func(name string) bool { return t.Hyperparameters[name] != sweep.representative.Hyperparameters[name] })
			isBaseModel := !lacksAddition && t.Model == sweep.representative.getBaseModel() && t.Latent == sweep.representative.Latent
			if t.isDone() && isBaseModel && fmt.Sprint(sweepValues) == fmt.Sprint(t.Hyperparameters) {
				return c, true
			}
		}
	}
	return candidate{}, false
}

// buildStripFigure draws a sweep's latent spaces side by side, after the unregularised model's latent space.
func (b *builder) buildStripFigure(s alphaSweep) Figure {
	f := Figure{
		ID: formatFigureID("strip", s.representative.formatMethod(), fmt.Sprint("m", s.representative.Latent)), Section: SweepSection,
		Title:   fmt.Sprintf("%s, m = %d, as α grows", s.representative.formatTitle("alpha"), s.representative.Latent),
		Caption: b.describePoints(s.representative.Latent, maxStripPoints),
	}
	if c, ok := b.findUnregularised(s); ok {
		f.Panels = append(f.Panels, b.buildLatentPanel(c.getFirstDoneTrial(), maxStripPoints))
	}
	for _, c := range s.candidates {
		f.Panels = append(f.Panels, b.buildStripPanel(c, fmt.Sprint("α = ", c.getFirstDoneTrial().getAlpha())))
	}
	return b.dataset.addLegend(f)
}

// maxCommandStrips bounds the strips of one command and latent size, and maxStripPanels the panels of each.
const maxCommandStrips, maxStripPanels = 3, 15

// buildCommandStripFigures draws, for each parameter of a command, the latent spaces of the candidates that differ from the
// group's representative only in that parameter.
func (b *builder) buildCommandStripFigures(g group) (figures []Figure) {
	best := g.representative
	if !best.isDone() || !best.mayHaveEmbeddings() {
		return nil
	}
	lacksEmbeddings := func(c candidate) bool { return !c.getFirstDoneTrial().mayHaveEmbeddings() }
	for _, name := range g.listVaryingParams() {
		candidates := slices.DeleteFunc(g.findCandidatesVarying(name), lacksEmbeddings)
		if len(candidates) < 2 || len(candidates) > maxStripPanels || len(figures) == maxCommandStrips {
			continue
		}
		slices.SortStableFunc(candidates, func(x, y candidate) int { // Values other than numbers keep the study's order.
			xValue, _ := param.ToFloat(x.trials[0].Hyperparameters[name])
			yValue, _ := param.ToFloat(y.trials[0].Hyperparameters[name])
			return cmp.Compare(xValue, yValue)
		})
		f := Figure{
			ID: formatFigureID("strip", best.formatWithLatent(best.Model), name), Section: SweepSection,
			Title: best.formatWithLatent(best.formatTitle(name)) + ", for each " + name, Caption: b.describePoints(best.Latent, maxStripPoints),
		}
		for _, c := range candidates {
			f.Panels = append(f.Panels, b.buildStripPanel(c, name+" = "+truncateMiddle(c.formatParam(name), maxValueRunes)))
		}
		figures = append(figures, b.dataset.addLegend(f))
	}
	return figures
}

// buildStripPanel plots the latent space of a candidate, whose value of the strip's parameter is paramText.
func (b *builder) buildStripPanel(c candidate, paramText string) Panel {
	t := c.getFirstDoneTrial()
	p := b.buildLatentPanel(t, maxStripPoints)
	p.Title = t.formatMethod() + ", " + paramText
	if t.Selected {
		p.Title += " (selected)"
	}
	return p
}
