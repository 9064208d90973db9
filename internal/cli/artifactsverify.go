package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/inventory"
)

func (a *app) newVerifyCommand() *cobra.Command {
	var discard bool
	cmd := &cobra.Command{
		Use:   "verify [STUDY | TAG]",
		Short: "Read every stored object, or those that a study or a tag needs, and report the missing and corrupt ones",
		Args:  cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&discard, "discard", false, "remove the corrupt checkpoints that it finds")
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		store, err := a.openStore(ctx)
		if err != nil {
			return nil, err
		}
		name := strings.Join(args, "") // The optional argument, or "" for the whole store.
		result, err := inventory.Verify(ctx, store, name, discard)
		if err != nil {
			return nil, err
		}
		var text strings.Builder
		for _, problem := range result.Problems {
			text.WriteString(problem.What + "\n")
			if len(problem.Affects) > 0 {
				text.WriteString("  affects: " + strings.Join(problem.Affects, ", ") + "\n")
			}
			text.WriteString("  fix: " + problem.Fix + "\n")
		}
		fmt.Fprintf(&text, "Read %s, and %d blobs and checkpoints (%s): %s.\n",
			formatCount(result.ManifestCount, "manifest"), result.ObjectCount, formatBytes(result.Bytes),
			formatCount(len(result.Problems), "problem"))
		if slices.ContainsFunc(result.Problems, func(problem inventory.Problem) bool { return !problem.Fixed }) {
			err = exitCode(exitFailed)
		}
		return &commandOutput{text.String(), result}, err
	})
}
