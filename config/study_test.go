package config

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
	"github.com/isosweep/isosweep/internal/testutil"
)

const mnist = "dataset: {name: mnist}\n"

// expandedStudy is a study without its YAML, so that two can be compared.
type expandedStudy struct {
	Study
	Expansion
}

func parseAndExpand(t *testing.T, text string) expandedStudy {
	t.Helper()
	study, err := ParseStudy("/studies/my study.yaml", []byte(text))
	require.NoError(t, err)
	expansion, err := study.Expand(getShapeBeforeLoading(study.Dataset))
	require.NoError(t, err)
	study.grids = nil
	return expandedStudy{*study, expansion}
}

func TestExpand_DependsOnlyOnStudyAndShape(t *testing.T) {
	const aeIndex, rawIndex, defaultEpochs = 0, 1, 30
	study := testutil.Must(ParseStudy("s.yaml", []byte(mnist+"methods: [{model: ae}, {model: raw}]")))
	expand := func(shape catalog.DataShape) Expansion { return testutil.Must(study.Expand(shape)) }
	shape := getShapeBeforeLoading(study.Dataset)
	expand(shape).Trials[aeIndex].Values["epochs"] = -1
	assert.Equal(t, defaultEpochs, expand(shape).Trials[aeIndex].Values["epochs"], "modifying one result must not change the next")

	narrowShape := shape
	narrowShape.Width = 7
	assert.Equal(t, narrowShape.Width, expand(narrowShape).Trials[rawIndex].Latent, "the raw model's latent size is the row width")

	study.Search = Search{Strategy: Random, Trials: 1}
	assert.Len(t, expand(shape).Spaces, 2, "a sampling search has a space for each method")

	_, err := new(Study).Expand(shape) // This study is not from ParseStudy.
	assert.ErrorAs(t, err, &InputError{})
}

func TestParseStudy_FillsDefaults(t *testing.T) {
	actual := parseAndExpand(t, "dataset: {name: mnist, path: ../data}\nmethods: [{model: irae}]")
	expected := expandedStudy{Study{
		Name: "my study", File: "/studies/my study.yaml", Select: "validation", GPU: "any", Search: Search{Strategy: Grid},
		Dataset: Dataset{Name: "mnist", Path: "/data", Validation: 0.1},
	}, Expansion{
		Seeds: []int{0},
		Trials: []catalog.TrialSpec{{Model: "irae", Metric: "identity", Latent: 2, Values: param.Values{
			"alpha": 0.01, "estimator": "exact", "kind": "mlp", "widths": []int{256, 256, 256, 256}, "activation": "silu",
			"epochs": 30, "batch": 100, "lr": 2e-3, "schedule": "warm-cosine", "precision": "float32",
		}}},
	}}
	assert.Equal(t, expected, actual)
}

