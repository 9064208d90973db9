package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// MaxTrials is the maximum number of trials in a study.
const MaxTrials = 20_000

// gridSections holds the sections that have grid axes, either of a whole study or of one method. parent is the
// mapping of that study or method, and network and train are its subsections.
type gridSections struct{ parent, network, train yamlfile.Section }

func (r *reader) readGridSections(s yamlfile.Section) gridSections {
	grid := gridSections{parent: s, network: r.ReadSection("network", s.Values["network"]), train: r.ReadSection("train", s.Values["train"])}
	r.CheckKeys(grid.network, param.ListNames(catalog.NetworkParams())...)
	r.CheckKeys(grid.train, param.ListNames(catalog.TrainParams())...)
	return grid
}

// readAxes returns an axis for each of params, with its values from the first of sections that has it. It omits an optional
// parameter that neither a section nor r.defaults has, or whose only value has no effect.
func (r *reader) readAxes(params []param.Spec, sections ...yamlfile.Section) (axes []Axis) {
	for _, p := range params {
		isSet := slices.ContainsFunc(sections, func(s yamlfile.Section) bool { return s.Values[p.Name] != nil })
		if p.Optional && !isSet && r.defaults[p.Name] == nil {
			continue
		}
		axis := Axis{Name: p.Name, Values: r.readAxisValues(p, sections...)}
		if len(axis.Values) == 1 && !p.IsInEffect(axis.Values[0]) {
			continue
		}
		if valueRange, ok := axis.Values[0].(Range); ok {
			axis = Axis{Name: p.Name, Range: &valueRange}
		}
		axes = append(axes, axis)
	}
	return axes
}

// readMethodAxes returns the axes of the model and metric of variant, with the latent size first. A value in the
// method's sections overrides the same parameter in the study's sections.
func (r *reader) readMethodAxes(variant catalog.TrialSpec, method, study gridSections) []Axis {
	axes := r.readAxes([]param.Spec{catalog.LatentParam()}, method.parent, study.parent)
	if variant.Model == catalog.RawModel {
		axes[0].Values = []any{r.rowWidth}
	}
	if catalog.LookupModel(variant.Model).IsNetwork {
		axes = append(axes, r.readAxes(catalog.NetworkParams(), method.network, study.network)...)
		axes = append(axes, r.readAxes(catalog.TrainParams(), method.train, study.train)...)
		r.checkEarlyStopping(axes, cmp.Or(method.train.Values[catalog.EarlyStoppingParam], study.train.Values[catalog.EarlyStoppingParam]))
	}
	return append(axes, r.readAxes(variant.MethodParams(), method.parent, study.parent)...)
}

// checkEarlyStopping fails at node, which sets the key, if axes turn early stopping on without validation rows.
func (r *reader) checkEarlyStopping(axes []Axis, node *yaml.Node) {
	isOn := func(a Axis) bool { return a.Name == catalog.EarlyStoppingParam && slices.Contains(a.Values, any(true)) }
	if r.lacksValidation && slices.ContainsFunc(axes, isOn) {
		r.Fail(node, "early_stopping is true, and needs validation rows; set validation under dataset, as in validation: 0.1")
	}
}

// expandMethods returns the trials of a study's methods, or their spaces if the search samples points. A trial that
// several methods contain appears once. The result is meaningless if r.Err is set.
func (r *reader) expandMethods(root yamlfile.Section) Expansion {
	r.axisCache = map[axisKey][]any{}
	study := r.readGridSections(root)
	r.checkSharedValues(study)
	var expansion Expansion
	seedAxes := r.readAxes([]param.Spec{newSeedParam("seeds")}, root)
	for _, seed := range seedAxes[0].Values {
		expansion.Seeds = append(expansion.Seeds, seed.(int))
	}
	methods := r.RequireKey(root, "methods", "methods: [{model: ae}]")
	if methods != nil && (methods.Kind != yaml.SequenceNode || len(methods.Content) == 0) {
		r.Fail(methods, "methods is %s; it must be a list, such as [{model: ae}]", yamlfile.Describe(methods))
	}
	if r.Err != nil {
		return expansion
	}
	isSeen := map[string]bool{}
	trialCount, choiceCount := 0, 0
	for _, methodNode := range methods.Content {
		for _, grid := range r.readMethodGrids(methodNode, study, nil) {
			variant, axes := grid.variant, grid.axes
			trialCount += r.countPoints(axes) * len(expansion.Seeds)
			choiceCount += countChoices(axes)
			r.checkLimits(methodNode, trialCount, choiceCount)
			r.checkNeedsNoDataset(grid, methodNode)
			if r.Err != nil {
				return expansion
			}
			if r.search.Trials > 0 {
				expansion.Spaces = append(expansion.Spaces, r.buildSpaces(variant, axes, methodNode)...)
				continue
			}
			for _, trial := range r.expandGrid(variant, append(axes, seedAxes...)) {
				r.checkChain(trial, methodNode)
				id := fmt.Sprint(trial)
				if !isSeen[id] {
					isSeen[id] = true
					expansion.Trials = append(expansion.Trials, trial)
				}
			}
		}
	}
	return expansion
}

