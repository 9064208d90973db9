package starter

import (
	"context"
	"errors"
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
)

// RemoveOptions configures Client.Remove.
type RemoveOptions struct {
	// EarlierOnly keeps the study's last submission, and removes those before it.
	EarlierOnly bool
	// Force also removes other users' submissions, corrupt ones, and an unfinished study if Client.Temporal is nil.
	Force bool
	// LocalOnly declares that no remote Temporal server uses the store, so that no study is running if Client.Temporal is nil.
	LocalOnly bool
}

// Remove deletes the submissions of the named study, and returns their number. Their results remain until gc finds them
// unreachable. It returns an error for a study that is known to be running, even with options.Force.
func (c *Client) Remove(ctx context.Context, name string, options RemoveOptions) (int, error) {
	last, err := c.readLastSubmission(ctx, name)
	if err != nil && (!artifacts.IsMissingOrCorrupt(err) || options.EarlierOnly) {
		return 0, err
	}
	submissions, readErr := c.Store.ListSubmissions(ctx, name)
	if readErr != nil && !artifacts.IsMissingOrCorrupt(readErr) {
		return 0, readErr
	}
	if options.EarlierOnly {
		submissions = slices.DeleteFunc(submissions, func(s artifacts.Submission) bool { return s.Number >= last.Number })
	}
	if err := c.checkNotRunning(ctx, name, options.Force || options.LocalOnly); err != nil {
		return 0, err
	}
	if !options.Force {
		for _, submission := range submissions {
			if submission.Owner != c.Store.Owner {
				return 0, config.BadInput("%s submitted study %q from %s, and you are %s; add --force to remove it",
					submission.Owner, name, submission.Host, c.Store.Owner)
			}
		}
		if readErr != nil {
			return 0, config.BadInput("a record of study %q is corrupt (%w), so its owner is unknown; add --force to remove it", name, readErr)
		}
	}
	if options.EarlierOnly {
		return len(submissions), c.Store.RemoveSubmissionsBefore(ctx, name, last.Number)
	}
	err = c.Store.RemoveStudy(ctx, name, last.Number)
	if errors.Is(err, artifacts.ErrExists) {
		err = config.BadInput("study %q has just been submitted again, so it was not removed", name)
	}
	return len(submissions), err
}

// checkNotRunning returns an error if the named study is running. If c.Temporal is nil, any study with pending jobs
// may be running and gives an error, unless assumeStopped is set.
func (c *Client) checkNotRunning(ctx context.Context, name string, assumeStopped bool) error {
	running, err := c.IsRunning(ctx, name)
	if running {
		return config.BadInput(`study %q is running; stop it with "isosweep cancel" first`, name)
	}
	if err != nil || c.Temporal != nil || assumeStopped {
		return err
	}
	status, err := c.ReadStatus(ctx, name)
	if err == nil && status.HasPendingJobs() {
		return config.BadInput("study %q has pending jobs, and may be running; "+
			"set ISOSWEEP_TEMPORAL_ADDRESS to the team's server so that isosweep can check, or add --force", name)
	}
	return err
}
