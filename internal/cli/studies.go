package cli

import (
	"context"

	"github.com/isosweep/isosweep/starter"
)

// forEachStudy calls visit with the status of every study in the store, and returns the number of studies. If reading
// or visiting a study fails, it prints a warning and continues. It fails only if the store cannot be listed or ctx ends.
func (a *app) forEachStudy(ctx context.Context, c *starter.Client, visit func(*starter.Run, starter.Status) error) (int, error) {
	names, err := c.Store.ListStudies(ctx)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		studyErr := visitStudy(ctx, c, name, visit)
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if studyErr == nil {
			continue
		}
		if _, err := c.Store.ListStudies(ctx); err != nil { // The whole store has failed, not just this study.
			return 0, err
		}
		a.console.warnf("skipping study %q: %v", name, studyErr)
	}
	return len(names), nil
}

func visitStudy(ctx context.Context, c *starter.Client, name string, visit func(*starter.Run, starter.Status) error) error {
	run, err := c.Open(ctx, name)
	if err != nil {
		return err
	}
	status, err := run.Status(ctx)
	if err != nil {
		return err
	}
	return visit(run, status)
}
