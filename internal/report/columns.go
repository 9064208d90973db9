package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

const (
	validationSplit = "validation"
	testSplit       = "test"
)

// customScoreFormat suits a score of any magnitude.
const customScoreFormat = "%.5g"

// maxCustomScores is the number of custom scores that a table shows besides those of the objective.
const maxCustomScores = 12

// The marks in a results table.
const (
	selectedMark   = "*"
	infeasibleMark = "!"
	deviationMark  = "±"
	noScoreMark    = "-"
)

// scoreDefinition says how a score is printed and what it measures.
type scoreDefinition struct{ title, format, description, direction string }

// getScoreDefinition returns the definition of a score by its name in starter.Trial.Scores. It is the only source of
// the descriptions in printed legends and on the HTML page.
func getScoreDefinition(name string) scoreDefinition {
	defineAccuracy := func(k string) scoreDefinition {
		description := "accuracy (%) of a " + k + "-nearest-neighbour classifier on the embedding"
		return scoreDefinition{"acc" + k, "%.2f", description, "higher is better"}
	}
	definition, isBuiltin := map[string]scoreDefinition{
		"acc1": defineAccuracy("1"), "acc5": defineAccuracy("5"), "acc10": defineAccuracy("10"), "acc20": defineAccuracy("20"),

		"trustworthiness": {"trust", "%.3f", "trustworthiness: whether neighbours in the embedding are also close in the data", "1 is best"},
		"continuity":      {"cont", "%.3f", "continuity: whether neighbours in the data stay close in the embedding", "1 is best"},
		"mse":             {"mse", "%.4f", "mean squared error of the reconstruction", "lower is better"},
		"distortion":      {"distortion", "%.3f", "how unevenly the decoder stretches distances, measured with the trial's metric", "0 is best"},

		"identity_distortion":  {"(identity)", "%.3f", "distortion measured with Euclidean distance, so comparable across trials", "0 is best"},
		"geodesic_correlation": {"geo", "%.3f", "correlation of embedding distances with shortest paths through the data", "1 is best"},

		"effective_share":  {name, "%.3f", "the fraction of the rows that contributes to distortion", "1 is best"},
		"rank":             {name, "%.1f", "median rank of the pullback metric G", "m is best"},
		"identity_rank":    {name, "%.1f", "median rank of G under the identity metric", "m is best"},
		"least_eigenvalue": {name, "%.3g", "median ratio of the smallest eigenvalue of G to its largest", "1 is best"},
	}[name]
	if !isBuiltin {
		return scoreDefinition{title: name, format: customScoreFormat, description: "a score that a command wrote"}
	}
	return definition
}

// Column is one score on one split.
type Column struct {
	Title string `json:"title"`
	// Description says what the score measures, on which split, and which values are better.
	Description string `json:"meaning"`
	Split       string `json:"split"`
	Score       string `json:"score"`
	format      string
}

// newColumn returns the column of score on split. objective gives the direction of its own score.
func newColumn(split, score string, objective config.Objective) Column {
	definition := getScoreDefinition(score)
	if score == objective.Score && objective.Direction != config.GetNaturalDirection(score) {
		definition.direction = map[string]string{config.Maximize: "higher is better", config.Minimize: "lower is better"}[objective.Direction]
	}
	details := strings.TrimSuffix(split+" split; "+definition.direction, "; ")
	column := Column{
		Title: definition.title, Split: split, Score: score, format: definition.format,
		Description: fmt.Sprintf("%s (%s)", definition.description, details),
	}
	if split == validationSplit {
		column.Title = "val " + column.Title
		column.format = strings.Replace(column.format, ".3f", ".4f", 1) // Candidates often differ only in the fourth digit.
	}
	return column
}

// listDefaultTestScores returns the built-in scores that a table of built-in methods shows.
func listDefaultTestScores(dataset step.Dataset) []string {
	var scores []string
	if dataset.Labelled {
		scores = []string{"acc1", "acc5", "acc10", "acc20"}
	}
	return append(scores, "trustworthiness", "continuity", "geodesic_correlation", "mse", "distortion", "identity_distortion")
}