// expected lists the value of param in each trial, and <nil> for a trial that does not have the parameter.
func TestExpand_ListsGridValues(t *testing.T) {
	for _, c := range []struct{ study, param, expected string }{
		// Equal values and equal trials appear once.
		{"methods: [{model: irae, alpha: [1e-4, 0.0001, 100, 1e2]}]", "alpha", "[0.0001 100]"},
		{"methods: [{model: irae, alpha: [1e-7, 1e-8]}]", "alpha", "[1e-07 1e-08]"},
		{"methods: [{model: irae, alpha: [0, -0.0]}]", "alpha", "[0]"},
		{"methods: [{model: irae, alpha: [1, 2]}, {model: irae, alpha: [2, 3], estimator: exact}]", "alpha", "[1 2 3]"},
		{"methods: [{model: irae, metric: [identity, invden], epsilon: [1, 2]}]", "epsilon", "[<nil> 1 2]"},
		// Some defaults depend on other parameters.
		{"latent: [8, 9]\nmethods: [{model: irae}]", "estimator", "[exact hutchinson]"},
		{"train: {schedule: [warm-cosine, cosine, constant]}\nmethods: [{model: ae}]", "lr", "[0.002 0.001 0.001]"},
		{"network: {widths: [[], [64], [1024, 32]]}\nmethods: [{model: ae}]", "lr", "[0.002 0.002 0.001]"},
		{"network: {kind: conv, widths: [[32, 256], [32, 512]]}\nmethods: [{model: ae}]", "lr", "[0.002 0.001]"},
		// Each point is repeated for each seed, and a method's values override the study's.
		{"seeds: [0,1]\ntrain: {lr: [1, 2]}\nmethods: [{model: ae}]", "lr", "[1 1 2 2]"},
		{"train: {lr: [1, 2], batch: 5}\nmethods: [{model: ae, train: {lr: 3}}, {model: irae}]", "lr", "[3 1 2]"},
		{"train: {batch: 5}\nmethods: [{model: ae, train: {lr: 3}}]", "batch", "[5]"},
		{"network: {kind: [mlp, conv]}\nmethods: [{model: ae}]", "widths", "[[256 256 256 256] [32 64 128]]"},
		{"simclr: {epochs: [1, 2]}\nmethods: [{model: ae}, {model: irae, metric: simclr, simclr: {lr: 1}}]", "simclr.epochs", "[<nil> 1 2]"},
		{"simclr: {epochs: 1}\nmethods: [{model: irvae, metric: simclr, simclr: {epochs: 3}}]", "simclr.epochs", "[3]"},
		{"train: {lr: [1, 2]}\nmethods: [{model: umap, neighbors: [5, 9]}]", "neighbors", "[5 9]"},
		// Values are normalized, and a parameter without an effect is reset to its default.
		{"methods: [{model: irae, metric: vgg16, weights: [w.bin, 'hf:a/b@v1/c']}]", "weights", "[/studies/w.bin hf:a/b@v1/c]"},
		{"methods: [{model: irae, metric: vgg16, weights: ['hf:a/b', 'hf:a/b@main']}]", "weights", "[hf:a/b@main/model.safetensors]"},
		{"methods: [{model: irae, metric: simclr, simclr: {epochs: [0, 1], temperature: [1, 2]}}]", "simclr.temperature", "[0.1 1 2]"},
		// One value of widths is a list.
		{"network: {widths: [4, 8]}\nmethods: [{model: ae}]", "widths", "[[4 8]]"},
		{"network: {widths: [[4, 8], [], [2]]}\nmethods: [{model: ae}]", "widths", "[[4 8] [] [2]]"},
	} {
		var values []any
		for _, trial := range parseAndExpand(t, mnist+c.study).Trials {
			values = append(values, trial.Values[c.param])
		}
		assert.Equal(t, c.expected, fmt.Sprint(values), c.study)
	}
}

func TestParseStudy_AcceptsEquivalentEncodingsAndSpellings(t *testing.T) {
	const canonical = mnist + "train:\n  epochs: 1000\nmethods:\n  - {model: irae, alpha: 0.5}\n  - {model: irae, alpha: 0.5, latent: 3}\n"
	utf16Text := []byte{0xff, 0xfe} // The little-endian byte-order mark.
	for _, unit := range utf16.Encode([]rune(canonical)) {
		utf16Text = binary.LittleEndian.AppendUint16(utf16Text, unit)
	}
	for name, text := range map[string]string{
		"byte-order mark":  "\ufeff" + canonical,
		"CRLF":             strings.ReplaceAll(canonical, "\n", "\r\n"),
		"UTF-16":           string(utf16Text),
		"document markers": "# Title\n---\n" + canonical + "---\n",
		"quoted numbers":   strings.ReplaceAll(canonical, "0.5", `"0.5"`),
		"other spellings":  strings.NewReplacer("0.5", ".5", "1000", "1e3").Replace(canonical),
		"underscores":      strings.ReplaceAll(canonical, "1000", "1_000"),
		"capital letters":  strings.NewReplacer("irae", "IRAE", "mnist", "MNIST").Replace(canonical),
		"short dataset":    strings.ReplaceAll(canonical, "{name: mnist}", "mnist"),
		"anchors":          mnist + "train: {epochs: 1000}\nmethods:\n  - &first {model: irae, alpha: 0.5}\n  - {<<: *first, latent: 3}\n",
	} {
		assert.Equal(t, parseAndExpand(t, canonical), parseAndExpand(t, text), name)
	}
}

