package wait

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"
)

// Backoff yields attempt numbers from 1. It yields the first at once, and each later one after a delay that doubles from
// firstDelay to maxDelay. It ends when ctx does, so a caller returns ctx.Err() after its loop.
func Backoff(ctx context.Context, firstDelay, maxDelay time.Duration) iter.Seq[int] {
	return yieldAttempts(ctx, firstDelay, maxDelay, func(delay time.Duration) time.Duration { return delay })
}

// BackoffWithJitter is Backoff with each delay replaced by a uniformly random shorter one, so that processes whose
// attempts collided do not collide again.
func BackoffWithJitter(ctx context.Context, firstDelay, maxDelay time.Duration) iter.Seq[int] {
	return yieldAttempts(ctx, firstDelay, maxDelay, rand.N[time.Duration])
}

func yieldAttempts(ctx context.Context, firstDelay, maxDelay time.Duration, jitter func(time.Duration) time.Duration) iter.Seq[int] {
	return func(yield func(int) bool) {
		delay := firstDelay
		for attempt := 1; yield(attempt); attempt++ {
			if For(ctx, jitter(delay)) != nil {
				return
			}
			delay = min(2*delay, maxDelay)
		}
	}
}
