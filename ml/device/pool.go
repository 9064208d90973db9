package device

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// exclusiveWeight is a semaphore's capacity. It exceeds any number of concurrent shared leases.
const exclusiveWeight = 1 << 20

// minLeaseDurationToClose is the lease duration from which Release closes a CPU device instead of keeping it. A CPU backend
// retains every buffer that it allocated, so reuse would accumulate the peak memory of every lease. Opening a new
// device takes 2 ms.
const minLeaseDurationToClose = time.Second

// Pool leases devices on one or more processors. A long-lived process should reuse devices through it: opening a GPU is
// slow, and a closed CPU backend leaks one goroutine for each thread after the first.
type Pool struct {
	processors []*processor
	// poolSemaphore and processor.semaphore act as read-write locks: see getSemaphoreWeight.
	poolSemaphore *semaphore.Weighted
	// openDevice and collectGarbage are slow, so they are never called with mutex held. Tests replace them.
	openDevice     func(name string) (*Device, error)
	collectGarbage func()

	// mutex guards leases, and the idle devices and lease counts of all processors.
	mutex  sync.Mutex
	leases map[*Device]lease
	// openMutex serializes openDevice, so that a GPU's start-up check runs only once.
	openMutex sync.Mutex
}

// processor is one CPU or GPU, on which any number of devices can be open.
type processor struct {
	name      string
	semaphore *semaphore.Weighted
	idle      []*Device
	// leaseCount counts active and waiting leases, and longLivedLeaseCount counts only the leases that are not ShortLived.
	leaseCount, longLivedLeaseCount int
}

type lease struct {
	AcquireOptions
	processor *processor
	startTime time.Time
}

// AcquireOptions describes a lease.
type AcquireOptions struct {
	// ShortLived leases are ignored when the other leases are balanced across processors.
	ShortLived bool
	// Exclusive blocks other leases on the same processor. ExclusivePool blocks other leases on all processors.
	Exclusive, ExclusivePool bool
	// OnWait, if set, is called before Acquire blocks until other leases end.
	OnWait func()
}

// NewPool returns a pool that calls Open(name, threads) on demand.
func NewPool(name string, threads int) *Pool { return NewMultiProcessorPool([]string{name}, threads) }

// NewMultiProcessorPool returns a pool that balances its leases across the named processors.
func NewMultiProcessorPool(names []string, threads int) *Pool {
	p := &Pool{
		poolSemaphore:  semaphore.NewWeighted(exclusiveWeight),
		openDevice:     func(name string) (*Device, error) { return Open(name, threads) },
		collectGarbage: runtime.GC,
		leases:         map[*Device]lease{},
	}
	for _, name := range names {
		p.processors = append(p.processors, &processor{name: name, semaphore: semaphore.NewWeighted(exclusiveWeight)})
	}
	return p
}

// AcquireShared is Acquire with default options and no cancellation.
func (p *Pool) AcquireShared() (*Device, error) {
	d, _, err := p.Acquire(context.Background(), AcquireOptions{})
	return d, err
}

// Acquire leases a device on the least loaded processor, and returns it with that processor's name.
// No other caller gets the device until Release.
func (p *Pool) Acquire(ctx context.Context, options AcquireOptions) (d *Device, processorName string, err error) {
	if err := acquireSemaphore(ctx, p.poolSemaphore, options.ExclusivePool, options.OnWait); err != nil {
		return nil, "", err
	}
	l := p.assignProcessor(options)
	if err := acquireSemaphore(ctx, l.processor.semaphore, options.Exclusive, options.OnWait); err != nil {
		p.unassignProcessor(l)
		return nil, "", err
	}
	d, err = p.reuseOrOpenDevice(l)
	if err != nil {
		p.endLease(l)
		return nil, "", err
	}
	l.startTime = time.Now()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.leases[d] = l
	return d, l.processor.name, nil
}

// Release ends the lease of a device that Acquire returned.
func (p *Pool) Release(d *Device) {
	p.mutex.Lock()
	l := p.leases[d]
	delete(p.leases, d)
	reusable := d.Kind != "cpu" || time.Since(l.startTime) < minLeaseDurationToClose
	if reusable {
		l.processor.idle = append(l.processor.idle, d)
	}
	p.mutex.Unlock()

	if !reusable {
		d.Close()
		p.collectGarbage() // Otherwise the next lease would allocate before the closed device's buffers are freed.
	}
	p.endLease(l)
}

// Close closes the idle devices, which frees their memory. The pool remains usable.
func (p *Pool) Close() {
	for _, processor := range p.processors {
		p.closeIdleDevices(processor)
	}
}

// getSemaphoreWeight returns a lease's semaphore weight: 1 if it is shared, and the whole capacity if it is exclusive.
func getSemaphoreWeight(exclusive bool) int64 {
	if exclusive {
		return exclusiveWeight
	}
	return 1
}

func acquireSemaphore(ctx context.Context, s *semaphore.Weighted, exclusive bool, onWait func()) error {
	if s.TryAcquire(getSemaphoreWeight(exclusive)) {
		return nil
	}
	if onWait != nil {
		onWait()
	}
	return s.Acquire(ctx, getSemaphoreWeight(exclusive))
}

// assignProcessor returns a lease on the least loaded processor, and adds the lease to that processor's counts.
func (p *Pool) assignProcessor(options AcquireOptions) lease {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	leastLoaded := slices.MinFunc(p.processors, func(a, b *processor) int {
		if options.ShortLived {
			return a.leaseCount - b.leaseCount
		}
		return cmp.Or(a.longLivedLeaseCount-b.longLivedLeaseCount, a.leaseCount-b.leaseCount)
	})
	l := lease{AcquireOptions: options, processor: leastLoaded}
	l.addToCounts(1)
	return l
}

// unassignProcessor undoes assignProcessor and releases the pool's semaphore.
func (p *Pool) unassignProcessor(l lease) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	l.addToCounts(-1)
	p.poolSemaphore.Release(getSemaphoreWeight(l.ExclusivePool))
}

// endLease releases both semaphores.
func (p *Pool) endLease(l lease) {
	l.processor.semaphore.Release(getSemaphoreWeight(l.Exclusive))
	p.unassignProcessor(l)
}

// addToCounts requires Pool.mutex to be held.
func (l lease) addToCounts(delta int) {
	l.processor.leaseCount += delta
	if !l.ShortLived {
		l.processor.longLivedLeaseCount += delta
	}
}

func (p *Pool) reuseOrOpenDevice(l lease) (*Device, error) {
	if l.Exclusive || l.ExclusivePool {
		p.closeIdleDevices(l.processor) // Idle devices retain the buffers of their last lease.
	}
	if d := p.popIdleDevice(l.processor); d != nil {
		return d, nil
	}
	p.openMutex.Lock()
	defer p.openMutex.Unlock()
	return p.openDevice(l.processor.name)
}

// popIdleDevice removes and returns the processor's most recently released device, or nil if none is idle.
func (p *Pool) popIdleDevice(processor *processor) *Device {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := len(processor.idle) - 1
	if last < 0 {
		return nil
	}
	d := processor.idle[last]
	processor.idle = processor.idle[:last]
	return d
}

func (p *Pool) closeIdleDevices(processor *processor) {
	p.mutex.Lock()
	idle := processor.idle
	processor.idle = nil
	p.mutex.Unlock()
	for _, d := range idle {
		d.Close()
	}
}
