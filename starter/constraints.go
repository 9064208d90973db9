package starter

import (
	"fmt"
	"math"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/planner/search"
)

// markFeasibility sets Feasible and ViolatedConstraints in the trials of each finished or pruned candidate, if the objective
// has constraints.
func (r *Results) markFeasibility() {
	if len(r.Objective.Constraints) == 0 {
		return
	}
	for _, candidate := range slices.Concat(r.GroupTrials()...) {
		if !candidate.IsDone() && slices.ContainsFunc(candidate, func(t *Trial) bool { return t.State != Pruned }) {
			continue
		}
		var violated []string
		isUndecided := false
		for _, name := range r.Objective.ListConstrainedScores() {
			mean := candidate.ComputeMean(r.SelectedOn, name)
			if math.IsNaN(mean) && slices.ContainsFunc(candidate, (*Trial).AwaitsScores) {
				isUndecided = true
			} else if search.ComputeViolation(r.Objective.Constraints[name], mean) > 0 {
				violated = append(violated, name)
			}
		}
		if isUndecided && violated == nil {
			continue
		}
		for _, trial := range candidate {
			trial.Feasible = new(violated == nil)
			trial.ViolatedConstraints = violated
		}
	}
}

// checkScoreSpaces appends a warning for each group whose candidates are ranked by a score that they measure in different spaces.
func (r *Results) checkScoreSpaces() {
	score := r.GetObjective().Score
	if !catalog.LookupScore(score).NeedsDecoder {
		return
	}
	for _, group := range r.GroupTrials() {
		first := group[0][0]
		if slices.ContainsFunc(group, func(c Candidate) bool { return c[0].GetInputKey() != first.GetInputKey() }) {
			warning := fmt.Sprintf("the candidates of %s (m=%d) differ in their input, so they are ranked by values of %s from different "+
				"spaces, which are not comparable; use one input in a study, or another objective", first.Method(), first.Latent, score)
			r.Warnings = append(r.Warnings, warning)
		}
	}
}
