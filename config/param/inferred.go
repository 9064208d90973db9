package param

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// MaxExactInteger is the largest magnitude up to which a float64, and so a JSON number, holds every integer.
const MaxExactInteger = 1<<53 - 1

// InferDomain returns the domain of the values that have the YAML type of example: an integer, a decimal, a boolean, a
// string, or a list of one of those. isFloat reports whether the numbers are decimals. ok is false for any other example.
func InferDomain(example *yaml.Node) (domain Domain, isFloat, ok bool) {
	if example.Kind == yaml.SequenceNode && len(example.Content) > 0 {
		element, isFloat, ok := InferDomain(ResolveAlias(example.Content[0]))
		return newListDomain(element), isFloat, ok && !element.IsList
	}
	if example.Kind != yaml.ScalarNode {
		return Domain{}, false, false
	}
	switch example.ShortTag() {
	case "!!int":
		domain = IntRange(-MaxExactInteger, MaxExactInteger)
		domain.Allowed = "an integer, like its default under params; a default such as 1.0 allows decimals"
		return domain, false, true
	case "!!float":
		return Float("a finite number", func(v float64) bool { return !math.IsInf(v, 0) }), true, true
	case "!!bool":
		return NativeBool(), false, true
	case "!!str", "!!timestamp":
		return newUnambiguousStringDomain(), false, true
	}
	return Domain{}, false, false
}

// newUnambiguousStringDomain rejects the unquoted words that YAML 1.1 reads as booleans. A program would take "no" as true.
func newUnambiguousStringDomain() Domain {
	domain := String("a string, with quotes around yes, no, on or off; a boolean parameter has true or false as its default",
		func(string) bool { return true })
	parseString := domain.Parse
	domain.Parse = func(n *yaml.Node) (any, bool) {
		text, ok := parseString(n)
		isBooleanWord := n.Style == 0 && slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(n.Value))
		return text, ok && !isBooleanWord
	}
	return domain
}

// newListDomain returns the domain of the lists of values of element. It parses a list as an []any in which each number is
// a float64, as JSON decoding does.
func newListDomain(element Domain) Domain {
	return Domain{Allowed: "a list, of which each item is " + element.Allowed, IsList: true, Parse: func(n *yaml.Node) (any, bool) {
		values, ok := ParseItems[any](element, n.Content)
		for i, value := range values {
			if number, isNumber := ToFloat(value); isNumber {
				values[i] = number
			}
		}
		return values, ok && n.Kind == yaml.SequenceNode
	}}
}
