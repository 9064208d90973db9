package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/step"
)

// maxCommandParamsBytes keeps a step, which is part of Temporal's payloads, small.
const maxCommandParamsBytes = 16 << 10

// addCommandDefinitions sets the plan's Commands.
func (b *builder) addCommandDefinitions(study *config.Study) (err error) {
	b.plan.Commands.Models, err = b.resolveCommands(study.Models)
	if err != nil {
		return err
	}
	b.plan.Commands.Scores, err = b.resolveCommands(study.Scores)
	return err
}

// resolveCommands returns the definitions of commands, with the digests of their files, or nil if there are none.
func (b *builder) resolveCommands(commands map[string]config.Command) (map[string]catalog.Command, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	definitions := map[string]catalog.Command{}
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		definition := commands[name].Command
		if paths := commands[name].Paths; len(paths) > 0 {
			digest, err := b.resolver.ResolveCommandFiles(paths)
			if err != nil {
				return nil, fmt.Errorf("%s: the files of %s: %w", b.studyFile, name, err)
			}
			definition.Archive = digest
		}
		definitions[name] = definition
	}
	return definitions, nil
}

// newCommandStep returns a step of the given kind that runs definition with values on rows.
func newCommandStep(kind string, definition catalog.Command, values, stepParams param.Values, rows rowSource) step.Step {
	s := step.Step{
		Kind: kind, Version: catalog.GetStepVersion(kind, catalog.CommandModel), Params: stepParams,
		Inputs: rows.newInputs(), Command: step.NewCommand(definition, values),
	}
	if definition.Archive != "" {
		s.Files = map[string]string{catalog.CommandArchive: definition.Archive}
	}
	return s
}

// newCommandJob returns a job whose first step runs definition for budget units.
func (b *builder) newCommandJob(definition catalog.Command, budget int, steps ...step.Step) step.Job {
	job := b.newJob(steps...)
	job.Cost = catalog.Cost{Steps: budget, Work: 1} // The work is unknown, but any positive value takes a training slot.
	job.Labels = definition.Labels
	job.TimeoutSeconds = definition.TimeoutSeconds
	return job
}

// buildCommandJob is buildTrialJob for a model that is a command, without the projection. budgetDivisor divides the
// command's budget parameter.
func (b *builder) buildCommandJob(spec *catalog.TrialSpec, rows rowSource, budgetDivisor int) (step.Job, error) {
	definition, isDefined := b.plan.Commands.Models[spec.Model]
	if !isDefined {
		return step.Job{}, config.BadInput("the model %q is unknown", spec.Model)
	}
	fit := newCommandStep(catalog.FitKind, definition, spec.Values, param.Values{"model": catalog.CommandModel, "latent": spec.Latent}, rows)
	fit.Seed = spec.Seed
	if size := len(fit.Command.Params); size > maxCommandParamsBytes {
		return step.Job{}, config.BadInput("its parameters take %d bytes as JSON, and the limit is %d; put long values in one of its files",
			size, maxCommandParamsBytes)
	}
	budget, hasBudget := spec.Values[definition.Budget].(int)
	if !hasBudget {
		budget = 1
	}
	if budgetDivisor > 1 {
		budget = divideBudget(budget, budgetDivisor)
		fit.Params[catalog.PauseParam] = budget
	}
	score := step.Step{
		Kind: catalog.ScoreKind, Version: catalog.GetStepVersion(catalog.ScoreKind, catalog.CommandModel),
		Params: param.Values{"model": catalog.CommandModel}, Inputs: rows.newInputs(),
	}
	score.Inputs[catalog.FitKind] = fit.Key()
	return b.newCommandJob(definition, budget, fit, score), nil
}

// addScoredJob is addJob for the job of a trial. It also adds a job for each of the study's command scores, which reads the
// trial's embeddings as a method reads those of its input.
func (b *builder) addScoredJob(job step.Job) string {
	if _, exists := b.jobIndices[job.Key]; exists || len(b.plan.Commands.Scores) == 0 || !job.HasStep(catalog.ScoreKind) {
		return b.addJob(job)
	}
	fit := job.GetStep(catalog.FitKind)
	rows := rowSource{dataKey: b.dataKey, input: nestedJob{jobKey: job.Key, fitKey: fit.Key()}}
	b.ownerJobKeys[rows.input.fitKey] = job.Key
	var scoreJobs []step.Job
	for _, name := range slices.Sorted(maps.Keys(b.plan.Commands.Scores)) {
		definition := b.plan.Commands.Scores[name]
		stepParams := param.Values{catalog.CommandScoreParam: name, "latent": fit.Params["latent"]}
		scoreJob := b.newCommandJob(definition, 1, newCommandStep(catalog.CommandScoreKind, definition, nil, stepParams, rows))
		scoreJobs = append(scoreJobs, scoreJob)
		job.ScoreKeys = append(job.ScoreKeys, scoreJob.Key)
	}
	b.addJob(job)
	for _, scoreJob := range scoreJobs {
		b.addJob(scoreJob)
	}
	return job.Key
}
