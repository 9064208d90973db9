package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

func newListSchema(item param.Schema) param.Schema {
	return param.Schema{"type": "array", "items": item, "minItems": 1}
}

func newObjectSchema(properties param.Schema, required ...string) param.Schema {
	return param.Schema{"type": "object", "properties": properties, "additionalProperties": false, "required": append([]string{}, required...)}
}

// BuildStudySchema returns the JSON Schema of a study file, for editors. It has every key that ParseStudy accepts and the
// type of its values, but not which keys may be combined.
func BuildStudySchema() map[string]any {
	var searchParams []param.Spec
	for _, strategy := range newStrategyParam().Domain.Choices {
		root := yamlfile.Section{Values: map[string]*yaml.Node{"search": {Kind: yaml.ScalarNode, Value: strategy}}}
		searchParams = append(searchParams, collectParams(func(r *reader) { r.readSearch(root) })...)
	}
	methodParams := []param.Spec{catalog.LatentParam(), catalog.ModelParam(), catalog.MetricParam()}
	for _, name := range slices.Sorted(maps.Keys(catalog.Models())) {
		methodParams = append(methodParams, catalog.Models()[name].AllParams()...)
	}
	for _, name := range slices.Sorted(maps.Keys(catalog.Metrics())) {
		methodParams = append(methodParams, catalog.Metrics()[name].AllParams()...)
	}
	methodProperties := buildProperties(methodParams, newGridSchema)
	methodProperties["network"] = newObjectSchema(buildProperties(catalog.NetworkParams(), newGridSchema))
	methodProperties["train"] = newObjectSchema(buildProperties(catalog.TrainParams(), newGridSchema))

	methodReference := param.Schema{"$ref": "#/definitions/method"}
	for _, key := range catalog.NestedKeys {
		methodProperties[key] = param.AnyOf(methodReference, newListSchema(methodReference))
	}

	studyProperties := buildProperties(collectParams(func(r *reader) { r.readScalarKeys(yamlfile.Section{}, "") }), newScalarSchema)
	datasetParams := collectParams(func(r *reader) { r.readDataset(nil) })
	maps.Copy(studyProperties, param.Schema{
		"dataset":   param.AnyOf(param.Schema{"type": "string"}, newObjectSchema(buildProperties(datasetParams, newScalarSchema))),
		"search":    param.AnyOf(newScalarSchema(newStrategyParam()), newObjectSchema(buildProperties(searchParams, newScalarSchema))),
		"seeds":     newGridSchema(newSeedParam("seeds")),
		"methods":   param.Schema{"type": "array", "minItems": 1},
		modelsKey:   buildCommandsSchema(true /* isModel */),
		scoresKey:   buildCommandsSchema(false /* isModel */),
		"objective": buildObjectiveSchema(),
	})
	for _, key := range listStudyKeys() {
		if studyProperties[key] == nil { // A method may override each remaining key, so the schemas are equal.
			studyProperties[key] = methodProperties[key]
		}
	}
	study := newObjectSchema(studyProperties, "methods")
	// A schema cannot refer to the names and the parameters of a study's own models, so such a study may have any in a method.
	openMethod := param.Schema{"type": "object", "required": []string{"model"}}
	study["if"] = param.Schema{"required": []string{modelsKey}}
	study["then"] = param.Schema{"properties": param.Schema{"methods": newListSchema(param.AnyOf(methodReference, openMethod))}}
	study["else"] = param.Schema{"required": []string{"dataset"}, "properties": param.Schema{"methods": newListSchema(methodReference)}}
	study["$schema"] = "http://json-schema.org/draft-07/schema#"
	study["definitions"] = param.Schema{"method": newObjectSchema(methodProperties, "model")}
	study["title"] = "isosweep study"
	return study
}

// buildCommandsSchema returns the schema of the section models or scores.
func buildCommandsSchema(isModel bool) param.Schema {
	properties := buildProperties(collectParams(func(r *reader) { r.readCommand(yamlfile.Section{}, isModel) }), newScalarSchema)
	properties["params"] = param.Schema{"type": "object", "description": "the defaults of the parameters, which also give their types"}
	return param.Schema{"type": "object", "additionalProperties": newObjectSchema(properties, "command")}
}

// collectParams returns the parameters that read passes to reader.readValue.
func collectParams(read func(*reader)) (params []param.Spec) {
	read(&reader{onReadValue: func(p param.Spec) { params = append(params, p) }})
	return params
}

// buildProperties returns the schema of each of params by name. A dotted name becomes a nested object, and parameters
// that share a name are combined with anyOf.
func buildProperties(params []param.Spec, newSchema func(param.Spec) param.Schema) param.Schema {
	paramsBySection := map[string][]param.Spec{}
	schemasByName := map[string][]param.Schema{}
	seen := map[string]bool{}
	for _, p := range params {
		if group, key, isGrouped := strings.Cut(p.Name, "."); isGrouped {
			p.Name = key
			paramsBySection[group] = append(paramsBySection[group], p)
			continue
		}
		if id := fmt.Sprint(p.Name, p.Domain.Allowed); !seen[id] {
			seen[id] = true
			schemasByName[p.Name] = append(schemasByName[p.Name], newSchema(p))
		}
	}
	properties := param.Schema{}
	for name, schemas := range schemasByName {
		properties[name] = schemas[0]
		if len(schemas) > 1 {
			properties[name] = param.AnyOf(schemas...)
		}
	}
	for name, params := range paramsBySection {
		properties[name] = newObjectSchema(buildProperties(params, newSchema))
	}
	return properties
}

func newScalarSchema(p param.Spec) param.Schema {
	s := maps.Clone(p.Domain.Schema)
	s["description"] = p.Domain.Allowed
	return s
}

// newGridSchema returns a schema that accepts a value, a list of values and, for a number, a range.
func newGridSchema(p param.Spec) param.Schema {
	valueSchema := p.Domain.Schema
	options := []param.Schema{valueSchema, newListSchema(valueSchema)}
	if !p.GridOnly && slices.Contains([]any{"number", "integer"}, valueSchema["type"]) {
		bounds := param.Schema{"type": "array", "items": valueSchema, "minItems": 2, "maxItems": 2}
		options = append(options, newObjectSchema(param.Schema{"log": bounds}, "log"), newObjectSchema(param.Schema{"linear": bounds}, "linear"))
	}
	return param.Schema{"anyOf": options, "description": p.Domain.Allowed}
}
