package device

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tryAcquire leases a device, or returns nil if Acquire would block.
func tryAcquire(t *testing.T, p *Pool, options AcquireOptions) *Device {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.OnWait = cancel
	d, _, err := p.Acquire(ctx, options)
	if ctx.Err() == nil {
		require.NoError(t, err)
	}
	return d
}

func TestPool_BalancesLongLeasesRegardlessOfShortOnes(t *testing.T) {
	p := NewMultiProcessorPool([]string{"cpu", "cpu"}, 1)
	defer p.Close()
	for _, shortLived := range []bool{false, true, true, true, false, true, false, true, true, false} {
		defer p.Release(tryAcquire(t, p, AcquireOptions{ShortLived: shortLived}))
		assert.InDelta(t, p.processors[0].longLivedLeaseCount, p.processors[1].longLivedLeaseCount, 1)
	}
	assert.Len(t, p.leases, 10, "each lease must have its own device")
}

func TestPool_ExclusiveLeaseBlocksOthers(t *testing.T) {
	oneProcessor, twoProcessors := []string{"cpu"}, []string{"cpu", "cpu"}
	shared, exclusive, exclusivePool := AcquireOptions{}, AcquireOptions{Exclusive: true}, AcquireOptions{ExclusivePool: true}
	for name, c := range map[string]struct {
		processors  []string
		first, next AcquireOptions
		blocks      bool
	}{
		"shared after shared":         {oneProcessor, shared, shared, false},
		"exclusive after short-lived": {oneProcessor, AcquireOptions{ShortLived: true}, exclusive, true},
		"shared after exclusive":      {oneProcessor, exclusive, shared, true},
		"shared on another processor": {twoProcessors, exclusive, shared, false},
		"shared after pool-exclusive": {twoProcessors, exclusivePool, shared, true},
		"pool-exclusive after shared": {twoProcessors, shared, exclusivePool, true},
	} {
		p := NewMultiProcessorPool(c.processors, 1)
		first := tryAcquire(t, p, c.first)
		next := tryAcquire(t, p, c.next)
		assert.Equal(t, c.blocks, next == nil, name)
		if next != nil {
			p.Release(next)
		}
		p.Release(first)
		last := tryAcquire(t, p, AcquireOptions{Exclusive: true, ExclusivePool: true})
		require.NotNil(t, last, "%s: a semaphore was not released", name)
		p.Release(last)
		p.Close()
	}
}

func TestPool_ReusesDeviceAfterShortLeaseAndFreesItAfterLongLease(t *testing.T) {
	getHeapBytes := func() int {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	synctest.Test(t, func(t *testing.T) {
		p := NewPool("cpu", 1)
		defer p.Close()
		d := tryAcquire(t, p, AcquireOptions{})
		p.Release(d)
		require.Same(t, d, tryAcquire(t, p, AcquireOptions{}))
		runtime.GC()
		const n, arrayBytes = 8 << 20, 4 * (8 << 20)
		before := getHeapBytes()
		program, err := d.Compile(nil, func(_, in []*graph.Node) []*graph.Node { return []*graph.Node{graph.Exp(in[0])} })
		require.NoError(t, err)
		_, err = program.Call(Array{Dims: []int{n}, Data: make([]float32, n)})
		require.NoError(t, err)
		program.Close()
		time.Sleep(minLeaseDurationToClose)
		p.Release(d)
		assert.Less(t, getHeapBytes()-before, arrayBytes, "bytes retained by the pool")
	})
}

// fakeBackend calls onFinalize when its device is closed.
type fakeBackend struct {
	compute.Backend
	onFinalize func()
}

func (b fakeBackend) Finalize() { b.onFinalize() }

func TestPool_OpensClosesAndCollectsWithoutMutex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool("cpu", 1)
		var calls []string
		recordCall := func(name string) {
			calls = append(calls, name)
			if assert.True(t, p.mutex.TryLock(), "the mutex is held during call %d, %s", len(calls), name) {
				p.mutex.Unlock()
			}
		}
		p.collectGarbage = func() { recordCall("collect") }
		p.openDevice = func(string) (*Device, error) {
			recordCall("open")
			return &Device{Kind: "cpu", Backend: fakeBackend{onFinalize: func() { recordCall("close") }}}, nil
		}

		p.Release(tryAcquire(t, p, AcquireOptions{}))
		d := tryAcquire(t, p, AcquireOptions{Exclusive: true}) // It closes the idle device and opens another.
		time.Sleep(minLeaseDurationToClose)
		p.Release(d)
		p.Release(tryAcquire(t, p, AcquireOptions{}))
		p.Close()
		assert.Equal(t, []string{"open", "close", "open", "close", "collect", "open", "close"}, calls)
	})
}

func TestPool_ReleasesSemaphoresWhenOpenFails(t *testing.T) {
	p := NewPool("unknown", 1)
	blocked := func() { t.Fatal("a failed Acquire kept its semaphores") }
	for range 2 {
		_, _, err := p.Acquire(t.Context(), AcquireOptions{Exclusive: true, ExclusivePool: true, OnWait: blocked})
		require.ErrorContains(t, err, `device "unknown"`)
	}
	assert.Zero(t, p.processors[0].leaseCount)
}
