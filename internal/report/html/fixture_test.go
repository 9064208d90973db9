package html

import (
	"path"
	"slices"
	"time"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/planner"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

// markup is text from a user that must never be parsed as HTML.
const markup = `</script><b>"&'<!--`

// publishedResolver resolves the published datasets without reading any file.
type publishedResolver struct{ planner.Resolver }

func (publishedResolver) ResolveDataset(name, _ string) (map[string]catalog.File, error) {
	return catalog.Datasets()[name].Files, nil
}

func (publishedResolver) ResolveConstraints(_, file string) (string, error) {
	return path.Base(file), nil
}

// newSubmittedStatus returns the status of a study of Fashion-MNIST in which nothing has run.
func newSubmittedStatus(study string) starter.Status {
	parsed := Must(config.ParseStudy("s.yaml", []byte("dataset: fashion-mnist\n"+paperTrainingSettings+study)))
	plan := Must(planner.BuildPlan(parsed, publishedResolver{}))
	status := starter.Status{Plan: plan, Jobs: make([]starter.JobStatus, len(plan.Jobs))}
	status.Submission = artifacts.Submission{Study: "s", Number: 1, Owner: markup, File: markup, Host: "desk", Time: time.Unix(1e9, 0)}
	for i := range status.Jobs {
		status.Jobs[i].State = starter.Pending
	}
	return status
}

// findDataJob returns the index of the job that loads the dataset.
func findDataJob(status starter.Status) int {
	return slices.IndexFunc(status.Plan.Jobs, func(job step.Job) bool { return job.FirstStep().Kind == catalog.DataKind })
}

// finishJob marks a job as done. Each of its steps took 1.5 s, and finished at the submission time plus finishOffset.
// A negative finishOffset makes the job a cache hit.
func finishJob(status starter.Status, job int, finishOffset time.Duration, values map[string]float64) {
	status.Jobs[job].State = starter.Done
	for _, s := range status.Plan.Jobs[job].Steps {
		manifest := artifacts.Manifest{
			Values: values, Seconds: 1.5, Finished: status.Submission.Time.Add(finishOffset), Host: "node7",
			Outputs:      map[string]string{catalog.ModelBlob: "d1ge57"},
			Environments: []artifacts.Environment{{Build: "v9", Backend: "go", CPU: "avx2", Threads: 1}},
		}
		status.Jobs[job].Manifests = append(status.Jobs[job].Manifests, jobstate.StepManifest{Kind: s.Kind, Manifest: manifest})
	}
}

// The indices of newHalfDoneStatus's trials in Plan.Trials: both seeds of ae, and then of irae at each alpha.
const (
	aeSeed0 = iota
	aeSeed1
	lowAlphaSeed0
	lowAlphaSeed1
	mediumAlphaSeed0
	mediumAlphaSeed1
	highAlphaSeed0
	highAlphaSeed1
)

// newHalfDoneStatus returns the status of a study with finished, pending, diverged and failed trials.
func newHalfDoneStatus() starter.Status {
	status := newSubmittedStatus("seeds: [0, 1]\nmethods: [{model: ae}, {model: irae, metric: invden, alpha: [0.01, 0.1, 1], epsilon: 1}]")
	trials := status.Plan.Trials
	finishJob(status, findDataJob(status), -time.Hour, nil)
	finishJob(status, trials[aeSeed0].Job, -time.Hour, map[string]float64{"validation.acc5": 70, "test.acc5": 71})
	finishJob(status, trials[aeSeed1].Job, time.Hour, map[string]float64{"validation.acc5": 74, "test.acc5": 75})
	finishJob(status, trials[lowAlphaSeed0].Job, time.Hour, map[string]float64{"validation.acc5": 60, "test.acc5": 61})

	divergedJob := trials[mediumAlphaSeed0].Job
	finishJob(status, divergedJob, time.Hour, nil)
	status.Jobs[divergedJob].State = starter.Diverged
	status.Jobs[divergedJob].Progress.Step = 12

	failedJob := trials[mediumAlphaSeed1].Job
	status.Jobs[failedJob] = starter.JobStatus{State: starter.Failed, Failure: artifacts.Failure{Cause: markup}}
	return status
}

// paperTrainingSettings match the paper, so that the table reports no difference in them.
const paperTrainingSettings = "train: {epochs: 300, lr: 1e-4, schedule: constant}\n"
