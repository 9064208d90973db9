package jobstate

import (
	"context"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/step"
)

// ReadPlan reads the plan that has a digest. If its blob is a step.PlanDelta, it reads the blobs of the earlier rounds too.
func ReadPlan(ctx context.Context, store *artifacts.Store, digest string) (*step.Plan, error) {
	var deltas []*step.PlanDelta
	for {
		blob, err := store.GetBlob(ctx, digest)
		if err != nil {
			return nil, fmt.Errorf("the study's plan: %w", err)
		}
		plan, delta, err := step.DecodePlanBlob(blob)
		if err != nil {
			return nil, fmt.Errorf("%w: plan %.12s cannot be decoded (%w); upgrade isosweep", artifacts.ErrFormat, digest, err)
		}
		if delta != nil {
			deltas = append(deltas, delta)
			digest = delta.Parent
			continue
		}
		for _, delta := range slices.Backward(deltas) {
			if err := plan.ApplyDelta(delta); err != nil {
				return nil, fmt.Errorf("%w: %w", artifacts.ErrFormat, err)
			}
		}
		return plan, nil
	}
}
