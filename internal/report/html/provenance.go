package html

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/starter"
)

// Provenance says where a study's numbers came from.
type Provenance struct {
	Facts []Fact `json:"facts"`
	// Trials has a row for each trial, after a header.
	Trials [][]string `json:"trials"`
}

// Fact is a name with a line for each of its values.
type Fact struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

func newProvenance(status starter.Status, results starter.Results) Provenance {
	var provenance Provenance
	addFact := func(name, value string) {
		index := slices.IndexFunc(provenance.Facts, func(f Fact) bool { return f.Name == name })
		if index < 0 {
			index = len(provenance.Facts)
			provenance.Facts = append(provenance.Facts, Fact{Name: name})
		}
		if !slices.Contains(provenance.Facts[index].Values, value) {
			provenance.Facts[index].Values = append(provenance.Facts[index].Values, value)
		}
	}
	submission := status.Submission
	addFact("Study file", submission.File)
	addFact("Owner", submission.Owner+" on "+submission.Host)
	addFact("Submitted", fmt.Sprintf("%s (submission %d)", formatTime(submission.Time), submission.Number))
	addFact("Plan digest", submission.Plan)
	if results.HasDataset() {
		addFact("Data", fmt.Sprintf("%s, %s of %s", results.Dataset.Name,
			english.Plural(results.Dataset.Rows, "training row", ""), english.Plural(results.Dataset.Width, "value", "")))
	}
	for _, commands := range []map[string]catalog.Command{status.Plan.Commands.Models, status.Plan.Commands.Scores} {
		for _, name := range slices.Sorted(maps.Keys(commands)) {
			addFact("Commands", name+": "+describeCommand(commands[name]))
		}
	}
	for _, job := range status.Plan.Jobs {
		if job.IsCommand() { // describeCommand has the digest of its files.
			continue
		}
		files := job.FirstStep().Files
		for _, name := range slices.Sorted(maps.Keys(files)) {
			addFact("Input files", files[name]+"  "+name)
		}
	}
	for _, job := range status.Jobs {
		for _, manifest := range job.Manifests {
			if digest := manifest.Outputs[catalog.DatasetBlob]; digest != "" {
				addFact("Data digest", digest)
			}
			addFact("Hosts", manifest.Host)
			for _, environment := range manifest.Environments {
				addFact("Build", environment.Build)
				addFact("Backend", fmt.Sprintf("%s, %s, threads %d", environment.Backend, environment.CPU, environment.Threads))
			}
		}
	}
	provenance.Trials = [][]string{{"trial", "label", "state", "fitted on", "at", "model digest"}}
	for i, trial := range results.Trials {
		var host, finished string
		if manifests := status.Jobs[status.Plan.Trials[i].Job].Manifests; len(manifests) > 0 {
			host = manifests.First().Host
			finished = formatTime(manifests.First().Finished)
		}
		row := []string{trial.ID, report.FormatTrialLabel(trial), string(trial.State), host, finished, trial.Digest}
		provenance.Trials = append(provenance.Trials, row)
	}
	return provenance
}

func describeCommand(command catalog.Command) string {
	var arguments []string
	for _, argument := range command.Argv {
		arguments = append(arguments, report.FormatParam(argument))
	}
	text := strings.Join(arguments, " ")
	if command.Version != "" {
		text += ", version " + command.Version
	}
	if command.Archive != "" {
		text += ", files " + command.Archive
	}
	return text
}

func formatTime(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }
