package step

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
)

// Command is the part of a Step that describes a user's program. The step's Files hold its catalog.CommandArchive.
type Command struct {
	Argv    []string `json:"argv"`
	Version string   `json:"version,omitempty"`
	// Params is a JSON object with the declared parameters. It is kept as text, in which a decimal such as 1.0 stays one.
	Params json.RawMessage `json:"params"`
	// Budget names the parameter in whose units the step's pause and its checkpoints are counted, or is "".
	Budget string `json:"budget,omitempty"`
	// IsSupervised is set if the program gets the labels.
	IsSupervised bool `json:"supervised,omitempty"`
}

// NewCommand returns the Command that runs definition. Each of its parameters has the value in values, or else its default.
func NewCommand(definition catalog.Command, values param.Values) *Command {
	params := map[string]any{}
	for name, defaultValue := range definition.Params {
		params[name] = values.GetOrDefault(param.Spec{Name: name, Default: defaultValue})
	}
	for _, name := range definition.FloatParams {
		params[name] = formatAsDecimals(params[name])
	}
	return &Command{
		Argv: definition.Argv, Version: definition.Version, Params: mustMarshal(params),
		Budget: definition.Budget, IsSupervised: definition.IsSupervised,
	}
}

// formatAsDecimals returns a number, or a list of numbers, with a decimal point or an exponent in each.
func formatAsDecimals(value any) any {
	if items, isList := value.([]any); isList {
		decimals := make([]any, len(items))
		for i, item := range items {
			decimals[i] = formatAsDecimals(item)
		}
		return decimals
	}
	number, _ := param.ToFloat(value)
	text := strconv.FormatFloat(number, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return json.Number(text)
}

// CheckpointsPerBudgetUnit scales the step numbers of a command's checkpoints. isosweep cannot read a checkpoint's
// progress, and knows only that it is not past the budget of its run. A run with the budget b therefore numbers its checkpoints
// upwards from (b-1) times this constant, and its final one b times it. A run with a smaller budget takes none of them.
const CheckpointsPerBudgetUnit = 1_000_000

// GetCheckpointTarget returns the step number of the final checkpoint of the job's FirstStep.
func (j Job) GetCheckpointTarget() int {
	if j.IsCommand() {
		return j.Cost.Steps * CheckpointsPerBudgetUnit
	}
	return j.Cost.Steps
}

// IsCommand reports whether the job's FirstStep runs a user's program.
func (j Job) IsCommand() bool { return len(j.Steps) > 0 && j.FirstStep().Command != nil }

// Commands holds the commands that a study defines, by name.
type Commands struct {
	Models map[string]catalog.Command `json:"models,omitempty"`
	Scores map[string]catalog.Command `json:"scores,omitempty"`
}

// Digest identifies all the commands by their contents. It is "" if there are none.
func (c Commands) Digest() string {
	if len(c.Models)+len(c.Scores) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(mustMarshal(c)))
}

// DefinesProgram reports whether one of the commands has the arguments and the files of s, a step with a Command.
func (c Commands) DefinesProgram(s Step) bool {
	definitions := slices.AppendSeq(slices.Collect(maps.Values(c.Models)), maps.Values(c.Scores))
	return slices.ContainsFunc(definitions, func(definition catalog.Command) bool {
		return slices.Equal(definition.Argv, s.Command.Argv) && definition.Archive == s.Files[catalog.CommandArchive]
	})
}

// IsSupervised reports whether the model of spec, its metric or a nested method learns from labels or constraints.
func (p *Plan) IsSupervised(spec catalog.TrialSpec) bool {
	for _, key := range catalog.NestedKeys {
		if nested, exists := spec.GetNested(key); exists && p.IsSupervised(nested) {
			return true
		}
	}
	return spec.IsSupervised() || p.Commands.Models[spec.Model].IsSupervised
}
