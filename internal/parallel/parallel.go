// Package parallel runs a loop's iterations concurrently.
package parallel

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// StoreRequests is the limit for loops that send one store request in each iteration.
const StoreRequests = 8

// For calls body for each index in [0, count), at most limit at a time. The first error cancels the context of the running
// calls, and no further call starts. For returns that error when all calls have ended.
func For(ctx context.Context, count, limit int, body func(ctx context.Context, index int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	var startedCount atomic.Int64
	for range min(limit, count) {
		group.Go(func() error {
			for {
				index := int(startedCount.Add(1)) - 1
				if index >= count {
					return nil
				}
				if err := groupCtx.Err(); err != nil {
					return err
				}
				if err := body(groupCtx, index); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}
