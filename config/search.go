package config

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// The strategies of a search.
const (
	Grid    = "grid"
	Random  = "random"
	Halving = "halving"
	TPE     = "tpe"
)

// maxRounds bounds the number of rounds of a TPE search, each of which stores a plan.
const maxRounds = 100

// Search selects the points of a study's grids that run, and their training budget. Fields that Strategy does not use are 0.
type Search struct {
	Strategy string `json:"strategy"`
	// Trials is the number of points that are sampled for each method and latent size, or 0 for the whole grid.
	Trials int `json:"trials,omitempty"`
	Seed   int `json:"seed,omitempty"`
	// Batch is the number of points that TPE chooses at once.
	Batch int `json:"batch,omitempty"`
	// Successive halving keeps 1/Factor of the candidates at each of up to Rungs evaluations.
	Factor int `json:"factor,omitempty"`
	Rungs  int `json:"rungs,omitempty"`
}

// IsAdaptive reports whether the search depends on scores, and so runs in rounds.
func (s Search) IsAdaptive() bool { return s.Strategy == Halving || s.Strategy == TPE }

func newStrategyParam() param.Spec {
	return param.Spec{Name: "strategy", Default: Grid, Domain: param.OneOf(Grid, Random, Halving, TPE)}
}

func (r *reader) readSearch(root yamlfile.Section) Search {
	node := root.Values["search"]
	// "search: halving" is short for {strategy: halving}.
	section := yamlfile.Section{Name: "search", Values: map[string]*yaml.Node{"strategy": node}}
	if node == nil || node.Kind != yaml.ScalarNode {
		section = r.ReadSection("search", node)
	}
	search := Search{Strategy: r.readValue(section, newStrategyParam()).(string)}
	allowedKeys := []string{"strategy"}
	// readKey allows and reads p if the strategy is one of strategies.
	readKey := func(p param.Spec, strategies ...string) int {
		if !slices.Contains(strategies, search.Strategy) {
			return 0
		}
		allowedKeys = append(allowedKeys, p.Name)
		return r.readValue(section, p).(int)
	}
	trialsParam := param.Spec{Name: "trials", Default: 20, Domain: param.IntRange(1, MaxTrials)}
	if search.Strategy == Halving {
		trialsParam.Default = 0 // Halving starts with the whole grid.
	}
	search.Trials = readKey(trialsParam, Random, Halving, TPE)
	search.Seed = readKey(newSeedParam("seed"), Random, Halving, TPE)
	search.Batch = readKey(param.Spec{Name: "batch", Default: 4, Domain: param.IntRange(1, 1000)}, TPE)
	search.Factor = readKey(param.Spec{Name: "factor", Default: 3, Domain: param.IntRange(2, 10)}, Halving)
	search.Rungs = readKey(param.Spec{Name: "rungs", Default: 3, Domain: param.IntRange(1, 10)}, Halving)
	section.Name = "a search of strategy " + search.Strategy
	r.CheckKeys(section, allowedKeys...)
	if search.Strategy == TPE && search.Trials > maxRounds*search.Batch {
		r.Fail(node, "trials is %d, and batches of %d would take over %d rounds, which is the limit; raise batch",
			search.Trials, search.Batch, maxRounds)
	}
	return search
}

// parseRange returns the Range at n, such as {log: [1e-4, 1]}, or the default of p after an error.
func (r *reader) parseRange(p param.Spec, n *yaml.Node) any {
	s := r.ReadSection("the range of "+p.Name, n)
	r.CheckKeys(s, "log", "linear")
	bounds := cmp.Or(s.Values["log"], s.Values["linear"])
	if len(s.Values) != 1 || bounds == nil || bounds.Kind != yaml.SequenceNode || len(bounds.Content) != 2 {
		r.Fail(n, "%s must be {log: [low, high]} or {linear: [low, high]}", s.Name)
		return p.Default
	}
	low := r.parseValue(p, param.ResolveAlias(bounds.Content[0]))
	high := r.parseValue(p, param.ResolveAlias(bounds.Content[1]))
	result := Range{Log: s.Values["log"] != nil}
	_, result.Integer = low.(int)
	var lowIsNumber, highIsNumber bool
	result.Low, lowIsNumber = param.ToFloat(low)
	result.High, highIsNumber = param.ToFloat(high)
	switch {
	case !lowIsNumber || !highIsNumber:
		r.Fail(n, "%s takes no range, since its values are not numbers; list them", p.Name)
	case result.Low >= result.High:
		r.Fail(n, "%s goes from %v to %v; the first must be less than the second", s.Name, low, high)
	case result.Log && result.Low <= 0:
		r.Fail(n, "%s starts at %v, and one on a log scale must start above 0; use linear, or a small number", s.Name, low)
	case r.search.Trials == 0:
		suggestedStrategies := map[string]string{Grid: Random, Halving: Halving}
		r.Fail(n, "%s is a range, which needs a search that draws points, as in search: {strategy: %s, trials: 20}",
			p.Name, suggestedStrategies[r.search.Strategy])
	default:
		return result
	}
	return p.Default
}
