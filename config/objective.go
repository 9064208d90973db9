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

// The directions of an objective.
const (
	Maximize = "maximize"
	Minimize = "minimize"
)

// Objective says which candidates are best, in selection and in searches.
type Objective struct {
	// Score and Direction are "" if the study leaves the score to its dataset; see WithDefaultScore.
	Score     string `json:"score,omitempty"`
	Direction string `json:"direction,omitempty"`
	// Constraints maps the name of a score to the bounds on its mean over seeds.
	Constraints map[string]Bounds `json:"constraints,omitempty"`
}

// Bounds is a closed interval. One of its ends may be nil.
type Bounds struct {
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// WithDefaultScore returns o with the built-in score called name, in its natural direction, unless o has a score.
func (o Objective) WithDefaultScore(name string) Objective {
	if o.Score == "" {
		o.Score = name
		o.Direction = GetNaturalDirection(name)
	}
	return o
}

// ListConstrainedScores returns the keys of Constraints, sorted.
func (o Objective) ListConstrainedScores() []string { return slices.Sorted(maps.Keys(o.Constraints)) }

// ListScores returns Score, if set, and then the other constrained scores.
func (o Objective) ListScores() []string {
	names := slices.DeleteFunc(o.ListConstrainedScores(), func(name string) bool { return name == o.Score })
	if o.Score == "" {
		return names
	}
	return slices.Insert(names, 0, o.Score)
}

// GetNaturalDirection returns the direction in which a built-in score improves, or "" for any other name.
func GetNaturalDirection(score string) string {
	switch {
	case !catalog.IsBuiltinScore(score):
		return ""
	case catalog.LookupScore(score).IsMinimized:
		return Minimize
	}
	return Maximize
}

func newDirectionParam() param.Spec {
	return param.Spec{Name: "direction", Default: "", Domain: param.OneOf(Maximize, Minimize)}
}

// readObjective returns the zero Objective if the study has none.
func (r *reader) readObjective(root yamlfile.Section) Objective {
	node := root.Values["objective"]
	// "objective: mse" is short for {score: mse}.
	section := yamlfile.Section{Name: "objective", Values: map[string]*yaml.Node{"score": node}}
	if node == nil || node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		section = r.ReadSection("objective", node)
		r.CheckKeys(section, "score", "direction", "constraints")
	}
	hasCommands := root.Values["models"] != nil || root.Values["scores"] != nil
	objective := Objective{
		Direction:   r.readValue(section, newDirectionParam()).(string),
		Constraints: r.readConstraints(section.Values["constraints"], hasCommands),
	}
	if objective.Direction != "" {
		r.RequireKey(section, "score", "objective: {score: distortion, direction: minimize}")
	}
	scoreNode := section.Values["score"]
	if scoreNode == nil {
		return objective
	}
	objective.Score = scoreNode.Value
	r.checkScoreName("the objective's score", scoreNode, hasCommands)
	if objective.Direction == "" {
		objective.Direction = GetNaturalDirection(objective.Score)
	}
	if objective.Direction == "" {
		r.Fail(scoreNode, "the score %s is not built in, so the objective needs its direction: write "+
			"objective: {score: %[1]s, direction: minimize} if lower is better, or direction: maximize.%s",
			objective.Score, suggestScore(objective.Score))
	}
	return objective
}

// checkScoreName fails unless n names a built-in score or, if hasCommands is set, a score that a command could write.
// subject describes n in the message.
func (r *reader) checkScoreName(subject string, n *yaml.Node, hasCommands bool) {
	switch {
	case catalog.IsBuiltinScore(n.Value):
	case !hasCommands:
		r.Fail(n, "%s is %s; it must be one of %s, or a score that a command under models or scores writes.%s",
			subject, yamlfile.Describe(n), strings.Join(catalog.ListScoreNames(), ", "), suggestScore(n.Value))
	case !catalog.ScoreNamePattern.MatchString(n.Value):
		r.Fail(n, "%s is %s; it must be up to 64 letters, digits, _ and -, starting with a letter", subject, yamlfile.Describe(n))
	}
}

// suggestScore proposes the built-in score that name misspells, or that the results table abbreviates as name.
func suggestScore(name string) string {
	abbreviations := map[string]string{"trust": "trustworthiness", "cont": "continuity", "geo": "geodesic_correlation"}
	if score, isAbbreviation := abbreviations[name]; isAbbreviation {
		name = score
	}
	return param.Suggest(name, catalog.ListScoreNames())
}

// readConstraints returns nil if n has no entries.
func (r *reader) readConstraints(n *yaml.Node, hasCommands bool) map[string]Bounds {
	section := r.ReadSection("constraints", n)
	if len(section.Values) == 0 {
		return nil
	}
	constraints := map[string]Bounds{}
	for _, name := range slices.Sorted(maps.Keys(section.Values)) {
		boundsNode := section.Values[name]
		r.checkScoreName("a constraint's score", &yaml.Node{Kind: yaml.ScalarNode, Value: name, Line: boundsNode.Line}, hasCommands)
		constraints[name] = r.readBounds(name, boundsNode)
	}
	return constraints
}

func (r *reader) readBounds(score string, n *yaml.Node) Bounds {
	if n.Kind != yaml.MappingNode || len(n.Content) == 0 {
		r.Fail(n, "the constraint on %s must have min, max or both, as in %[1]s: {max: 0.3}", score)
	}
	section := r.ReadSection("the constraint on "+score, n)
	r.CheckKeys(section, "min", "max")
	readBound := func(key string) *float64 {
		if section.Values[key] == nil {
			return nil
		}
		anyNumber := param.Float("a number", func(float64) bool { return true })
		return new(r.readValue(section, param.Spec{Name: key, Default: 0.0, Domain: anyNumber}).(float64))
	}
	bounds := Bounds{Min: readBound("min"), Max: readBound("max")}
	if bounds.Min != nil && bounds.Max != nil && *bounds.Min > *bounds.Max {
		r.Fail(n, "%s has min %v and max %v, which no trial can satisfy; min must not exceed max", section.Name, *bounds.Min, *bounds.Max)
	}
	return bounds
}

func buildObjectiveSchema() param.Schema {
	anyName := param.Schema{"type": "string", "pattern": catalog.ScoreNamePattern.String()}
	score := param.AnyOf(param.Schema{"enum": catalog.ListScoreNames()}, anyName) // The enum lets editors complete the built-in names.
	score["description"] = "a built-in score, or one that a command writes"
	bounds := newObjectSchema(param.Schema{"min": param.Schema{"type": "number"}, "max": param.Schema{"type": "number"}})
	bounds["minProperties"] = 1
	return param.AnyOf(score, newObjectSchema(param.Schema{
		"score":       score,
		"direction":   newScalarSchema(newDirectionParam()),
		"constraints": param.Schema{"type": "object", "propertyNames": score, "additionalProperties": bounds},
	}))
}
