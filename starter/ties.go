package starter

import (
	"math"
	"slices"

	"github.com/isosweep/isosweep/internal/planner/search"
	"github.com/isosweep/isosweep/step"
)

// Tie records a choice between candidates with equal selection scores.
type Tie struct {
	Method string `json:"method"`
	Latent int    `json:"latent"`
	// Rung is the halving rung, counted from 1, at which some of the tied candidates were pruned. It is 0 for a group's winner.
	Rung int `json:"rung,omitempty"`
	// Trials holds the ID of each tied candidate's first trial, best first.
	Trials []string `json:"trials"`
	// DecidedBy is "mse", "trustworthiness" or "order".
	DecidedBy string `json:"decided_by"`
}

// scoredCandidate is a candidate with its mean score in one decision.
type scoredCandidate struct {
	trials Candidate
	score  search.Score
}

// scoreCandidate scores candidate under the objective. readScores returns a trial's scores on the selection split.
func (r Results) scoreCandidate(candidate Candidate, readScores func(*Trial) map[string]float64) scoredCandidate {
	seedValues := make([]map[string]float64, len(candidate))
	for i, trial := range candidate {
		seedValues[i] = readScores(trial)
	}
	return scoredCandidate{candidate, search.ComputeScore(r.GetObjective(), seedValues, "" /* prefix */, candidate[0].HasInput())}
}

// rankCandidates returns the candidates that have a selection score, best first.
func rankCandidates(candidates []scoredCandidate) []scoredCandidate {
	var ranked []scoredCandidate
	scores := make([]search.Score, len(candidates))
	for i, candidate := range candidates {
		scores[i] = candidate.score
	}
	for _, i := range search.Rank(scores) {
		if !math.IsNaN(scores[i].Selection) {
			ranked = append(ranked, candidates[i])
		}
	}
	return ranked
}

// recordTie appends a Tie if the worst candidate in kept and the best in dropped have the same selection score. Both
// slices are sorted best first. rung is the value for Tie.Rung.
func (r *Results) recordTie(rung int, kept, dropped []scoredCandidate) {
	if len(kept) == 0 || len(dropped) == 0 {
		return
	}
	lastKept := kept[len(kept)-1]
	if !search.AreTied(lastKept.score, dropped[0].score) {
		return
	}
	order, criterion := search.CompareScores(lastKept.score, dropped[0].score)
	if order > 0 { // The round was stored by a release that broke ties by order alone.
		criterion = search.ByOrder
	}
	tie := Tie{Method: lastKept.trials[0].Method(), Latent: lastKept.trials[0].Latent, Rung: rung, DecidedBy: criterion}
	for _, candidate := range slices.Concat(kept, dropped) {
		if search.AreTied(lastKept.score, candidate.score) {
			tie.Trials = append(tie.Trials, candidate.trials[0].ID)
		}
	}
	r.Ties = append(r.Ties, tie)
}

// recordRungTies appends a Tie for each rung of status at which halving pruned a candidate that tied with a survivor.
func (r *Results) recordRungTies(status Status) {
	plannedTrials := map[*Trial]step.Trial{}
	for i := range r.Trials {
		plannedTrials[&r.Trials[i]] = status.Plan.Trials[i]
	}
	scores := newScoreReader(status)
	scoreAtRung := func(candidate Candidate, rungIndex int) scoredCandidate {
		return r.scoreCandidate(candidate, func(trial *Trial) map[string]float64 {
			jobIndices := append(slices.Clone(plannedTrials[trial].Rungs), plannedTrials[trial].Job)
			values, _ := scores.readValues(jobIndices[rungIndex])
			return ExtractSplitScores(values, r.SelectedOn)
		})
	}
	for _, group := range r.GroupTrials() {
		for rungIndex := range r.Search.Rungs {
			var kept, dropped []scoredCandidate
			for _, candidate := range group {
				planned := plannedTrials[candidate[0]]
				if len(planned.Rungs) > rungIndex {
					kept = append(kept, scoreAtRung(candidate, rungIndex))
				} else if len(planned.Rungs) == rungIndex && planned.Pruned {
					dropped = append(dropped, scoreAtRung(candidate, rungIndex))
				}
			}
			r.recordTie(rungIndex+1, rankCandidates(kept), rankCandidates(dropped))
		}
	}
}