// listColumns returns the objective's scores on the validation split, and then the scores on the test split. A score that a
// command gives only for the validation split is shown on that. omittedCount counts the custom scores without a column.
func listColumns(results starter.Results) (columns []Column, omittedCount int) {
	objective := results.GetObjective()
	onTest, onValidationOnly := map[string]bool{}, map[string]bool{}
	var commandScores []string
	hasBuiltinMethod := false
	for _, trial := range slices.Concat(results.Trials, results.Baselines) {
		hasBuiltinMethod = hasBuiltinMethod || !trial.Command
		for _, scores := range []map[string]float64{trial.Validation, trial.Test} {
			for name := range scores {
				_, hasTestScore := trial.Test[name]
				onTest[name] = onTest[name] || hasTestScore
				if trial.Command || !catalog.IsBuiltinScore(name) {
					onValidationOnly[name] = onValidationOnly[name] || !hasTestScore
					commandScores = append(commandScores, name)
				}
			}
		}
	}
	defaultScores := listDefaultTestScores(results.Dataset)
	var objectiveScores []string
	// Commands that write no embeddings never have the default score.
	if hasBuiltinMethod || onTest[objective.Score] || len(listObjectiveNotes(results)) > 0 {
		objectiveScores = objective.ListScores()
	}
	for _, name := range objectiveScores {
		if results.SelectedOn != testSplit || catalog.IsBuiltinScore(name) {
			columns = append(columns, newColumn(validationSplit, name, objective))
		}
	}
	isDefault := func(name string) bool { return slices.Contains(defaultScores, name) }
	otherScores := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(commandScores))), func(name string) bool {
		return isDefault(name) || slices.Contains(objectiveScores, name)
	})
	omittedCount = max(0, len(otherScores)-maxCustomScores)
	otherScores = otherScores[:len(otherScores)-omittedCount]
	for _, name := range slices.Concat(defaultScores, slices.DeleteFunc(slices.Clone(objectiveScores), isDefault), otherScores) {
		validationColumn := newColumn(validationSplit, name, objective)
		if onValidationOnly[name] && !slices.Contains(columns, validationColumn) {
			columns = append(columns, validationColumn)
		}
		if onTest[name] || hasBuiltinMethod && isDefault(name) {
			columns = append(columns, newColumn(testSplit, name, objective))
		}
	}
	return columns, omittedCount
}

// LegendEntry explains one column title or mark of a table. A table's legend is printed under the heading "Key".
type LegendEntry struct{ Term, Description string }

// listMarks explains selectedMark, infeasibleMark and deviationMark, each only if a row has it.
func (t Table) listMarks(results starter.Results) (marks []LegendEntry) {
	if slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Selected }) {
		split := strings.Replace(results.SelectedOn, testSplit, "TEST", 1)
		objective := results.GetObjective()
		description := fmt.Sprintf("the best parameters of each %s, by %s %s", describeGrouping(results), split, objective.Score)
		if len(objective.Constraints) > 0 {
			description += ", among those that satisfy the constraints"
		}
		marks = append(marks, LegendEntry{selectedMark, description})
	}
	if slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Infeasible }) {
		marks = append(marks, LegendEntry{infeasibleMark, "parameters that violate a constraint or lack its score, and are never selected"})
	}
	if slices.ContainsFunc(t.Rows, Row.hasDeviation) {
		seedCount := len(t.Rows[0].candidate)
		marks = append(marks, LegendEntry{deviationMark, fmt.Sprintf("the standard deviation over %d seeds, after their mean", seedCount)})
	}
	return marks
}

// listLegendEntries explains the table's abbreviated columns in their order, and then the marks that its rows have.
func (t Table) listLegendEntries() []LegendEntry {
	var entries []LegendEntry
	if !t.OmitsLatent {
		entries = append(entries, LegendEntry{"m", "number of dimensions of the embedding"})
	}
	for _, column := range t.Columns {
		entries = append(entries, LegendEntry{column.Title, column.Description})
	}
	trialDescription := "ID of the trial, which other commands accept"
	if slices.ContainsFunc(t.Rows, Row.hasSeveralTrials) {
		trialDescription = "ID of the first seed's trial, which other commands accept; +N counts the other seeds"
	}
	entries = append(entries, LegendEntry{"trial", trialDescription})
	entries = append(entries, t.Marks...)
	if len(t.Columns) > 0 && slices.ContainsFunc(t.Rows, Row.lacksScore) {
		entries = append(entries, LegendEntry{noScoreMark, "the score does not apply, or has not been measured"})
	}
	return entries
}

// FormatLegend renders the legend under a table for a terminal.
func FormatLegend(entries []LegendEntry) string {
	rows := make([][]string, len(entries))
	for i, entry := range entries {
		rows[i] = []string{"", entry.Term, entry.Description}
	}
	return "\nKey:\n" + AlignColumns(rows)
}

// DescribeSelectionScore returns the legend entry for the score that DescribeActivity prints for a finished trial.
func DescribeSelectionScore(objective config.Objective) LegendEntry {
	column := newColumn(validationSplit, objective.Score, objective)
	return LegendEntry{"val " + column.Score, column.Description}
}
