package dashboard

import (
	"maps"
	"sync"
	"time"
)

const (
	// A value's time to live (TTL) is minTTL plus ttlCache.extraTTL, and at most maxTTL.
	minTTL, maxTTL = 400 * time.Millisecond, 10 * time.Second
	// errorTTL is how long an error is cached.
	errorTTL = 2 * time.Second
	// evictionAge is how long an unused entry is kept.
	evictionAge = 5 * time.Minute
	// singleCacheKey is the key in a cache that holds only one value.
	singleCacheKey = ""
)

// ttlCache shares loaded values among requests. It loads only on demand, so a dashboard without clients does no work.
type ttlCache[T any] struct {
	// extraTTL, if set, grows with the CPU work of loading a value, so that any number of clients uses a small fraction of
	// one core. The elapsed time of the load is no substitute: while training uses all cores, it is mostly waiting.
	extraTTL func(T) time.Duration

	mu      sync.Mutex
	entries map[string]*cacheEntry[T]
}

type cacheEntry[T any] struct {
	// lastUsed is guarded by ttlCache.mu, and the other fields by mu.
	lastUsed time.Time

	mu      sync.Mutex
	value   T
	err     error
	expires time.Time
}

// get returns the cached value for key. If that has expired, get calls load with the previous value, while concurrent
// callers wait.
func (c *ttlCache[T]) get(key string, load func(previous T) (T, error)) (T, error) {
	e := c.getEntry(key)
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Now().After(e.expires) {
		e.value, e.err = load(e.value)
		ttl := minTTL
		if e.err != nil {
			ttl = errorTTL
		} else if c.extraTTL != nil {
			ttl = min(minTTL+c.extraTTL(e.value), maxTTL)
		}
		e.expires = time.Now().Add(ttl)
	}
	return e.value, e.err
}

func (c *ttlCache[T]) getEntry(key string) *cacheEntry[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]*cacheEntry[T]{}
	}
	if c.entries[key] == nil {
		maps.DeleteFunc(c.entries, func(_ string, e *cacheEntry[T]) bool { return time.Since(e.lastUsed) > evictionAge })
		c.entries[key] = &cacheEntry[T]{}
	}
	c.entries[key].lastUsed = time.Now()
	return c.entries[key]
}
