package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/step"
)

// addMetricDependency is addDependency for the metric of spec. It also adds a baseline for a feature network or a projection.
func (b *builder) addMetricDependency(dependency catalog.Dependency, spec catalog.TrialSpec, rows rowSource) (string, error) {
	if dependency.Kind == catalog.ProjectionInput {
		return b.addProjection(spec.GetProjectionSpec())
	}
	key, err := b.addDependency(dependency, spec, rows)
	if err == nil && catalog.StepKinds()[dependency.Kind].IsFeatureNetwork {
		baseline := catalog.TrialSpec{Model: dependency.Kind, Seed: b.dataset.Seed, Values: spec.SelectValues(dependency.Params)}
		baseline.CopyNested(spec, catalog.InputKey)
		b.addFeatureBaseline(baseline, key, rows)
	}
	return key, err
}

// addDependency adds the job of a shared step that the model or the metric of spec reads, and returns the step's key.
func (b *builder) addDependency(dependency catalog.Dependency, spec catalog.TrialSpec, rows rowSource) (key string, err error) {
	kind := catalog.StepKinds()[dependency.Kind]
	s := step.Step{Kind: dependency.Kind, Version: kind.Version, Params: spec.SelectValues(dependency.Params)}
	maps.Copy(s.Params, dependency.Fixed)
	if err := b.resolveNetworkFile(&s); err != nil {
		return "", err
	}
	if slices.Contains(kind.Inputs, catalog.DataKind) {
		s.Seed = b.dataset.Seed
		s.Inputs = rows.newInputs()
	}
	shape := rows.shape
	if datasetName, choosesDataset := s.Params["dataset"].(string); choosesDataset {
		s.Inputs[catalog.DataKind], shape, err = b.addClassifierData(datasetName, s.Params["path"].(string))
		if err != nil {
			return "", err
		}
		if rows.input.jobKey != "" {
			shape = rows.shape
		}
		delete(s.Params, "dataset")
		delete(s.Params, "path")
	}
	job := b.newJob(s)
	if kind.EstimateCost != nil {
		job.Cost = kind.EstimateCost(s.Params, shape)
	}
	return b.addJob(job), validateCost(job.Cost)
}

// resolveNetworkFile replaces a parameter of s that names a network's file by the file's digest in s.Files. It keeps a hub
// reference with a commit hash, which identifies the contents already.
func (b *builder) resolveNetworkFile(s *step.Step) error {
	for _, name := range []string{catalog.WeightsParam, catalog.EncoderParam} {
		reference, isSet := s.Params[name].(string)
		if !isSet || catalog.IsCommitReference(reference) {
			continue
		}
		digest, err := b.resolver.ResolveDigest(reference)
		if err != nil {
			return err
		}
		delete(s.Params, name)
		s.Files = map[string]string{name: digest}
	}
	return nil
}

// addProjection adds the linear method of a mahalanobis metric as a baseline, and returns the key of its fit.
func (b *builder) addProjection(spec catalog.TrialSpec) (string, error) {
	spec.Seed = b.dataset.Seed
	job, err := b.buildTrialJob(&spec, 1)
	if err != nil {
		return "", fmt.Errorf("mahalanobis: %w", err)
	}
	fitKey := job.GetStep(catalog.FitKind).Key()
	b.ownerJobKeys[fitKey] = job.Key
	b.addBaseline(step.Trial{Spec: spec}, job)
	return fitKey, nil
}

// addFeatureBaseline adds a baseline that scores the features of the step with networkKey. spec.Model is that step's kind.
func (b *builder) addFeatureBaseline(spec catalog.TrialSpec, networkKey string, rows rowSource) {
	inputs := rows.newInputs()
	inputs[spec.Model] = networkKey
	b.addBaseline(step.Trial{Spec: spec}, b.newJob(step.Step{
		Kind: catalog.BaselineKind, Version: catalog.GetStepVersion(catalog.BaselineKind, ""),
		Params: param.Values{"features": spec.Model},
		Inputs: inputs,
	}))
}

// addBaseline adds job and lists it as a baseline. finishBaselines removes duplicates.
func (b *builder) addBaseline(baseline step.Trial, job step.Job) {
	baseline.Job = b.jobIndices[b.addScoredJob(job)]
	b.plan.Baselines = append(b.plan.Baselines, baseline)
}

// finishBaselines removes each baseline whose job is also that of a trial or of an earlier baseline. It then sets the
// DisplayedParams of the others: epochs, the models of nested methods, and the parameters that differ among the baselines of one model.
func (b *builder) finishBaselines() {
	isListed := make([]bool, len(b.plan.Jobs))
	for _, trial := range b.plan.Trials {
		isListed[trial.Job] = true
	}
	b.plan.Baselines = slices.DeleteFunc(b.plan.Baselines, func(baseline step.Trial) bool {
		isDuplicate := isListed[baseline.Job]
		isListed[baseline.Job] = true
		return isDuplicate
	})
	type modelParam struct{ model, name string }
	firstValues := map[string]param.Values{}
	differs := map[modelParam]bool{}
	for _, baseline := range b.plan.Baselines {
		model := baseline.Spec.Model
		if firstValues[model] == nil {
			firstValues[model] = baseline.Spec.Values
		}
		for name, value := range baseline.Spec.Values {
			if !param.AreEqual(value, firstValues[model][name]) {
				differs[modelParam{model, name}] = true
			}
		}
	}
	for i := range b.plan.Baselines {
		baseline := &b.plan.Baselines[i]
		baseline.DisplayedParams = nil
		for _, name := range slices.Sorted(maps.Keys(baseline.Spec.Values)) {
			if name == "epochs" || strings.HasSuffix(name, "input.model") || strings.HasSuffix(name, "guide.model") ||
				differs[modelParam{baseline.Spec.Model, name}] {
				baseline.DisplayedParams = append(baseline.DisplayedParams, name)
			}
		}
	}
}
