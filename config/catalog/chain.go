package catalog

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/isosweep/isosweep/config/param"
)

// The study keys whose value is a nested method. Each is also the name of the step input that provides the nested method's
// embeddings.
//
// A TrialSpec holds a nested method in its Values, under names with the key as a prefix: "guide.model", "guide.neighbors",
// "guide.input.model" and so on. Searches therefore treat nested parameters like any others.
const (
	// InputKey names the method on whose embeddings a trial is fitted, instead of on the dataset's rows.
	InputKey = "input"
	// GuideKey names the method whose embeddings an autoencoder's are pulled towards.
	GuideKey = "guide"
)

// NestedKeys lists the study keys whose value is a nested method.
var NestedKeys = [...]string{InputKey, GuideKey}

// GetFitInputName returns the name of the step input that is the fit of the method under key. A step needs it to learn that
// the method diverged, since a diverged fit has no score step.
func GetFitInputName(key string) string { return key + "." + FitKind }

// The optional parameters of autoencoders.
const (
	// GuideWeightParam weights the loss term of GuideKey.
	GuideWeightParam = "guide_weight"
	// InitParam refers to a stored autoencoder from whose weights training starts. It also names the step input that has them.
	InitParam = "init"
)

const defaultGuideWeight = 0.3

// InputLatentParam describes the key latent of a method under InputKey. dataDefaults comes from GetDataDefaults.
func InputLatentParam(dataDefaults param.Values) param.Spec {
	latent := LatentParam()
	latent.Default = dataDefaults[projectionLatent]
	return latent
}

// GetNested returns the method under key, which is InputKey or GuideKey. Its Seed is 0.
func (s TrialSpec) GetNested(key string) (nested TrialSpec, exists bool) {
	nested.Model, exists = s.Values[key+".model"].(string)
	if !exists {
		return nested, false
	}
	nested.Values = param.Values{}
	for name, value := range s.Values {
		if nestedName, isNested := strings.CutPrefix(name, key+"."); isNested {
			nested.Values[nestedName] = value
		}
	}
	if !nested.IsCommand() { // A command may have its own parameter with this name.
		nested.Metric, _ = nested.Values["metric"].(string)
		delete(nested.Values, "metric")
	}
	nested.Latent = s.Latent // A guide has no latent of its own.
	if key == InputKey {
		latent, _ := param.ToFloat(nested.Values["latent"])
		nested.Latent = int(latent)
	}
	delete(nested.Values, "model")
	delete(nested.Values, "latent")
	return nested, true
}

// HasNested reports whether s has a method under key.
func (s TrialSpec) HasNested(key string) bool { return s.Values[key+".model"] != nil }

// CopyNested gives s the method that source has under key, if any.
func (s TrialSpec) CopyNested(source TrialSpec, key string) {
	for name, value := range source.Values {
		if strings.HasPrefix(name, key+".") {
			s.Values[name] = value
		}
	}
}

// listNestedParams returns the parameters of the nested methods, with their prefixes.
func (s TrialSpec) listNestedParams() (params []param.Spec) {
	for _, key := range NestedKeys {
		nested, exists := s.GetNested(key)
		if !exists {
			continue
		}
		params = append(params, param.Spec{Name: key + ".model", AlwaysDisplayed: true})
		if nested.Metric != "" {
			params = append(params, param.Spec{Name: key + ".metric", AlwaysDisplayed: true})
		}
		if s.Values[key+".latent"] != nil {
			params = append(params, param.Spec{Name: key + ".latent", Default: 0, AlwaysDisplayed: true})
		}
		for _, p := range nested.AllParams() {
			p.AlwaysDisplayed = p.AlwaysDisplayed && strings.HasSuffix(p.Name, ".model")
			p.Name = key + "." + p.Name
			params = append(params, p)
		}
	}
	return params
}

