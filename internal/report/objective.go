package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
)

// listObjectiveNotes returns a sentence that states the objective, unless it is the default.
func listObjectiveNotes(results starter.Results) []string {
	objective := results.GetObjective()
	isDefaultScore := objective.Score == results.Dataset.SelectionScore() && objective.Direction == config.Maximize
	if results.SelectedOn == "" || isDefaultScore && len(objective.Constraints) == 0 {
		return nil
	}
	return []string{"The objective is to " + DescribeObjective(objective, results.SelectedOn) + "."}
}

// DescribeObjective returns a phrase such as "maximize validation acc5, with distortion at most 0.3".
func DescribeObjective(objective config.Objective, split string) string {
	text := fmt.Sprintf("%s %s %s", objective.Direction, split, objective.Score)
	var constraints []string
	for _, name := range objective.ListConstrainedScores() {
		constraints = append(constraints, name+" "+describeBounds(objective.Constraints[name]))
	}
	if constraints == nil {
		return text
	}
	return text + ", with " + english.WordSeries(constraints, "and")
}

func describeBounds(bounds config.Bounds) string {
	switch {
	case bounds.Min == nil:
		return fmt.Sprint("at most ", *bounds.Max)
	case bounds.Max == nil:
		return fmt.Sprint("at least ", *bounds.Min)
	}
	return fmt.Sprint("from ", *bounds.Min, " to ", *bounds.Max)
}

// explainMissingSelection returns the reason why no candidate of a finished group is selected.
func explainMissingSelection(results starter.Results, group starter.Group) string {
	objective, split := results.GetObjective(), results.SelectedOn
	finished := slices.DeleteFunc(slices.Clone(group), func(c starter.Candidate) bool { return !c.IsDone() })
	for _, name := range objective.ListScores() {
		hasScore := func(c starter.Candidate) bool { return !math.IsNaN(c.ComputeMean(split, name)) }
		if len(finished) > 0 && !slices.ContainsFunc(finished, hasScore) {
			return fmt.Sprintf("no candidate has a %s %s for all seeds%s", split, name, suggestScores(finished[0][0], split, name))
		}
	}
	nearest := results.FindBestCandidate(group)
	if nearest == nil {
		return "no candidate has valid scores for all seeds"
	}
	var values []string
	for _, name := range nearest[0].ViolatedConstraints {
		if mean := nearest.ComputeMean(split, name); math.IsNaN(mean) {
			values = append(values, "no "+name)
		} else {
			values = append(values, fmt.Sprintf("%s %.5g", name, mean))
		}
	}
	return fmt.Sprintf("no candidate satisfies the constraints; the nearest is %s, with %s",
		nearest[0].ID, english.WordSeries(values, "and"))
}

// suggestScores names the scores that a command gave, since a misspelt name or the wrong split shows only after it has run.
func suggestScores(trial *starter.Trial, split, missingScore string) string {
	if !trial.Command && catalog.IsBuiltinScore(missingScore) {
		return ""
	}
	names := trial.ListCustomScores(split)
	if len(names) > 0 {
		return "; objective can name " + english.WordSeries(names[:min(len(names), maxCustomScores)], "or")
	}
	if split == validationSplit && len(trial.ListCustomScores(testSplit)) > 0 {
		return "; the command gives scores only for the test split"
	}
	return ""
}
