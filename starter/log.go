package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
)

// LogReader reads the output of a command. The rungs of successive halving and all attempts share one log.
type LogReader struct {
	client *Client
	job    step.Job
	// study names a study that has the job. It is "" for a finished trial.
	study string
	// offset counts the bytes of the output that have been returned or skipped.
	offset int64
}

// OpenLog returns a reader of the output of the trial or the command score that reference, a tag or an ID, refers to.
func (c *Client) OpenLog(ctx context.Context, reference string) (*LogReader, error) {
	job, study, err := c.findJob(ctx, reference)
	if err != nil {
		return nil, err
	}
	if !job.IsCommand() {
		return nil, config.BadInput(`%s runs no command, so it has no output; "isosweep artifacts show %[1]s" describes its result`, reference)
	}
	return &LogReader{client: c, job: job, study: study}, nil
}

// findJob returns the job of a finished trial, or else a job in the latest plan of any study, and that study's name.
func (c *Client) findJob(ctx context.Context, reference string) (matchingJob step.Job, matchingStudy string, _ error) {
	id, err := jobstate.ResolveID(ctx, c.Store, reference)
	if err != nil {
		return step.Job{}, "", err
	}
	if trial, err := jobstate.FindTrial(ctx, c.Store, id); err == nil {
		return trial.Job, "", nil
	}
	studies, err := c.Store.ListStudies(ctx)
	if err != nil {
		return step.Job{}, "", err
	}
	for _, study := range studies {
		_, plan, err := c.readLatestPlan(ctx, study)
		if artifacts.IsUnreadable(err) {
			continue
		}
		if err != nil {
			return step.Job{}, "", err
		}
		for _, job := range plan.Jobs {
			if !strings.HasPrefix(job.Key, id) {
				continue
			}
			if matchingJob.Key != "" && matchingJob.Key != job.Key {
				return step.Job{}, "", config.BadInput("several jobs have an ID that starts with %s; give a longer prefix", id)
			}
			matchingJob, matchingStudy = job, study
		}
	}
	if matchingJob.Key == "" {
		return step.Job{}, "", config.BadInput(`no study has a job with the ID %.12s; "isosweep status STUDY" lists them`, id)
	}
	return matchingJob, matchingStudy, nil
}

func (c *Client) readLatestPlan(ctx context.Context, study string) (artifacts.Submission, *step.Plan, error) {
	submission, err := c.Store.GetSubmission(ctx, study)
	if err != nil {
		return submission, nil, err
	}
	plan, err := jobstate.ReadPlan(ctx, c.Store, submission.Plan)
	return submission, plan, err
}

// HasEnded reports whether the command has finished, failed or been cancelled. Call it before the last ReadNewOutput, since
// the log is written first.
func (r *LogReader) HasEnded(ctx context.Context) (bool, error) {
	store := r.client.Store
	if _, err := store.GetManifest(ctx, r.job.FirstStep().Key()); r.study == "" || !artifacts.IsMissingOrCorrupt(err) {
		return true, err
	}
	submission, plan, err := r.client.readLatestPlan(ctx, r.study)
	if err != nil {
		return false, err
	}
	if isCancelled, err := store.IsCancelled(ctx, r.study, submission.Number); isCancelled || err != nil {
		return true, err
	}
	failures, err := jobstate.ReadFailures(ctx, store, plan, submission.Number)
	_, hasFailed := failures[r.job.Key]
	isPlanned := slices.ContainsFunc(plan.Jobs, func(job step.Job) bool { return job.Key == r.job.Key })
	return hasFailed || !isPlanned, err
}

// ReadNewOutput returns the output since the previous call, with a line in place of any part that the log no longer holds.
func (r *LogReader) ReadNewOutput(ctx context.Context) (text []byte, _ error) {
	log, err := r.client.Store.GetLog(ctx, r.job.FirstStep().Trajectory())
	if err != nil {
		return nil, err
	}
	headSize, tailStart := int64(len(log.Head)), log.Size-int64(len(log.Tail))
	text = log.Head[min(r.offset, headSize):]
	r.offset = min(max(r.offset, headSize), log.Size)
	if r.offset < tailStart {
		text = fmt.Appendf(text, "\n[isosweep omitted %d bytes here]\n", tailStart-r.offset)
		r.offset = tailStart
	}
	text = append(text, log.Tail[r.offset-tailStart:]...)
	r.offset = log.Size
	return text, nil
}
