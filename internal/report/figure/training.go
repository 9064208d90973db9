package figure

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
)

// curveLogRatio is the ratio max/min above which a loss axis is logarithmic.
const curveLogRatio = 5

const curvesCaption = "Each point is a mean over consecutive training batches. An unfinished run is drawn as far as its last checkpoint."

const validationLabel, bestWeightsLabel = "validation rows", "best weights"

const validationCurvesCaption = " A dashed line is the same term on the validation rows, and a dot marks the weights that " +
	"early stopping keeps."

const commandCurvesCaption = "The loss that the command wrote to progress.jsonl. A long curve is averaged over consecutive lines."

// getBaseModel returns the name of the trial's model without its regulariser, such as "ae" for "irae".
func (t trial) getBaseModel() string { return cmp.Or(catalog.Models()[t.Model].BaseModel, t.Model) }

// buildCurveFigures returns a figure for each base model and latent size, then for each command, nested method and shared
// network. If a figure would have more than colourCount candidates, each of its methods gets its own figure.
func (b *builder) buildCurveFigures() (figures []Figure) {
	formatFamily := func(g group) string {
		return fmt.Sprintf("%s, m = %d", g.representative.getBaseModel(), g.representative.Latent)
	}
	familySizes := map[string]int{}
	for _, g := range b.groups {
		familySizes[formatFamily(g)] += len(g.candidates)
	}
	familyTitles := map[string]string{"ae": "autoencoders", "vae": "variational autoencoders"}
	var names []string
	var commandFigures []Figure
	candidatesByName := map[string][]candidate{}
	for _, g := range b.groups {
		if g.representative.Command {
			commandFigures = append(commandFigures, b.buildCommandCurveFigures(g)...)
		}
		if !g.representative.isNetwork() {
			continue
		}
		title := g.representative.formatMethod()
		if familySizes[formatFamily(g)] <= colourCount {
			title = familyTitles[g.representative.getBaseModel()]
		}
		name := fmt.Sprintf("%s, m = %d", title, g.representative.Latent)
		if candidatesByName[name] == nil {
			names = append(names, name)
		}
		candidatesByName[name] = append(candidatesByName[name], g.candidates...)
	}
	for _, name := range names {
		figures = append(figures, b.buildTrialCurveFigure(name, candidatesByName[name]))
	}
	return slices.Concat(figures, commandFigures, b.buildNestedCurveFigures(), b.buildSharedCurveFigures())
}

func (b *builder) buildTrialCurveFigure(name string, candidates []candidate) Figure {
	f := Figure{ID: formatFigureID("curves", name), Section: TrainingSection, Title: "Training of " + name, Caption: curvesCaption}
	firstTrial := candidates[0].trials[0]
	f.Panels = []Panel{{Title: "Reconstruction", Y: Axis{Label: "mean squared error"}}}
	if firstTrial.Command {
		f.Caption = commandCurvesCaption
		f.Panels = []Panel{{Title: "Loss", Y: Axis{Label: "loss"}}}
	} else if firstTrial.getBaseModel() == "vae" {
		f.Panels = []Panel{{Title: "Data term", Y: Axis{Label: "negative ELBO"}}}
	}
	if slices.ContainsFunc(candidates, func(c candidate) bool { return c.trials[0].getAlpha() > 0 }) {
		label := fmt.Sprintf("F, which is 1/%d for an isometry", firstTrial.Latent)
		f.Panels = append(f.Panels, Panel{Title: "Regulariser", Y: Axis{Label: label}})
	}
	if !firstTrial.Command && slices.ContainsFunc(candidates, func(c candidate) bool { return c.trials[0].HasInput() }) {
		f.Caption += " With an input, the reconstruction is measured in the space of its embedding."
	}
	sharedParams := listSharedNestedParams(candidates)
	var readErr error
	hasValidation := false
	for i, c := range candidates {
		entry := LegendEntry{Label: c.trials[0].formatTitle(sharedParams...), Class: NoClass, Colour: getLineColour(i, len(candidates))}
		f.Legend = append(f.Legend, entry)
		for _, t := range c.trials {
			loss, err := b.readCurve(t.job, t.status)
			if err != nil {
				readErr = err
				f.Caption += fmt.Sprintf(" Trial %s: %v.", t.ID, err)
			} else if t.State == starter.Diverged {
				f.Caption += fmt.Sprintf(" Trial %s diverged.", t.ID)
			}
			if t.getAlpha() == 0 { // Its regulariser was never computed.
				loss.terms = loss.terms[:min(len(loss.terms), 1)]
			}
			f.addCurve(t.ID, entry, loss)
			hasValidation = hasValidation || loss.validation != nil
		}
	}
	if hasValidation {
		f.Caption += validationCurvesCaption
		f.Legend = append(f.Legend, LegendEntry{Label: validationLabel, Class: NoClass, Colour: darkGrey, Dashed: true},
			LegendEntry{Label: bestWeightsLabel, Class: NoClass, Colour: darkGrey, Marker: Circle})
	}
	if len(candidates[0].trials) > 1 {
		f.Caption += " Seeds share a colour."
	}
	return f.finishCurvePanels(readErr)
}

