package config

import (
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// Dataset selects the rows that a study uses. It is zero if the study has none.
type Dataset struct {
	// Name selects a built-in dataset, and is "" for a custom one.
	Name string
	// Path is the file or directory of a custom dataset. For a built-in one it is a local copy, or "".
	Path string
	// Limit is the maximum number of training rows, or 0 for all.
	Limit int
	// Validation is the fraction of the training rows that are held out for validation.
	Validation float64
	// Seed determines the sample, the split and the pipeline steps that all trials share.
	Seed   int
	Custom CustomDataset
}

// IsAbsent reports whether the study has no dataset, which it needs only for a built-in model or a command score.
func (d Dataset) IsAbsent() bool { return d.Name == "" && d.Path == "" }

func (r *reader) readDataset(node *yaml.Node) Dataset {
	section := yamlfile.Section{Values: map[string]*yaml.Node{"name": node}} // "dataset: mnist" is short for {name: mnist}.
	if node == nil || node.Kind != yaml.ScalarNode {
		section = r.ReadSection("dataset", node)
		r.CheckKeys(section, append([]string{"name", "path", "limit", "validation", "seed"}, listCustomDatasetKeys()...)...)
		if section.Values["name"] == nil {
			r.RequireKey(section, "path", "path: cells.csv; or \"name\", as in name: fashion-mnist")
		}
	} else if r.isDatasetPath(node.Value) {
		section.Values = map[string]*yaml.Node{"path": node}
	}
	dataset := Dataset{
		Name:  r.readValue(section, param.Spec{Name: "name", Default: "", Domain: newDatasetNameDomain()}).(string),
		Path:  r.readValue(section, param.Spec{Name: "path", Default: "", Domain: param.PathOr("a file or a directory", nil)}).(string),
		Limit: r.readValue(section, param.Spec{Name: "limit", Default: 0, Domain: param.IntRange(2, math.MaxInt32)}).(int),
	}
	var validationPath string
	dataset.Validation, validationPath = r.readValidation(section, dataset.Name == "")
	dataset.Seed = r.readValue(section, newSeedParam("seed")).(int)
	if dataset.Name == "" {
		dataset.Custom = r.readCustomDataset(section, validationPath)
		return dataset
	}
	for _, key := range listCustomDatasetKeys() {
		if section.Values[key] != nil {
			r.Fail(section.Values[key], "%s is for your own data, which has a path and no name", key)
		}
	}
	if dataset.Path != "" && catalog.Datasets()[dataset.Name].Files == nil {
		r.Fail(section.Values["path"], "%s is generated, so it takes no path", dataset.Name)
	}
	return dataset
}

// readValidation returns the validation share. If allowPath is set and the key names a file, it returns the default
// share and that path.
func (r *reader) readValidation(s yamlfile.Section, allowPath bool) (share float64, path string) {
	const defaultShare = 0.1
	domain := param.Float("a share of the training rows, from 0 to below 1", func(v float64) bool { return v >= 0 && v < 1 })
	if allowPath {
		domain = param.NumberOrPath(domain, "a file of validation rows")
	}
	value := r.readValue(s, param.Spec{Name: "validation", Default: defaultShare, Domain: domain})
	if path, isPath := value.(string); isPath {
		return defaultShare, path
	}
	return value.(float64), ""
}

func newDatasetNameDomain() param.Domain {
	d := param.OneOf(slices.Sorted(maps.Keys(catalog.Datasets()))...)
	d.Allowed += "; your own data has a path and no name"
	return d
}

// isDatasetPath reports whether the value in "dataset: VALUE" is a path, and not the name of a built-in dataset or a typo of one.
func (r *reader) isDatasetPath(value string) bool {
	if _, known := catalog.Datasets()[strings.ToLower(strings.TrimSpace(value))]; known || value == "" {
		return false
	}
	_, err := os.Stat(yamlfile.ResolvePath(r.directory, value))
	return err == nil || strings.ContainsAny(value, "./")
}

// GetDefaults returns the parameter defaults that depend on the shape of the data.
func (d Dataset) GetDefaults(data catalog.DataShape) param.Values {
	defaults := catalog.GetDataDefaults(d.Name, data)
	if d.Validation == 0 {
		delete(defaults, catalog.EarlyStoppingParam)
	}
	return defaults
}
