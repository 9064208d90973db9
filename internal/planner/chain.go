package planner

import (
	"fmt"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/step"
)

// rowSource describes the rows on which a method and its shared steps are fitted.
type rowSource struct {
	shape catalog.DataShape
	// dataKey is the key of the study's data step, or "" if the study has no dataset.
	dataKey string
	// input is the method whose embeddings replace the dataset's rows. It is zero if there is none.
	input nestedJob
}

// newInputs returns the step inputs that provide the rows.
func (r rowSource) newInputs() map[string]string {
	inputs := map[string]string{}
	if r.dataKey != "" {
		inputs[catalog.DataKind] = r.dataKey
	}
	if r.input.jobKey != "" {
		r.input.addTo(inputs, catalog.InputKey)
	}
	return inputs
}

// addRowSource returns the rows of spec, and adds the jobs of its input method if it has one.
func (b *builder) addRowSource(spec catalog.TrialSpec) (rowSource, error) {
	rows := rowSource{shape: b.plan.Dataset.DataShape, dataKey: b.dataKey}
	if !spec.HasNested(catalog.InputKey) {
		return rows, nil
	}
	input, err := b.addNestedMethod(spec, catalog.InputKey)
	rows.shape = rows.shape.GetInputShape(input.latent)
	rows.input = input
	return rows, err
}

// nestedJob identifies the job of a nested method. jobKey is also the key of its score step, which outputs the embeddings.
type nestedJob struct {
	jobKey, fitKey string
	latent         int
}

// addTo adds the step inputs through which a step reads the nested method under key.
func (n nestedJob) addTo(inputs map[string]string, key string) {
	inputs[key] = n.jobKey
	inputs[catalog.GetFitInputName(key)] = n.fitKey
}

// addNestedMethod adds the method that parent has under key as a baseline. It uses the dataset's seed, so that all seeds of
// parent share it.
func (b *builder) addNestedMethod(parent catalog.TrialSpec, key string) (nestedJob, error) {
	spec, _ := parent.GetNested(key)
	configKey := getConfigKey(spec)
	if nested, isAdded := b.nestedJobs[configKey]; isAdded {
		return nested, nil
	}
	spec.Seed = b.dataset.Seed
	job, err := b.buildTrialJob(&spec, 1)
	if err != nil {
		return nestedJob{}, fmt.Errorf("%s: %w", key, err)
	}
	b.addBaseline(step.Trial{Spec: spec, Role: key}, job)
	fitKey := job.GetStep(catalog.FitKind).Key()
	b.ownerJobKeys[fitKey] = job.Key
	b.nestedJobs[configKey] = nestedJob{job.Key, fitKey, spec.Latent}
	return b.nestedJobs[configKey], nil
}
