package starter

import (
	"cmp"
	"maps"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// JobStatus is a snapshot of one job.
type JobStatus struct {
	State State
	// Manifests holds the manifests of the job's finished steps.
	Manifests jobstate.Manifests
	ActivityInfo
	// Progress is the last heartbeat of a running step. For any other job it holds the number of saved optimizer steps.
	Progress protocol.Progress
	Failure  artifacts.Failure
	// Cached is true if the job has its result, and nothing was trained for it since the Run was created.
	Cached bool
	// Warnings holds the warnings of the steps that finished since the Run was created.
	Warnings []string
}

// ActivityInfo describes the queued or running Temporal activity of an unfinished job.
type ActivityInfo struct {
	// Step is the kind of the step, such as "fit", and Queue is its task queue.
	Step, Queue string
	// PID is the process ID of the worker that runs the step, on JobStatus.Progress.Host.
	PID int
	// Attempt counts from 1 for each step.
	Attempt int
	// LastFailure is the reason why the previous attempt ended.
	LastFailure string
	// WaitReason names what a pending job needs in order to start. Waits for the store are in JobStatus.Progress instead.
	WaitReason string
}

// GetWaitReason returns what the job is waiting for, or "".
func (j JobStatus) GetWaitReason() string { return cmp.Or(j.Progress.WaitReason, j.WaitReason) }

// HasResult reports whether the job is Done or Diverged.
func (j JobStatus) HasResult() bool { return j.State == Done || j.State == Diverged }

// MergeValues returns the scores and counts of the job's finished steps, merged into one map.
func (j JobStatus) MergeValues() map[string]float64 {
	values := map[string]float64{}
	for _, manifest := range j.Manifests {
		maps.Copy(values, manifest.Values)
	}
	return values
}

func (j JobStatus) isPendingOrRunning() bool { return j.State == Pending || j.State == Running }

func (j *JobStatus) setResult(result jobstate.Result) {
	j.Manifests = result.Manifests
	switch {
	case result.Diverged():
		j.State = Diverged
	case result.Done:
		j.State = Done
	default:
		j.State = Pending
	}
}
