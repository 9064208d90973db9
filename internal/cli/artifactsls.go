package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/inventory"
	"github.com/isosweep/isosweep/internal/report"
)

func (a *app) newListCommand() *cobra.Command {
	var study, kind string
	cmd := &cobra.Command{
		Use:   "ls [WORD...]",
		Short: "List results, the latest first",
		Long: "List results, the latest first.\n" +
			"Each WORD must be part of a result's kind, label, study, tag or owner, or a prefix of its ID or of a digest.",
	}
	cmd.Flags().StringVar(&study, "study", "", "list only the results of the study with this `name`")
	cmd.Flags().StringVar(&kind, "kind", "", "list only one `kind` of step: score (a trial), fit (its model), data, "+
		"gmm (a Gaussian mixture model), simclr (a self-supervised feature network) or another")
	return a.withJSONFlag(cmd, func(ctx context.Context, words []string) (*commandOutput, error) {
		return a.listArtifacts(ctx, strings.Join(words, " "), study, kind)
	})
}

// listArtifacts lists the results that match query. An empty study or kind matches all.
func (a *app) listArtifacts(ctx context.Context, query, study, kind string) (*commandOutput, error) {
	index, err := a.readArtifactIndex(ctx)
	if err != nil {
		return nil, err
	}
	if study != "" {
		if _, err := index.client.Open(ctx, study); err != nil {
			return nil, err
		}
	}
	matches := index.Search(query, study)
	if kind != "" {
		matches = slices.DeleteFunc(matches, func(artifact *inventory.Artifact) bool { return artifact.Kind != kind })
		if len(matches) == 0 {
			a.console.warnf("no matching result has the kind %q; a trial consists of a fit and a score", kind)
		}
	}
	checkpoints, err := index.client.Store.ListCheckpoints(ctx)
	if err != nil {
		return nil, err
	}
	var blobBytes, checkpointBytes int64
	for _, blob := range index.blobs {
		blobBytes += blob.Size
	}
	for _, checkpoint := range checkpoints {
		checkpointBytes += checkpoint.Size
	}
	text := fmt.Sprintf("%s%d of %s. The store holds %s of blobs and %s of checkpoints.\n", formatArtifactTable(matches),
		len(matches), formatCount(len(index.Index), "result"), formatBytes(blobBytes), formatBytes(checkpointBytes))
	return &commandOutput{text, map[string]any{"artifacts": matches, "blob_bytes": blobBytes, "checkpoint_bytes": checkpointBytes}}, nil
}

func formatArtifactTable(list []*inventory.Artifact) string {
	if len(list) == 0 {
		return ""
	}
	rows := [][]string{{"ID", "kind", "label", "size", "finished", "studies", "tags", "owners"}}
	for _, artifact := range list {
		rows = append(rows, []string{
			artifact.Key[:12], artifact.Kind, artifact.Label, formatBytes(artifact.Bytes), formatLocalTime(artifact.Finished),
			strings.Join(artifact.Studies, ","), strings.Join(artifact.Tags, ","), strings.Join(artifact.Owners, ","),
		})
	}
	return report.AlignColumns(rows) + report.FormatLegend([]report.LegendEntry{
		{Term: "ID", Description: "identifies the result; a trial's ID is that of its score"},
		{Term: "kind", Description: "the step that computed it; " + stepKindsHelp},
		{Term: "label", Description: "what it was computed for; " + trialLabelHelp},
		{Term: "studies, tags", Description: "what references it, and so protects it from gc"},
	}) + "\n"
}
