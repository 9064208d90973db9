package settings

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
)

// SharedHomeRemedy ends the errors about a home that another account owns.
const SharedHomeRemedy = "set ISOSWEEP_HOME to a new directory or to one that you own, " +
	"and share results through a team's store (docs/team.md)"

// readSettingsFile returns the path and the values of requestedPath or, if that is "", of settings.yaml in home if it
// exists. Values stay strings, because YAML would turn a secret such as 01234567 into a number. No error quotes a value.
func readSettingsFile(requestedPath, home string) (string, map[string]any, error) {
	path := cmp.Or(requestedPath, filepath.Join(home, "settings.yaml"))
	data, err := yamlfile.ReadFile(path)
	switch {
	case requestedPath == "" && errors.Is(err, fs.ErrNotExist):
		return "", nil, nil
	case requestedPath == "" && errors.Is(err, fs.ErrPermission):
		return "", nil, config.BadInput("cannot read the settings (%w), and accounts cannot share an isosweep home; %s", err, SharedHomeRemedy)
	case err != nil:
		return "", nil, config.BadInput("cannot read the settings: %w", err)
	}
	root, err := yamlfile.ParseDocument(path, data)
	if err != nil {
		return path, nil, config.BadInput("%w", err)
	}
	if root == nil {
		return path, nil, nil
	}
	r := &yamlfile.Reader{File: path}
	values := readSection(r, "", root)
	if r.Err != nil {
		return path, nil, config.BadInput("%w", r.Err)
	}
	return path, values, nil
}

// readSection returns the values of the mapping at n, which holds the settings whose keys start with prefix.
func readSection(r *yamlfile.Reader, prefix string, n *yaml.Node) map[string]any {
	name := cmp.Or(strings.TrimSuffix(prefix, "."), "the settings file")
	if n.Kind != yaml.MappingNode {
		r.Fail(n, "%s must be keys with values, with a space after each colon", name)
		return nil
	}
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(getDefaults())) {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			keys = append(keys, strings.Split(rest, ".")[0])
		}
	}
	s := r.ReadSection(name, n)
	values := map[string]any{}
	r.CheckKeys(s, slices.Compact(keys)...)
	for _, key := range slices.Sorted(maps.Keys(s.Values)) {
		value := s.Values[key]
		_, isSetting := getDefaults()[prefix+key]
		switch {
		case r.Err != nil || value.Tag == "!!null":
		case !isSetting:
			values[key] = readSection(r, prefix+key+".", value)
		case value.Kind == yaml.ScalarNode:
			values[key] = resolvePathSetting(key, value.Value, filepath.Dir(r.File))
		default:
			var list []string
			if key != "data_mirrors" || value.Decode(&list) != nil {
				r.Fail(value, "%s takes one value", prefix+key)
			}
			values[key] = list
		}
	}
	return values
}
