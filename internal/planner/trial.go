package planner

import (
	"slices"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/step"
)

// buildTrialJob returns the job of a trial, and adds the nested methods and shared steps that it reads to the plan. If
// budgetDivisor is above 1, the fit pauses after ceil(steps/budgetDivisor) of its optimizer steps. If the model is a feature
// network, it sets trial.Latent.
func (b *builder) buildTrialJob(trial *catalog.TrialSpec, budgetDivisor int) (step.Job, error) {
	rows, err := b.addRowSource(*trial)
	if err != nil {
		return step.Job{}, err
	}
	buildJob := b.buildBuiltinJob
	if trial.IsCommand() {
		buildJob = b.buildCommandJob
	}
	job, err := buildJob(trial, rows, budgetDivisor)
	// Only figures use the projection, and they do not show paused trials.
	if trial.Latent > step.MaxPlottedLatent && budgetDivisor <= 1 && rows.dataKey != "" {
		job.Steps = append(job.Steps, step.NewProjection(job.Key))
	}
	return job, err
}

// divideBudget returns ceil(budget/divisor).
func divideBudget(budget, divisor int) int { return (budget + divisor - 1) / divisor }

// buildBuiltinJob is buildTrialJob for a built-in model, without the projection.
func (b *builder) buildBuiltinJob(trial *catalog.TrialSpec, rows rowSource, budgetDivisor int) (_ step.Job, err error) {
	if err := trial.Validate(rows.shape); err != nil {
		return step.Job{}, config.BadInput("%w", err)
	}
	var encoder catalog.Backbone
	if reference, ok := trial.Values[catalog.EncoderParam].(string); ok {
		encoder, err = b.resolver.ResolveBackbone(reference)
		if err != nil {
			return step.Job{}, err
		}
	}
	if catalog.LookupModel(trial.Model).IsFeatureNetwork {
		trial.Latent = trial.CountFeatures(rows.shape, encoder)
	}
	spec := *trial
	fit, err := b.buildFit(spec, rows)
	if err != nil {
		return step.Job{}, err
	}
	cost := spec.EstimateCost(rows.shape, encoder)
	if err := validateCost(cost); err != nil {
		return step.Job{}, err
	}
	if budgetDivisor > 1 {
		cost.Steps = divideBudget(cost.Steps, budgetDivisor)
		fit.Params[catalog.PauseParam] = cost.Steps
	}
	scoreParams := spec.SelectValues(catalog.LookupMetric(spec.Metric).Params)
	score, err := b.buildTrialStep(catalog.ScoreKind, spec, rows, scoreParams, fit.Inputs)
	if err != nil {
		return step.Job{}, err
	}
	score.Inputs[catalog.FitKind] = fit.Key()
	job := b.newJob(fit, score)
	job.Cost = cost
	return job, nil
}

// buildFit returns the fit step of a trial. It omits whatever the model ignores, so that equivalent trials share one fit.
func (b *builder) buildFit(spec catalog.TrialSpec, rows rowSource) (step.Step, error) {
	simplified := spec.Simplify()
	fit, err := b.buildTrialStep(catalog.FitKind, simplified, rows, simplified.SelectFitValues(), nil)
	if err != nil {
		return fit, err
	}
	fit.Params["latent"] = spec.Latent
	model := catalog.LookupModel(spec.Model)
	for _, dependency := range model.Dependencies {
		fit.Inputs[dependency.Kind], err = b.addDependency(dependency, spec, rows)
		if err != nil {
			return fit, err
		}
	}
	if spec.HasNested(catalog.GuideKey) {
		guide, err := b.addNestedMethod(spec, catalog.GuideKey)
		if err != nil {
			return fit, err
		}
		guide.addTo(fit.Inputs, catalog.GuideKey)
	}
	if reference, hasInit := fit.Params[catalog.InitParam].(string); hasInit {
		delete(fit.Params, catalog.InitParam)
		fit.Inputs[catalog.InitParam], err = b.addInitialWeights(reference, spec, rows)
		if err != nil {
			return fit, err
		}
	}
	if path, isFile := fit.Params[model.ConstraintsParam].(string); isFile {
		delete(fit.Params, model.ConstraintsParam)
		delete(fit.Params, catalog.ChunkletSizeParam)
		digest, err := b.resolver.ResolveConstraints(model.ConstraintsParam, path)
		if err != nil {
			return fit, err
		}
		fit.Files = map[string]string{model.ConstraintsParam: digest}
	}
	// RCA uses its seed only to draw chunklets.
	if !model.IsDeterministic && fit.Files[catalog.ChunkletsParam] == "" {
		fit.Seed = spec.Seed
	}
	return fit, nil
}

// buildTrialStep returns a fit or a score step with params and the model and metric of spec, and adds the metric's
// dependency to the plan, unless knownInputs, which maps input names to keys, already has it.
func (b *builder) buildTrialStep(
	kind string, spec catalog.TrialSpec, rows rowSource, params param.Values, knownInputs map[string]string,
) (s step.Step, err error) {
	s = step.Step{
		Kind: kind, Version: catalog.GetStepVersion(kind, spec.Model), Params: params,
		Inputs: rows.newInputs(),
	}
	params["model"] = spec.Model
	if spec.Metric == "" {
		return s, nil
	}
	metric := catalog.LookupMetric(spec.Metric)
	params["metric"] = spec.Metric
	params["metric_version"] = metric.Version
	input := metric.Dependency.Kind
	switch {
	case knownInputs[input] != "":
		s.Inputs[input] = knownInputs[input]
	case input != "":
		s.Inputs[input], err = b.addMetricDependency(metric.Dependency, spec, rows)
	}
	return s, err
}

// addInitialWeights adds the step that imports the stored autoencoder of reference, and returns the step's key. That step
// also checks whether the autoencoder was trained on rows that this study holds out.
func (b *builder) addInitialWeights(reference string, spec catalog.TrialSpec, rows rowSource) (string, error) {
	stored, err := b.resolver.ResolveBackbone(reference)
	if err != nil {
		return "", err
	}
	layers := append(slices.Clone(spec.Values["widths"].([]int)), spec.Latent)
	if !slices.Equal(stored.Widths, layers) {
		return "", config.BadInput("init: the encoder of %s has layers of sizes %v, and widths and latent give %v; make them equal",
			reference, stored.Widths, layers)
	}
	importSpec := catalog.TrialSpec{Values: param.Values{catalog.EncoderParam: reference}}
	return b.addDependency(catalog.LookupMetric("encoder").Dependency, importSpec, rows)
}

func validateCost(cost catalog.Cost) error {
	if err := cost.Validate(); err != nil {
		return config.BadInput("%w", err)
	}
	return nil
}
