package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/planner/search"
)

// applyHalving prunes all but the best paused candidates of each group, and resets the Job of those that continue. It
// returns their budget divisors by trial index, for addTrialJobs.
func (b *builder) applyHalving() map[int]int {
	state := b.plan.Search
	halving := search.Halving{Factor: state.Factor, Rungs: state.Rungs}
	budgetDivisors := map[int]int{}
	for _, group := range b.groupCandidates() {
		survivors := group
		if state.Round > 0 {
			survivors = b.pruneCandidates(halving, group)
		}
		for _, trialIndex := range slices.Concat(survivors...) {
			trial := &b.plan.Trials[trialIndex]
			if trial.Job != noJob {
				trial.Rungs = append(slices.Clone(trial.Rungs), trial.Job)
				trial.Job = noJob
			}
			budgetDivisors[trialIndex] = halving.BudgetDivisor(len(group), len(survivors), state.Round)
		}
	}
	return budgetDivisors
}

// groupCandidates returns the candidates of each method and latent size that trains a network, or runs a command with a budget. A
// group is sorted by getCandidateKey, so that its order does not depend on the study file's.
func (b *builder) groupCandidates() map[string][]candidate {
	candidates := map[string]candidate{}
	for i, trial := range b.plan.Trials {
		key := getCandidateKey(trial.Spec)
		candidates[key] = append(candidates[key], i)
	}
	groups := map[string][]candidate{}
	for _, key := range slices.Sorted(maps.Keys(candidates)) {
		spec := b.plan.Trials[candidates[key][0]].Spec
		if catalog.LookupModel(spec.Model).IsNetwork || b.plan.Commands.Models[spec.Model].Budget != "" {
			groupKey := fmt.Sprint(spec.Method(), spec.Latent)
			groups[groupKey] = append(groups[groupKey], candidates[key])
		}
	}
	return groups
}

// getCandidateKey returns a text that is equal for the trials of one candidate. With alpha 0 the metric's parameters do not
// affect the weights, so trials that differ only in them are one candidate.
func getCandidateKey(spec catalog.TrialSpec) string {
	if simplified := spec.Simplify(); simplified.Model != spec.Model {
		spec.Values = simplified.SelectFitValues()
		spec.CopyNested(simplified, catalog.InputKey)
		spec.CopyNested(simplified, catalog.GuideKey)
	}
	return getConfigKey(spec)
}

// pruneCandidates ranks the candidates of group that are paused at a rung. It returns those that continue, and marks the
// trials of the others as pruned.
func (b *builder) pruneCandidates(halving search.Halving, group []candidate) (survivors []candidate) {
	trials := b.plan.Trials
	var paused []candidate
	var scores []search.Score
	for _, c := range group {
		if first := trials[c[0]]; first.Paused && !first.Pruned {
			paused = append(paused, c)
			scores = append(scores, b.computeScore(c))
		}
	}
	survives := make([]bool, len(paused))
	for _, i := range halving.SelectSurvivors(scores) {
		survives[i] = true
		survivors = append(survivors, paused[i])
	}
	for i, c := range paused {
		for _, trialIndex := range c {
			trials[trialIndex].Pruned = !survives[i]
		}
	}
	return survivors
}
