// Package starter is isosweep's client library: the Go API behind the command line and the dashboard. "Starter" is Temporal's
// term for the program that starts workflows, as opposed to the worker that runs them. The package trains nothing itself.
//
// A study passes through these calls:
//
//  1. Client.Prepare reads and validates the study's input files, and builds its plan: the list of its jobs.
//  2. Client.Submit uploads the files and the plan, records them in the store as a submission, and returns a Run.
//  3. Run.Start starts the study's workflow, and Run.Wait polls its Status until it ends.
//  4. Status.Results returns the table of trials. A search plans its trials in rounds, and each round extends the plan.
//
// Client.Open returns the Run of an earlier submission. Other methods of Client tag, copy and remove studies and models.
package starter

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/step"
)

// Client operates on the studies in one store.
type Client struct {
	Store *artifacts.Store
	// Temporal may be nil if no server is running. Run.Start and Run.Wait require it; reading results does not.
	Temporal client.Client
	// FetchHubFile lets Prepare download weights that a study references by a branch or a tag. It may be nil.
	FetchHubFile HubFetcher
	// RunsLocally declares that the workers run on this machine. Prepare then returns a *MemoryError for a study with an
	// unfinished job that exceeds this process's memory limit.
	RunsLocally bool
}

// Submit uploads the study's input files and records its plan. Nothing runs until Run.Start is called. Submit waits for
// a running garbage collection (gc), and a later gc keeps everything that the submission references.
//
// Submitting the file of a running study again amends that study. A different file with the same study name is an
// error, unless it requests the same trials.
func (c *Client) Submit(ctx context.Context, prepared *Prepared) (*Run, error) {
	planJSON, err := json.Marshal(prepared.Plan)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	submission := artifacts.Submission{
		Study: prepared.Study.Name, Plan: artifacts.Digest(planJSON), Search: prepared.Search,
		Files: slices.Sorted(maps.Keys(prepared.Files)), ImportedKeys: prepared.importedKeys,
		Owner: c.Store.Owner, Host: host, File: prepared.Study.File, Time: time.Now().UTC(),
	}
	storeID, err := c.Store.EnsureID(ctx)
	if err != nil {
		return nil, err
	}
	run := &Run{client: c, status: Status{StoreID: storeID}, initialGenerations: map[string]int{}, fromSubmit: true}
	run.commandsDigest = prepared.CommandsDigest
	if err := run.checkNameAvailable(ctx, submission); err != nil {
		return nil, err
	}
	pin := artifacts.Pin{Plan: planJSON, Keys: submission.ImportedKeys, Blobs: submission.Files}
	err = c.Store.WithPin(ctx, pin, func() (err error) {
		if err := c.uploadInputs(ctx, prepared, planJSON); err != nil {
			return err
		}
		if err := run.setPlan(ctx, prepared.Plan); err != nil {
			return err
		}
		run.status.Submission, err = c.Store.AppendSubmission(ctx, submission)
		return err
	})
	return run, err
}

// uploadInputs stores the blobs that a submission of prepared references.
func (c *Client) uploadInputs(ctx context.Context, prepared *Prepared, planJSON []byte) error {
	if _, err := c.Store.PutBlob(ctx, planJSON); err != nil {
		return err
	}
	if err := c.restorePlans(ctx, prepared); err != nil {
		return err
	}
	for _, file := range prepared.Files {
		if _, err := c.Store.PutBlob(ctx, file.Data); err != nil {
			return err
		}
	}
	return nil
}

// isSameStudy reports whether two submissions with one name request the same trials or come from the same file.
func isSameStudy(a, b artifacts.Submission) bool {
	return a.GetRequestDigest() == b.GetRequestDigest() || a.Host == b.Host && a.File == b.File
}

// checkNameAvailable returns an error if a different study is running under the name of next.
func (r *Run) checkNameAvailable(ctx context.Context, next artifacts.Submission) error {
	last, err := r.client.Store.GetSubmission(ctx, next.Study)
	if artifacts.IsMissingOrCorrupt(err) {
		return nil
	}
	if err != nil || isSameStudy(last, next) {
		return err
	}
	if running, err := r.isRunning(ctx, next.Study); !running {
		return err
	}
	return config.BadInput("a study named %q is running from %s (%s on %s); rename this study, or cancel the running one",
		next.Study, last.File, last.Owner, last.Host)
}

// Open returns a Run for the last submission of the named study.
func (c *Client) Open(ctx context.Context, name string) (*Run, error) {
	if _, err := c.readLastSubmission(ctx, name); err != nil && !artifacts.IsMissingOrCorrupt(err) {
		return nil, err
	}
	run := &Run{client: c, initialGenerations: map[string]int{}}
	return run, run.loadSubmission(ctx, name)
}

// readLastSubmission is Store.GetSubmission, but returns a config.InputError if no study has the name.
func (c *Client) readLastSubmission(ctx context.Context, name string) (artifacts.Submission, error) {
	last, err := c.Store.GetSubmission(ctx, name)
	if last.Number > 0 && !last.Removed {
		return last, err
	}
	names, listErr := c.Store.ListStudies(ctx)
	if slices.Contains(names, name) {
		return last, err
	}
	if listErr != nil {
		return last, listErr
	}
	return last, config.BadInput(`the store has no study %q; "isosweep status" lists its studies.%s`, name, param.Suggest(name, names))
}

// ReadStatus returns the status of the last submission of the named study.
func (c *Client) ReadStatus(ctx context.Context, name string) (Status, error) {
	run, err := c.Open(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return run.Status(ctx)
}

// IsRunning reports whether the named study has a running workflow. It is false if c.Temporal is nil.
func (c *Client) IsRunning(ctx context.Context, name string) (bool, error) {
	if c.Temporal == nil {
		return false, nil
	}
	run := &Run{client: c}
	if err := run.loadStoreID(ctx); err != nil {
		return false, err
	}
	return run.isRunning(ctx, name)
}

// ReadJobStatuses returns the status of each job of plan according to the store alone. It verifies every blob, so a job
// with a corrupt result is Pending.
func (c *Client) ReadJobStatuses(ctx context.Context, plan *step.Plan) ([]JobStatus, error) {
	results, err := jobstate.LookupAll(ctx, c.Store, plan.Jobs, true /* verifyBlobs */)
	if err != nil {
		return nil, err
	}
	jobs := make([]JobStatus, len(results))
	for i, result := range results {
		jobs[i].setResult(result)
		if err := c.readSavedProgress(ctx, plan.Jobs[i], &jobs[i]); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

// readSavedProgress sets status.Progress for a job that is not running, from the manifest or else the last checkpoint.
func (c *Client) readSavedProgress(ctx context.Context, job step.Job, status *JobStatus) (err error) {
	status.Progress.Total = job.Cost.Steps
	if len(status.Manifests) > 0 {
		status.Progress.Step = int(status.Manifests.First().Values[step.OptimizerStepsValue])
	} else if job.Cost.Steps > 0 && !job.IsCommand() { // A command's checkpoints do not say how far it has got.
		status.Progress.Step, err = c.Store.GetCheckpointStep(ctx, job.FirstStep().Trajectory(), job.Cost.Steps)
	}
	return err
}
