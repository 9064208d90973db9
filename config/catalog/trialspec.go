package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/param"
)

// TrialSpec describes one trial: a point of a study's grid, with every default filled in.
type TrialSpec struct {
	Model string `json:"model"`
	// Metric is "" for a model that takes none.
	Metric string       `json:"metric,omitempty"`
	Latent int          `json:"latent"`
	Seed   int          `json:"seed"`
	Values param.Values `json:"values"`
}

// Method returns the names of the model and the metric, such as "irae invden".
func (s TrialSpec) Method() string { return strings.TrimSpace(s.Model + " " + s.Metric) }

// Simplify returns the simplest spec that trains the same weights: an IRAE with alpha 0 and no feature loss is an AE.
func (s TrialSpec) Simplify() TrialSpec {
	if s.Values["alpha"] == 0.0 && s.Values[featureLossParam] == nil && !s.IsCommand() {
		s.Model = LookupModel(s.Model).BaseModel
		s.Metric = ""
	}
	return s
}

// RestoreTypes converts the float64 and []any values that JSON decoding leaves to the int and []int that the catalog
// declares. It does not modify the receiver's Values.
func (s TrialSpec) RestoreTypes() TrialSpec {
	converted := param.Values{}
	for _, p := range s.AllParams() {
		switch value := s.Values[p.Name].(type) {
		case float64:
			if _, isInteger := p.Default.(int); isInteger {
				converted[p.Name] = int(value)
			}
		case []any:
			if !p.Domain.IsList { // A command's lists stay as they are.
				continue
			}
			list := make([]int, len(value))
			for i, item := range value {
				list[i] = int(item.(float64))
			}
			converted[p.Name] = list
		}
	}
	if len(converted) > 0 {
		s.Values = maps.Clone(s.Values)
		maps.Copy(s.Values, converted)
	}
	return s
}

// MethodParams returns the parameters of the model, the metric and their dependencies.
func (s TrialSpec) MethodParams() []param.Spec {
	if s.IsCommand() {
		return s.listCommandParams()
	}
	return slices.Concat(LookupModel(s.Model).AllParams(), LookupMetric(s.Metric).AllParams())
}

// AllParams returns the parameters for which s has a value: MethodParams, the keys of the network and train sections if the
// model takes them, and the parameters of nested methods.
func (s TrialSpec) AllParams() []param.Spec {
	params := slices.Concat(s.MethodParams(), s.listSectionParams(), s.listNestedParams())
	return slices.DeleteFunc(params, func(p param.Spec) bool { return !s.hasValue(p) })
}

func (s TrialSpec) listSectionParams() []param.Spec {
	if !LookupModel(s.Model).IsNetwork {
		return nil
	}
	return getTables().sectionParams
}

func (s TrialSpec) listFitParams() []param.Spec {
	metric := LookupMetric(s.Metric)
	return slices.Concat(s.listSectionParams(), LookupModel(s.Model).Params, metric.Params, metric.listLossParams())
}

// SelectFitValues returns the values that the fit step reads. It omits those of dependencies, which reach the fit's key
// through its inputs.
func (s TrialSpec) SelectFitValues() param.Values { return s.SelectValues(s.listFitParams()) }

// SelectValues returns the values of params, under their names without a section. It omits those that are not in effect.
func (s TrialSpec) SelectValues(params []param.Spec) param.Values {
	values := make(param.Values, len(params))
	for _, p := range params {
		if p.IsInEffect(s.Values[p.Name]) {
			values[stripSection(p.Name)] = s.Values[p.Name]
		}
	}
	return values
}

// hasValue is false for an optional parameter that the study does not set.
func (s TrialSpec) hasValue(p param.Spec) bool { return !p.Optional || s.Values[p.Name] != nil }

// stripSection turns "simclr.epochs" into "epochs".
func stripSection(name string) string { return name[strings.Index(name, ".")+1:] }

// IsSupervised reports whether the model, the metric or a nested method learns from labels, or from constraints between rows.
// The Model of a baseline is the step kind of its feature network.
func (s TrialSpec) IsSupervised() bool {
	for _, key := range NestedKeys {
		if nested, exists := s.GetNested(key); exists && nested.IsSupervised() {
			return true
		}
	}
	if s.Metric == mahalanobisMetric {
		return s.GetProjectionSpec().IsSupervised()
	}
	return LookupModel(s.Model).ConstraintsParam != "" || StepKinds()[s.Model].IsSupervised ||
		StepKinds()[GetMetricInputName(s.Metric)].IsSupervised
}

