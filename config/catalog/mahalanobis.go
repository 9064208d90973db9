package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/param"
)

// ProjectionInput names the input of the mahalanobis metric, which is the fit step of a linear model.
const ProjectionInput = "projection"

const (
	mahalanobisMetric = "mahalanobis"
	// projectionPrefix starts the names of the keys in a study's mahalanobis section.
	projectionPrefix = mahalanobisMetric + "."
	projectionModel  = projectionPrefix + "model"
	projectionLatent = projectionPrefix + "latent"
)

// newMahalanobisMetric describes the constant metric PᵀP of a linear projection P. Its section takes the keys of every
// linear entry of models.
func newMahalanobisMetric(models map[string]Model) Metric {
	linearModels := maps.Clone(models)
	maps.DeleteFunc(linearModels, func(_ string, model Model) bool { return !model.IsLinear })
	paramsByName := map[string]param.Spec{}
	for _, model := range linearModels {
		for _, p := range model.AllParams() {
			paramsByName[p.Name] = param.Spec{
				Name: projectionPrefix + p.Name, Default: p.Default, Domain: p.Domain, Optional: p.Optional, OmitsDefault: p.OmitsDefault,
			}
		}
	}
	params := []param.Spec{
		{Name: projectionModel, Default: "pca", Domain: newNameDomain(linearModels), AlwaysDisplayed: true},
		{Name: projectionLatent, Default: 32, Domain: LatentParam().Domain},
	}
	for _, name := range slices.Sorted(maps.Keys(paramsByName)) {
		params = append(params, paramsByName[name])
	}
	return Metric{
		Version:    1,
		Dependency: Dependency{Kind: ProjectionInput, Params: params},
		validate:   validateProjectionRank,
		estimatePass: func(values param.Values, data DataShape) passCost {
			return estimateMLPPass(data.Width, max(64, values[projectionLatent].(int)))
		},
	}
}

// validateProjectionRank accepts any RCA or ITML projection. Its rank can exceed its latent size, and is known only after its fit.
func validateProjectionRank(spec TrialSpec, _ DataShape) error {
	projection := spec.GetProjectionSpec()
	if projection.Latent < spec.Latent && !projection.IsSupervised() {
		return fmt.Errorf("its projection has rank %d, and a metric for latent %d needs at least that; raise latent under mahalanobis",
			projection.Latent, spec.Latent)
	}
	return nil
}

// GetProjectionSpec returns the linear method that defines the metric of s, which must be mahalanobis.
func (s TrialSpec) GetProjectionSpec() TrialSpec {
	projection := TrialSpec{Model: s.Values[projectionModel].(string), Values: param.Values{}}
	projection.Latent, _ = s.Values[projectionLatent].(int)
	for _, p := range LookupModel(projection.Model).AllParams() {
		if value := s.Values[projectionPrefix+p.Name]; value != nil {
			projection.Values[p.Name] = value
		}
	}
	projection.CopyNested(s, InputKey)
	return projection
}

// resetUnusedProjectionValues restores the defaults of the mahalanobis keys that the chosen linear model does not take.
func resetUnusedProjectionValues(spec *TrialSpec) {
	usedValues := spec.GetProjectionSpec().Values
	for _, p := range LookupMetric(mahalanobisMetric).Dependency.Params {
		isUsed := p.Name == projectionModel || p.Name == projectionLatent || usedValues[strings.TrimPrefix(p.Name, projectionPrefix)] != nil
		if !isUsed && p.Optional {
			delete(spec.Values, p.Name)
		} else if !isUsed {
			spec.Values[p.Name] = p.Default
		}
	}
}
