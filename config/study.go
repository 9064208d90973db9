// Package config parses and validates study files, and expands their grids into trials.
//
// A method is an entry of a study's list "methods", and a variant is one of the method's pairs of a model and a metric.
// Each parameter of a variant is an Axis, the grid is the product of the axes, and a trial is a grid point with a seed.
package config

import (
	"math"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

const maxNameBytes = 80

// Study is a parsed and validated study file. Expand returns its trials.
type Study struct {
	Name string
	// File is the absolute path of the study file.
	File    string
	Dataset Dataset
	// Select is the split whose scores select the best trials: "validation" or "test".
	Select string
	// Objective is zero if the study has none.
	Objective Objective
	// GPU is the policy for training on a GPU: "any", "prefer" or "require".
	GPU    string
	Search Search
	// Models and Scores hold the commands of the sections with those names.
	Models, Scores map[string]Command

	grids *gridSource
}

// LoadStudy reads a study file. Every error is an InputError.
func LoadStudy(path string) (*Study, error) {
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return nil, BadInput("cannot read the study: %w", err)
	}
	return ParseStudy(path, data)
}

// ParseStudy parses and validates the text of a study. path provides the default name and the base of relative paths.
// Every error is an InputError.
func ParseStudy(path string, data []byte) (*Study, error) {
	document, err := yamlfile.ParseDocument(path, data)
	if err != nil {
		return nil, InputError{err}
	}
	if document == nil {
		return nil, BadInput("%s is empty; a study needs the keys dataset and methods", path)
	}
	absolutePath, err := filepath.Abs(path)
	if err != nil {
		return nil, BadInput("%s: %w", path, err)
	}
	r := &reader{Reader: yamlfile.Reader{File: path}, directory: filepath.Dir(absolutePath)}
	root := r.ReadSection("the study", document)
	r.CheckKeys(root, listStudyKeys()...)
	r.search = r.readSearch(root)
	r.models = r.readCommands(root, modelsKey)
	scores := r.readCommands(root, scoresKey)
	var dataset Dataset
	r.hasDataset = root.Values["dataset"] != nil || len(r.models) == 0 || len(scores) > 0
	if r.hasDataset {
		dataset = r.readDataset(r.RequireKey(root, "dataset", "dataset: {name: fashion-sample}"))
	}
	r.lacksValidation = dataset.Validation == 0
	study := r.readScalarKeys(root, path)
	study.Models, study.Scores = r.models, scores
	study.File = absolutePath
	study.Dataset = dataset
	study.Search = r.search
	study.Objective = r.readObjective(root)
	shape := getShapeBeforeLoading(dataset)
	r.defaults = dataset.GetDefaults(shape)
	r.rowWidth = shape.Width
	expansion := r.expandMethods(root)
	study.grids = &gridSource{root: root, reader: *r, cachedExpansion: expansion}
	if r.Err != nil {
		return nil, InputError{r.Err}
	}
	return study, nil
}

func listStudyKeys() []string {
	return []string{
		"name", "dataset", "latent", "seeds", "network", "train", "methods", "search", "select", "objective", "gpu",
		"simclr", "classifier", "mahalanobis", modelsKey, scoresKey,
	}
}

// readScalarKeys returns a study with the top-level keys that take a single value.
func (r *reader) readScalarKeys(root yamlfile.Section, path string) *Study {
	nameDomain := param.String("up to 80 bytes of letters, digits, spaces and . _ + -, starting with a letter or a digit", isValidName)
	return &Study{
		Name:   r.readValue(root, param.Spec{Name: "name", Default: NameFromPath(path), Domain: nameDomain}).(string),
		Select: r.readValue(root, param.Spec{Name: "select", Default: "validation", Domain: param.OneOf("validation", "test")}).(string),
		GPU:    r.readValue(root, param.Spec{Name: "gpu", Default: "any", Domain: param.OneOf("any", "prefer", "require")}).(string),
	}
}

const nameCharacters = `\pL\pM\pN ._+-`

var (
	namePattern           = regexp.MustCompile(`^[\pL\pN][` + nameCharacters + `]*$`)
	invalidNameRunPattern = regexp.MustCompile(`[^` + nameCharacters + `]+`)
)

// isValidName reports whether a study can have the name, which also names its results directory.
func isValidName(name string) bool { return len(name) <= maxNameBytes && namePattern.MatchString(name) }

// NameFromPath derives a valid name from the path of a study file that has no name key.
func NameFromPath(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	name = strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
	name = strings.Trim(invalidNameRunPattern.ReplaceAllString(name, "-"), " ._+-")
	if isValidName(name) {
		return name
	}
	return "study"
}

func newSeedParam(name string) param.Spec {
	return param.Spec{Name: name, Default: 0, Domain: param.IntRange(0, math.MaxUint32), GridOnly: true}
}
