package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/isosweep/isosweep/internal/temporalserver"
)

// cancelTimeout is how long cancel waits for workers to stop. The cancellation remains in effect after it.
const cancelTimeout = 30 * time.Second

func (a *app) newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel NAME",
		Short: "Stop a study at a checkpoint; serve does not resume it, but running it again does",
		Args:  cobra.ExactArgs(1),
	}
	return a.withJSONFlag(cmd, func(ctx context.Context, args []string) (*commandOutput, error) {
		c, err := a.connect(ctx)
		if err != nil {
			return nil, err
		}
		defer disconnect(c)
		study := args[0]
		run, err := c.Open(ctx, study)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
		defer cancel()
		if a.usesEmbeddedServer() && c.Temporal != nil {
			ctx, cancel = temporalserver.FindEndpoint(a.getServerDirectory()).Watch(ctx)
			defer cancel()
		}
		if err := run.Cancel(ctx); err != nil {
			return nil, err
		}
		text := fmt.Sprintf("Cancelled %s. Run it again to resume from its checkpoints.\n", study)
		return &commandOutput{text, map[string]string{"study": study, "state": "cancelled"}}, nil
	})
}