// listSharedNestedParams returns the parameters of nested methods that do not distinguish candidates, so that a legend's
// labels stay short. It keeps the model of the outermost input and guide.
func listSharedNestedParams(candidates []candidate) (names []string) {
	valuesByName := map[string][]string{}
	for _, c := range candidates {
		for _, name := range c.trials[0].DisplayedParams {
			if isNestedDetail(name) {
				valuesByName[name] = slices.Compact(append(valuesByName[name], c.formatParam(name)))
			}
		}
	}
	for name, values := range valuesByName {
		if len(values) == 1 {
			names = append(names, name)
		}
	}
	return names
}

// buildNestedCurveFigures returns a figure for each method, role and latent size among the inputs and guides that train.
func (b *builder) buildNestedCurveFigures() (figures []Figure) {
	var names []string
	candidatesByName := map[string][]candidate{}
	for _, t := range b.listNestedTrials() {
		if !t.isNetwork() && (!t.Command || !t.hasStoredCurve()) {
			continue
		}
		name := t.formatWithLatent(t.formatMethod())
		if candidatesByName[name] == nil {
			names = append(names, name)
		}
		candidatesByName[name] = append(candidatesByName[name], candidate{starter.Candidate{t.Trial}, []trial{t}})
	}
	for _, name := range names {
		figures = append(figures, b.buildTrialCurveFigure(name, candidatesByName[name]))
	}
	return figures
}

func (t trial) hasStoredCurve() bool {
	return t.status.Manifests.First().Outputs[catalog.CurveBlob] != ""
}

// buildCommandCurveFigures returns a figure of the losses that the group's command reported, or none if it reported none.
func (b *builder) buildCommandCurveFigures(g group) []Figure {
	lacksCurve := func(c candidate) bool { return !slices.ContainsFunc(c.trials, trial.hasStoredCurve) }
	candidates := slices.DeleteFunc(slices.Clone(g.candidates), lacksCurve)
	if len(candidates) == 0 {
		return nil
	}
	return []Figure{b.buildTrialCurveFigure(g.representative.formatWithLatent(g.representative.Model), candidates)}
}

// buildSharedCurveFigures returns a figure for each shared training job, such as the feature network of a metric.
func (b *builder) buildSharedCurveFigures() (figures []Figure) {
	for i, job := range b.status.Plan.Jobs {
		if len(job.Steps) == 1 && job.Cost.Steps > 1 {
			kind := job.FirstStep().Kind
			f := Figure{
				ID: formatFigureID("curves", kind, job.ID()), Section: TrainingSection, Title: "Training of the shared " + kind + " network",
				Caption: curvesCaption, Panels: []Panel{{Title: kind, Y: Axis{Label: "loss"}}},
			}
			loss, err := b.readCurve(job, b.status.Jobs[i])
			f.addCurve(job.ID(), LegendEntry{Label: kind, Colour: defaultBlue}, loss)
			f = f.finishCurvePanels(err)
			f.Panels[0].Subtitle = "step " + job.ID()
			figures = append(figures, f)
		}
	}
	return figures
}

// addCurve adds term j of the curve to panel j, for as many terms as the figure has panels.
func (f *Figure) addCurve(id string, entry LegendEntry, c lossCurve) {
	for j, term := range c.terms[:min(len(c.terms), len(f.Panels))] {
		line := Line{Label: entry.Label, TrialIDs: []string{id}, Class: NoClass, Colour: entry.Colour, X: c.steps, Y: term}
		if len(term) == 1 {
			line.Marker = Circle
		}
		p := &f.Panels[j]
		p.TrialIDs = append(p.TrialIDs, id)
		p.Lines = append(p.Lines, line)
		if c.validation != nil {
			line.Label, line.Marker, line.Dashed = validationLabel, "", true
			line.X, line.Y = c.validation.steps, c.validation.terms[j]
			p.Lines = append(p.Lines, line)
		}
		if c.best != nil {
			line.Label, line.Marker, line.Dashed = bestWeightsLabel, Circle, false
			line.X, line.Y = c.best.steps, c.best.terms[j]
			p.Lines = append(p.Lines, line)
		}
	}
}

// finishCurvePanels sets the panels' axes and subtitles. A panel without lines becomes a placeholder that shows readErr, if any.
func (f Figure) finishCurvePanels(readErr error) Figure {
	f.ColumnCount = len(f.Panels)
	for i := range f.Panels {
		p := &f.Panels[i]
		p.fitAxesToLines("step", linearOnly, p.Y.Label, curveLogRatio)
		p.Subtitle = formatTrialIDs(p.TrialIDs)
		if len(p.Lines) == 0 {
			*p = p.toPlaceholder(cmp.Or(readErr, errors.New("no checkpoint yet")))
		}
	}
	return f
}
