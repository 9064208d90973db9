package catalog

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/config/param"
)

func TestValidateStep(t *testing.T) {
	version := GetStepVersion(FitKind, "irae")
	inputs := map[string]string{DataKind: "key"}
	for _, c := range []struct {
		kind     string
		version  int
		changes  param.Values
		inputs   map[string]string
		expected string
	}{
		{FitKind, version, nil, inputs, ""},
		{FitKind, version + 1, nil, inputs, "the fit step has version"},
		{FitKind, version, param.Values{"metric_version": 99.0}, inputs, "the metric invden has version 99"},
		{FitKind, version, param.Values{"model": "tree"}, inputs, `the model "tree" is unknown`},
		{FitKind, version, param.Values{"metric": "taxi"}, inputs, `the metric "taxi" is unknown`},
		{FitKind, version, param.Values{"neighbors": 5}, inputs, `no parameter "neighbors"`},
		{FitKind, version, nil, nil, `lacks its input "data"`},
		{"sort", version, nil, inputs, `the step kind "sort" is unknown`},
	} {
		params := param.Values{"model": "irae", "metric": "invden", "metric_version": LookupMetric("invden").Version, "epsilon": 1, "lr": 1}
		maps.Copy(params, c.changes)
		err := ValidateStep(c.kind, c.version, params, c.inputs)
		if c.expected == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.expected)
		}
	}
}
