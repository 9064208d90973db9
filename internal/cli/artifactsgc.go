package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/inventory"
)

func (a *app) newGCCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Delete the stored objects that no study or tag needs (garbage collection); safe while studies run",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "list what it would free, and change nothing")
	return a.withJSONFlag(cmd, func(ctx context.Context, _ []string) (*commandOutput, error) {
		store, err := a.openStore(ctx)
		if err != nil {
			return nil, err
		}
		result, err := inventory.FreeSpace(ctx, store, dryRun)
		if err != nil && (dryRun || len(result.Objects) == 0) {
			return nil, err
		}
		return &commandOutput{formatFreed(result) + formatNotFreed(result), result}, err
	})
}

func formatFreed(result inventory.GCResult) string {
	var objectLines strings.Builder
	objectCounts := map[string]int{"old version": len(result.OldVersions), "abandoned upload": len(result.Uploads)}
	for _, object := range result.Objects {
		objectCounts[object.Kind()]++
		fmt.Fprintf(&objectLines, "%7s  %s\n", formatBytes(object.Size), object.Name)
	}
	for _, object := range result.OldVersions {
		fmt.Fprintf(&objectLines, "%7s  %s (old version)\n", formatBytes(object.Size), object.Name)
	}
	for _, object := range result.Uploads {
		fmt.Fprintf(&objectLines, "%7s  %s (abandoned upload)\n", formatBytes(object.Size), object.Name)
	}
	var countTexts []string
	for _, kind := range []string{"manifest", "blob", "checkpoint", "log", "leftover", "old version", "abandoned upload"} {
		if objectCounts[kind] > 0 {
			countTexts = append(countTexts, formatCount(objectCounts[kind], kind))
		}
	}
	size := formatBytes(result.Bytes)
	kinds := strings.Join(countTexts, ", ")
	switch {
	case len(countTexts) == 0 && len(result.Problems) == 0:
		return "There is nothing to free.\n"
	case len(countTexts) == 0:
		return "Freed nothing.\n"
	case result.DryRun:
		return fmt.Sprintf("%sgc would free %s: %s.\n", objectLines.String(), size, kinds)
	case len(result.Problems) > 0:
		return fmt.Sprintf("Deleted %s, which freed %s.\n", kinds, size)
	}
	return fmt.Sprintf("Freed %s: %s.\n", size, kinds)
}

func formatNotFreed(result inventory.GCResult) string {
	var text strings.Builder
	if result.RetainedBytes > 0 {
		fmt.Fprintf(&text, "Not freed: %s in old versions.\n", formatBytes(result.RetainedBytes))
	}
	if len(result.ActiveUploads) > 0 {
		fmt.Fprintf(&text, "Not freed: %s in %s; gc aborts an upload after an hour without data.\n",
			formatBytes(artifacts.SumSizes(result.ActiveUploads)), formatCount(len(result.ActiveUploads), "unfinished upload"))
	}
	for _, problem := range result.Problems {
		fmt.Fprintf(&text, "Warning: %s\n", problem)
	}
	return text.String()
}