func TestParseStudy_ReportsLineAndCause(t *testing.T) {
	const ae = "methods: [{model: ae}]\n"
	// This list has 13 distinct values, so five such axes have 13^5 points, which exceeds MaxTrials.
	longList := "[" + strings.Repeat("1, ", 5) + "2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]"
	for _, c := range []struct{ study, expected string }{
		{"", "s.yaml is empty"},
		{ae, `s.yaml:1: the study needs the key "dataset"`},
		{mnist, `the study needs the key "methods"`},
		{"- a", "s.yaml:1: the study is the list [a]"},
		{mnist + "methods: []", "s.yaml:2: methods is an empty list"},
		{mnist + "methods: [ae]", `s.yaml:2: a method is "ae"; it must be keys with values`},
		{mnist + "methods: [{modal: ae}]", `needs the key "model", as in {model: irae}; it has "modal"`},
		{
			mnist + ae + "trian:\n  epochs: 1",
			`s.yaml:3: the study has no key "trian"; its keys are name, dataset, latent, seeds, network, train,` +
				` methods, search, select, objective, gpu, simclr, classifier, mahalanobis, models, scores. Did you mean "train"?`,
		},
		{mnist + ae + "train:\n  epoch: 1", `s.yaml:4: train has no key "epoch"`},
		{mnist + ae + "train: {epochs:1}", "Put a space after the colon"},
		{mnist + ae + "train: {epochs: 2.5}", `s.yaml:3: epochs is "2.5"; it must be an integer from 1 to 100000`},
		{mnist + ae + "train: {epochs: }", "epochs is empty"},
		{mnist + ae + "train: {lr: .nan}", `lr is ".nan"`},
		{mnist + ae + "train: {lr: 1e999}", `lr is "1e999"`},
		{mnist + ae + "train: {lr: []}", "lr is an empty list"},
		{mnist + ae + "train: {lr: 0,001}", "Write decimals with a point"},
		{mnist + ae + "train:\n  lr: 0,001", "Write decimals with a point"},
		{mnist + ae + "train: {lr: [1,05]}", "Write decimals with a point"},
		{mnist + ae + "train: {batch: 010}", "no leading zeros"},
		{mnist + ae + "train:\n\tlr: 1", "Indent with spaces"},
		{mnist + ae + "latent: 2\nlatent: 3", `s.yaml:4: the study has the key "latent" twice; the first is on line 3`},
		{mnist + ae + "network: {widths: 64}", "it must be a list"},
		{mnist + ae + "search: {strategy: halfing}", `Did you mean "halving"?`},
		{mnist + ae + "search: {trials: 5}", `a search of strategy grid has no key "trials"`},
		{mnist + ae + "search: {strategy: tpe, trials: 401}", "raise batch"}, // The limit is maxRounds times the default batch of 4.
		{
			mnist + ae + "train: {lr: {log: [1e-4, 1]}}",
			"s.yaml:3: lr is a range, which needs a search that draws points, as in search: {strategy: random",
		},
		{mnist + ae + "search: halving\ntrain: {lr: {log: [1e-4, 1]}}", "{strategy: halving, trials: 20}"},
		{mnist + ae + "search: random\ntrain: {lr: {log: [1, 1e-4]}}", "the first must be less than the second"},
		{mnist + ae + "search: random\ntrain: {lr: {log: [1e-4]}}", "must be {log: [low, high]} or"},
		{mnist + ae + "search: random\ntrain: {lr: {loog: [1e-4, 1]}}", `Did you mean "log"?`},
		{mnist + ae + "search: random\ntrain: {lr: {linear: [0, 1]}}", `lr is "0"`},
		{mnist + ae + "search: random\ntrain: {epochs: {linear: [1.5, 3]}}", `epochs is "1.5"`},
		{mnist + ae + "search: random\nlatent: {linear: [2, 8]}", "latent is a set of keys"},
		{mnist + ae + "search: random\nnetwork: {activation: {linear: [relu, tanh]}}", "takes no range"},
		{mnist + "search: tpe\nmethods: [{model: irae, alpha: {log: [0, 1]}}]", "must start above 0"},
		{mnist + "search: tpe\nmethods: [{model: itml, pairs: [a.csv, b.csv]}]", "give each a method of its own"},
		{mnist + ae + "name: ../up", `name is "../up"`},
		{"```yaml\n" + mnist + ae + "```", "Remove the ``` lines"},
		{"name:\u00a0a\n" + mnist + ae, "non-breaking spaces"},
		{mnist + ae + "# caf\xe9\n", "Save it as UTF-8"},
		{mnist + ae + "---\n" + mnist, "a second YAML document"},
		{mnist + ae + "train: &a {<<: *a}", "s.yaml:3: the alias *a is inside"},
		{"dataset: {name: fashion_mnist}\n" + ae, `Did you mean "fashion-mnist"?`},
		{"dataset: {name: mnist, validation: 10}\n" + ae, "from 0 to below 1"},
		{mnist + "methods:\n- model: irae\n  alpha: [1, -0.1]", `s.yaml:4: alpha is "-0.1"; it must be 0 or a positive number`},
		{mnist + "methods: [{model: irae, alpha: [0,1]}]", "alpha has 0,1, which may be one number or two"},
		{mnist + "methods: [{model: irae, alhpa: 1}]", `Did you mean "alpha"?`},
		{mnist + "methods: [{model: umap, train: {lr: 1}}]", `method umap has no key "train"`},
		{mnist + "methods: [{model: irae, metric: encoder}]", `needs the key "encoder"`},
		{mnist + "methods: [{model: irae, metric: vgg16, weights: 'hf:vgg16'}]", "hf:OWNER/REPO"},
		{mnist + ae + "simclr: {epoch: 1}", `s.yaml:3: simclr has no key "epoch"`},
		{"dataset: {name: s-curve, path: x}\n" + ae, "takes no path"},
		{mnist + "methods: [{model: ae, alpha: 1}]", `method ae has no key "alpha"`},
		{mnist + "methods: [{model: irae, epsilon: 1}]", `method irae identity has no key "epsilon"`},
		{mnist + "train: {lr: x}\nmethods: [{model: ae, train: {lr: 1}}]", `s.yaml:2: lr is "x"`},
		{
			mnist + ae + strings.ReplaceAll("latent: X\nseeds: X\ntrain: {epochs: X, batch: X, lr: X}", "X", longList),
			"over 20000 trials",
		},
		{strings.Repeat("#", yamlfile.MaxFileBytes+1), "over 1 MiB"},
	} {
		_, err := ParseStudy("s.yaml", []byte(c.study))
		assert.ErrorAs(t, err, &InputError{}, "%.100q", c.study)
		assert.ErrorContains(t, err, c.expected, "%.100q", c.study)
	}
}

func FuzzParseStudy(f *testing.F) {
	f.Add(mnist + "latent: [2, 3]\nnetwork: {widths: [[4], [8]]}\n" +
		"methods:\n- &a {model: irae, metric: invden, alpha: [1, 2]}\n- {<<: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		study, err := ParseStudy("s.yaml", []byte(text))
		if err != nil {
			assert.ErrorAs(t, err, &InputError{})
			return
		}
		expansion := study.grids.cachedExpansion
		assert.Positive(t, len(expansion.Trials)+len(expansion.Spaces))
	})
}
