package cli

import (
	"time"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/starter"
)

// studyStatus is the output of "status --json" for a study.
type studyStatus struct {
	Study      string                `json:"study"`
	State      string                `json:"state"`
	WaitReason string                `json:"waiting,omitempty"`
	Owner      string                `json:"owner"`
	Submitted  time.Time             `json:"submitted"`
	Counts     map[starter.State]int `json:"counts"`
	// Objective is set together with Trials.
	Objective config.Objective `json:"objective,omitzero"`
	Trials    []trialStatus    `json:"trials,omitempty"`
	// SharedJobs lists the jobs that are neither a trial nor an earlier halving rung of a trial.
	SharedJobs []sharedJobStatus `json:"shared,omitempty"`
}

type trialStatus struct {
	starter.Trial
	activityStatus
}

type sharedJobStatus struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Score and TrialID are set for a command score: its name, and the ID of the trial or the rung that it scores.
	Score   string        `json:"score,omitempty"`
	TrialID string        `json:"trial,omitempty"`
	State   starter.State `json:"state"`
	Error   string        `json:"error,omitempty"`
	activityStatus
}

// activityStatus describes where a job is queued, is running or has finished.
type activityStatus struct {
	Step        string `json:"step,omitempty"`
	Queue       string `json:"queue,omitempty"`
	Host        string `json:"host,omitempty"`
	PID         int    `json:"process,omitempty"`
	Device      string `json:"device,omitempty"`
	Attempt     int    `json:"attempt,omitempty"`
	LastFailure string `json:"setback,omitempty"`
	WaitReason  string `json:"waiting,omitempty"`
}

func newActivityStatus(job starter.JobStatus) activityStatus {
	activity := activityStatus{Step: job.Step, Queue: job.Queue, Attempt: job.Attempt, LastFailure: job.LastFailure}
	activity.WaitReason = job.GetWaitReason()
	if job.State == starter.Running {
		activity.Host = job.Progress.Host
		activity.PID = job.PID
		activity.Device = job.Progress.Device
	} else if job.HasResult() {
		activity.Host = job.Manifests.First().Host
	}
	return activity
}

func newStudyStatus(status starter.Status) studyStatus {
	return studyStatus{
		Study: status.Plan.Study, State: status.GetPhase(), WaitReason: status.WaitReason,
		Owner: status.Submission.Owner, Submitted: status.Submission.Time, Counts: status.Count(),
	}
}

// newDetailedStudyStatus is newStudyStatus with Trials and SharedJobs.
func newDetailedStudyStatus(status starter.Status) studyStatus {
	study := newStudyStatus(status)
	isTrialJob := map[int]bool{} // By job index.
	results := status.Results()
	study.Objective = results.Objective
	for i, trial := range results.Trials {
		planned := status.Plan.Trials[i]
		study.Trials = append(study.Trials, trialStatus{trial, newActivityStatus(status.Jobs[planned.Job])})
		isTrialJob[planned.Job] = true
		for _, rungJobIndex := range planned.Rungs {
			isTrialJob[rungJobIndex] = true
		}
	}
	scoredJobIDs := map[string]string{} // By the key of a command score's job, which follows the job that it scores.
	for i, job := range status.Plan.Jobs {
		for _, key := range job.ScoreKeys {
			scoredJobIDs[key] = job.ID()
		}
		if isTrialJob[i] {
			continue
		}
		jobStatus := status.Jobs[i]
		study.SharedJobs = append(study.SharedJobs, sharedJobStatus{
			ID: job.ID(), Kind: job.FirstStep().Kind, State: jobStatus.State, Error: jobStatus.Failure.Cause,
			Score: starter.GetCommandScoreName(job), TrialID: scoredJobIDs[job.Key], activityStatus: newActivityStatus(jobStatus),
		})
	}
	return study
}
