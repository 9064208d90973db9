package config

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/internal/yamlfile"
	"github.com/isosweep/isosweep/config/param"
)

// The top-level keys whose entries are commands.
const modelsKey, scoresKey = "models", "scores"

// These limits keep a step, which is part of Temporal's payloads, small.
const maxCommandScores, maxCommandParams, maxArgvBytes = 16, 100, 8192

// Command is a model or a score that the study defines by a command.
type Command struct {
	catalog.Command
	// Paths maps each name in the command's working directory to the absolute path of the file or directory that is copied there.
	Paths map[string]string

	// params describes the entries of Params.
	params []param.Spec
}

// readCommands returns the entries of the top-level section under key, which is modelsKey or scoresKey, or nil.
func (r *reader) readCommands(root yamlfile.Section, key string) map[string]Command {
	section := r.ReadSection(key, root.Values[key])
	if key == scoresKey && len(section.Values) > maxCommandScores {
		r.Fail(section.Node, "scores has %d entries, and the limit is %d; one command can write several scores",
			len(section.Values), maxCommandScores)
	}
	if len(section.Values) == 0 {
		return nil
	}
	commands := map[string]Command{}
	for _, name := range slices.Sorted(maps.Keys(section.Values)) {
		node := section.Values[name]
		_, isBuiltinModel := catalog.Models()[strings.ToLower(name)]
		switch {
		case !catalog.ScoreNamePattern.MatchString(name):
			r.Fail(node, "%s has the name %.80q; it must be up to 64 ASCII letters, digits, _ and -, starting with a letter", key, name)
		case key == modelsKey && isBuiltinModel, key == scoresKey && catalog.IsBuiltinScore(name):
			r.Fail(node, "%s has the name %q, which is built in; choose another, such as my_%[2]s", key, name)
		}
		commands[name] = r.readCommand(r.ReadSection(strings.TrimSuffix(key, "s")+" "+name, node), key == modelsKey)
	}
	return commands
}

func listCommandKeys(isModel bool) []string {
	keys := []string{"command", "files", "params", "version", "requires", "timeout"}
	if isModel {
		return append(keys, "budget", "supervised")
	}
	return keys
}

func (r *reader) readCommand(section yamlfile.Section, isModel bool) (command Command) {
	r.CheckKeys(section, listCommandKeys(isModel)...)
	r.RequireKey(section, "command", "command: [python, train.py]")
	readString := func(name string, domain param.Domain) string {
		return r.readValue(section, param.Spec{Name: name, Default: "", Domain: domain}).(string)
	}
	readList := func(name string, domain param.Domain) []string {
		return r.readValue(section, param.Spec{Name: name, Default: []string(nil), Domain: domain}).([]string)
	}
	isAnyString := func(string) bool { return true }
	command.Argv = readList("command", newArgvDomain())
	command.Paths = r.resolveCommandPaths(readList("files", param.StringList("a path, or a list of paths")), section.Values["files"])
	command.Version = readString("version", param.String("a string or a number", isAnyString))
	command.Labels = slices.Compact(slices.Sorted(slices.Values(readList("requires", newLabelsDomain()))))
	command.TimeoutSeconds = r.readValue(section, param.Spec{Name: "timeout", Default: 0.0, Domain: newTimeoutDomain()}).(float64)
	command.IsSupervised = true // A score always gets the labels.
	r.readCommandParams(r.ReadSection("params", section.Values["params"]), &command)
	if isModel {
		command.IsSupervised = readString("supervised", param.Bool()) == "true"
		command.Budget = readString("budget", param.String("the name of a parameter", isAnyString))
		r.restrictBudgetParam(&command, section.Values["budget"])
	}
	r.checkArgvFiles(command, section.Values["command"])
	return command
}

func newArgvDomain() param.Domain {
	argument := param.String("", func(text string) bool { return !strings.ContainsRune(text, 0) })
	return param.Domain{
		Allowed: "a list of a program and its arguments, of up to 8192 bytes, such as [python, train.py]; no shell splits or expands it",
		Schema:  param.Schema{"type": "array", "items": argument.Schema, "minItems": 1},
		Parse: func(n *yaml.Node) (any, bool) {
			argv, ok := param.ParseItems[string](argument, n.Content)
			return argv, ok && n.Kind == yaml.SequenceNode && len(argv) > 0 && argv[0] != "" && len(strings.Join(argv, " ")) <= maxArgvBytes
		},
	}
}

func newLabelsDomain() param.Domain {
	domain := param.StringList("a list of up to 4 labels of workers, each of " + catalog.LabelHelp)
	parseList := domain.Parse
	domain.Parse = func(n *yaml.Node) (any, bool) {
		labels, ok := parseList(n)
		isInvalid := func(label string) bool { return !catalog.LabelPattern.MatchString(label) }
		return labels, ok && len(labels.([]string)) <= catalog.MaxLabels && !slices.ContainsFunc(labels.([]string), isInvalid)
	}
	return domain
}

