package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/inventory"
)

// lineageEntry is an artifact in the output of "artifacts lineage --json", with the keys of its direct inputs.
type lineageEntry struct {
	*inventory.Artifact
	Parents []string `json:"parents"`
}

func (a *app) newLineageCommand() *cobra.Command {
	const summary = "Show the results that a result was computed from, and those that were computed from it"
	var showAncestors, showDescendants bool
	cmd := &cobra.Command{Use: "lineage RESULT", Short: summary, Long: summary + ".\n" + resultHelp, Args: cobra.ExactArgs(1)}
	cmd.Flags().BoolVar(&showAncestors, "up", false, "show only its ancestors: the results that it was computed from")
	cmd.Flags().BoolVar(&showDescendants, "down", false, "show only its descendants: the results that were computed from it")
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		index, artifact, err := a.findArtifact(ctx, args[0])
		if err != nil {
			return nil, err
		}
		lineage := index.BuildLineage()
		text := formatArtifactLine(artifact) + "\n"
		document := map[string]any{"artifact": newLineageEntries(lineage, artifact)[0]}
		if showAncestors || !showDescendants {
			text += formatTree("Made from", artifact, lineage.Parents)
			document["up"] = newLineageEntries(lineage, lineage.ListAncestors(artifact)...)
		}
		if showDescendants || !showAncestors {
			text += formatTree("Used by", artifact, lineage.Children)
			document["down"] = newLineageEntries(lineage, lineage.ListDescendants(artifact)...)
		}
		return &commandOutput{text, document}, nil
	})
}

func newLineageEntries(lineage inventory.Lineage, list ...*inventory.Artifact) []lineageEntry {
	entries := make([]lineageEntry, len(list))
	for i, artifact := range list {
		entries[i] = lineageEntry{Artifact: artifact, Parents: []string{}}
		for _, parent := range lineage.Parents[artifact] {
			entries[i].Parents = append(entries[i].Parents, parent.Key)
		}
	}
	return entries
}

func formatArtifactLine(artifact *inventory.Artifact) string {
	line := strings.TrimSpace(fmt.Sprintf("%.12s  %s  %s", artifact.Key, artifact.Kind, artifact.Label))
	if len(artifact.Studies) > 0 {
		line += "  in " + strings.Join(artifact.Studies, ", ")
	}
	if len(artifact.Tags) > 0 {
		line += "  tagged " + strings.Join(artifact.Tags, ", ")
	}
	return line
}

// formatTree returns the artifacts that are reachable from root as an indented tree. Each appears once, at the end of its
// longest path from root, so that a chain of steps reads in order.
func formatTree(heading string, root *inventory.Artifact, edges map[*inventory.Artifact][]*inventory.Artifact) string {
	depths := map[*inventory.Artifact]int{}
	var assignDepths func(node *inventory.Artifact, depth int)
	assignDepths = func(node *inventory.Artifact, depth int) {
		for _, next := range edges[node] {
			if depths[next] < depth && depth <= len(edges) { // The upper bound ends the recursion on a cycle.
				depths[next] = depth
				assignDepths(next, depth+1)
			}
		}
	}
	assignDepths(root, 1)
	if len(depths) == 0 {
		return "\n" + heading + " no other result.\n"
	}
	var text strings.Builder
	var writeSubtree func(node *inventory.Artifact, depth int)
	writeSubtree = func(node *inventory.Artifact, depth int) {
		for _, next := range edges[node] {
			if depths[next] == depth {
				delete(depths, next)
				text.WriteString(strings.Repeat("  ", depth) + formatArtifactLine(next) + "\n")
				writeSubtree(next, depth+1)
			}
		}
	}
	writeSubtree(root, 1)
	return "\n" + heading + ":\n" + text.String()
}
