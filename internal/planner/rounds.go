package planner

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/planner/search"
	"github.com/isosweep/isosweep/step"
)

// beginSearch plans round 0.
func (b *builder) beginSearch(options config.Search, expansion config.Expansion) error {
	if options.IsAdaptive() && b.plan.SelectionSplit == "" {
		return config.BadInput("%s: search: %s decides by validation scores, and the study holds out no rows; raise validation above 0",
			b.studyFile, options.Strategy)
	}
	if options.IsAdaptive() && b.dataKey == "" && b.plan.Objective.Score == "" {
		return config.BadInput("%s: search: %s decides by a score, and a study without a dataset has no built-in one; "+
			"name a score of the command, as in objective: {score: loss, direction: minimize}", b.studyFile, options.Strategy)
	}
	b.plan.Search = &step.Search{
		Search: options, DataName: b.dataset.Name, DataSeed: b.dataset.Seed, Spaces: expansion.Spaces, Seeds: expansion.Seeds,
	}
	b.resolver = &memoizedResolver{search: b.plan.Search, source: b.resolver}
	return b.planRound()
}

// Advance returns the plan of the round after plan, which it does not modify. A job without an entry in jobScores has no score.
// The result depends only on the arguments, so clients and workers arrive at the same plan.
func Advance(plan *step.Plan, jobScores step.JobValues) (*step.Plan, error) {
	state := *plan.Search
	state.Round++
	state.Values = jobScores
	next := *plan
	next.Search = &state
	next.Jobs = slices.Clone(plan.Jobs)
	next.Baselines = slices.Clone(plan.Baselines)
	next.Trials = slices.Clone(plan.Trials)
	for i, trial := range next.Trials {
		next.Trials[i].Spec = trial.Spec.RestoreTypes()
	}
	b := newBuilder(&next, config.Dataset{Name: state.DataName, Seed: state.DataSeed}, &memoizedResolver{search: &state})
	b.dataKey = plan.GetDataKey()
	return &next, b.planRound()
}

// planRound adds the trials and jobs of the plan's round, and sets HasMoreRounds.
func (b *builder) planRound() (err error) {
	state := b.plan.Search
	state.HasMoreRounds, err = b.drawTrials()
	if err != nil {
		return err
	}
	if !state.HasMoreRounds {
		state.Spaces, state.Seeds = nil, nil
	}
	if state.Strategy != config.Halving {
		return b.addTrialJobs(nil)
	}
	budgetDivisors := b.applyHalving()
	for _, divisor := range budgetDivisors {
		if divisor > 1 { // The trial trains for 1/divisor of its length, so it pauses at a rung.
			state.HasMoreRounds = true
		}
	}
	return b.addTrialJobs(budgetDivisors)
}

// candidate holds the indices of the trials that a search ranks as one, such as the seeds of one point.
type candidate []int

// computeScore returns the mean score of a candidate's trials, which is missing unless each has one.
func (b *builder) computeScore(c candidate) search.Score {
	seedValues := make([]map[string]float64, len(c))
	for i, trialIndex := range c {
		seedValues[i] = b.plan.Search.Values[b.plan.Trials[trialIndex].Job]
	}
	hasInput := b.plan.Trials[c[0]].Spec.HasNested(catalog.InputKey)
	return search.ComputeScore(b.plan.GetObjective(), seedValues, b.plan.SelectionSplit+".", hasInput)
}

// getConfigKey returns a string that identifies spec apart from its seed.
func getConfigKey(spec catalog.TrialSpec) string {
	spec.Seed = 0
	if catalog.LookupModel(spec.Model).IsFeatureNetwork {
		spec.Latent = 0 // Latent follows from the network, and is 0 until the trial has a job.
	}
	return fmt.Sprint(spec)
}