// newTimeoutDomain parses a duration as a number of seconds.
func newTimeoutDomain() param.Domain {
	const allowed = "a positive duration with its unit, such as 90s or 2h"
	return param.Domain{Allowed: allowed, Schema: param.Schema{"type": "string"}, Parse: func(n *yaml.Node) (any, bool) {
		duration, err := time.ParseDuration(strings.ReplaceAll(n.Value, " ", ""))
		return duration.Seconds(), err == nil && duration > 0
	}}
}

// resolveCommandPaths returns the Paths of a command whose key files, at node, lists entries. An entry inside the study's
// directory keeps its relative path in the working directory, and any other entry keeps its last element.
func (r *reader) resolveCommandPaths(entries []string, node *yaml.Node) map[string]string {
	reservedNames := []string{
		catalog.CommandParamsFile, catalog.CommandCheckpointFile, catalog.CommandProgressFile,
		catalog.CommandInputDirectory, catalog.CommandOutputDirectory,
	}
	paths := map[string]string{}
	for _, entry := range entries {
		path := filepath.Clean(yamlfile.ResolvePath(r.directory, entry))
		name, err := filepath.Rel(r.directory, path)
		if err != nil || !filepath.IsLocal(name) {
			name = filepath.Base(path)
		}
		topName, _, _ := strings.Cut(name, "/")
		switch {
		case name == ".":
			r.Fail(node, "files has the study's whole directory, which also gets the results, so every run would retrain; "+
				"list the command's files, or move them to a subdirectory")
		case slices.Contains(reservedNames, topName):
			r.Fail(node, "files has %q, and isosweep itself uses the name %s in the command's working directory; rename it", entry, topName)
		case cmp.Or(paths[name], path) != path:
			r.Fail(node, "files has both %s and %s, which would have the same name in the command's working directory", paths[name], path)
		}
		paths[name] = path
	}
	return paths
}

// checkArgvFiles fails if an argument names a file beside the study that the command's working directory will lack.
func (r *reader) checkArgvFiles(command Command, node *yaml.Node) {
	for i, argument := range command.Argv {
		isFoundOnPath := i == 0 && !strings.Contains(argument, "/")
		info, err := os.Stat(filepath.Join(r.directory, argument))
		if err != nil || info.IsDir() || filepath.IsAbs(argument) || isFoundOnPath {
			continue
		}
		isListed := false
		for name := filepath.Clean(argument); name != "." && !isListed; name = filepath.Dir(name) {
			isListed = command.Paths[name] != ""
		}
		if baseName := filepath.Base(argument); !isListed && !filepath.IsLocal(argument) {
			r.Fail(node, "command names %s, but runs in a new directory; list that path under files, and write %s in command", argument, baseName)
		}
		if !isListed {
			r.Fail(node, "command names %s, but runs in a new directory that holds only what the key files lists; "+
				"add the file to files, or give an installed program by its absolute path", argument)
		}
	}
}

var paramNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// readCommandParams sets the parameters of command from its section params, whose defaults also give the types.
func (r *reader) readCommandParams(section yamlfile.Section, command *Command) {
	reservedNames := []string{"model", "latent", "seed", "seeds", "stop_at", catalog.InputKey, catalog.GuideKey}
	if len(section.Values) > maxCommandParams {
		r.Fail(section.Node, "params has %d entries, and the limit is %d", len(section.Values), maxCommandParams)
	}
	command.Params = param.Values{}
	for _, name := range slices.Sorted(maps.Keys(section.Values)) {
		node := section.Values[name]
		domain, isFloat, hasType := param.InferDomain(node)
		switch {
		case !paramNamePattern.MatchString(name):
			r.Fail(node, "params has the name %.80q; it must be up to 64 ASCII letters, digits, _ and -, not starting with a digit", name)
		case slices.Contains(reservedNames, name):
			r.Fail(node, "params has the name %s, and isosweep itself sets %s; choose another name", name, strings.Join(reservedNames, ", "))
		case !hasType:
			r.Fail(node, "the default of %s is %s; it must be a number, true, false, a string, or a list of one of those",
				name, yamlfile.Describe(node))
		}
		if r.Err != nil {
			return
		}
		p := param.Spec{Name: name, Domain: domain}
		p.Default = r.parseValue(p, node)
		command.Params[name] = p.Default
		command.params = append(command.params, p)
		if isFloat {
			command.FloatParams = append(command.FloatParams, name)
		}
	}
}

// restrictBudgetParam limits the parameter that command.Budget names, at node, to positive integers.
func (r *reader) restrictBudgetParam(command *Command, node *yaml.Node) {
	if node == nil {
		return
	}
	index := slices.IndexFunc(command.params, func(p param.Spec) bool { return p.Name == command.Budget })
	if budget, isInteger := command.Params[command.Budget].(int); !isInteger || budget < 1 || budget > catalog.MaxCommandBudget {
		r.Fail(node, "budget is %.80q; it must name an entry of params whose default is an integer from 1 to %d.%s",
			command.Budget, catalog.MaxCommandBudget, param.Suggest(command.Budget, param.ListNames(command.params)))
		return
	}
	command.params[index].Domain = param.IntRange(1, catalog.MaxCommandBudget)
}
