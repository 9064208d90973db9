package param

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// OneOf returns the domain of choices, which are lowercase. It accepts any letter case.
func OneOf(choices ...string) Domain {
	allowed := "one of " + strings.Join(choices, ", ")
	if len(choices) == 1 {
		allowed = choices[0]
	}
	return Domain{Allowed: allowed, Schema: Schema{"enum": choices}, Choices: choices, Parse: func(n *yaml.Node) (any, bool) {
		name := strings.ToLower(strings.TrimSpace(n.Value))
		return name, n.Kind == yaml.ScalarNode && slices.Contains(choices, name)
	}}
}

// Bool returns the domain of the strings "true" and "false".
func Bool() Domain {
	d := OneOf("true", "false")
	d.Schema = Schema{"type": "boolean"}
	return d
}

// NativeBool is Bool with values of the type bool.
func NativeBool() Domain {
	textDomain := Bool()
	return Domain{Allowed: "true or false", Schema: textDomain.Schema, Parse: func(n *yaml.Node) (any, bool) {
		text, ok := textDomain.Parse(n)
		return text == "true", ok
	}}
}

// String returns the domain of the scalars for whose text isValid holds. allowed describes them.
func String(allowed string, isValid func(string) bool) Domain {
	return Domain{Allowed: allowed, Schema: Schema{"type": []string{"string", "number"}}, Parse: func(n *yaml.Node) (any, bool) {
		return n.Value, n.Kind == yaml.ScalarNode && n.Tag != "!!null" && isValid(n.Value)
	}}
}

// PathOr returns the domain of the paths and of the strings that match referencePattern, which may be nil. A string
// that starts with "hf:" refers to the Hugging Face hub, and is never a path.
func PathOr(allowed string, referencePattern *regexp.Regexp) Domain {
	d := String(allowed, func(s string) bool {
		return s != "" && (!strings.HasPrefix(s, "hf:") || referencePattern != nil && referencePattern.MatchString(s))
	})
	d.IsPath = func(s string) bool { return referencePattern == nil || !referencePattern.MatchString(s) }
	return d
}

// NumberOrPath returns a domain that parses text with numberDomain if it looks like a number, and otherwise as a path.
func NumberOrPath(numberDomain Domain, allowedPaths string) Domain {
	pathDomain := PathOr(allowedPaths, nil)
	isPath := func(s string) bool { return !numberLikePattern.MatchString(s) }
	allowed := numberDomain.Allowed + ", or " + allowedPaths
	return Domain{Allowed: allowed, Schema: pathDomain.Schema, IsPath: isPath, Parse: func(n *yaml.Node) (any, bool) {
		if numberLikePattern.MatchString(n.Value) {
			return numberDomain.Parse(n)
		}
		return pathDomain.Parse(n)
	}}
}

var numberLikePattern = regexp.MustCompile(`^\s*[-+]?[0-9.,_]+([eE][-+]?[0-9]+|\s*%)?\s*$`)

// StringList returns the domain of one name or a list of names. It parses either as a []string.
func StringList(allowed string) Domain {
	element := String(allowed, func(s string) bool { return s != "" })
	schema := AnyOf(element.Schema, Schema{"type": "array", "items": element.Schema})
	return Domain{Allowed: allowed, Schema: schema, Parse: func(n *yaml.Node) (any, bool) {
		if n.Kind == yaml.SequenceNode {
			return ParseItems[string](element, n.Content)
		}
		return ParseItems[string](element, []*yaml.Node{n})
	}}
}
