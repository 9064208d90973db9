package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/starter"
)

func (a *app) newRemoveCommand() *cobra.Command {
	var options starter.RemoveOptions
	cmd := &cobra.Command{
		Use:   "rm STUDY",
		Short: "Remove a study that is not running; gc then deletes the results that nothing else needs",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&options.EarlierOnly, "earlier", false, "keep the study's last submission, and remove only the earlier ones")
	cmd.Flags().BoolVar(&options.Force, "force", false,
		"also remove another user's study, a corrupt one, or an unfinished one while Temporal is unreachable")
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		options.LocalOnly = a.isLocalOnly()
		connect := a.connect
		if options.Force {
			connect = a.connectWithOptionalTemporal
		}
		c, err := connect(ctx)
		if err != nil {
			return nil, err
		}
		defer disconnect(c)
		study := args[0]
		removedCount, err := c.Remove(ctx, study, options)
		if err != nil {
			return nil, err
		}
		removed := "study " + study
		if options.EarlierOnly {
			removed = formatCount(removedCount, "earlier submission") + " of " + study
		}
		text := fmt.Sprintf("Removed %s. \"isosweep artifacts gc\" frees what no other study or tag needs.\n", removed)
		return &commandOutput{text, map[string]any{"study": study, "removed": !options.EarlierOnly, "submissions": removedCount}}, nil
	})
}
