// Package wait provides delays that end early when a context is cancelled.
package wait

import (
	"context"
	"time"
)

// For sleeps for duration and returns nil, or returns ctx.Err() if ctx ends first.
func For(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
