package config

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
)

// convertToJSONValue returns a value with the types that the validator expects.
func convertToJSONValue(value any) any {
	text := testutil.Must(json.Marshal(value))
	return testutil.Must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))
}

func TestStudySchema_AgreesWithParseStudy(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("study.json", convertToJSONValue(BuildStudySchema())))
	validator := compiler.MustCompile("study.json")
	const method = "methods: [{model: ae}]\n"
	isValidByText := map[string]bool{
		"dataset: {path: a.csv, test: 0.3, label: 7, ignore: [a, b], stratify: false, header: none, size: [8, 9]}\n" + method: true,
		mnist + "search: {strategy: tpe, trials: 9, batch: 2}\nmethods: [{model: irae, alpha: {log: [1e-4, 1]}}]":             true,
		mnist + "search: halving\nsimclr: {epochs: [0, 1]}\nnetwork: {widths: [[8], []]}\ngpu: prefer\n" + method:             true,
		mnist + "methods: [{model: [umap, lle], neighbors: 9}, {model: rca, chunklets: links.csv}]":                           true,
		mnist + method + "objective: mse": true,
		mnist + method + "objective: {score: acc1, direction: maximize, constraints: {mse: {min: -1, max: 2}}}": true,
		mnist + method + "objective: {score: mse, direction: up}":                                               false,
		mnist + method + "objective: {constraints: {mse: {}}}":                                                  false,
		mnist + method + "objective: {constraints: {mse: 0.3}}":                                                 false,
		mnist:                                 false,
		method:                                false,
		mnist + method + "epochs: 3":          false,
		mnist + method + "train: {epochs: 0}": false,
		mnist + method + "search: {strategy: best}":                            false,
		mnist + method + "latent: {linear: [2, 3]}":                            false,
		mnist + "methods: [{model: iare}]":                                     false,
		mnist + "methods: [{model: irae, alpha: -1}]":                          false,
		mnist + "methods: [{alpha: 1}]":                                        false,
		mnist + "methods: [{model: irae, metric: simclr, simclr: {epoch: 1}}]": false,
		"dataset: {name: mnist, limt: 9}\n" + method:                           false,
	}
	examples, _ := filepath.Glob("../examples/*.yaml")
	for _, example := range examples {
		text, _ := os.ReadFile(example) // An empty study fails below.
		isValidByText[string(text)] = true
	}
	for text, expected := range isValidByText {
		var document any
		require.NoError(t, yaml.Unmarshal([]byte(text), &document))
		_, parseErr := ParseStudy("study.yaml", []byte(text))
		assert.Equal(t, expected, parseErr == nil, "%s\nParseStudy: %v", text, parseErr)
		schemaErr := validator.Validate(convertToJSONValue(document))
		assert.Equal(t, expected, schemaErr == nil, "%s\nschema: %v", text, schemaErr)
	}
}
