package step

import (
	"encoding/json"
	"fmt"
	"slices"
)

// PlanDelta is the stored form of a search's round that is neither its first nor its last: the changes to the plan of the
// round before. It is part of the store's format.
type PlanDelta struct {
	// Parent is the digest of the blob of the round before, which is a Plan or another PlanDelta.
	Parent string `json:"parent"`
	// UpgradeNotice holds upgradeNotice. It precedes the lists, since a decoder reports its first error.
	UpgradeNotice json.RawMessage  `json:"search"`
	Jobs          ListDelta[Job]   `json:"jobs"`
	Trials        ListDelta[Trial] `json:"trials"`
	Baselines     ListDelta[Trial] `json:"baselines,omitzero"`
}

// upgradeNotice is not a valid Search. So a release that decodes every blob as a Plan fails with an error that quotes this
// key, and its gc stops, rather than taking a delta for a plan without jobs.
const upgradeNotice = `{"files":{"(a later release stored this round; upgrade isosweep)":true}}`

// ListDelta holds the changes to one list of a plan.
type ListDelta[T any] struct {
	// Length is the number of elements in the new list.
	Length int `json:"length"`
	// Items holds the added and the changed elements by index.
	Items map[int]T `json:"items,omitempty"`
}

// DiffPlans returns the delta from parent, whose blob has parentDigest, to next, the plan of the following round.
func DiffPlans(parentDigest string, parent, next *Plan) PlanDelta {
	return PlanDelta{
		Parent:        parentDigest,
		UpgradeNotice: json.RawMessage(upgradeNotice),
		Jobs:          diffLists(parent.Jobs, next.Jobs, func(a, b Job) bool { return a.Key == b.Key }),
		Trials:        diffLists(parent.Trials, next.Trials, isTrialUnchanged),
		Baselines:     diffLists(parent.Baselines, next.Baselines, isTrialUnchanged),
	}
}

// isTrialUnchanged compares the fields that a round can change. Rungs changes only together with Job.
func isTrialUnchanged(a, b Trial) bool {
	return a.Job == b.Job && a.Paused == b.Paused && a.Pruned == b.Pruned && slices.Equal(a.DisplayedParams, b.DisplayedParams)
}

func diffLists[T any](before, after []T, isUnchanged func(a, b T) bool) ListDelta[T] {
	delta := ListDelta[T]{Length: len(after)}
	for i, item := range after {
		if i < len(before) && isUnchanged(before[i], item) {
			continue
		}
		if delta.Items == nil {
			delta.Items = map[int]T{}
		}
		delta.Items[i] = item
	}
	return delta
}

// ApplyDelta turns p, which must be the plan that delta.Parent names, into the plan of the next round.
func (p *Plan) ApplyDelta(delta *PlanDelta) error {
	if !p.HasMoreRounds() || !delta.Jobs.isComplete(len(p.Jobs)) || !delta.Trials.isComplete(len(p.Trials)) ||
		!delta.Baselines.isComplete(len(p.Baselines)) {
		return fmt.Errorf("a round's delta does not match its parent plan %.12s", delta.Parent)
	}
	p.Jobs = delta.Jobs.apply(p.Jobs)
	p.Trials = delta.Trials.apply(p.Trials)
	p.Baselines = delta.Baselines.apply(p.Baselines)
	p.Search.Round++
	return nil
}

// isComplete reports whether the delta gives every element of the new list, given a list of parentLength elements.
func (d ListDelta[T]) isComplete(parentLength int) bool {
	addedCount := 0
	for i := range d.Items {
		if i < 0 || i >= d.Length {
			return false
		}
		if i >= parentLength {
			addedCount++
		}
	}
	return d.Length >= 0 && addedCount == max(0, d.Length-parentLength)
}

// apply reuses the memory of list.
func (d ListDelta[T]) apply(list []T) []T {
	list = append(list, make([]T, max(0, d.Length-len(list)))...)[:d.Length]
	for i, item := range d.Items {
		list[i] = item
	}
	return list
}

// DecodePlanBlob decodes a stored plan or a stored delta. Unless it fails, exactly one of the two results is not nil.
func DecodePlanBlob(blob []byte) (*Plan, *PlanDelta, error) {
	var header struct {
		Parent string `json:"parent"`
	}
	if err := json.Unmarshal(blob, &header); err != nil {
		return nil, nil, err
	}
	if header.Parent == "" {
		plan := &Plan{}
		return plan, nil, json.Unmarshal(blob, plan)
	}
	delta := &PlanDelta{}
	return nil, delta, json.Unmarshal(blob, delta)
}
