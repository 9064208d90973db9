package planner

import (
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
)

// validateObjective returns a config.InputError if the plan's objective cannot rank any trial of expansion.
func (b *builder) validateObjective(expansion config.Expansion) error {
	names := b.plan.Objective.ListScores()
	if len(names) > 0 && b.plan.SelectionSplit == "" {
		return config.BadInput("%s: objective is measured on the validation rows, and the study holds out none; raise validation above 0",
			b.studyFile)
	}
	specs := slices.Clone(expansion.Trials)
	for _, space := range expansion.Spaces {
		specs = append(specs, space.Variant)
	}
	if slices.ContainsFunc(specs, catalog.TrialSpec.IsCommand) { // Its scores are known only once it has run.
		return nil
	}
	for _, name := range names {
		score := catalog.LookupScore(name)
		var requirement string
		switch {
		case !catalog.IsBuiltinScore(name) && len(b.plan.Commands.Scores) > 0: // A command score can write further names.
			continue
		case !catalog.IsBuiltinScore(name):
			requirement = "a command that writes it, and no method is a command; list one under methods, or define the score under scores"
		case score.NeedsLabels && !b.plan.Dataset.Labelled:
			requirement = "labels, and the dataset has none; set dataset.label, or choose another score, such as trustworthiness"
		case slices.ContainsFunc(specs, score.AppliesTo):
			continue
		case score.Metrics != nil:
			requirement = "a method with one of the metrics " + strings.Join(score.Metrics, ", ") + "; add one, or choose another score"
		default:
			requirement = "a decoder, and no method has one; add an autoencoder or a linear method, or choose another score"
		}
		return config.BadInput("%s: objective: the score %s needs %s", b.studyFile, name, requirement)
	}
	return nil
}
