package activities

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/isosweep/isosweep/internal/memorylimit"
)

// MemoryBudget keeps the estimated memory of the steps that run at a time within a limit. Go cannot recover from a
// failed allocation, so exceeding the limit would end the worker and all its steps. A nil budget admits every step.
type MemoryBudget struct {
	limit memorylimit.Limit
	free  *semaphore.Weighted
}

// NewMemoryBudget returns nil if the limit is unknown.
func NewMemoryBudget(limit memorylimit.Limit) *MemoryBudget {
	if limit.Bytes == 0 {
		return nil
	}
	return &MemoryBudget{limit, semaphore.NewWeighted(limit.Bytes)}
}

// acquire reserves bytes until release is called, and calls onWait if other steps have to end first. It returns an
// error that matches outOfMemoryPattern if bytes exceeds the limit.
func (b *MemoryBudget) acquire(ctx context.Context, bytes int64, onWait func()) (release func(), err error) {
	if b == nil || bytes == 0 {
		return func() {}, nil
	}
	if bytes > b.limit.Bytes {
		return nil, fmt.Errorf("out of memory: it would need about %.1f GB, and %s %.3g GB",
			float64(bytes)/1e9, b.limit.Source, float64(b.limit.Bytes)/1e9)
	}
	if !b.free.TryAcquire(bytes) {
		onWait()
		if err := b.free.Acquire(ctx, bytes); err != nil {
			return nil, err
		}
	}
	return func() { b.free.Release(bytes) }, nil
}
