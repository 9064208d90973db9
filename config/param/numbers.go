package param

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// decimalPattern matches a decimal number, with optional underscores and an exponent. It excludes leading zeros, which
// YAML reads as octal, and which result from a decimal comma in a list such as [0,01].
var decimalPattern = regexp.MustCompile(`^[-+]?((0|[1-9][0-9]*(_[0-9]{3})*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)

func parseNumber(n *yaml.Node) (float64, bool) {
	text := strings.TrimSpace(n.Value)
	if n.Kind != yaml.ScalarNode || !decimalPattern.MatchString(text) {
		return 0, false
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if v == 0 {
		v = 0 // This replaces -0, which would give a different key.
	}
	return v, err == nil
}

// Float returns the domain of the numbers for which isValid holds. allowed describes them.
func Float(allowed string, isValid func(float64) bool) Domain {
	return Domain{Allowed: allowed, Schema: Schema{"type": "number", "minimum": 0}, Parse: func(n *yaml.Node) (any, bool) {
		v, isNumber := parseNumber(n)
		return v, isNumber && isValid(v)
	}}
}

// Training is in float32, so a nonzero number must neither underflow nor overflow there.
const minMagnitude, maxMagnitude = 1e-30, 1e30

// Positive returns the domain of the positive numbers that are safe in float32.
func Positive() Domain {
	return Float("a positive number, from 1e-30 to 1e30", func(v float64) bool { return v >= minMagnitude && v <= maxMagnitude })
}

// NonNegative returns Positive with 0 added.
func NonNegative() Domain {
	return Float("0 or a positive number, from 1e-30 to 1e30", func(v float64) bool {
		return v == 0 || v >= minMagnitude && v <= maxMagnitude
	})
}

// Fraction returns the domain of the numbers in [0, 1].
func Fraction() Domain {
	return Float("a number from 0 to 1", func(v float64) bool { return v >= 0 && v <= 1 })
}

// GroupedThousandPattern matches an ambiguous integer such as 1.000, which is 1 in YAML and 1000 in many locales.
var GroupedThousandPattern = regexp.MustCompile(`^[1-9][0-9]{0,2}\.000$`)

// IntRange returns the domain of the integers in [low, high].
func IntRange(low, high int) Domain {
	schema := Schema{"type": "integer", "minimum": low, "maximum": high}
	allowed := fmt.Sprintf("an integer from %d to %d", low, high)
	return Domain{Allowed: allowed, Schema: schema, Parse: func(n *yaml.Node) (any, bool) {
		v, ok := parseNumber(n)
		ok = ok && !GroupedThousandPattern.MatchString(n.Value)
		return int(v), ok && v == math.Trunc(v) && v >= float64(low) && v <= float64(high)
	}}
}

// IntList returns the domain of the lists of minLength to maxLength sizes, such as layer widths.
func IntList(minLength, maxLength int) Domain {
	element := IntRange(1, 8192)
	allowed := fmt.Sprintf("a list of %d to %d integers from 1 to 8192, such as [256, 256]", minLength, maxLength)
	schema := Schema{"type": "array", "items": element.Schema, "minItems": minLength, "maxItems": maxLength}
	return Domain{Allowed: allowed, Schema: schema, IsList: true, Parse: func(n *yaml.Node) (any, bool) {
		values, ok := ParseItems[int](element, n.Content)
		return values, ok && n.Kind == yaml.SequenceNode && len(values) >= minLength && len(values) <= maxLength
	}}
}
