package step

import (
	"maps"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
)

// Job is a chain of steps that one workflow runs: a shared step alone, or a trial's fit, score and projection.
type Job struct {
	// Key is the key of a trial's score step, or of the shared step.
	Key string `json:"key"`
	// Steps has at most one step of each kind, in the order in which they run.
	Steps []Step `json:"steps"`
	// Dependencies lists the keys of the jobs whose results this one reads.
	Dependencies []string `json:"needs,omitempty"`
	// After is the key of a job on the same trajectory. This job waits for it, and then resumes from its checkpoint.
	After string `json:"after,omitempty"`
	// Cost is the estimate for FirstStep. It is zero unless that step takes a training slot.
	Cost catalog.Cost `json:"cost,omitzero"`
	// ScoreKeys lists the keys of the jobs that compute the study's command scores for this trial.
	ScoreKeys []string `json:"scores,omitempty"`
	// Labels and TimeoutSeconds are those of the catalog.Command that FirstStep runs, if any.
	Labels         []string `json:"requires,omitempty"`
	TimeoutSeconds float64  `json:"timeout,omitempty"`
}

// ID is the prefix of Key that users see.
func (j Job) ID() string { return j.Key[:12] }

// GetStep returns the job's step of the given kind, or the zero Step.
func (j Job) GetStep(kind string) Step {
	for _, s := range j.Steps {
		if s.Kind == kind {
			return s
		}
	}
	return Step{}
}

// HasStep reports whether the job has a step of the given kind.
func (j Job) HasStep(kind string) bool { return j.GetStep(kind).Kind != "" }

// FirstStep returns the step that runs first, and on which the job's other steps depend: the fit of a trial, or the shared step.
func (j Job) FirstStep() Step { return j.Steps[0] }

// LockKey returns the key under which the job's workflow runs. Temporal runs one workflow at a time for each, so jobs with
// equal lock keys never overlap, even in different studies.
//
// It is Key, except for a trial that shares its fit with a simpler model, as an IRAE with alpha 0 does with the AE. Such a
// trial takes the Key of the simpler model's job, so that the fit is trained once.
func (j Job) LockKey() string {
	fit, score := j.GetStep(catalog.FitKind), j.GetStep(catalog.ScoreKind)
	if !j.HasStep(catalog.ScoreKind) || score.Params["model"] == fit.Params["model"] {
		return j.Key
	}
	metric, _ := score.Params["metric"].(string)
	score.Params = param.Values{"model": fit.Params["model"]}
	score.Inputs = maps.Clone(score.Inputs)
	delete(score.Inputs, catalog.GetMetricInputName(metric))
	return score.Key()
}
