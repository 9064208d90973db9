package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
)

func TestParseStudy_RejectsBadCommands(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(directory, "train.py"), nil, 0o600))
	formatStudy := func(keys, method string) string {
		return "models:\n  m: {command: [run]" + keys + "}\nmethods: [{model: m" + method + "}]"
	}
	for text, expected := range map[string]string{
		"models:\n  m: {command: python train.py}\nmethods: [{model: m}]":    ":2: command is \"python train.py\"; it must be a list",
		"models:\n  m: {command: [python, train.py]}\nmethods: [{model: m}]": ":2: command names train.py, but runs in a new directory",
		"models:\n  m: {files: train.py}\nmethods: [{model: m}]":             `:2: model m needs the key "command"`,
		"models:\n  PCA: {command: [run]}\nmethods: [{model: PCA}]":          `"PCA", which is built in`,
		"models:\n  a.b: {command: [run]}\nmethods: [{model: a.b}]":          `:2: models has the name "a.b"`,
		"models:\n  net: {command: [run]}\nmethods: [{model: nets}]":         `Did you mean`,
		"models:\n  m: {command: [run]}\nmethods: [{model: pca}]":            ":3: pca needs rows, and the study has no dataset",
		formatStudy("", "") + "\nscores: {s: {command: [run]}}":              `needs the key "dataset"`,
		formatStudy("", "") + "\nscores: {mse: {command: [run]}}":            `"mse", which is built in`,
		formatStudy("", ", input: {model: m}"):                               "the study has no dataset",
		formatStudy("", ", guide: {model: m}"):                               `has no key "guide"`,
		formatStudy(", files: .", ""):                                        "the study's whole directory",
		formatStudy(", files: outputs/x", ""):                                "itself uses the name outputs",
		formatStudy(", files: [train.py, ../train.py]", ""):                  "would have the same name",
		formatStudy(", timeout: 30", ""):                                     "a positive duration with its unit",
		formatStudy(", requires: [Big GPU]", ""):                             "labels of workers",
		formatStudy(", params: {seed: 1}", ""):                               "isosweep itself sets",
		formatStudy(", params: {x: no}", ""):                                 "with quotes around yes, no, on or off",
		formatStudy(", params: {x: }", ""):                                   "the default of x is empty",
		formatStudy(", params: {x: [1, a]}", ""):                             "each item is an integer",
		formatStudy(", params: {x: .nan}", ""):                               "a finite number",
		formatStudy(", params: {x: 1}", ", x: 0.5"):                          "a default such as 1.0 allows decimals",
		formatStudy(", params: {x: 1}", ", y: 1"):                            `method m has no key "y"`,
		formatStudy(", params: {x: 1.0}, budget: x", ""):                     "whose default is an integer",
		formatStudy(", params: {x: 1}, budget: x", ", x: 0"):                 "an integer from 1 to",
	} {
		_, err := ParseStudy(filepath.Join(directory, "s.yaml"), []byte(text))
		assert.ErrorContains(t, err, expected, text)
	}
}

func TestExpand_GivesCommandParamsNoBuiltinMeaning(t *testing.T) {
	const text = `
dataset: rows.csv
train: {epochs: 3}
models:
  m:
    command: [run]
    params: {alpha: 0.0, epochs: 7, kind: conv, metric: cosine, estimator: auto, init: x, guide_weight: 1, train: [a]}
methods: [{model: m, input: {model: m, latent: 1000}}]`
	study, err := ParseStudy("s.yaml", []byte(text))
	require.NoError(t, err)
	expansion, err := study.Expand(catalog.DataShape{Rows: 50, Width: 4})
	require.NoError(t, err)
	require.Len(t, expansion.Trials, 1)
	trial := expansion.Trials[0]
	input, _ := trial.GetNested(catalog.InputKey)
	expected := param.Values{
		"alpha": 0, "epochs": 7, "kind": "conv", "metric": "cosine", "estimator": "auto", "init": "x", "guide_weight": 1, "train": []any{"a"},
	}
	assert.Equal(t, catalog.TrialSpec{Model: "m", Latent: 1000, Values: expected}, input)
	assert.Subset(t, trial.Values, expected)
	assert.Equal(t, trial, trial.Simplify())
}

func TestRange_CoversNegativeNumbers(t *testing.T) {
	for _, r := range []Range{{Low: -1, High: 0}, {Low: -1000.5, High: -1000}, {Low: -2, High: 3}} {
		assert.InDelta(t, r.Low+0.3*(r.High-r.Low), r.interpolate(0.3), (r.High-r.Low)/100, r)
	}
}
