package activities

import (
	"context"
	"errors"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// advanceSearch implements protocol.AdvanceActivity.
func (a *Activities) advanceSearch(ctx context.Context, submission protocol.Submission) (string, error) {
	digest, err := a.ensureNextRound(ctx, submission)
	if _, isBadInput := errors.AsType[config.InputError](err); isBadInput {
		return "", err
	}
	return digest, executor.WrapStoreError(err)
}

// ensureNextRound returns the digest of the plan that follows submission.Plan, or "". It plans and stores that round unless
// the store has it.
func (a *Activities) ensureNextRound(ctx context.Context, submission protocol.Submission) (string, error) {
	plan, err := a.loadPlan(ctx, submission.Plan)
	if err != nil || !plan.HasMoreRounds() {
		return "", err
	}
	isCancelled, err := a.Store.IsCancelled(ctx, submission.Study, submission.Number)
	if isCancelled || err != nil {
		return "", err
	}
	stored := artifacts.Submission{Study: submission.Study, Number: submission.Number, Plan: submission.Plan}
	err = a.Store.LoadLastRound(ctx, &stored) // This sets stored.Plan to the digest of the latest stored round's plan.
	if err != nil && !artifacts.IsMissingOrCorrupt(err) || stored.Plan != submission.Plan {
		return stored.Plan, err
	}
	if submission.Route.VersionDigest != protocol.VersionDigest() {
		cause := errors.New("it needs a worker of the release that submitted the study")
		return "", executor.TransientError{Resource: "the search's next round", Cause: cause}
	}
	failures, err := jobstate.ReadFailures(ctx, a.Store, plan, submission.Number)
	if err != nil {
		return "", err
	}
	next, err := jobstate.PlanNextRound(ctx, a.Store, plan, failures)
	if err != nil {
		return "", err
	}
	blob, err := jobstate.EncodeRound(submission.Plan, plan, next)
	if err != nil {
		return "", err
	}
	if err := a.Store.AppendRound(ctx, stored, blob); err != nil {
		return "", err
	}
	// Caching the plan saves reading it back, and keeps the scores that it holds for the round after it.
	if _, err := a.plans.Get(artifacts.Digest(blob), func() (*step.Plan, error) { return next, nil }); err != nil {
		return "", err
	}
	err = a.Store.LoadLastRound(ctx, &stored) // Another worker may have stored the round first.
	return stored.Plan, err
}
