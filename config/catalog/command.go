package catalog

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/isosweep/isosweep/config/param"
)

// CommandModel is the parameter "model" of the fit and the score step of every model that a study defines by a command. The
// study's name for the model is in no key.
const CommandModel = "command"

// commandVersion is the version of the contract between isosweep and a command.
const commandVersion = 1

// CommandArchive names the only entry of a command step's Files: a tar archive of the command's files.
const CommandArchive = "files"

// CommandScoreParam is the parameter of a CommandScoreKind step that names the score which the command must write.
const CommandScoreParam = "score"

// The names in a command's working directory that belong to its contract with isosweep.
const (
	CommandParamsFile      = "params.json"
	CommandCheckpointFile  = "checkpoint"
	CommandProgressFile    = "progress.jsonl"
	CommandInputDirectory  = "inputs"
	CommandOutputDirectory = "outputs"
)

// CommandOutputPrefix starts the blob name of each further file that a command writes to CommandOutputDirectory.
const CommandOutputPrefix = CommandOutputDirectory + "/"

// CommandCurveMatrix is the matrix in a command's CurveBlob. It has a row with the step and the loss for each progress report.
const CommandCurveMatrix = "progress"

// MaxCommandLatent is the largest latent size of a command. It is above LatentParam's, since a command may only preprocess rows.
const MaxCommandLatent = 100_000

// MaxCommandBudget is the largest value of a command's budget parameter.
const MaxCommandBudget = 1_000_000_000

// ScoreNamePattern matches the name of a score that a command reports.
var ScoreNamePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// MaxLabels is the number of labels that a worker can offer. It polls a task queue for each subset of them.
const MaxLabels = 4

// LabelPattern matches a label of a worker.
var LabelPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,31}$`)

// LabelHelp describes LabelPattern.
const LabelHelp = "up to 32 lowercase letters, digits and . _ -"

// Command is an entry of a study's section models or scores. Its JSON is part of a stored plan.
type Command struct {
	Argv []string `json:"argv"`
	// Archive is the digest of the CommandArchive, or "" if the command has no files. The planner sets it.
	Archive string `json:"archive,omitempty"`
	// Version is the user's own marker for a change outside Argv and Archive, such as a new library.
	Version string `json:"version,omitempty"`
	// Params holds the defaults of the parameters. FloatParams names those whose numbers are decimals, which JSON does not record.
	Params      param.Values `json:"params,omitempty"`
	FloatParams []string     `json:"float_params,omitempty"`
	// Budget names the integer parameter that successive halving divides, or is "".
	Budget string `json:"budget,omitempty"`
	// IsSupervised is set if the command gets the labels.
	IsSupervised bool `json:"supervised,omitempty"`
	// Labels holds, sorted, the labels that a worker must offer. Neither it nor TimeoutSeconds, which is 0 for none, is in a key.
	Labels         []string `json:"requires,omitempty"`
	TimeoutSeconds float64  `json:"timeout,omitempty"`
}

// IsCommand reports whether the model is not built in, so that the study must define it by a command.
func (s TrialSpec) IsCommand() bool {
	_, isBuiltin := Models()[s.Model]
	return !isBuiltin && s.Model != ""
}

// listCommandParams returns a parameter for each value of a command's spec, except those of its nested method.
//
// A number has the default 0, an int, if it has no fraction. RestoreTypes thus gives each number one Go type, whether it
// was read from a study or from a stored plan. Command.FloatParams has the type that the command gets.
func (s TrialSpec) listCommandParams() (params []param.Spec) {
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		if strings.Contains(name, ".") {
			continue
		}
		p := param.Spec{Name: name}
		number, isNumber := param.ToFloat(s.Values[name])
		if isNumber && number == math.Trunc(number) && math.Abs(number) <= param.MaxExactInteger {
			p.Default = 0
		}
		params = append(params, p)
	}
	return params
}
