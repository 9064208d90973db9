package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// reader parses the sections of a study. After the first error, which it keeps in Err, its methods return defaults.
type reader struct {
	yamlfile.Reader
	// directory is the base of relative paths.
	directory string
	// defaults holds the defaults that depend on the dataset, and rowWidth is the number of values in one of its rows.
	defaults param.Values
	rowWidth int
	search   Search
	// models holds the study's section models.
	models     map[string]Command
	hasDataset bool
	// lacksValidation is set if the dataset has no validation rows.
	lacksValidation bool
	// onReadValue, if set, is called with each parameter that readValue reads. BuildStudySchema uses it.
	onReadValue func(param.Spec)
	// axisCache holds the lists and ranges that readAxisValues has parsed, since every method rereads the top-level ones.
	axisCache map[axisKey][]any
}

// flattenSubsections copies the values of subsections into s under dotted names, such as "simclr.epochs". It reads the
// subsections that the names of params refer to, and fails on any other key in them.
func (r *reader) flattenSubsections(s yamlfile.Section, params []param.Spec) {
	keysBySubsection := map[string][]string{}
	for _, p := range params {
		subsectionName, key, ok := strings.Cut(p.Name, ".")
		if ok && !slices.Contains(keysBySubsection[subsectionName], key) {
			keysBySubsection[subsectionName] = append(keysBySubsection[subsectionName], key)
		}
	}
	for _, subsectionName := range slices.Sorted(maps.Keys(keysBySubsection)) {
		subsection := r.ReadSection(subsectionName, s.Values[subsectionName])
		r.CheckKeys(subsection, keysBySubsection[subsectionName]...)
		for key, value := range subsection.Values {
			s.Values[subsectionName+"."+key] = value
		}
	}
}

// maxValueBytes is the longest path that Linux accepts. Every trial of a grid holds a copy of each value.
const maxValueBytes = 4096

// parseValue returns the value of p at n. If it is not in the domain, parseValue fails and returns the default.
func (r *reader) parseValue(p param.Spec, n *yaml.Node) any {
	if len(n.Value) > maxValueBytes {
		r.Fail(n, "%s has a value of %d bytes; the limit is %d", p.Name, len(n.Value), maxValueBytes)
	}
	if r.Err != nil {
		return p.Default
	}
	if v, ok := p.Domain.Parse(n); ok {
		if p.Domain.IsPath != nil && p.Domain.IsPath(n.Value) {
			return yamlfile.ResolvePath(r.directory, n.Value)
		}
		return v
	}
	hint := param.Suggest(n.Value, p.Domain.Choices)
	_, isText := p.Default.(string)
	if !isText && decimalCommaPattern.MatchString(n.Value) {
		hint = " Write decimals with a point and no leading zeros, and several values as a list in brackets."
	}
	if param.GroupedThousandPattern.MatchString(n.Value) {
		hint = " Write an integer without a decimal point or a thousands separator."
	}
	r.Fail(n, "%s is %s; it must be %s.%s", p.Name, yamlfile.Describe(n), p.Domain.Allowed, hint)
	return p.Default
}

// readValue returns the value in s of a parameter that cannot be a grid axis, or its default.
func (r *reader) readValue(s yamlfile.Section, p param.Spec) any {
	if r.onReadValue != nil {
		r.onReadValue(p)
	}
	if n := s.Values[p.Name]; n != nil {
		return r.parseValue(p, n)
	}
	return p.Default
}

// readAxisValues returns the distinct values of p, or one Range, from the first section that sets p, or else the default of p.
func (r *reader) readAxisValues(p param.Spec, sections ...yamlfile.Section) []any {
	sectionIndex := slices.IndexFunc(sections, func(s yamlfile.Section) bool { return s.Values[p.Name] != nil })
	if sectionIndex < 0 {
		if p.Required {
			r.Fail(sections[0].Node, "%s needs the key %q: %s", sections[0].Name, p.Name, p.Domain.Allowed)
		}
		return []any{r.defaults.GetOrDefault(p)}
	}
	n := sections[sectionIndex].Values[p.Name]
	if len(n.Content) == 0 {
		return r.parseAxisValues(p, n)
	}
	key := axisKey{firstChild: n.Content[0], param: p.Name, allowed: p.Domain.Allowed}
	if r.axisCache[key] == nil {
		r.axisCache[key] = r.parseAxisValues(p, n)
	}
	return r.axisCache[key]
}

// axisKey identifies a list or a range and the parameter as which it is parsed. It holds the first child, because
// decoding a section copies a node but not its children.
type axisKey struct {
	firstChild     *yaml.Node
	param, allowed string
}

func (r *reader) parseAxisValues(p param.Spec, n *yaml.Node) []any {
	if n.Kind == yaml.MappingNode && !p.GridOnly {
		return []any{r.parseRange(p, n)}
	}
	isList := n.Kind == yaml.SequenceNode && len(n.Content) > 0
	// If one value is itself a list, as in widths: [4, 8], only a list of lists has several values.
	if !isList || p.Domain.IsList && param.ResolveAlias(n.Content[0]).Kind != yaml.SequenceNode {
		return []any{r.parseValue(p, n)}
	}
	var values []any
	seen := map[string]bool{}
	_, isDecimal := p.Default.(float64)
	for i, item := range n.Content {
		previous := n.Content[max(i-1, 0)]
		if isDecimal && isDecimalComma(previous, item) {
			r.Fail(item, "%s has %s,%s, which may be one number or two; write decimals with a point, and a space after each comma",
				p.Name, previous.Value, item.Value)
		}
		value := r.parseValue(p, param.ResolveAlias(item))
		text := fmt.Sprint(value)
		if !seen[text] {
			seen[text] = true
			values = append(values, value)
		}
	}
	return values
}

// isDecimalComma reports whether two items of a list were typed as 0,5, which is probably one number with a decimal comma.
func isDecimalComma(previous, item *yaml.Node) bool {
	return previous.Value == "0" && item.Line == previous.Line && item.Column == previous.Column+2 &&
		strings.Trim(item.Value, "0123456789") == ""
}

// decimalCommaPattern matches a number with a decimal comma, or the part after such a comma if it starts with 0.
var decimalCommaPattern = regexp.MustCompile(`^-?(0[0-9]|[0-9.]+ *, *[0-9])`)
