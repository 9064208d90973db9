// Package catalog holds the tables of what a study can name: step kinds, models, metrics and datasets, with their
// parameters, versions and cost estimates. It computes nothing; activities/builtin and ml/models implement its entries.
//
// A change to the numbers that a step produces must raise the version in its entry. The version is part of the step's key,
// so stored results of the old algorithm are not mistaken for new ones.
package catalog

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/isosweep/isosweep/config/param"
)

// tables holds the whole catalog. Nothing modifies it, or the maps and slices in it, after getTables has built it.
type tables struct {
	stepKinds map[string]StepKind
	models    map[string]Model
	metrics   map[string]Metric
	datasets  map[string]DatasetSource
	// modelParam and metricParam are the study keys model and metric.
	modelParam, metricParam param.Spec
	// optionalParams lists the optional parameters of all models, metrics and sections, sorted by name.
	optionalParams []param.Spec
	// sectionParams holds networkParams followed by trainParams.
	networkParams, trainParams, sectionParams []param.Spec
}

// sync.OnceValue would be an initialization cycle, since functions in the tables call getTables.
var (
	buildOnce   sync.Once
	builtTables tables
)

func getTables() *tables {
	buildOnce.Do(func() {
		t := &builtTables
		t.stepKinds = listStepKinds()
		t.models = listModels()
		t.metrics = listMetrics(t.models)
		addFeatureModels(t.models, t.metrics)
		t.datasets = listDatasets()
		t.modelParam = param.Spec{Name: "model", Default: "ae", Domain: newNameDomain(t.models), GridOnly: true}
		t.metricParam = param.Spec{Name: "metric", Default: "identity", Domain: newNameDomain(t.metrics), GridOnly: true}
		t.networkParams = listNetworkParams()
		t.trainParams = listTrainParams()
		t.sectionParams = slices.Concat(t.networkParams, t.trainParams)
		t.optionalParams = listOptionalParams(t)
	})
	return &builtTables
}

func listOptionalParams(t *tables) []param.Spec {
	params := slices.Clone(t.sectionParams)
	for _, model := range t.models {
		params = append(params, model.AllParams()...)
	}
	for _, metric := range t.metrics {
		params = append(params, metric.AllParams()...)
	}
	params = slices.DeleteFunc(params, func(p param.Spec) bool { return !p.Optional })
	slices.SortFunc(params, func(a, b param.Spec) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(params, func(a, b param.Spec) bool { return a.Name == b.Name })
}

// newNameDomain returns the domain of the keys of table.
func newNameDomain[T any](table map[string]T) param.Domain {
	return param.OneOf(slices.Sorted(maps.Keys(table))...)
}

// StepKinds returns the step kinds by name. The caller must not modify the map.
func StepKinds() map[string]StepKind { return getTables().stepKinds }

// Models returns the models by name. The caller must not modify the map.
func Models() map[string]Model { return getTables().models }

// Metrics returns the metrics by name. The caller must not modify the map.
func Metrics() map[string]Metric { return getTables().metrics }

// Datasets returns the built-in datasets by name. The caller must not modify the map.
func Datasets() map[string]DatasetSource { return getTables().datasets }

// LookupModel returns the entry of Models for name, or the zero Model.
func LookupModel(name string) Model { return Models()[name] }

// LookupMetric returns the entry of Metrics for name, or the zero Metric.
func LookupMetric(name string) Metric { return Metrics()[name] }

// ModelParam describes the study key model.
func ModelParam() param.Spec { return getTables().modelParam }

// MetricParam describes the study key metric.
func MetricParam() param.Spec { return getTables().metricParam }

// NetworkParams describes the keys of a study's network section. The caller must not modify the slice.
func NetworkParams() []param.Spec { return getTables().networkParams }

// TrainParams describes the keys of a study's train section. The caller must not modify the slice.
func TrainParams() []param.Spec { return getTables().trainParams }

// LatentParam describes the study key latent, the number of dimensions of an embedding.
func LatentParam() param.Spec {
	return param.Spec{Name: "latent", Default: 2, Domain: param.IntRange(1, 512), GridOnly: true}
}
