package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/isosweep/isosweep/config/param"
)

// The kinds of step. A kind is also the name of the step's activity, and of the input under which other steps read it.
const (
	DataKind       = "data"
	FitKind        = "fit"
	ScoreKind      = "score"
	ProjectKind    = "project"
	BaselineKind   = "baseline"
	GraphKind      = "graph"
	GMMKind        = "gmm"
	SimCLRKind     = "simclr"
	ClassifierKind = "classifier"
	WeightsKind    = "weights"
	EncoderKind    = "encoder"
	// CommandScoreKind runs an entry of a study's section scores on the embeddings of one trial.
	CommandScoreKind = "command_score"
)

// The names of the blobs that steps write.
const (
	DatasetBlob    = "dataset"
	ModelBlob      = "model"
	CurveBlob      = "curve"
	EmbeddingsBlob = "codes"
	// ScoresBlob holds the scores that a command reported, as a JSON object with keys such as "test.elbo".
	ScoresBlob = "scores"
)

// PauseParam is the training step at which successive halving pauses a fit.
const PauseParam = "pause"

// StepKind describes one kind of step.
type StepKind struct {
	// Version is 0 for a fit, which has the version of its model.
	Version int
	// Inputs names the steps that it always reads. A fit and a score also read the dependencies of their model and metric,
	// and a baseline reads its feature network. A step that reads DataKind also reads InputKey if its method has one.
	Inputs []string
	// Outputs names the blobs that it may write, unless it runs a command, which chooses its own.
	Outputs []string
	// Params names the parameters that the planner sets. Those that a study sets are listed in a Model, a Metric or a Dependency.
	Params []string
	// EstimateCost is set for a shared step that takes a training slot. Without it a shared step runs on the queue for short
	// steps. A fit always takes a training slot, and its cost comes from its model.
	EstimateCost func(param.Values, DataShape) Cost
	// IsFeatureNetwork gives the step's features a baseline row in the results, and lets other studies import its model.
	IsFeatureNetwork bool
	// IsSupervised is set if the step learns from labels.
	IsSupervised bool
}

func listStepKinds() map[string]StepKind {
	data := []string{DataKind}
	model := []string{ModelBlob}
	modelAndCurve := []string{ModelBlob, CurveBlob}
	embeddings := []string{EmbeddingsBlob}
	methodParams := []string{"model", "metric", "metric_version"}
	return map[string]StepKind{
		DataKind:     {Version: 1, Outputs: []string{DatasetBlob}, Params: []string{"validation", "limit", "generate"}},
		FitKind:      {Inputs: data, Outputs: modelAndCurve, Params: append(methodParams, "latent", PauseParam)},
		ScoreKind:    {Version: 2, Inputs: []string{DataKind, FitKind}, Outputs: embeddings, Params: methodParams},
		ProjectKind:  {Version: 2, Inputs: []string{ScoreKind}, Outputs: embeddings},
		BaselineKind: {Version: 3, Inputs: data, Params: []string{"features"}},
		GraphKind:    {Version: 1, Inputs: data, Outputs: model, EstimateCost: estimateGraphCost},
		GMMKind:      {Version: 2, Inputs: data, Outputs: model},
		SimCLRKind:   {Version: 3, Inputs: data, Outputs: modelAndCurve, EstimateCost: estimateSimCLRCost, IsFeatureNetwork: true},
		ClassifierKind: {
			Version: 3, Inputs: data, Outputs: modelAndCurve, EstimateCost: estimateClassifierCost, IsFeatureNetwork: true, IsSupervised: true,
		},
		WeightsKind: {Version: 1, Outputs: model, Params: []string{"network"}},
		EncoderKind: {Version: 2, Inputs: data, Outputs: model},

		CommandScoreKind: {Version: commandVersion, Inputs: []string{DataKind, InputKey}, Params: []string{CommandScoreParam, "latent"}},
	}
}

// Dependency is a shared step that a model or a metric reads. It is computed once for all trials that need it.
type Dependency struct {
	// Kind is a key of StepKinds, or ProjectionInput.
	Kind string
	// Params lists the study keys that the step takes. A name such as "simclr.epochs" is the key epochs of the section simclr.
	Params []param.Spec
	// Fixed holds parameters that a study cannot set.
	Fixed param.Values
}

func appendDependencyParams(params []param.Spec, dependencies []Dependency) []param.Spec {
	for _, dependency := range dependencies {
		params = slices.Concat(params, dependency.Params)
	}
	return params
}

// GetStepVersion returns this release's version of a kind of step, or 0 if the kind is unknown. model matters only for a fit.
func GetStepVersion(kind, model string) int {
	if kind == FitKind && model == CommandModel {
		return commandVersion
	}
	if kind == FitKind {
		return LookupModel(model).Version
	}
	return StepKinds()[kind].Version
}

// ValidateStep returns an error if this release does not know the kind, model, metric or a parameter of a step, or has
// another version of one, or if the step lacks an input. inputs maps the names of the step's inputs to their keys.
func ValidateStep(kind string, version int, params param.Values, inputs map[string]string) error {
	entry, isKnown := StepKinds()[kind]
	if !isKnown {
		return fmt.Errorf("the step kind %q is unknown", kind)
	}
	var spec TrialSpec
	spec.Model, _ = params["model"].(string)
	spec.Metric, _ = params["metric"].(string)
	isCommand := spec.Model == CommandModel
	if slices.Contains(entry.Params, "model") && !isCommand {
		if err := spec.validateNames(); err != nil {
			return err
		}
	}
	if expected := GetStepVersion(kind, spec.Model); version != expected {
		return fmt.Errorf("the %s step has version %d, and this release computes version %d", kind, version, expected)
	}
	metricVersion, _ := param.ToFloat(params["metric_version"])
	if expected := LookupMetric(spec.Metric).Version; int(metricVersion) != expected {
		return fmt.Errorf("the metric %s has version %v, and this release computes version %d", spec.Metric, metricVersion, expected)
	}
	studyParams := listStudyParams(kind, spec)
	for _, name := range slices.Sorted(maps.Keys(params)) {
		isStudyKey := slices.ContainsFunc(studyParams, func(p param.Spec) bool { return stripSection(p.Name) == name })
		if !isStudyKey && !slices.Contains(entry.Params, name) {
			return fmt.Errorf("the %s step has no parameter %q", kind, name)
		}
	}
	for _, name := range entry.Inputs {
		isOptional := isCommand && name == DataKind
		if inputs[name] == "" && !isOptional {
			return fmt.Errorf("the %s step lacks its input %q", kind, name)
		}
	}
	return nil
}

// listStudyParams returns the study keys that can reach a step of the given kind. spec names the model and the metric of a
// fit or a score.
func listStudyParams(kind string, spec TrialSpec) (params []param.Spec) {
	switch kind {
	case FitKind:
		return spec.listFitParams()
	case ScoreKind:
		return LookupMetric(spec.Metric).Params
	}
	var dependencies []Dependency
	for _, model := range Models() {
		dependencies = append(dependencies, model.Dependencies...)
	}
	for _, metric := range Metrics() {
		dependencies = append(dependencies, metric.Dependency)
	}
	return appendDependencyParams(nil, slices.DeleteFunc(dependencies, func(d Dependency) bool { return d.Kind != kind }))
}