// normalizeNested applies NormalizeValues to the nested methods of spec.
func normalizeNested(spec *TrialSpec, dataDefaults param.Values) {
	for _, key := range NestedKeys {
		nested, exists := spec.GetNested(key)
		if !exists {
			continue
		}
		for name := range nested.Values {
			delete(spec.Values, key+"."+name)
		}
		NormalizeValues(&nested, dataDefaults)
		for name, value := range nested.Values {
			spec.Values[key+"."+name] = value
		}
	}
	if spec.HasNested(GuideKey) && spec.Values[GuideWeightParam] == nil {
		spec.Values[GuideWeightParam] = defaultGuideWeight
	}
}

// GetInputDefaults adapts dataDefaults, from GetDataDefaults, to a method that has an input. Its rows are not images.
func GetInputDefaults(dataDefaults param.Values) param.Values {
	defaults := maps.Clone(dataDefaults)
	delete(defaults, "kind")
	delete(defaults, BackboneParam)
	defaults["simclr.swap"] = tableSwapProbability
	defaults["simclr.temperature"] = tableTemperature
	return defaults
}

// CapDefaultLatent returns defaults with the default latent size of projections and of nested inputs limited to inputLatent.
func CapDefaultLatent(defaults param.Values, inputLatent int) param.Values {
	capped := maps.Clone(defaults)
	capped[projectionLatent] = min(defaults[projectionLatent].(int), inputLatent)
	return capped
}

// GetInputShape returns the shape of the rows of a method whose input has embeddings of the given width.
func (s DataShape) GetInputShape(width int) DataShape {
	return DataShape{Rows: s.Rows, Width: width, Labelled: s.Labelled}
}

// ValidateChain returns an error if a nested method cannot feed the method that contains it, whatever the dataset is.
func (s TrialSpec) ValidateChain() error {
	if guide, hasGuide := s.GetNested(GuideKey); hasGuide {
		if guide.Model == RawModel || LookupModel(guide.Model).IsFeatureNetwork {
			return fmt.Errorf("%s cannot be a guide, since its embedding does not have the trial's latent size; "+
				"use it as the guide's input, as in guide: {model: umap, input: {model: %[1]s}}", guide.Model)
		}
		if err := guide.ValidateChain(); err != nil {
			return fmt.Errorf("guide: %w", err)
		}
	} else if s.Values[GuideWeightParam] != nil && !s.IsCommand() {
		return errors.New("guide_weight needs a guide, as in guide: {model: umap}")
	}
	input, hasInput := s.GetNested(InputKey)
	if !hasInput {
		return nil
	}
	if s.Model == RawModel || input.Model == RawModel {
		return errors.New("raw leaves rows unchanged, so it neither takes an input nor is one; leave it out")
	}
	if err := input.ValidateChain(); err != nil {
		return fmt.Errorf("input: %w", err)
	}
	if s.IsCommand() {
		return nil
	}
	if datasetName, _ := s.Values["classifier.dataset"].(string); datasetName != "" {
		return errors.New("a classifier of another dataset cannot take the embedding of input; leave its dataset out")
	}
	if s.Values[InitParam] != nil || s.Values[EncoderParam] != nil {
		return errors.New("the network of init or encoder takes a dataset's rows, so it cannot take the embedding of input; " +
			"leave one of them out")
	}
	if LookupModel(s.Model).IsLinear && s.Latent > input.Latent && !LookupModel(input.Model).IsFeatureNetwork {
		return fmt.Errorf("latent is %d, and %s cannot have more dimensions than its input, which has %d", s.Latent, s.Model, input.Latent)
	}
	// The planner validates again with the real shape. This one rejects nothing that depends on the dataset.
	const unlimited = math.MaxInt32
	shape := DataShape{Rows: unlimited, Width: input.Latent, Labelled: true}
	if LookupModel(input.Model).IsFeatureNetwork {
		shape.Width = unlimited
	}
	if err := s.Validate(shape); err != nil {
		return fmt.Errorf("%s cannot take the embedding of %s as its input: %w", s.Method(), input.Model, err)
	}
	return nil
}
