package worker

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeQueue returns how long a poll takes, and whether it delivers a step.
type fakeQueue func() (latency time.Duration, hasStep bool)

const (
	simulatedTime = time.Hour
	stepDuration  = 10 * time.Second
	// stepsPerSlot is the number of steps that a slot runs if polls take no time.
	stepsPerSlot = int(simulatedTime / stepDuration)
)

// simulatePolling polls queues as the SDK does, for simulatedTime.
// It returns the number of steps that ran from each queue, and the number that were declined.
func simulatePolling(t *testing.T, slotCount int, queues ...fakeQueue) (stepCounts []int, declinedCount int) {
	var mu sync.Mutex
	increment := func(counter *int) {
		mu.Lock()
		defer mu.Unlock()
		*counter++
	}
	stepCounts = make([]int, len(queues))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), simulatedTime)
		defer cancel()
		pool := newSlotPool(slotCount)
		handlePollResult := func(r *reservation, queueIndex int, hasStep bool) {
			defer pool.release(r)
			time.Sleep(time.Millisecond) // The SDK handles a result asynchronously, so the next reserve call comes first.
			if !hasStep {
				return
			}
			pool.markUsed(r)
			if !pool.tryStartStep() {
				increment(&declinedCount)
				return
			}
			defer pool.finishStep()
			increment(&stepCounts[queueIndex])
			time.Sleep(stepDuration)
		}
		var group sync.WaitGroup
		for i, poll := range queues {
			group.Go(func() {
				supplier := newSlotSupplier(pool, nil /* acceptsRoute */)
				for {
					r, err := supplier.reserve(ctx)
					if err != nil {
						return
					}
					latency, hasStep := poll()
					time.Sleep(latency)
					group.Go(func() { handlePollResult(r, i, hasStep) })
				}
			})
		}
		group.Wait()
		assert.Zero(t, pool.overcommitCount)
		assert.True(t, pool.permits.TryAcquire(int64(slotCount)), "all permits are released at the end")
	})
	return stepCounts, declinedCount
}

func pollBusyQueue() (time.Duration, bool)  { return time.Millisecond, true }
func pollEmptyQueue() (time.Duration, bool) { return time.Minute, false }

func TestSlotPool_EmptyQueuesDoNotHoldSlots(t *testing.T) {
	stepCounts, declinedCount := simulatePolling(t, 1 /* slot */, pollEmptyQueue, pollBusyQueue, pollEmptyQueue)
	assert.GreaterOrEqual(t, stepCounts[1], stepsPerSlot-5, "the empty queues may delay the busy queue by the time of 5 steps")
	assert.Zero(t, declinedCount)
}

func TestSlotPool_BusyQueuesAlternate(t *testing.T) {
	stepCounts, declinedCount := simulatePolling(t, 1 /* slot */, pollBusyQueue, pollBusyQueue)
	assert.GreaterOrEqual(t, slices.Min(stepCounts), stepsPerSlot/2-1, "each queue gets half of the slot")
	assert.Zero(t, declinedCount)
}

func TestSlotPool_RunsStepsFromExpiredReservations(t *testing.T) {
	pollSlowServer := func() (time.Duration, bool) { return 2 * reservationTimeout, true }
	stepCounts, declinedCount := simulatePolling(t, 1 /* slot */, pollSlowServer, pollEmptyQueue)
	assert.GreaterOrEqual(t, stepCounts[0], stepsPerSlot-15, "the slow polls may cost the time of 15 steps")
	assert.Zero(t, declinedCount)
}

func TestSlotPool_DeclinesStepsBeyondSlotCount(t *testing.T) {
	// A poll of this queue takes 0, 2 or 4 s, so most of its steps arrive after their reservation has expired.
	newJitteryQueue := func(seed uint64) fakeQueue {
		rng := rand.New(rand.NewPCG(seed, 0))
		return func() (time.Duration, bool) { return time.Duration(rng.IntN(3)) * 2 * time.Second, true }
	}
	const slotCount = 2
	stepCounts, declinedCount := simulatePolling(t, slotCount, pollBusyQueue, newJitteryQueue(1), newJitteryQueue(2))
	totalCount := stepCounts[0] + stepCounts[1] + stepCounts[2]
	assert.GreaterOrEqual(t, totalCount, slotCount*(stepsPerSlot-10), "polls may cost each slot the time of 10 steps")
	assert.LessOrEqual(t, totalCount, slotCount*(stepsPerSlot+1), "a slot may start one more step at the deadline")
	assert.Positive(t, declinedCount)
}

func TestSlotPool_StepFromExpiredReservationBlocksNewPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := newSlotPool(1)
		reserve := func() *reservation {
			r, err := newSlotSupplier(pool, nil /* acceptsRoute */).reserve(t.Context())
			require.NoError(t, err)
			return r
		}
		expired := reserve()
		reserve() // It obtains the only permit when the first reservation expires.
		pool.markUsed(expired)
		time.Sleep(2 * reservationTimeout)
		assert.False(t, pool.permits.TryAcquire(1), "a poll may start while the step occupies the only slot")
		pool.release(expired)
		assert.True(t, pool.permits.TryAcquire(1), "no poll may start after the step has ended")
	})
}
