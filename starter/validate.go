package starter

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/ingest"
	"github.com/isosweep/isosweep/internal/memorylimit"
	"github.com/isosweep/isosweep/step"
)

// validateFiles returns a config.InputError if a step cannot use its input files. It skips steps with a file that a
// worker downloads, since the worker validates those.
func (p *Prepared) validateFiles() error {
	for _, job := range p.Plan.Jobs {
		root := job.FirstStep()
		contents := map[string][]byte{}
		var origin string
		for name, digest := range root.Files {
			if file, isLocal := p.Files[digest]; isLocal {
				contents[name] = file.Data
				origin = file.Origin
			}
		}
		if len(contents) == 0 || len(contents) < len(root.Files) {
			continue
		}
		if len(contents) > 1 {
			origin = filepath.Dir(origin)
		}
		if err := ingest.CheckFiles(root, contents, p.Plan.Dataset.Width); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
	}
	return nil
}

// MemoryError reports an unfinished job whose estimated memory exceeds the limit of this process.
type MemoryError struct {
	// Status is the stored state of the study, and JobIndex is the job's index in Status.Jobs and Status.Plan.Jobs.
	Status   Status
	JobIndex int
	// Cause is a config.InputError that states the estimate, the limit and the parameters to reduce.
	Cause error
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("job %s: %v", e.Status.Plan.Jobs[e.JobIndex].ID(), e.Cause)
}

func (e *MemoryError) Unwrap() error { return e.Cause }

// validateMemory returns a *MemoryError if c.RunsLocally is set and an unfinished job of plan exceeds the memory limit.
func (c *Client) validateMemory(ctx context.Context, plan *step.Plan) (err error) {
	limit := memorylimit.GetLimit()
	if !c.RunsLocally || limit.Bytes == 0 {
		return nil
	}
	status := Status{Plan: plan}
	for i, job := range plan.Jobs {
		cause := job.Cost.ValidateMemory(float64(limit.Bytes), limit.Source)
		if cause == nil {
			continue
		}
		if status.Jobs == nil { // This reads every blob of the plan, so it is done only when needed.
			status.Jobs, err = c.ReadJobStatuses(ctx, plan)
			if err != nil {
				return err
			}
		}
		if !status.Jobs[i].HasResult() {
			return &MemoryError{Status: status, JobIndex: i, Cause: config.BadInput("%w", cause)}
		}
	}
	return nil
}
