package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// MaxNestedMethods is the maximum number of methods that one trial can have under input and guide, at all depths together.
const MaxNestedMethods = 8

// methodGrid holds the axes of one combination of a method's model, metric, SimCLR backbone and nested methods. Those
// choices decide which other parameters exist, so they are not axes themselves.
type methodGrid struct {
	// variant has no Values.
	variant catalog.TrialSpec
	// axes starts with the latent size.
	axes []Axis
	// nestedCount is the number of nested methods among axes.
	nestedCount int
}

// readMethodGrids returns the grids of the method at node. nesting lists the keys, input or guide, under which the method is
// nested, from the outermost. The method inherits the values of study that it does not set.
func (r *reader) readMethodGrids(node *yaml.Node, study gridSections, nesting []string) (grids []methodGrid) {
	key := ""
	if len(nesting) > 0 {
		key = nesting[len(nesting)-1]
	}
	method := r.ReadSection(cmp.Or(key, "a method"), param.ResolveAlias(node))
	r.checkNestedCount(node, len(nesting))
	variants := r.readMethodVariants(method, key)
	inputGrids := r.readNestedGrids(method, study, append(slices.Clip(nesting), catalog.InputKey))
	guideGrids := r.readNestedGrids(method, study, append(slices.Clip(nesting), catalog.GuideKey))
	if r.Err != nil {
		return nil
	}
	defaults := r.defaults
	if inputGrids != nil {
		defaults = r.getInputDefaults(inputGrids)
	}
	for _, variant := range variants {
		variantGrids := r.combineGrids(r.readVariantGrids(variant, method, study, defaults, key), inputGrids, node)
		if catalog.LookupModel(variant.Model).IsNetwork {
			variantGrids = r.combineGrids(variantGrids, guideGrids, node)
		}
		grids = append(grids, variantGrids...)
		r.checkLimits(node, len(grids), 0)
		if r.Err != nil {
			return nil
		}
	}
	return grids
}

// readNestedGrids returns, for each grid of the method or list of methods that parent has under the last key of nesting,
// its axes with that key as their prefix. It returns nil if parent lacks the key.
func (r *reader) readNestedGrids(parent yamlfile.Section, study gridSections, nesting []string) (nestedAxes [][]Axis) {
	key := nesting[len(nesting)-1]
	node := parent.Values[key]
	if node == nil || r.Err != nil {
		return nil
	}
	methodNodes := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		methodNodes = node.Content
	}
	for _, methodNode := range methodNodes {
		for _, grid := range r.readMethodGrids(methodNode, study, nesting) {
			axes := []Axis{{Name: "model", Values: []any{grid.variant.Model}}}
			if grid.variant.Metric != "" {
				axes = append(axes, Axis{Name: "metric", Values: []any{grid.variant.Metric}})
			}
			if key == catalog.GuideKey || catalog.LookupModel(grid.variant.Model).IsFeatureNetwork {
				grid.axes = grid.axes[1:] // The study does not choose its latent size.
			}
			axes = append(axes, grid.axes...)
			for i := range axes {
				axes[i].Name = key + "." + axes[i].Name
			}
			nestedAxes = append(nestedAxes, axes)
		}
		r.checkLimits(node, len(nestedAxes), 0)
	}
	return nestedAxes
}

// combineGrids returns each of grids with each entry of nestedAxes appended, or grids itself if nestedAxes is nil.
func (r *reader) combineGrids(grids []methodGrid, nestedAxes [][]Axis, method *yaml.Node) (combined []methodGrid) {
	r.checkLimits(method, len(grids)*len(nestedAxes), 0)
	if nestedAxes == nil || r.Err != nil {
		return grids
	}
	for _, grid := range grids {
		for _, axes := range nestedAxes {
			nestedCount := grid.nestedCount + countNestedMethods(axes)
			r.checkNestedCount(method, nestedCount)
			combined = append(combined, methodGrid{grid.variant, slices.Concat(grid.axes, axes), nestedCount})
		}
	}
	return combined
}

// countNestedMethods counts the axes that name the model of a nested method.
func countNestedMethods(axes []Axis) (count int) {
	for _, axis := range axes {
		if strings.HasSuffix(axis.Name, catalog.InputKey+".model") || strings.HasSuffix(axis.Name, catalog.GuideKey+".model") {
			count++
		}
	}
	return count
}

func (r *reader) checkNestedCount(method *yaml.Node, nestedCount int) {
	if nestedCount > MaxNestedMethods {
		r.Fail(method, "a trial has over %d nested methods, which is the limit", MaxNestedMethods)
	}
}

