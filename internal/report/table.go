// Package report formats a study's results as tables, as CSV and as progress lines.
//
// A candidate is one combination of hyperparameters, with a trial for each seed. A baseline scores the feature network
// or projection that a metric uses. A rung is a point in training at which a halving search prunes candidates.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/starter"
)

// Table holds a study's results independently of the output format, with one row for each candidate and baseline.
type Table struct {
	Title   string   `json:"title"`
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	// OmitsLatent is true if the table has no column m.
	OmitsLatent bool `json:"omits_latent,omitempty"`
	// Marks explains the signs *, ! and ±, if a row has them.
	Marks []LegendEntry `json:"-"`
	// Notes holds full sentences about the dataset, the search and individual methods.
	Notes []string `json:"notes"`
}

// Row is one candidate, with its scores averaged over its seeds, or one baseline.
type Row struct {
	Selected   bool   `json:"selected"`
	Infeasible bool   `json:"infeasible,omitempty"`
	Method     string `json:"method"`
	Latent     int    `json:"latent"`
	Params     string `json:"params"`
	// Scores has a cell for each column, with a dash for a score that does not apply. It is nil if no seed has scores.
	Scores []string `json:"scores"`
	// Trial is the ID of the first seed's trial, followed by " +N" if N other seeds have their own trials.
	Trial string `json:"trial"`
	// Unfinished describes the seeds that are not done, and the command scores that are not.
	Unfinished []UnfinishedSeeds `json:"gaps,omitempty"`
	candidate  starter.Candidate
}

// UnfinishedSeeds gives one reason why some of a row's seeds are not done.
type UnfinishedSeeds struct {
	State starter.State `json:"state"`
	Text  string        `json:"text"`
}

// NewTable returns a table of the study's candidates, in the study's order, followed by its baselines.
func NewTable(results starter.Results) Table {
	title := results.Study + ": " + FormatStateCounts(results.Trials)
	columns, omittedCount := listColumns(results)
	table := Table{Title: title, Columns: append([]Column{}, columns...), OmitsLatent: omitsLatent(results), Notes: listNotes(results)}
	if omittedCount > 0 {
		table.Notes = append(table.Notes, "The CSV and JSON formats have "+english.Plural(omittedCount, "more score", "")+".")
	}
	for _, candidate := range slices.Concat(results.GroupTrials()...) {
		table.Rows = append(table.Rows, newRow(candidate, table.Columns))
	}
	for _, baseline := range results.Baselines {
		baseline.Model = FormatBaselineName(baseline.Model, baseline.Role)
		baseline.ID = cmp.Or(baseline.Network, baseline.ID)
		table.Rows = append(table.Rows, newRow(starter.Candidate{&baseline}, table.Columns))
	}
	table.Marks = table.listMarks(results)
	return table
}

func newRow(candidate starter.Candidate, columns []Column) Row {
	first := candidate[0]
	row := Row{
		Selected: first.Selected, Method: first.Method(), Latent: first.Latent, Params: formatParams(*first), Trial: first.ID,
		Infeasible: first.IsInfeasible(), candidate: candidate,
	}
	if row.hasSeveralTrials() {
		row.Trial += fmt.Sprintf(" +%d", len(candidate)-1)
	}
	showsLastRung := !slices.ContainsFunc(candidate, (*starter.Trial).HasScores)
	row.Unfinished = listUnfinishedSeeds(candidate, showsLastRung)
	if showsLastRung {
		candidate = listLastRungTrials(candidate)
	}
	if len(candidate) == 0 {
		return row
	}
	for _, column := range columns {
		mean, deviation, seedCount := candidate.SummarizeScore(column.Split, column.Score)
		cell := fmt.Sprintf(column.format, mean)
		if seedCount == 0 {
			cell = noScoreMark
		} else if seedCount > 1 && row.hasSeveralTrials() {
			cell += " " + deviationMark + " " + fmt.Sprintf(column.format, deviation)
		}
		row.Scores = append(row.Scores, cell)
	}
	return row
}

// listLastRungTrials returns a trial with the scores of LastRung for each seed of candidate that has one.
func listLastRungTrials(candidate starter.Candidate) (trials starter.Candidate) {
	for _, trial := range candidate {
		if rung := trial.LastRung; rung != nil {
			trials = append(trials, &starter.Trial{Validation: rung.Validation, Test: rung.Test})
		}
	}
	return trials
}

