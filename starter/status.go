package starter

import (
	"slices"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// State is the state of a job or a trial.
type State string

// The values of State.
const (
	Pending State = "pending"
	Running State = "running"
	Done    State = "done"
	// Pruned is the state of a trial that successive halving stopped at a rung: a point in training at which the search
	// drops its worst candidates. The job that trained up to that rung is Done.
	Pruned    State = "pruned"
	Diverged  State = "diverged"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Status is a snapshot of a study.
type Status struct {
	Submission artifacts.Submission
	Plan       *step.Plan
	// StoreID is the ID of the study's store.
	StoreID string
	// Jobs has an entry for each of Plan.Jobs, at the same index.
	Jobs []JobStatus
	// Running is true if the study's workflow is running.
	Running bool
	// Cancelled is true if the submission was cancelled.
	Cancelled bool
	// WaitReason names what blocks the whole study, or is "".
	WaitReason string
	// SupersededBy is the submission of another file that has since taken over the study's name, or nil.
	SupersededBy *artifacts.Submission
}

// WorkflowID returns the ID of the study's workflow.
func (s Status) WorkflowID() string { return formatStudyWorkflowID(s.StoreID, s.Submission.Study) }

func formatStudyWorkflowID(storeID, study string) string {
	return protocol.Route{StoreID: storeID}.WorkflowID(protocol.StudyID(study))
}

// IsComplete reports whether every job has its result, and the search, if any, has no more rounds.
func (s Status) IsComplete() bool {
	return !s.Plan.HasMoreRounds() && !slices.ContainsFunc(s.Jobs, func(j JobStatus) bool { return !j.HasResult() })
}

// HasPendingJobs reports whether any job is Pending, or an uncancelled search has more rounds.
func (s Status) HasPendingJobs() bool {
	if s.Plan.HasMoreRounds() && !s.Cancelled {
		return true
	}
	return slices.ContainsFunc(s.Jobs, func(j JobStatus) bool { return j.State == Pending })
}

// GetPhase returns the state of the whole study: "running", "cancelled", "stopped" (pending jobs, but no running workflow),
// "failed" or "done".
func (s Status) GetPhase() string {
	counts := s.Count()
	for i, job := range s.Plan.Jobs { // A command score can fail or be cancelled while its trial is done.
		if job.HasStep(catalog.CommandScoreKind) {
			counts[s.Jobs[i].State]++
		}
	}
	switch {
	case s.Running:
		return "running"
	case counts[Cancelled] > 0 || s.Cancelled && s.Plan.HasMoreRounds(): // Between rounds, a search has no job to cancel.
		return "cancelled"
	case s.HasPendingJobs():
		return "stopped"
	case counts[Failed] > 0:
		return "failed"
	}
	return "done"
}

// Count returns the number of trials in each state.
func (s Status) Count() map[State]int {
	counts := map[State]int{}
	for _, trial := range s.Plan.Trials {
		counts[s.getTrialState(trial)]++
	}
	return counts
}

// getTrialState returns the state of the trial's job, unless that job is Done and has trained only up to a halving rung.
func (s Status) getTrialState(trial step.Trial) State {
	jobState := s.Jobs[trial.Job].State
	switch {
	case jobState != Done || !trial.Paused:
		return jobState
	case trial.Pruned:
		return Pruned
	case s.Cancelled:
		return Cancelled
	}
	return Pending
}
