package config

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// getModelParam returns catalog.ModelParam, with the names of the study's commands added to its domain.
func (r *reader) getModelParam() param.Spec {
	p := catalog.ModelParam()
	if len(r.models) == 0 {
		return p
	}
	parseBuiltin := p.Domain.Parse
	p.Domain = param.OneOf(slices.Concat(slices.Sorted(maps.Keys(r.models)), p.Domain.Choices)...)
	p.Domain.Parse = func(n *yaml.Node) (any, bool) {
		name := strings.TrimSpace(n.Value)
		if _, isCommand := r.models[name]; isCommand {
			return name, true
		}
		return parseBuiltin(n)
	}
	return p
}

// readCommandGrid is readVariantGrids for a model that is a command. Apart from latent, it inherits nothing from the study
// or the dataset, whatever the names of its parameters are.
func (r *reader) readCommandGrid(
	variant catalog.TrialSpec, method yamlfile.Section, study gridSections, defaults param.Values, key string,
) methodGrid {
	latent := catalog.LatentParam()
	latent.Default = defaults.GetOrDefault(latent)
	latentSections := []yamlfile.Section{method, study.parent}
	if key == catalog.InputKey {
		latent = catalog.InputLatentParam(defaults)
		latentSections = latentSections[:1]
	}
	latent.Domain = param.IntRange(1, catalog.MaxCommandLatent)
	studyDefaults := r.defaults
	defer func() { r.defaults = studyDefaults }()
	r.defaults = nil
	axes := slices.Concat(r.readAxes([]param.Spec{latent}, latentSections...), r.readAxes(r.models[variant.Model].params, method))
	return methodGrid{variant: variant, axes: axes}
}

// checkNeedsNoDataset fails at the line of method if the study has no dataset, and grid needs one.
func (r *reader) checkNeedsNoDataset(grid methodGrid, method *yaml.Node) {
	switch {
	case r.hasDataset:
	case !grid.variant.IsCommand():
		r.Fail(method, "%s needs rows, and the study has no dataset; add one, as in dataset: {name: fashion-sample}", grid.variant.Model)
	case grid.nestedCount > 0:
		r.Fail(method, "input is the embedding of a dataset's rows, and the study has no dataset; add one, or leave input out")
	}
}