// hasSeveralTrials is false for one seed, and for a deterministic method, whose seeds share a trial.
func (r Row) hasSeveralTrials() bool {
	return len(r.candidate) > 1 && r.candidate[1].ID != r.candidate[0].ID
}

func (r Row) hasDeviation() bool { return strings.Contains(strings.Join(r.Scores, ""), deviationMark) }

func (r Row) lacksScore() bool { return r.Scores == nil || slices.Contains(r.Scores, noScoreMark) }

// listUnfinishedSeeds returns each reason once. A reason's Text names its seeds, unless all seeds have that reason.
// showsLastRung says that the row has the scores of its trials' LastRung.
func listUnfinishedSeeds(candidate starter.Candidate, showsLastRung bool) (reasons []UnfinishedSeeds) {
	seedsByReason := map[UnfinishedSeeds][]string{}
	addReason := func(trial *starter.Trial, reason UnfinishedSeeds) {
		if seedsByReason[reason] == nil {
			reasons = append(reasons, reason)
		}
		seedsByReason[reason] = append(seedsByReason[reason], strconv.Itoa(trial.Seed))
	}
	for _, trial := range candidate {
		if trial.State != starter.Done {
			text := DescribeUnfinishedTrial(*trial)
			if showsLastRung && trial.LastRung != nil {
				text += "; scored" + formatSteps(trial.Budget, trial.LastRung.Steps)
			}
			addReason(trial, UnfinishedSeeds{State: trial.State, Text: text})
		}
		for _, score := range trial.UnfinishedScores {
			addReason(trial, UnfinishedSeeds{State: score.State, Text: strings.TrimSuffix(describeScoreState(score)+": "+score.Error, ": ")})
		}
	}
	for i, reason := range reasons {
		if seeds := seedsByReason[reason]; len(seeds) < len(candidate) {
			reasons[i].Text = "seed " + strings.Join(seeds, ", ") + " " + reason.Text
		}
	}
	return reasons
}

func describeScoreState(score starter.UnfinishedScore) string {
	return fmt.Sprintf("score %s %s", score.Name, score.State)
}

// listCells returns the table as plain text, with the header first.
func (t Table) listCells() [][]string {
	header := []string{"", "method", "m", "parameters"}
	for _, column := range t.Columns {
		header = append(header, column.Title)
	}
	lines := [][]string{append(header, "trial")}
	for _, row := range t.Rows {
		mark := ""
		if row.Selected {
			mark = selectedMark
		} else if row.Infeasible {
			mark = infeasibleMark
		}
		scores := row.Scores
		if scores == nil {
			scores = slices.Repeat([]string{noScoreMark}, len(t.Columns))
		}
		line := []string{mark, row.Method, strconv.Itoa(row.Latent), row.Params}
		lines = append(lines, slices.Concat(line, scores, []string{row.formatTrialCell() + row.formatScoreStates()}))
	}
	if t.OmitsLatent {
		latentIndex := slices.Index(header, "m")
		for i, line := range lines {
			lines[i] = slices.Delete(line, latentIndex, latentIndex+1)
		}
	}
	return lines
}

// formatTrialCell returns the row's trial ID, followed by the states of its unfinished seeds.
func (r Row) formatTrialCell() string {
	first := r.candidate[0]
	isScoredAtRung := first.HasScores() || first.LastRung != nil
	switch {
	case len(r.Unfinished) == 1 && first.State != starter.Done && first.State != starter.Failed && isScoredAtRung:
		return r.Trial + " " + r.Unfinished[0].Text
	case len(r.candidate) == 1 && first.State != starter.Done:
		return r.Trial + " " + string(first.State)
	}
	counts := map[starter.State]int{}
	for _, trial := range r.candidate {
		counts[trial.State]++
	}
	return r.Trial + formatUnfinishedCounts(counts)
}

// formatScoreStates names the row's unfinished command scores, as in ", score silhouette failed".
func (r Row) formatScoreStates() string {
	var texts []string
	for _, trial := range r.candidate {
		for _, score := range trial.UnfinishedScores {
			texts = append(texts, ", "+describeScoreState(score))
		}
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), "")
}