// Validate returns an error if the trial cannot be fitted on data of the given shape.
func (s TrialSpec) Validate(data DataShape) error {
	if err := s.validateNames(); err != nil {
		return err
	}
	// A feature model has the requirements of the metric with its name.
	if validateMetric := LookupMetric(cmp.Or(s.Metric, s.Model)).validate; validateMetric != nil {
		if err := validateMetric(s, data); err != nil {
			return err
		}
	}
	if components, ok := s.Values["components"].(int); ok && components > data.Rows {
		return fmt.Errorf("components is %d; it must be at most the number of training rows, %d", components, data.Rows)
	}
	model := LookupModel(s.Model)
	if model.maxLatent > 0 && s.Latent > model.maxLatent {
		return fmt.Errorf("latent is %d, and %s supports at most %d; lower latent, or use umap", s.Latent, s.Model, model.maxLatent)
	}
	if _, isDrawnFromLabels := s.Values[model.ConstraintsParam].(int); isDrawnFromLabels && !data.Labelled {
		return fmt.Errorf("the data has no labels to draw %s from; give it labels, or name a file, as in %[1]s: %[1]s.csv",
			model.ConstraintsParam)
	}
	if maxRank := min(data.Width, data.Rows-1); model.IsLinear && s.Latent > maxRank {
		return fmt.Errorf("latent is %d, and %d training rows of %d columns have at most %d directions; lower latent",
			s.Latent, data.Rows, data.Width, maxRank)
	}
	widths, _ := s.Values["widths"].([]int)
	if s.Values["kind"] == "conv" && (data.Channels == 0 || len(widths) > data.countDownsamplingLevels()) {
		return fmt.Errorf("kind: conv needs images, and halves them for each of its %d widths, which this data allows %d times",
			len(widths), data.countDownsamplingLevels())
	}
	return nil
}

func (s TrialSpec) validateNames() error {
	if _, isKnown := Models()[s.Model]; !isKnown {
		return fmt.Errorf("the model %q is unknown", s.Model)
	}
	if _, isKnown := Metrics()[s.Metric]; !isKnown && s.Metric != "" {
		return fmt.Errorf("the metric %q is unknown", s.Metric)
	}
	return nil
}

// ListDisplayedParams returns, for each of specs, the names of the parameters to print beside it: those that are
// AlwaysDisplayed, and those whose values differ among specs. Specs may share a slice.
func ListDisplayedParams(specs []TrialSpec) [][]string {
	firstValues := param.Values{}
	differs := map[string]bool{}
	for _, spec := range specs {
		for name, value := range spec.Values {
			firstValue, seen := firstValues[name]
			if !seen {
				firstValues[name] = value
			} else if !differs[name] && !param.AreEqual(firstValue, value) {
				differs[name] = true
			}
		}
	}
	paramsByLayout := map[string][]param.Spec{}
	layouts := make([]string, len(specs))
	for i, spec := range specs {
		layouts[i] = spec.formatLayout()
		if _, seen := paramsByLayout[layouts[i]]; seen {
			continue
		}
		paramsByLayout[layouts[i]] = spec.AllParams()
		for _, name := range spec.listUnsetDefaults() {
			differs[name] = differs[name] || firstValues[name] != nil
		}
	}
	isHidden := func(p param.Spec) bool { return !p.AlwaysDisplayed && !differs[p.Name] }
	namesByLayout := map[string][]string{}
	for layout, params := range paramsByLayout {
		namesByLayout[layout] = param.ListNames(slices.DeleteFunc(params, isHidden))
	}
	names := make([][]string, len(specs))
	for i, layout := range layouts {
		names[i] = namesByLayout[layout]
	}
	return names
}

// formatLayout returns a text that is equal for specs with the same AllParams.
func (s TrialSpec) formatLayout() string {
	parts := []string{s.Method()}
	for name, value := range s.Values {
		if strings.HasSuffix(name, ".model") || strings.HasSuffix(name, ".metric") {
			name = fmt.Sprint(name, "=", value)
		}
		parts = append(parts, name)
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// listUnsetDefaults returns the names of the parameters with OmitsDefault that s takes and has no value for, including those of
// its nested methods.
func (s TrialSpec) listUnsetDefaults() (names []string) {
	for _, p := range slices.Concat(s.MethodParams(), s.listSectionParams()) {
		if p.OmitsDefault && s.Values[p.Name] == nil {
			names = append(names, p.Name)
		}
	}
	for _, key := range NestedKeys {
		if nested, exists := s.GetNested(key); exists {
			for _, name := range nested.listUnsetDefaults() {
				names = append(names, key+"."+name)
			}
		}
	}
	return names
}

// ListAdditions returns the names of the values of s that are not part of the paper's method, with a nested method listed once.
func (s TrialSpec) ListAdditions() (names []string) {
	for _, key := range NestedKeys {
		if s.HasNested(key) {
			names = append(names, key)
		}
	}
	if s.IsCommand() { // The names of its parameters mean nothing to isosweep.
		return names
	}
	for _, p := range getTables().optionalParams {
		if p.IsInEffect(s.Values[p.Name]) && p.Name != GuideWeightParam {
			names = append(names, p.Name)
		}
	}
	return names
}