// getInputDefaults returns the defaults of a method whose input has one of inputGrids. They suit the narrowest input.
func (r *reader) getInputDefaults(inputGrids [][]Axis) param.Values {
	defaults := catalog.GetInputDefaults(r.defaults)
	for _, axis := range slices.Concat(inputGrids...) {
		if axis.Name == catalog.InputKey+".latent" {
			for _, latent := range axis.Values {
				defaults = catalog.CapDefaultLatent(defaults, latent.(int))
			}
		}
	}
	return defaults
}

// readVariantGrids returns the grids of one model and metric of method, without its nested methods: one for each SimCLR
// backbone, since the backbone decides other defaults. key is as for readMethodVariants.
func (r *reader) readVariantGrids(
	variant catalog.TrialSpec, method yamlfile.Section, study gridSections, defaults param.Values, key string,
) (grids []methodGrid) {
	if variant.IsCommand() {
		return []methodGrid{r.readCommandGrid(variant, method, study, defaults, key)}
	}
	studyDefaults := r.defaults
	defer func() { r.defaults = studyDefaults }()
	r.defaults = defaults
	r.flattenSubsections(method, variant.MethodParams())
	sections := r.readGridSections(method)
	readAxes := func() []Axis {
		axes := r.readMethodAxes(variant, sections, study)
		if key == catalog.InputKey { // The study's latent is meant for final embeddings.
			axes[0] = r.readAxes([]param.Spec{catalog.InputLatentParam(defaults)}, method)[0]
		}
		if catalog.LookupModel(variant.Model).IsFeatureNetwork {
			axes[0].Values = []any{0} // The planner counts the features.
		}
		r.checkSearchableAxes(variant, axes, method.Node)
		return axes
	}
	isBackbone := func(a Axis) bool { return a.Name == catalog.BackboneParam }
	axes := readAxes()
	backboneIndex := slices.IndexFunc(axes, isBackbone)
	if backboneIndex < 0 {
		return []methodGrid{{variant: variant, axes: axes}}
	}
	for _, backbone := range axes[backboneIndex].Values {
		r.defaults = catalog.GetBackboneDefaults(defaults, backbone.(string))
		axes := readAxes()
		axes[slices.IndexFunc(axes, isBackbone)].Values = []any{backbone}
		if backbone == catalog.PaperBackbone { // A trial has no value for it, and a further axis would change TPE's draws.
			axes = slices.DeleteFunc(axes, isBackbone)
		}
		grids = append(grids, methodGrid{variant: variant, axes: axes})
	}
	return grids
}

// checkSearchableAxes rejects a TPE search over several files. A worker plans the later rounds, and has only the files that
// the first round uploaded.
func (r *reader) checkSearchableAxes(variant catalog.TrialSpec, axes []Axis, method *yaml.Node) {
	for _, a := range axes {
		selectsInput := func(p param.Spec) bool { return p.Name == a.Name && slices.ContainsFunc(a.Values, p.RefersToInput) }
		if r.search.Strategy == TPE && len(a.Values) > 1 && slices.ContainsFunc(variant.MethodParams(), selectsInput) {
			r.Fail(method, "tpe cannot choose among several values of %s; give each a method of its own", a.Name)
		}
	}
}

// readMethodVariants returns a TrialSpec without Values for each combination of model and metric that method lists.
// It also validates the method's keys. key is the one under which the method is nested, or "".
func (r *reader) readMethodVariants(method yamlfile.Section, key string) []catalog.TrialSpec {
	r.RequireKey(method, "model", "{model: irae}")
	var variants []catalog.TrialSpec
	keys := []string{"model", catalog.InputKey}
	for _, model := range r.readAxisValues(r.getModelParam(), method) {
		metrics := []any{""}
		if key != catalog.GuideKey && !catalog.LookupModel(model.(string)).IsFeatureNetwork {
			keys = append(keys, "latent")
		}
		keys = append(keys, param.ListNames(r.models[model.(string)].params)...)
		if catalog.LookupModel(model.(string)).IsNetwork {
			keys = append(keys, "network", "train", catalog.GuideKey)
		}
		if catalog.LookupModel(model.(string)).BaseModel != "" {
			keys = append(keys, "metric")
			metrics = r.readAxisValues(catalog.MetricParam(), method)
		}
		for _, metric := range metrics {
			variant := catalog.TrialSpec{Model: model.(string), Metric: metric.(string)}
			variants = append(variants, variant)
			for _, p := range variant.MethodParams() {
				keys = append(keys, strings.Split(p.Name, ".")[0])
			}
		}
	}
	if len(variants) == 1 {
		method.Name = cmp.Or(key, "method") + " " + variants[0].Method()
	}
	r.CheckKeys(method, slices.Compact(slices.Sorted(slices.Values(keys)))...)
	return variants
}
