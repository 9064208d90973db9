package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/internal/yamlfile"
)

// parseObjective reads only the objective of text, so that its other keys need not be valid.
func parseObjective(t *testing.T, text string) (Objective, error) {
	t.Helper()
	document, err := yamlfile.ParseDocument("s.yaml", []byte(text))
	require.NoError(t, err)
	r := &reader{Reader: yamlfile.Reader{File: "s.yaml"}}
	objective := r.readObjective(r.ReadSection("the study", document))
	return objective, r.Err
}

func TestReadObjective_FillsInNaturalDirection(t *testing.T) {
	for text, expected := range map[string]Objective{
		"name: a":                  {},
		"objective:":               {},
		"objective: distortion":    {Score: "distortion", Direction: Minimize},
		"objective: {score: acc1}": {Score: "acc1", Direction: Maximize},
		"objective: {score: mse, direction: maximize}":                  {Score: "mse", Direction: Maximize},
		"scores: {}\nobjective: {score: F1-macro, direction: maximize}": {Score: "F1-macro", Direction: Maximize},
		"models: {}\nobjective: {constraints: {loss: {min: -1, max: 0}, mse: {max: 1e-3}}}": {
			Constraints: map[string]Bounds{"loss": {Min: new(-1.0), Max: new(0.0)}, "mse": {Max: new(1e-3)}},
		},
	} {
		actual, err := parseObjective(t, text)
		assert.NoError(t, err, text)
		assert.Equal(t, expected, actual, text)
	}
}

func TestReadObjective_RejectsBadInput(t *testing.T) {
	for text, expected := range map[string]string{
		"name: a\nobjective: distortin":                         `s.yaml:2: .*"distortin"; it must be one of acc1, .*"distortion"`,
		"objective: trust":                                      `Did you mean "trustworthiness"`,
		"objective: {score: loss, direction: minimize}":         "a command under models or scores",
		"objective: {score: [mse, acc5]}":                       `is the list \[mse, acc5\]`,
		"objective: [mse]":                                      "objective is the list",
		"models: {}\nobjective: loss":                           "s.yaml:2: the score loss is not built in, so the objective needs its direction",
		"models: {}\nobjective: {score: a b}":                   "up to 64 letters",
		"objective: {direction: minimize}":                      `needs the key "score"`,
		"objective: {score: mse, direction: lower}":             "one of maximize, minimize",
		"objective: {score: mse, constraint: {}}":               `Did you mean "constraints"`,
		"objective:\n  constraints:\n    msee: {max: 1}":        `s.yaml:3: a constraint's score is "msee".*"mse"`,
		"objective: {constraints: {mse: 0.3}}":                  `as in mse: {max: 0.3}`,
		"objective: {constraints: {mse: {}}}":                   "must have min, max or both",
		"objective: {constraints: {mse: {maximum: 1}}}":         "its keys are min, max",
		"objective: {constraints: {mse: {max: .nan}}}":          "it must be a number",
		"objective: {constraints: {mse: {min: 0.5, max: 0.1}}}": "min must not exceed max",
	} {
		_, err := parseObjective(t, text)
		require.Error(t, err, text)
		assert.Regexp(t, expected, err.Error(), text)
	}
}
