package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestBuildPlan_OmitsOptionalDefaultsFromKeys(t *testing.T) {
	for _, c := range []struct{ implicit, explicit, changed string }{
		{"{model: ae}", "{model: ae, train: {early_stopping: false}}", "{model: ae, train: {early_stopping: true}}"},
		{"{model: irae}", "{model: irae, train: {weight_decay: 0}}", "{model: irae, train: {weight_decay: 0.1}}"},
		{"{model: umap}", "{model: umap, distance: euclidean}", "{model: umap, distance: cosine}"},
		{"{model: tsne}", "{model: tsne, distance: euclidean}", "{model: tsne, distance: cosine}"},
		{"{model: isomap}", "{model: isomap, distance: euclidean}", "{model: isomap, distance: cosine}"},
		{
			"{model: irae, metric: mahalanobis, mahalanobis: {model: lpp}}",
			"{model: irae, metric: mahalanobis, mahalanobis: {model: lpp, distance: euclidean}}",
			"{model: irae, metric: mahalanobis, mahalanobis: {model: lpp, distance: cosine}}",
		},
	} {
		listKeys := func(method string) []string { return listStepKeys("methods: ["+method+"]", catalog.ScoreKind) }
		assert.Equal(t, listKeys(c.implicit), listKeys(c.explicit), c.explicit)
		assert.NotEqual(t, listKeys(c.implicit), listKeys(c.changed), c.changed)
	}
}

func TestBuildPlan_StopsEarlyOnCustomDatasetsWithValidationRows(t *testing.T) {
	for study, expected := range map[string]any{
		"dataset: {path: a.csv}":                                 true,
		"dataset: {path: a.csv, validation: b.csv}":              true,
		"dataset: {path: a.csv, validation: 0}":                  nil,
		"dataset: {path: a.csv}\ntrain: {early_stopping: false}": nil,
		"dataset: mnist":                                         nil,
	} {
		plan := Must(buildPlan(study + "\nmethods: [{model: ae}]"))
		assert.Equal(t, expected, plan.Jobs[plan.Trials[0].Job].FirstStep().Params[catalog.EarlyStoppingParam], study)
	}
	const withoutValidation = "dataset: {name: mnist, validation: 0}\ntrain: {early_stopping: true}\nmethods: [{model: ae}]"
	_, err := config.ParseStudy("s.yaml", []byte(withoutValidation))
	assert.ErrorContains(t, err, "s.yaml:2: early_stopping is true, and needs validation rows")
}

func TestBuildPlan_DisplaysOptionalParamsThatDistinguishTrials(t *testing.T) {
	for methods, expected := range map[string][][]string{
		"[{model: ae, train: {weight_decay: 1}}, {model: pca}]": {{}, {}},
		"[{model: ae, train: {weight_decay: [0, 1]}}]":          {{"weight_decay"}, {"weight_decay"}},
		"[{model: ae}, {model: ae, train: {weight_decay: 1}}]":  {{}, {"weight_decay"}},
		"[{model: pca, input: [{model: le}, {model: le, distance: cosine}]}]": {
			{"input.model", "input.latent"}, {"input.model", "input.latent", "input.distance"},
		},
	} {
		var actual [][]string
		for _, trial := range Must(buildPlan("methods: " + methods)).Trials {
			actual = append(actual, append([]string{}, trial.DisplayedParams...))
		}
		assert.Equal(t, expected, actual, methods)
	}
}

func TestExpand_GivesSmallTablesOneLayerAndWeightDecay(t *testing.T) {
	study := Must(config.ParseStudy("s.yaml", []byte("dataset: {path: a.csv}\nmethods: [{model: ae}]")))
	for _, c := range []struct {
		shape       catalog.DataShape
		widths      []int
		weightDecay any
	}{
		{catalog.DataShape{Rows: 999, Width: 500}, []int{64}, 0.3},
		{catalog.DataShape{Rows: 1000, Width: 500}, []int{256, 256, 256}, nil},
		{catalog.DataShape{Rows: 999, Width: 64, Channels: 1}, []int{128, 128, 128}, nil},
	} {
		values := Must(study.Expand(c.shape)).Trials[0].Values
		assert.Equal(t, c.widths, values["widths"], "%+v", c.shape)
		assert.Equal(t, c.weightDecay, values[catalog.WeightDecayParam], "%+v", c.shape)
	}
}
