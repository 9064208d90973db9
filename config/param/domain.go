package param

import "go.yaml.in/yaml/v4"

// Domain is the set of values that a parameter takes.
type Domain struct {
	// Allowed describes the set in error messages, after "it must be".
	Allowed string
	// Parse returns a node's value in canonical form, or false if it is not in the set.
	Parse func(*yaml.Node) (any, bool)
	// Schema describes the type of a value to editors.
	Schema Schema
	// Choices lists the names that are allowed, if the values are names.
	Choices []string
	// IsList is true if a single value is a list, so that a grid of values is a list of lists.
	IsList bool
	// IsPath, if set, reports whether a value is a path. A relative path starts at the study file's directory.
	IsPath func(string) bool
}

// Schema is a JSON Schema, or a part of one.
type Schema = map[string]any

// AnyOf returns a schema that accepts whatever one of options accepts.
func AnyOf(options ...Schema) Schema { return Schema{"anyOf": options} }

// ResolveAlias returns the anchor's node if n is an alias, and otherwise n.
func ResolveAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// ParseItems parses each of items with element, whose values have type T. It returns false if one is not in element.
func ParseItems[T any](element Domain, items []*yaml.Node) ([]T, bool) {
	values := []T{}
	for _, item := range items {
		value, ok := element.Parse(ResolveAlias(item))
		if !ok {
			return nil, false
		}
		values = append(values, value.(T))
	}
	return values, true
}
