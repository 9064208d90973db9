package starter

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/planner/search"
)

// Candidate holds the trials of one combination of hyperparameters, one for each seed.
type Candidate []*Trial

// Group holds the candidates that compete with each other. They have the same model, metric and latent size.
type Group []Candidate

// GroupTrials returns the trials arranged by group and candidate, in the order of r.Trials, to which they point.
func (r Results) GroupTrials() []Group {
	var groups []Group
	groupIndices, candidateIndices := map[string]int{}, map[string]int{}
	for i := range r.Trials {
		trial := &r.Trials[i]
		groupKey := fmt.Sprint(trial.Method(), trial.Latent)
		groupIndex, found := groupIndices[groupKey]
		if !found {
			groupIndex = len(groups)
			groupIndices[groupKey] = groupIndex
			groups = append(groups, nil)
		}
		candidateKey := fmt.Sprint(groupKey, trial.Hyperparameters)
		candidateIndex, found := candidateIndices[candidateKey]
		if !found {
			candidateIndex = len(groups[groupIndex])
			candidateIndices[candidateKey] = candidateIndex
			groups[groupIndex] = append(groups[groupIndex], nil)
		}
		groups[groupIndex][candidateIndex] = append(groups[groupIndex][candidateIndex], trial)
	}
	return groups
}

// SummarizeScore returns the mean and the sample standard deviation of the named score on split, over the seedCount trials that
// have it. The result does not depend on the order of the trials.
func (c Candidate) SummarizeScore(split, name string) (mean, deviation float64, seedCount int) {
	var values []float64
	for _, trial := range c {
		if value, found := trial.Scores(split)[name]; found && !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	mean, deviation = search.ComputeMeanAndDeviation(values)
	return mean, deviation, len(values)
}

// IsDone reports whether the trial of every seed is Done.
func (c Candidate) IsDone() bool {
	return !slices.ContainsFunc(c, func(t *Trial) bool { return t.State != Done })
}

// ComputeMean returns the mean of the named score on split, or NaN unless every seed has it.
func (c Candidate) ComputeMean(split, name string) float64 {
	mean, _, seedCount := c.SummarizeScore(split, name)
	if seedCount < len(c) {
		return math.NaN()
	}
	return mean
}

// rankGroup returns the eligible candidates of group in the order of search.Rank. A candidate is eligible only if every seed
// is Done and has the objective's score: a mean over fewer seeds would be biased, and the scores at a halving rung are not final.
func (r Results) rankGroup(group Group) []scoredCandidate {
	byConfigKey := map[string]scoredCandidate{}
	for _, candidate := range group {
		if candidate.IsDone() {
			byConfigKey[fmt.Sprint(candidate[0].Hyperparameters)] = r.scoreCandidate(candidate, func(trial *Trial) map[string]float64 {
				return trial.Scores(r.SelectedOn)
			})
		}
	}
	// The text of the hyperparameters breaks the remaining ties. Unlike an ID, it depends neither on the test rows nor on
	// the order of the study's lists.
	var candidates []scoredCandidate
	for _, configKey := range slices.Sorted(maps.Keys(byConfigKey)) {
		candidates = append(candidates, byConfigKey[configKey])
	}
	return rankCandidates(candidates)
}

// FindBestCandidate returns the selected candidate of group or, if all are infeasible, the one that is nearest to feasible.
// It returns nil if no finished candidate has the objective's score, or the study selects nothing.
func (r Results) FindBestCandidate(group Group) Candidate {
	ranked := r.rankGroup(group)
	if len(ranked) == 0 || r.SelectedOn == "" {
		return nil
	}
	return ranked[0].trials
}

// selectWinners marks the best candidate of each group unless it is infeasible, and records ties.
func (r *Results) selectWinners() {
	if r.SelectedOn == "" || !slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.State == Done }) {
		return
	}
	for _, group := range r.GroupTrials() {
		ranked := r.rankGroup(group)
		if len(ranked) == 0 || !ranked[0].score.IsFeasible() {
			continue
		}
		winner := ranked[0].trials
		boundaryParams := group.findBoundaryParams(winner[0])
		for _, trial := range winner {
			trial.Selected = true
			trial.BoundaryParams = boundaryParams
		}
		r.recordTie(0 /* rung */, ranked[:1], ranked[1:])
	}
}

// minValidationRows is the number of validation rows below which a choice among candidates gets a warning. Below it, one
// row changes an accuracy by more than half a point.
const minValidationRows = 200

// checkValidationRows appends a warning if some group has several candidates, and rowCount validation rows are too few to
// tell them apart. A rowCount of 0 is unknown.
func (r *Results) checkValidationRows(rowCount int) {
	if r.SelectedOn != "validation" || rowCount == 0 || rowCount >= minValidationRows {
		return
	}
	if !slices.ContainsFunc(r.GroupTrials(), func(group Group) bool { return len(group) > 1 }) {
		return
	}
	warning := fmt.Sprintf("the validation split has too few rows (%d) to tell close trials apart", rowCount)
	if score := r.GetObjective().Score; r.Dataset.Labelled && catalog.LookupScore(score).NeedsLabels {
		warning += fmt.Sprintf(": one row changes val %s by %.2f", score, 100/float64(rowCount))
	}
	warning += fmt.Sprintf("; raise dataset.validation or add data, for at least %d rows", minValidationRows)
	r.Warnings = append(r.Warnings, warning)
}

// findBoundaryParams returns the numeric parameters in which winner has the group's highest value, or the group's lowest
// value if that is positive. Their optimum may lie outside the range that was tried.
func (g Group) findBoundaryParams(winner *Trial) []string {
	var names []string
	for _, name := range winner.DisplayedParams {
		selected, isNumeric := param.ToFloat(winner.Params[name])
		low, high := selected, selected
		for _, candidate := range g {
			if value, isNumber := param.ToFloat(candidate[0].Params[name]); isNumber { // A chain may lack the parameter.
				low, high = min(low, value), max(high, value)
			}
		}
		if isNumeric && low < high && (selected == high || selected == low && low > 0) {
			names = append(names, name)
		}
	}
	return names
}
