package catalog

import (
	"maps"
	"slices"
	"sync"
)

// Score describes a number that the score step computes on each held-out split.
type Score struct {
	// IsMinimized is set if a lower value is better.
	IsMinimized bool
	// NeedsLabels is set if only a dataset with labels gives the score.
	NeedsLabels bool
	// NeedsDecoder is set if only a model with a decoder has the score. It is measured in the space that the decoder maps to,
	// which for a method with an input is that of the input's embeddings.
	NeedsDecoder bool
	// Metrics, if not nil, lists the only metrics under which a trial has the score.
	Metrics []string
}

var getScores = sync.OnceValue(func() map[string]Score {
	conformalMetrics := []string{"height", "invden"}
	featureMetrics := slices.DeleteFunc(slices.Sorted(maps.Keys(Metrics())), func(name string) bool {
		return name == "identity" || slices.Contains(conformalMetrics, name)
	})
	return map[string]Score{
		"acc1":                 {NeedsLabels: true},
		"acc5":                 {NeedsLabels: true},
		"acc10":                {NeedsLabels: true},
		"acc20":                {NeedsLabels: true},
		"trustworthiness":      {},
		"continuity":           {},
		"geodesic_correlation": {},
		"mse":                  {IsMinimized: true, NeedsDecoder: true},
		"distortion":           {IsMinimized: true, NeedsDecoder: true},
		"identity_distortion":  {IsMinimized: true, NeedsDecoder: true},
		"effective_share":      {NeedsDecoder: true, Metrics: conformalMetrics},
		"rank":                 {NeedsDecoder: true, Metrics: featureMetrics},
		"identity_rank":        {NeedsDecoder: true, Metrics: featureMetrics},
		"least_eigenvalue":     {NeedsDecoder: true, Metrics: featureMetrics},
	}
})

// ListScoreNames returns the names of the built-in scores, sorted.
func ListScoreNames() []string { return slices.Sorted(maps.Keys(getScores())) }

// LookupScore returns the description of a built-in score, or the zero Score.
func LookupScore(name string) Score { return getScores()[name] }

// IsBuiltinScore reports whether the score step computes a score of this name for some trials.
func IsBuiltinScore(name string) bool {
	_, exists := getScores()[name]
	return exists
}

// AppliesTo reports whether the built-in model and the metric of spec give the score. It ignores NeedsLabels.
func (s Score) AppliesTo(spec TrialSpec) bool {
	model := LookupModel(spec.Model)
	hasDecoder := model.IsNetwork || model.IsLinear
	return (hasDecoder || !s.NeedsDecoder) && (s.Metrics == nil || slices.Contains(s.Metrics, spec.Metric))
}
