package planner

import (
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/planner/search"
	"github.com/isosweep/isosweep/step"
)

// trialSampler draws points from the spaces of a search, and adds their trials to the plan.
type trialSampler struct {
	*builder
	defaults param.Values
	// existingKeys holds the getConfigKey of each trial of the plan.
	existingKeys map[string]bool
	// duplicateCost sums the cost of the random points that were duplicates; see maxDuplicateCost.
	duplicateCost int
}

// drawTrials adds a round's trials from each space, and reports whether a later round will add more.
func (b *builder) drawTrials() (hasMoreRounds bool, _ error) {
	state := b.plan.Search
	if len(state.Spaces) == 0 {
		return false, nil
	}
	s := &trialSampler{builder: b, defaults: b.dataset.GetDefaults(b.plan.Dataset.DataShape), existingKeys: map[string]bool{}}
	histories := s.indexTrials()
	for spaceIndex, space := range state.Spaces {
		history := &histories[spaceIndex]
		pointCount := len(history.points)
		targetCount := state.Trials
		if state.Strategy == config.TPE {
			targetCount = min(targetCount, max(pointCount+state.Batch, search.StartupPointCount))
		}
		sampler := newRandomSampler(space, state.Seed, drawsPerPoint*max(targetCount, search.StartupPointCount))
		for ; pointCount < targetCount; pointCount++ {
			var point []float64
			if state.Round > 0 {
				point = s.addProposedPoint(spaceIndex, history)
			}
			if point == nil {
				point = s.addRandomPoint(spaceIndex, sampler)
			}
			if point == nil {
				break
			}
			if state.Round > 0 { // The point has no score yet.
				history.insertPoint(point, search.NewMissingScore())
			}
		}
		if s.exceedsDuplicateLimit() {
			return false, config.BadInput("%s: method %s: trials is %d, but after %d distinct points nearly every draw repeats an earlier trial; "+
				"lower trials, widen the ranges, remove repeated methods, or use search: grid", b.studyFile, space.Variant.Method(), state.Trials,
				pointCount)
		}
		hasMoreRounds = hasMoreRounds || pointCount == targetCount && targetCount < state.Trials
	}
	return hasMoreRounds, nil
}

// spaceHistory holds the points that TPE has drawn from one space and their scores, sorted by the points' text in keys.
// TPE's proposals depend on that order.
type spaceHistory struct {
	keys   []string
	points [][]float64
	scores []search.Score
}

func (h *spaceHistory) insertPoint(point []float64, score search.Score) {
	key := fmt.Sprint(point)
	i, _ := slices.BinarySearch(h.keys, key)
	h.keys = slices.Insert(h.keys, i, key)
	h.points = slices.Insert(h.points, i, point)
	h.scores = slices.Insert(h.scores, i, score)
}

// indexTrials fills existingKeys from the plan's trials, and returns the history of each space.
func (s *trialSampler) indexTrials() []spaceHistory {
	state := s.plan.Search
	histories := make([]spaceHistory, len(state.Spaces))
	seeds := make(candidate, len(state.Seeds))
	for first := 0; first < len(s.plan.Trials); first += len(seeds) { // addPoint appends a point's seeds consecutively.
		for n := range seeds {
			seeds[n] = first + n
		}
		trial := s.plan.Trials[first]
		s.existingKeys[getConfigKey(trial.Spec)] = true
		if trial.Point != nil {
			histories[trial.Space].insertPoint(trial.Point, s.computeScore(seeds))
		}
	}
	return histories
}

// addProposedPoint adds the best new point that TPE proposes and returns it, or nil if it proposes no new one.
func (s *trialSampler) addProposedPoint(spaceIndex int, history *spaceHistory) []float64 {
	state := s.plan.Search
	for _, point := range search.Propose(listDimensions(state.Spaces[spaceIndex]), state.Seed, history.points, history.scores) {
		if s.addPoint(spaceIndex, point) {
			return point
		}
	}
	return nil
}

// addRandomPoint adds the next new point of sampler and returns it, or nil if there is none.
func (s *trialSampler) addRandomPoint(spaceIndex int, sampler *randomSampler) []float64 {
	for sampler.hasNext() && !s.exceedsDuplicateLimit() {
		point := sampler.drawNext(s.plan.Search.Strategy == config.TPE)
		switch {
		case point == nil:
			s.duplicateCost += len(sampler.varyingAxes)
		case s.addPoint(spaceIndex, point):
			return point
		default:
			s.duplicateCost += specCost
		}
	}
	return nil
}

// maxDuplicateCost bounds the work that round 0 spends on duplicates. The unit is the drawing of one coordinate, and
// building a spec that turns out to be a duplicate costs specCost more.
const maxDuplicateCost, specCost = 2_000_000, 40

// exceedsDuplicateLimit holds in round 0 only, so a search that has begun is never rejected.
func (s *trialSampler) exceedsDuplicateLimit() bool {
	return s.plan.Search.Round == 0 && s.duplicateCost > maxDuplicateCost
}

// addPoint adds a point's trials unless the plan has them. In round 0 it also adds a point that cannot run, so that the
// study is rejected as a grid would be. Later it skips such a point.
func (s *trialSampler) addPoint(spaceIndex int, point []float64) bool {
	state := s.plan.Search
	trial := step.Trial{Spec: state.Spaces[spaceIndex].BuildTrial(point, 0, s.defaults), Job: noJob}
	key := getConfigKey(trial.Spec)
	if s.existingKeys[key] || state.Round > 0 && !s.isRunnable(trial.Spec) {
		return false
	}
	s.existingKeys[key] = true
	if state.Strategy == config.TPE {
		trial.Space, trial.Point = spaceIndex, point
	}
	for _, seed := range state.Seeds {
		trial.Spec.Seed = seed
		s.plan.Trials = append(s.plan.Trials, trial)
	}
	return true
}

// isRunnable reports whether spec can be planned. It uses a temporary plan, so it adds nothing.
func (s *trialSampler) isRunnable(spec catalog.TrialSpec) bool {
	_, err := newBuilder(&step.Plan{Dataset: s.plan.Dataset, Commands: s.plan.Commands}, s.dataset, s.resolver).buildTrialJob(&spec, 1)
	return err == nil
}
