// Package cache keeps loaded values in memory, so that concurrent users share one copy and load it once.
package cache

import (
	"slices"
	"sync"
)

// maxSmallValues is the number of values that Get keeps.
const maxSmallValues = 16

// Cache is a least-recently-used cache that never evicts a value in use. Its zero value is empty.
type Cache[T any] struct {
	mu sync.Mutex
	// entries is ordered by last use, with the most recent at the end.
	entries []*entry[T]
}

type entry[T any] struct {
	key string
	// Cache.mu guards userCount and size. size is 0 until the value is loaded.
	userCount int
	size      int64

	// loadMu guards isLoaded and value.
	loadMu   sync.Mutex
	isLoaded bool
	value    T
}

// Get returns the value under key, and calls load if it is absent. It keeps the last maxSmallValues values.
func (c *Cache[T]) Get(key string, load func() (T, error)) (T, error) {
	value, release, err := c.Acquire(key, maxSmallValues, func() (T, int64, error) {
		value, err := load()
		return value, 1, err
	})
	release()
	return value, err
}

// Acquire returns the value under key, and calls load for it and its size if it is absent. The value is in use until
// release is called, which the caller must do after an error too. While the total size exceeds maxSize, values that are
// not in use are evicted, except for the most recent one.
func (c *Cache[T]) Acquire(key string, maxSize int64, load func() (T, int64, error)) (value T, release func(), err error) {
	e := c.addUser(key)
	release = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		e.userCount--
		c.evictLocked(maxSize)
	}
	e.loadMu.Lock()
	defer e.loadMu.Unlock()
	if e.isLoaded {
		return e.value, release, nil
	}
	value, size, err := load()
	if err != nil {
		return value, release, err
	}
	e.value = value
	e.isLoaded = true
	c.mu.Lock()
	defer c.mu.Unlock()
	e.size = max(size, 1)
	c.evictLocked(maxSize)
	return value, release, nil
}

// Size returns the total size of the loaded values.
func (c *Cache[T]) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sumSizesLocked()
}

// addUser returns the entry for key, which it creates if needed and makes the most recent.
func (c *Cache[T]) addUser(key string) *entry[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := &entry[T]{key: key}
	if i := slices.IndexFunc(c.entries, func(e *entry[T]) bool { return e.key == key }); i >= 0 {
		e = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	e.userCount++
	c.entries = append(c.entries, e)
	return e
}

// evictLocked also removes the unused entries whose load failed.
func (c *Cache[T]) evictLocked(maxSize int64) {
	totalSize := c.sumSizesLocked()
	mostRecent := c.entries[len(c.entries)-1]
	c.entries = slices.DeleteFunc(c.entries, func(e *entry[T]) bool {
		isEvicted := e.userCount == 0 && (e.size == 0 || totalSize > maxSize && e != mostRecent)
		if isEvicted {
			totalSize -= e.size
		}
		return isEvicted
	})
}

func (c *Cache[T]) sumSizesLocked() (size int64) {
	for _, e := range c.entries {
		size += e.size
	}
	return size
}
