package config

import (
	"maps"
	"slices"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// Expansion holds the trials or the search spaces of a study for one dataset shape, with every default filled in.
type Expansion struct {
	// Trials holds every point of the grids, once for each seed. It is empty if the search samples points.
	Trials []catalog.TrialSpec
	// Spaces is empty unless the search samples points. Each sampled point runs with all Seeds.
	Spaces []Space
	Seeds  []int
}

// gridSource holds the YAML of a study's grids. Their defaults depend on the dataset's shape, which for a custom dataset
// is known only after ParseStudy has returned.
type gridSource struct {
	// root is the top-level mapping of the study file.
	root yamlfile.Section
	// reader is the state with which ParseStudy expanded root in order to validate it, and cachedExpansion is the result.
	reader          reader
	cachedExpansion Expansion
}

// Expand returns the study's trials or search spaces for a dataset of the given shape, which determines the defaults.
// The caller may modify the result. Every error is an InputError.
func (s *Study) Expand(shape catalog.DataShape) (Expansion, error) {
	if s.grids == nil {
		return Expansion{}, BadInput("study %q has no methods; create it with LoadStudy or ParseStudy", s.Name)
	}
	// Expanding changes the reader's fields, so each call works on a copy and leaves the study unchanged.
	r := s.grids.reader
	defaults := s.Dataset.GetDefaults(shape)
	// Expanding a large grid is slow, so the trials from ParseStudy are reused if the inputs of the expansion are equal.
	// They usually are for a built-in dataset. Spaces are cheap to build, and are not reused.
	hasSameInputs := shape.Width == r.rowWidth && s.Search == r.search && maps.EqualFunc(defaults, r.defaults, param.AreEqual)
	cached := s.grids.cachedExpansion
	if hasSameInputs && cached.Spaces == nil {
		return Expansion{Trials: cloneTrials(cached.Trials), Seeds: slices.Clone(cached.Seeds)}, nil
	}
	r.defaults = defaults
	r.rowWidth = shape.Width
	r.search = s.Search
	expansion := r.expandMethods(s.grids.root)
	if r.Err != nil {
		return Expansion{}, InputError{r.Err}
	}
	return expansion, nil
}

// getShapeBeforeLoading returns the shape with which ParseStudy validates the grids without reading any data. A built-in
// dataset has its shape in the catalog. A custom dataset gets a placeholder, since any shape reveals the errors in the file.
func getShapeBeforeLoading(dataset Dataset) catalog.DataShape {
	if dataset.Name == "" {
		return catalog.DataShape{Rows: 1000, Width: 100}
	}
	return catalog.Datasets()[dataset.Name].Shape
}

func cloneTrials(trials []catalog.TrialSpec) []catalog.TrialSpec {
	clones := slices.Clone(trials)
	for i := range clones {
		clones[i].Values = maps.Clone(clones[i].Values)
	}
	return clones
}
