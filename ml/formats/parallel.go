package formats

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// runInParallel calls body for each index in [0, count) on up to GOMAXPROCS goroutines, and starts no call after one
// has failed. Unlike parallel.For, it returns the error with the lowest index, so a file always gives the same message.
func runInParallel(count int, body func(i int) error) error {
	errs := make([]error, count)
	var startedCount atomic.Int64
	var hasFailed atomic.Bool
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for !hasFailed.Load() {
				i := int(startedCount.Add(1)) - 1
				if i >= count {
					return
				}
				errs[i] = body(i)
				if errs[i] != nil {
					hasFailed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}
