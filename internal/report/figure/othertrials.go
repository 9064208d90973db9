package figure

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/step"
)

const (
	// maxOtherTrialPoints is the sample size of a trial that is in no other figure.
	maxOtherTrialPoints = 1000
	// maxOtherPanels bounds the number of such trials that are drawn.
	maxOtherPanels     = 120
	maxPanelsPerFigure = 15
)

// buildOtherTrialFigures plots the embeddings of the finished trials that are in no earlier figure, by latent size.
func (b *builder) buildOtherTrialFigures() (figures []Figure) {
	remainingPanelCount := maxOtherPanels
	omittedCount := 0
	panelsByLatent := map[int][]Panel{}
	for _, g := range b.groups {
		for _, c := range g.candidates {
			for _, t := range c.trials {
				switch {
				case !t.isDone() || !t.mayHaveEmbeddings() || b.plottedTrials[t.ID]:
				case remainingPanelCount == 0:
					omittedCount++
				default:
					panelsByLatent[t.Latent] = append(panelsByLatent[t.Latent], b.buildLatentPanel(t, maxOtherTrialPoints))
					remainingPanelCount--
				}
			}
		}
	}
	for _, latent := range slices.Sorted(maps.Keys(panelsByLatent)) {
		for i, panels := range slices.Collect(slices.Chunk(panelsByLatent[latent], maxPanelsPerFigure)) {
			f := Figure{
				ID: fmt.Sprintf("trials-m%d-%d", latent, i+1), Section: TrialsSection, Title: fmt.Sprintf("Other trials, m = %d", latent),
				Caption: b.describePoints(latent, maxOtherTrialPoints), Panels: panels,
			}
			if i > 0 {
				f.Title += fmt.Sprintf(", part %d", i+1)
			}
			figures = append(figures, b.dataset.addLegend(f))
		}
	}
	if omittedCount > 0 {
		figures[len(figures)-1].Caption += fmt.Sprintf(" The figures omit the study's last %s.", english.Plural(omittedCount, "trial", ""))
	}
	return figures
}

// buildNestedLatentFigures returns at most one figure, of the embeddings of the first finished inputs and guides.
func (b *builder) buildNestedLatentFigures() []Figure {
	trials := slices.DeleteFunc(b.listNestedTrials(), func(t trial) bool { return !t.isDone() || !t.mayHaveEmbeddings() })
	if len(trials) == 0 {
		return nil
	}
	f := Figure{
		ID: "nested", Section: TrialsSection, Title: "Inputs and guides",
		Caption: fmt.Sprintf("The embeddings that other methods read, with at most %d points each.", maxOtherTrialPoints),
	}
	if len(trials) > maxPanelsPerFigure {
		f.Caption += fmt.Sprintf(" Only the first %d of %d are drawn.", maxPanelsPerFigure, len(trials))
		trials = trials[:maxPanelsPerFigure]
	}
	if slices.ContainsFunc(trials, func(t trial) bool { return t.Latent > step.MaxPlottedLatent }) {
		f.Caption += " Above three dimensions, the test rows are projected. " + projectionWarning
	}
	for _, t := range trials {
		f.Panels = append(f.Panels, b.buildLatentPanel(t, maxOtherTrialPoints))
	}
	return []Figure{b.dataset.addLegend(f)}
}
