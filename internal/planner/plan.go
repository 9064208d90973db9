// Package planner turns a study into a plan, and plans the next round of a search from the scores so far. It does no I/O:
// it learns about files through a Resolver.
package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// Resolver identifies the files and stored models that a study names by their contents.
type Resolver interface {
	// ResolveDataset returns the files of a built-in dataset: the published ones if path is "", and otherwise a local copy's.
	ResolveDataset(name, path string) (map[string]catalog.File, error)
	// ResolveCustomDataset reads, splits and scales a custom dataset, and returns the digest and the description of its blob.
	ResolveCustomDataset(config.Dataset) (string, step.Dataset, error)
	// ResolveConstraints returns the digest of the step.Hints in the file at path. key is the study key that names the file.
	ResolveConstraints(key, path string) (string, error)
	// ResolveCommandFiles returns the digest of the catalog.CommandArchive with the config.Command.Paths of a command.
	ResolveCommandFiles(paths map[string]string) (string, error)
	// ResolveDigest returns the SHA-256 of a local file, a hub file, or the model of a tag or an ID.
	ResolveDigest(reference string) (string, error)
	// ResolveBackbone describes the network in the file or model that reference names.
	ResolveBackbone(reference string) (catalog.Backbone, error)
}

// BuildPlan returns the plan of a study, or of the first round of its search. It returns a config.InputError for a trial
// that is certain to fail.
func BuildPlan(study *config.Study, resolver Resolver) (*step.Plan, error) {
	plan := &step.Plan{Study: study.Name, SelectionSplit: study.Select, Objective: study.Objective}
	if study.Dataset.Validation == 0 && !study.Dataset.IsAbsent() && study.Select == "validation" {
		plan.SelectionSplit = ""
	}
	if study.GPU != "any" {
		plan.GPU = study.GPU
	}
	b := newBuilder(plan, study.Dataset, resolver)
	b.studyFile = study.File
	err := b.addCommandDefinitions(study)
	if err == nil && !study.Dataset.IsAbsent() {
		b.dataKey, plan.Dataset, err = b.addDataJob(study.Dataset)
	}
	if err != nil {
		return nil, err
	}
	expansion, err := study.Expand(plan.Dataset.DataShape)
	if err != nil {
		return nil, err
	}
	if err := b.validateObjective(expansion); err != nil {
		return nil, err
	}
	for _, spec := range expansion.Trials {
		plan.Trials = append(plan.Trials, step.Trial{Spec: spec, Job: noJob})
	}
	if study.Search.Strategy == config.Grid {
		return plan, b.addTrialJobs(nil)
	}
	return plan, b.beginSearch(study.Search, expansion)
}

// noJob is the Job of a trial until addTrialJobs gives it one.
const noJob = -1

// builder adds jobs to a plan.
type builder struct {
	plan *step.Plan
	// studyFile prefixes error messages.
	studyFile string
	dataset   config.Dataset
	resolver  Resolver
	// dataKey is the key of the study's data step.
	dataKey string
	// jobIndices maps the key of each job to its index in plan.Jobs.
	jobIndices map[string]int
	// ownerJobKeys maps the key of a fit that another job reads to the key of the job that contains it.
	ownerJobKeys map[string]string
	// nestedJobs maps the getConfigKey of each nested method so far to its job.
	nestedJobs map[string]nestedJob
}

func newBuilder(plan *step.Plan, dataset config.Dataset, resolver Resolver) *builder {
	b := &builder{
		plan: plan, studyFile: plan.Study, dataset: dataset, resolver: resolver,
		jobIndices: map[string]int{}, ownerJobKeys: map[string]string{}, nestedJobs: map[string]nestedJob{},
	}
	for i, job := range plan.Jobs {
		b.jobIndices[job.Key] = i
	}
	return b
}

// addJob appends job to the plan unless the plan has its key, and returns that key.
func (b *builder) addJob(job step.Job) string {
	if _, exists := b.jobIndices[job.Key]; !exists {
		b.jobIndices[job.Key] = len(b.plan.Jobs)
		b.plan.Jobs = append(b.plan.Jobs, job)
	}
	return job.Key
}

// newJob returns a job that runs steps in order. It has the key of the last one, and depends on the jobs of all inputs that
// are not among steps.
func (b *builder) newJob(steps ...step.Step) step.Job {
	job := step.Job{Key: steps[len(steps)-1].Key(), Steps: steps}
	for _, s := range steps {
		for name, key := range s.Inputs {
			if !job.HasStep(name) {
				job.Dependencies = append(job.Dependencies, cmp.Or(b.ownerJobKeys[key], key))
			}
		}
	}
	slices.Sort(job.Dependencies)
	job.Dependencies = slices.Compact(job.Dependencies)
	return job
}

// addTrialJobs adds a job for each trial that has none. budgetDivisors maps the index of a trial to the budgetDivisor of
// buildTrialJob; a trial that it lacks trains to the end.
//
// Trials that share a trajectory run one after another, shortest first, so that each resumes from the last one's checkpoint.
func (b *builder) addTrialJobs(budgetDivisors map[int]int) error {
	trials := b.plan.Trials
	specs := make([]catalog.TrialSpec, len(trials))
	jobs := make([]step.Job, len(trials))
	trajectories := make([]string, len(trials))
	trialsByTrajectory := map[string][]int{}
	for i, trial := range trials {
		specs[i] = trial.Spec
		if trial.Job != noJob {
			continue
		}
		job, err := b.buildTrialJob(&trials[i].Spec, budgetDivisors[i])
		if err != nil {
			return fmt.Errorf("%s: method %s: %w", b.studyFile, trial.Spec.Method(), err)
		}
		jobs[i] = job
		trajectories[i] = job.GetStep(catalog.FitKind).Trajectory()
		trialsByTrajectory[trajectories[i]] = append(trialsByTrajectory[trajectories[i]], i)
	}
	for i, displayedParams := range catalog.ListDisplayedParams(specs) {
		trials[i].DisplayedParams = displayedParams
		if trials[i].Job != noJob {
			continue
		}
		// The first trial of a trajectory adds the jobs of all of them.
		siblings := trialsByTrajectory[trajectories[i]]
		delete(trialsByTrajectory, trajectories[i])
		slices.SortStableFunc(siblings, func(x, y int) int { return jobs[x].Cost.Steps - jobs[y].Cost.Steps })
		previousKey := ""
		for _, sibling := range siblings {
			jobs[sibling].After = previousKey
			previousKey = b.addScoredJob(jobs[sibling])
		}
		trials[i].Job = b.jobIndices[jobs[i].Key]
		trials[i].Paused = budgetDivisors[i] > 1
	}
	b.finishBaselines()
	return nil
}
