package report

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/ml/formats"
	"github.com/isosweep/isosweep/starter"
)

// The columns that do not depend on a study's parameters and scores. Only some studies have optionalColumns.
var (
	leadingColumns  = [...]string{"id", "model", "metric", "latent", "seed", "state", "selected", "steps"}
	trailingColumns = [...]string{"supervised", "caveats", "digest", "error"}
	optionalColumns = [...]string{"feasible", "violated_constraints", "unfinished_scores"}
)

// reservedPrefixPattern matches the names of the columns of scores, of fit statistics and of renamed parameters.
var reservedPrefixPattern = regexp.MustCompile(`^(validation|test|fit|param)_`)

// FormatCSV renders a row for each trial and baseline, with every parameter and score. Text that a spreadsheet would
// run as a formula is escaped.
func FormatCSV(results starter.Results) string {
	var rows []map[string]string
	// The names of the columns that vary by study. The header lists the sets in this order, each one sorted.
	paramColumns, validationColumns, testColumns, fitColumns := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, trial := range slices.Concat(results.Trials, results.Baselines) {
		row := map[string]string{
			"id": trial.ID, "model": trial.Model, "metric": trial.Metric, "latent": strconv.Itoa(trial.Latent),
			"seed": strconv.Itoa(trial.Seed), "state": string(trial.State), "selected": strconv.FormatBool(trial.Selected),
			"steps": strconv.Itoa(trial.Steps), "supervised": strconv.FormatBool(trial.Supervised),
			"caveats": strings.Join(trial.Warnings, "; "), "digest": trial.Digest, "error": trial.Error,
		}
		if trial.Feasible != nil {
			row["feasible"] = strconv.FormatBool(*trial.Feasible)
			row["violated_constraints"] = strings.Join(trial.ViolatedConstraints, " ")
		}
		row["unfinished_scores"] = formatUnfinishedScores(trial)
		addCells(row, paramColumns, "", renameReservedParams(trial.Hyperparameters))
		addCells(row, validationColumns, "validation_", trial.Validation)
		addCells(row, testColumns, "test_", trial.Test)
		addCells(row, fitColumns, "fit_", trial.Fit)
		rows = append(rows, row)
	}
	header := slices.Clone(leadingColumns[:])
	for _, names := range []map[string]bool{paramColumns, validationColumns, testColumns, fitColumns} {
		header = append(header, slices.Sorted(maps.Keys(names))...)
	}
	header = append(header, trailingColumns[:]...)
	if len(results.Objective.Constraints) > 0 {
		header = append(header, "feasible", "violated_constraints")
	}
	if slices.ContainsFunc(rows, func(row map[string]string) bool { return row["unfinished_scores"] != "" }) {
		header = append(header, "unfinished_scores")
	}

	var text strings.Builder // Writes to a strings.Builder cannot fail.
	writer := formats.NewCSVWriter(&text)
	_ = writer.Write(header)
	for _, row := range rows {
		record := make([]string, len(header))
		for i, name := range header {
			record[i] = row[name]
		}
		_ = writer.Write(record)
	}
	_ = writer.Flush()
	return text.String()
}

// addCells stores each of values in row under prefix and its name, and adds that column name to columnNames.
func addCells[V any](row map[string]string, columnNames map[string]bool, prefix string, values map[string]V) {
	for name, value := range values {
		row[prefix+name] = formatValue(value)
		columnNames[prefix+name] = true
	}
}

// renameReservedParams returns values with the prefix "param_" on each name that could be another column's, such as a
// command's parameter steps.
func renameReservedParams(values param.Values) param.Values {
	reservedNames := slices.Concat(leadingColumns[:], trailingColumns[:], optionalColumns[:])
	renamed := param.Values{}
	for name, value := range values {
		if slices.Contains(reservedNames, name) || reservedPrefixPattern.MatchString(name) {
			name = "param_" + name
		}
		renamed[name] = value
	}
	return renamed
}

func formatUnfinishedScores(trial starter.Trial) string {
	var texts []string
	for _, score := range trial.UnfinishedScores {
		texts = append(texts, strings.TrimSuffix(score.Name+" "+string(score.State)+": "+score.Error, ": "))
	}
	return strings.Join(texts, "; ")
}
