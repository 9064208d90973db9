package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/internal/jobstate"
	"github.com/isosweep/isosweep/internal/report"
)

// artifactDocument is the output of "artifacts show --json".
type artifactDocument struct {
	*inventory.Artifact
	Manifest artifacts.Manifest `json:"manifest"`
	// Fit is set for a score step, whose ID is also the trial's ID. It is the manifest of the trial's fit step.
	Fit *artifacts.Manifest `json:"fit,omitempty"`
}

func (a *app) newShowCommand() *cobra.Command {
	const summary = "Show how a result was computed, by whom, and what it contains"
	cmd := &cobra.Command{Use: "show RESULT", Short: summary, Long: summary + ".\n" + resultHelp, Args: cobra.ExactArgs(1)}
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		index, artifact, err := a.findArtifact(ctx, args[0])
		if err != nil {
			return nil, err
		}
		manifest, err := index.client.Store.GetManifest(ctx, artifact.Key)
		if err != nil {
			return nil, jobstate.ExplainCorruption(err)
		}
		document := artifactDocument{Artifact: artifact, Manifest: manifest}
		text := index.formatDetails(artifact, manifest)
		if fit := index.Index[artifact.Step.Inputs[catalog.FitKind]]; fit != nil && artifact.Kind == catalog.ScoreKind {
			fitManifest, err := index.client.Store.GetManifest(ctx, fit.Key)
			if err != nil {
				return nil, jobstate.ExplainCorruption(err)
			}
			document.Fit = &fitManifest
			text += "\n" + index.formatDetails(fit, fitManifest)
		}
		text += report.FormatLegend([]report.LegendEntry{
			{Term: "generation", Description: "1, plus the number of times that the result was recomputed"},
			{Term: "inputs", Description: "the IDs of the results that the step read"},
			{Term: "files, outputs", Description: "the SHA-256 digest and the size of each input file and output blob"},
			{Term: "values", Description: "the scores and counts that the step recorded"},
		})
		return &commandOutput{text, document}, nil
	})
}

func (index artifactIndex) formatDetails(artifact *inventory.Artifact, manifest artifacts.Manifest) string {
	var rows [][]string
	// addField adds a row for each non-empty value. Only the first row shows the name.
	addField := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows = append(rows, []string{name, value})
				name = ""
			}
		}
	}
	formatBlob := func(digest string) string {
		if blob, isStored := index.blobs[digest]; isStored {
			return digest + ", " + formatBytes(blob.Size)
		}
		return digest + ", not in the store"
	}
	addField(artifact.Kind, artifact.Key, artifact.Label)
	addField("studies", strings.Join(artifact.Studies, ", "))
	addField("tags", strings.Join(artifact.Tags, ", "))
	addField("owners", strings.Join(artifact.Owners, ", "))
	addField("finished", fmt.Sprintf("%s on %s, after %.3g s; generation %d",
		formatLocalTime(manifest.Finished), manifest.Host, manifest.Seconds, manifest.Generation))
	if manifest.Diverged {
		addField("outcome", "diverged")
	}
	for _, environment := range manifest.Environments {
		addField("environment", environment.String())
	}
	params := formatEntries(artifact.Step.Params, func(value any) string { return fmt.Sprint(value) })
	addField("step", fmt.Sprintf("version %d, seed %d", artifact.Step.Version, artifact.Step.Seed), strings.Join(params, ", "))
	if command := artifact.Step.Command; command != nil {
		addField("command", fmt.Sprintf("%q", command.Argv), string(command.Params))
		addField("its version", command.Version)
	}
	addField("inputs", formatEntries(artifact.Step.Inputs, func(key string) string { return fmt.Sprintf("%.12s", key) })...)
	addField("files", formatEntries(artifact.Step.Files, formatBlob)...)
	addField("outputs", formatEntries(manifest.Outputs, formatBlob)...)
	addField("values", formatEntries(manifest.Values, func(value float64) string { return fmt.Sprintf("%.7g", value) })...)
	addField("warnings", slices.Concat(manifest.Warnings, manifest.ResultWarnings)...)
	return report.AlignColumns(rows)
}

// formatEntries returns "name value" for each of entries, sorted by name.
func formatEntries[V any](entries map[string]V, formatValue func(V) string) []string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		texts = append(texts, name+" "+formatValue(entries[name]))
	}
	return texts
}
