// Package yamlfile reads YAML files within size limits, and reports errors with their line.
package yamlfile

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/param"
)

// Reader validates the nodes of the file at the path File, and keeps the first error in Err.
type Reader struct {
	File string
	Err  error
}

// Fail sets Err to a message with the file and the line of n, unless Err is already set.
func (r *Reader) Fail(n *yaml.Node, format string, args ...any) {
	if r.Err == nil {
		r.Err = fmt.Errorf("%s:%d: %s", r.File, n.Line, fmt.Sprintf(format, args...))
	}
}

// Section is a YAML mapping. Name describes it in messages. Node is nil if the file omits it.
type Section struct {
	Name   string
	Node   *yaml.Node
	Values map[string]*yaml.Node
}

// Describe returns a short description of a node's value for an error message.
func Describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a set of keys"
	case n.Kind == yaml.SequenceNode && len(n.Content) == 0:
		return "an empty list"
	case n.Kind == yaml.SequenceNode:
		items := make([]string, min(len(n.Content), 20))
		for i := range items {
			items[i] = "…"
			if item := param.ResolveAlias(n.Content[i]); item.Kind == yaml.ScalarNode {
				items[i] = item.Value
			}
		}
		return fmt.Sprintf("the list [%.80s]", strings.Join(items, ", "))
	case n.Value == "":
		return "empty"
	}
	return fmt.Sprintf("%.80q", n.Value)
}

// ReadSection returns the mapping at n, with merge keys applied and aliases resolved. A nil or empty n is an empty section.
func (r *Reader) ReadSection(name string, n *yaml.Node) Section {
	s := Section{Name: name, Node: n, Values: map[string]*yaml.Node{}}
	if n == nil || n.Tag == "!!null" && n.Value == "" { // All of a section's keys may be commented out.
		return s
	}
	if n.Kind != yaml.MappingNode {
		r.Fail(n, "%s is %s; it must be keys with values, with a space after each colon", name, Describe(n))
		return s
	}
	lineByKey := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if line, isDuplicate := lineByKey[key.Value]; isDuplicate {
			r.Fail(key, "%s has the key %q twice; the first is on line %d", name, key.Value, line)
		}
		lineByKey[key.Value] = key.Line
	}
	var merged map[string]yaml.Node // Decoding applies merge keys.
	if r.Err == nil {
		if err := n.Decode(&merged); err != nil {
			r.Fail(n, "%s: %s", name, strings.Join(strings.Fields(err.Error()), " "))
		}
	}
	for key, value := range merged {
		s.Values[key] = param.ResolveAlias(&value)
	}
	return s
}

// CheckKeys fails if s has a key that is not in allowed.
func (r *Reader) CheckKeys(s Section, allowed ...string) {
	for _, key := range slices.Sorted(maps.Keys(s.Values)) {
		if r.Err != nil || slices.Contains(allowed, key) {
			continue
		}
		position := s.Values[key]
		for i := 0; i < len(s.Node.Content); i += 2 {
			if s.Node.Content[i].Value == key {
				position = s.Node.Content[i]
			}
		}
		hint := param.Suggest(key, allowed)
		if before, _, hasColon := strings.Cut(key, ":"); hasColon {
			key = before + ":…" // The text after the colon may be a secret.
			hint = " Put a space after the colon."
		} else if key != "" && strings.Trim(key, "0123456789") == "" {
			hint = " Write decimals with a point, and several values as a list in brackets."
		}
		r.Fail(position, "%s has no key %.80q; its keys are %s.%s", s.Name, key, strings.Join(allowed, ", "), hint)
	}
}

// RequireKey returns the key's value. If a section in the file lacks the key, it fails with a message that shows the
// text in example.
func (r *Reader) RequireKey(s Section, key, example string) *yaml.Node {
	if s.Values[key] == nil && s.Node != nil {
		hint := ""
		if nearest := param.FindNearest(key, slices.Sorted(maps.Keys(s.Values))); nearest != "" {
			hint = fmt.Sprintf("; it has %.80q", nearest)
		}
		r.Fail(s.Node, "%s needs the key %q, as in %s%s", s.Name, key, example, hint)
	}
	return s.Values[key]
}

// ResolvePath returns path relative to directory, unless it is absolute. It expands a leading ~ to the user's home directory.
func ResolvePath(directory, path string) string {
	home, err := os.UserHomeDir()
	if err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(directory, path)
}
