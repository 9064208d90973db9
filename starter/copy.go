package starter

import (
	"context"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/internal/jobstate"
)

// Transfer counts the results and bytes of a copy.
type Transfer = inventory.CopyStats

// CopyOptions configures CopyStudy and CopyTag.
type CopyOptions struct {
	// To is the client of the destination store.
	To *Client
	// Force replaces a study or a tag with the same name in the destination, unless it is a running study.
	Force bool
	// LocalOnly is RemoveOptions.LocalOnly for the destination.
	LocalOnly bool
	// Progress, if set, is called after each copied object.
	Progress func(Transfer)
}

// CopyStudy copies the last submission of the named study, with its owner, results, input files and checkpoints. The
// study appears in the destination only after all of these. An unfinished study is marked as cancelled there.
func (c *Client) CopyStudy(ctx context.Context, name string, options CopyOptions) (Transfer, error) {
	status, err := c.ReadStatus(ctx, name)
	if err != nil {
		return Transfer{}, err
	}
	if _, err := options.To.checkStudyConflict(ctx, status, options); err != nil {
		return Transfer{}, err
	}
	copier := &inventory.Copier{From: c.Store, To: options.To.Store, Progress: options.Progress}
	return copier.CopyStudy(ctx, status.Submission, func(Transfer) error {
		// The destination may have changed during the transfer.
		if upToDate, err := options.To.checkStudyConflict(ctx, status, options); upToDate || err != nil {
			return err
		}
		return options.To.recordCopiedStudy(ctx, status)
	})
}

// checkStudyConflict returns an error if the submission of source must not replace the study with its name in c's store.
// upToDate is true if c's store already has that submission, or has reached the same round of the same search.
func (c *Client) checkStudyConflict(ctx context.Context, source Status, options CopyOptions) (upToDate bool, _ error) {
	incoming := source.Submission
	existing, err := c.Store.GetSubmission(ctx, incoming.Study)
	switch {
	case artifacts.IsMissingOrCorrupt(err):
		return false, nil
	case err != nil || existing.Plan == incoming.Plan:
		return true, err
	case existing.Search != "" && existing.Search == incoming.Search:
		if reached, err := c.hasReachedRound(ctx, existing, source.Plan.Search.Round); reached || err != nil {
			return true, err
		}
	case options.Force: // It skips the next two checks.
	case !isSameStudy(existing, incoming):
		return false, config.BadInput("the destination has another study named %q (%s on %s); --force replaces it and keeps its results",
			incoming.Study, existing.Owner, existing.Host)
	case existing.Time.After(incoming.Time) && existing.GetRequestDigest() != incoming.GetRequestDigest():
		return false, config.BadInput("the destination has a later version of study %q; --force replaces it and keeps its results",
			incoming.Study)
	}
	return false, c.checkNotRunning(ctx, incoming.Study, options.Force || options.LocalOnly)
}

// hasReachedRound reports whether the submitted search is at round or later. It is false if the plan is missing or corrupt.
func (c *Client) hasReachedRound(ctx context.Context, submission artifacts.Submission, round int) (bool, error) {
	plan, err := jobstate.ReadPlan(ctx, c.Store, submission.Plan)
	if artifacts.IsMissingOrCorrupt(err) {
		return false, nil
	}
	return err == nil && plan.Search.Round >= round, err
}

// recordCopiedStudy writes the submission and the job failures of source to c's store. It marks an unfinished study as
// cancelled, because "isosweep serve" would otherwise resume it.
func (c *Client) recordCopiedStudy(ctx context.Context, source Status) error {
	submission, err := c.Store.AppendSubmission(ctx, source.Submission)
	if err != nil {
		return err
	}
	if source.Running || source.Cancelled || source.HasPendingJobs() {
		if err := c.Store.CancelSubmission(ctx, submission.Study, submission.Number); err != nil {
			return err
		}
	}
	for i, job := range source.Jobs {
		if job.State != Failed {
			continue
		}
		if err := c.Store.PutFailure(ctx, submission.Study, submission.Number, source.Plan.Jobs[i].Key, job.Failure); err != nil {
			return err
		}
	}
	return nil
}

// CopyTag copies the named tag with the owner, the model and all results that the model was computed from.
func (c *Client) CopyTag(ctx context.Context, name string, options CopyOptions) (Transfer, error) {
	tag, err := c.readTag(ctx, name)
	if err != nil {
		return Transfer{}, err
	}
	model, err := jobstate.FindModel(ctx, c.Store, tag.Trial)
	if err != nil {
		return Transfer{}, err
	}
	if _, err := options.To.checkTagConflict(ctx, tag, options.Force); err != nil {
		return Transfer{}, err
	}
	copier := &inventory.Copier{From: c.Store, To: options.To.Store, Progress: options.Progress}
	return copier.CopyTag(ctx, tag, func(transfer Transfer) error {
		if slices.Contains(transfer.DifferentKeys, model.Manifest.Key) && !options.Force {
			return config.BadInput("the destination has trained %.12s itself and keeps its own model, whose bytes differ; "+
				`--force tags that model, and "isosweep export" transfers this one`, tag.Trial)
		}
		if _, err := jobstate.FindModel(ctx, options.To.Store, tag.Trial); err != nil {
			return config.BadInput("the destination has not scored its own model for %.12s; run its study there first", tag.Trial)
		}
		_, err := options.To.putTag(ctx, tag, options.Force)
		return err
	})
}
