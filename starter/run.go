package starter

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// Run is a handle on a submitted study. It is not safe for concurrent use.
type Run struct {
	client *Client
	// status is the result of the last successful refresh.
	status Status
	// initialGenerations holds, by step key, the generation of the step's manifest when the Run first saw the step, or 0 if
	// it had none. The generation increases with each recomputation, so a manifest with another value is from this Run.
	initialGenerations map[string]int
	// fromSubmit is true for a Run from Client.Submit, which stays with its study file if another file takes over the
	// study's name. A Run from Client.Open follows the name.
	fromSubmit bool
	// commandsDigest is Prepared.CommandsDigest for a Run from Client.Submit. A Run from Client.Open runs no command, since it
	// knows only what the store holds.
	commandsDigest string
	// runsCommandsLocally is set by UseLocalCommandQueue.
	runsCommandsLocally bool
	// rejectionStartTime is when findFatalError first saw the store's current rejection, or zero.
	rejectionStartTime time.Time
}

// setPlan sets r.status.Plan to plan, and reads the stored result of each job.
func (r *Run) setPlan(ctx context.Context, plan *step.Plan) error {
	results, err := jobstate.LookupAll(ctx, r.client.Store, plan.Jobs, false /* verifyBlobs */)
	if err != nil {
		return err
	}
	r.status.Plan = plan
	r.status.Jobs = make([]JobStatus, len(results))
	for i, job := range plan.Jobs {
		for _, jobStep := range job.Steps {
			key := jobStep.Key()
			if _, seen := r.initialGenerations[key]; !seen {
				r.initialGenerations[key] = r.getInitialGeneration(results[i].Manifests.Get(jobStep.Kind))
			}
		}
		r.applyResult(job, results[i], &r.status.Jobs[i])
	}
	return nil
}

// getInitialGeneration returns the generation of a manifest that the Run sees for the first time, or 0 if it was computed
// for the Run's own search. Steps of a new round can finish before the Run loads that round's plan.
func (r *Run) getInitialGeneration(manifest artifacts.Manifest) int {
	submission := r.status.Submission
	if r.fromSubmit && submission.Search != "" && manifest.Finished.After(submission.Time) {
		return 0
	}
	return manifest.Generation
}

// isSameRound reports whether a and b are the same submission of a study, in the same round.
func isSameRound(a, b artifacts.Submission) bool { return a.Number == b.Number && a.Plan == b.Plan }

// loadSubmission updates r.status to the last round of the named study's last submission. If another file has taken over
// the name from a Run that Submit created, it sets SupersededBy and stays with the Run's own submission.
func (r *Run) loadSubmission(ctx context.Context, name string) error {
	if err := r.loadStoreID(ctx); err != nil {
		return err
	}
	err := r.loadLastRound(ctx, name)
	if artifacts.IsMissingOrCorrupt(err) {
		return fmt.Errorf("the record of study %q is missing or corrupt (%w); run its file again, which loses no result", name, err)
	}
	if err != nil {
		return fmt.Errorf("the store: %w", err)
	}
	return nil
}

func (r *Run) loadLastRound(ctx context.Context, name string) error {
	store := r.client.Store
	submission, err := store.GetSubmission(ctx, name)
	if err != nil {
		return err
	}
	if r.fromSubmit && !isSameStudy(submission, r.status.Submission) {
		r.status.SupersededBy = new(submission)
		submission = r.status.Submission
		if err := store.LoadLastRound(ctx, &submission); err != nil {
			return err
		}
	}
	if !isSameRound(submission, r.status.Submission) {
		plan, err := jobstate.ReadPlan(ctx, store, submission.Plan)
		if err != nil {
			return err
		}
		if err := r.setPlan(ctx, plan); err != nil {
			return err
		}
	}
	r.status.Submission = submission
	return nil
}

// isRunning reports whether the named study has a running workflow for the store whose ID the Run last read.
func (r *Run) isRunning(ctx context.Context, studyName string) (bool, error) {
	running, _, err := r.client.describeWorkflow(ctx, formatStudyWorkflowID(r.status.StoreID, studyName))
	return running, err
}

// IsIdle reports whether Start would have nothing to do: the store has a valid result for every job, and no workflow is
// running for an earlier submission.
func (r *Run) IsIdle(ctx context.Context) (bool, error) {
	if running, err := r.isRunning(ctx, r.status.Plan.Study); running || err != nil || !r.status.IsComplete() {
		return false, err
	}
	status, err := r.ReadStoredStatus(ctx)
	return status.IsComplete(), err
}

// Start sends the submission to the study's workflow, and starts that workflow if it is not running. It requires
// Client.Temporal.
func (r *Run) Start(ctx context.Context) error {
	if r.status.StoreID == "" {
		storeID, err := r.client.Store.EnsureID(ctx)
		if err != nil {
			return err
		}
		r.status.StoreID = storeID
	}
	record := r.status.Submission
	submission := protocol.Submission{Study: record.Study, Number: record.Number, Plan: record.Plan, Route: r.getRoute()}
	options := client.StartWorkflowOptions{ID: r.status.WorkflowID(), TaskQueue: submission.Route.Queue(protocol.ControlQueue)}
	_, err := r.client.Temporal.SignalWithStartWorkflow(ctx, options.ID, workflows.SubmitSignal, submission,
		options, workflows.Study, workflows.StudyState{Submission: submission})
	return err
}

func (r *Run) getRoute() protocol.Route {
	return protocol.Route{
		StoreID: r.status.StoreID, GPU: r.status.Plan.GPU, VersionDigest: protocol.VersionDigest(), Owner: r.status.Submission.Owner,
		Grant: protocol.CommandGrant{CommandsDigest: r.commandsDigest, IsLocal: r.runsCommandsLocally},
	}
}

// UseLocalCommandQueue makes Start send the study's commands to a worker in this process, and to no other. It returns the value
// for that worker's setting LocalCommandsDigest, which is "" if the study has no commands.
func (r *Run) UseLocalCommandQueue() string {
	r.runsCommandsLocally = r.commandsDigest != ""
	return r.commandsDigest
}

// Cancel stops a running study, and waits until its trials have written their checkpoints or ctx ends. It marks a
// stopped study as cancelled, so that "isosweep serve" does not resume it. A new submission resumes from the checkpoints.
func (r *Run) Cancel(ctx context.Context) error {
	submission := r.status.Submission
	running, err := r.isRunning(ctx, submission.Study)
	if err != nil {
		return err
	}
	if !running {
		return r.cancelStoppedStudy(ctx)
	}
	// A full store cannot record the cancellation. The study must still stop, so that it can be removed to free space.
	if err := r.client.Store.CancelSubmission(ctx, submission.Study, submission.Number); err != nil && !artifacts.IsFull(err) {
		return err
	}
	if err := r.client.Temporal.CancelWorkflow(ctx, r.status.WorkflowID(), ""); err != nil && !isNotFound(err) {
		return err
	}
	for running {
		_ = wait.For(ctx, cancelPollInterval)
		// An embedded server exits when its study ends, so an error also counts as not running.
		running, _ = r.isRunning(ctx, submission.Study)
	}
	return nil
}

func (r *Run) cancelStoppedStudy(ctx context.Context) error {
	status, err := r.Status(ctx)
	if err != nil {
		return err
	}
	if !status.HasPendingJobs() {
		return config.BadInput("study %q is not running; its state is %s", status.Submission.Study, status.GetPhase())
	}
	return r.client.Store.CancelSubmission(ctx, status.Submission.Study, status.Submission.Number)
}
