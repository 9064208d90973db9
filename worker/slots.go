package worker

import (
	"context"
	"sync"
	"time"

	sdkworker "go.temporal.io/sdk/worker"
	"golang.org/x/sync/semaphore"

	"github.com/isosweep/isosweep/internal/wait"
)

const (
	// reservationTimeout is how long a poll may hold a permit. A poll that takes longer has usually found an empty queue.
	reservationTimeout = 100 * time.Millisecond
	// routeCheckInterval is how often a slotSupplier checks whether the worker accepts its route again.
	routeCheckInterval = 5 * time.Second
)

// slotPool shares a fixed number of slots among several task queues.
//
// The SDK reserves a slot before each poll, and a poll of an empty queue lasts a minute. With a plain semaphore, empty
// queues would therefore hold the slots that a busy queue needs. Instead, a reservation expires after reservationTimeout
// while its poll continues. Such a poll can still deliver a step, so two separate limits are needed:
//
//   - permits decides which queue may start a poll. A step from an expired reservation takes a permit. If other polls
//     hold all permits, the step increments overcommitCount and inherits the next permit that is released. Otherwise
//     the queues would keep polling while all slots are occupied, and every step that they delivered would be declined.
//   - runningSteps is the hard limit. A step that arrives when it is full is declined, and Temporal queues it again.
type slotPool struct {
	// runningSteps has one element for each running step, and the number of slots as its capacity.
	runningSteps chan struct{}
	// permits has one unit for each slot. It is granted in FIFO order, so busy queues alternate.
	permits *semaphore.Weighted

	// mu guards overcommitCount and the state of every reservation.
	mu sync.Mutex
	// overcommitCount is the number of reservations that count as holding a permit beyond the capacity of permits. While it is
	// positive, a released permit decrements it instead of starting another poll.
	overcommitCount int
}

// reservationState is the stage of a reservation. A step can arrive in either of the first two.
type reservationState int

const (
	statePolling reservationState = iota // It holds a permit, and its poll is in progress.
	stateExpired                         // It holds no permit, and its poll is in progress.
	stateUsed                            // It holds a permit, and its poll has delivered a step.
	stateReleased
)

// reservation is the claim of one poll, and of the step that it delivers, on a slot.
type reservation struct {
	state reservationState
	// endPoll allows the queue's next poll. It is idempotent.
	endPoll func()
}

func newSlotPool(slotCount int) *slotPool {
	return &slotPool{runningSteps: make(chan struct{}, slotCount), permits: semaphore.NewWeighted(int64(slotCount))}
}

// tryStartStep occupies a slot and returns true, or returns false if all are occupied. finishStep frees the slot.
func (p *slotPool) tryStartStep() bool {
	select {
	case p.runningSteps <- struct{}{}:
		return true
	default:
		return false
	}
}

func (p *slotPool) finishStep() { <-p.runningSteps }

// expire releases the permit of r if its poll is still in progress.
func (p *slotPool) expire(r *reservation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.state == statePolling {
		r.state = stateExpired
		p.releasePermit()
	}
}

// markUsed records that the poll of r has delivered a step.
func (p *slotPool) markUsed(r *reservation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.state == stateExpired && !p.permits.TryAcquire(1) {
		p.overcommitCount++
	}
	r.state = stateUsed
	r.endPoll()
}

// release ends r, after the delivered step has ended or the poll has returned nothing.
func (p *slotPool) release(r *reservation) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.endPoll()
	if r.state == statePolling || r.state == stateUsed {
		p.releasePermit()
	}
	r.state = stateReleased
}

// releasePermit requires the caller to hold p.mu.
func (p *slotPool) releasePermit() {
	if p.overcommitCount > 0 {
		p.overcommitCount--
	} else {
		p.permits.Release(1)
	}
}

// slotSupplier implements sdkworker.SlotSupplier for one task queue, on a shared slotPool.
type slotSupplier struct {
	pool *slotPool
	// acceptsRoute reports whether the queue should be polled now.
	acceptsRoute func(context.Context) bool
	// pollSemaphore allows one poll at a time. Without it, the SDK would start the next poll before the previous poll's
	// step is marked as used.
	pollSemaphore *semaphore.Weighted
}

func newSlotSupplier(pool *slotPool, acceptsRoute func(context.Context) bool) slotSupplier {
	return slotSupplier{pool: pool, acceptsRoute: acceptsRoute, pollSemaphore: semaphore.NewWeighted(1)}
}

// reserve blocks until the queue's previous poll has ended and a permit is available.
func (s slotSupplier) reserve(ctx context.Context) (*reservation, error) {
	if err := s.pollSemaphore.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	r := &reservation{state: statePolling, endPoll: sync.OnceFunc(func() { s.pollSemaphore.Release(1) })}
	if err := s.pool.permits.Acquire(ctx, 1); err != nil {
		r.endPoll()
		return nil, err
	}
	time.AfterFunc(reservationTimeout, func() { s.pool.expire(r) })
	return r, nil
}

func (s slotSupplier) ReserveSlot(ctx context.Context, _ sdkworker.SlotReservationInfo) (*sdkworker.SlotPermit, error) {
	for !s.acceptsRoute(ctx) {
		if err := wait.For(ctx, routeCheckInterval); err != nil {
			return nil, err
		}
	}
	r, err := s.reserve(ctx)
	if err != nil {
		return nil, err
	}
	return &sdkworker.SlotPermit{UserData: r}, nil
}

// TryReserveSlot returns nil. The SDK calls it only for eager activities, which run on their workflow's own queue.
func (slotSupplier) TryReserveSlot(sdkworker.SlotReservationInfo) *sdkworker.SlotPermit { return nil }

func (s slotSupplier) MarkSlotUsed(info sdkworker.SlotMarkUsedInfo) {
	s.pool.markUsed(info.Permit().UserData.(*reservation))
}

func (s slotSupplier) ReleaseSlot(info sdkworker.SlotReleaseInfo) {
	s.pool.release(info.Permit().UserData.(*reservation))
}

func (s slotSupplier) MaxSlots() int { return cap(s.pool.runningSteps) }