// checkChain fails at the line of method if a nested method of trial cannot feed the one that contains it.
func (r *reader) checkChain(trial catalog.TrialSpec, method *yaml.Node) {
	if err := trial.ValidateChain(); err != nil {
		r.Fail(method, "%v", err)
	}
}

// checkSharedValues reads the top-level values that methods inherit, so that an invalid one fails even if no method uses it.
func (r *reader) checkSharedValues(study gridSections) {
	r.readMethodAxes(catalog.TrialSpec{Model: "ae"}, study, study) // Any network model reads latent, network and train.
	for _, name := range slices.Sorted(maps.Keys(catalog.Metrics())) {
		subsectionParams := slices.DeleteFunc(slices.Clone(catalog.LookupMetric(name).AllParams()), func(p param.Spec) bool {
			return !strings.Contains(p.Name, ".")
		})
		r.flattenSubsections(study.parent, subsectionParams)
		r.readAxes(subsectionParams, study.parent)
	}
}

// checkLimits fails at the line of method if trialCount or choiceCount, which are totals over the methods so far, is too high.
func (r *reader) checkLimits(method *yaml.Node, trialCount, choiceCount int) {
	if trialCount > MaxTrials {
		r.Fail(method, "with this method the study has over %d trials, which is the limit; split it into several", MaxTrials)
	}
	if r.search.Strategy == TPE && choiceCount > maxChoices {
		r.Fail(method, "with this method the lists of all methods and latent sizes hold over %d values, which is the limit for tpe; "+
			"replace long lists by ranges, such as {log: [1e-4, 1]}", maxChoices)
	}
}

// maxChoices bounds the number of listed values in the spaces of a TPE search, because the plan stores them all.
const maxChoices = 500_000

// countChoices returns the number of listed values in the spaces of axes: one space for each latent size in axes[0].
func countChoices(axes []Axis) int {
	count := 0
	for _, axis := range axes[1:] {
		count += len(axis.Values)
	}
	return count * len(axes[0].Values)
}

// countPoints returns the number of points that the search runs on axes, of which the first is the latent size.
func (r *reader) countPoints(axes []Axis) int {
	if r.search.Trials == 0 {
		return countGridPoints(axes)
	}
	return len(axes[0].Values) * min(countGridPoints(axes[1:]), r.search.Trials)
}

// buildSpaces returns a space for each value of the first axis, which is the latent size.
func (r *reader) buildSpaces(variant catalog.TrialSpec, axes []Axis, method *yaml.Node) (spaces []Space) {
	for _, latent := range axes[0].Values {
		variant.Latent = latent.(int)
		space := Space{Variant: variant, Axes: axes[1:]}
		r.checkChain(space.BuildTrial(make([]float64, len(space.Axes)), 0, r.defaults), method)
		spaces = append(spaces, space)
	}
	return spaces
}

// countGridPoints returns the number of points in a grid, capped at MaxTrials + 1. A grid with a range has the cap.
func countGridPoints(axes []Axis) int {
	pointCount := 1
	for _, a := range axes {
		if a.Range != nil {
			return MaxTrials + 1
		}
		pointCount = min(pointCount*len(a.Values), MaxTrials+1)
	}
	return pointCount
}

// expandGrid returns a trial for each point of axes, with the last axis changing fastest.
func (r *reader) expandGrid(variant catalog.TrialSpec, axes []Axis) []catalog.TrialSpec {
	trials := make([]catalog.TrialSpec, countGridPoints(axes))
	for i := range trials {
		trial := variant
		remainder := i
		trial.Values = make(param.Values, len(axes))
		for _, a := range slices.Backward(axes) {
			trial.Values[a.Name] = a.Values[remainder%len(a.Values)]
			remainder /= len(a.Values)
		}
		trial.Latent, trial.Seed = trial.Values["latent"].(int), trial.Values["seeds"].(int)
		delete(trial.Values, "latent")
		delete(trial.Values, "seeds")
		catalog.NormalizeValues(&trial, r.defaults)
		trials[i] = trial
	}
	return trials
}
