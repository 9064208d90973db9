package cache

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAcquire_LoadsEachKeyOnce(t *testing.T) {
	var c Cache[string]
	var loadCount atomic.Int32
	var users sync.WaitGroup
	for i := range 64 {
		users.Go(func() {
			key := fmt.Sprint(i % 2)
			actual, release, err := c.Acquire(key, 200, func() (string, int64, error) {
				loadCount.Add(1)
				return key, 100, nil
			})
			release()
			assert.NoError(t, err)
			assert.Equal(t, key, actual)
		})
	}
	users.Wait()
	assert.EqualValues(t, 2, loadCount.Load())
}

func TestAcquire_KeepsValuesInUseAndBoundsOthers(t *testing.T) {
	const maxSize, maxValueSize = 25, 12
	var c Cache[int]
	rng := rand.New(rand.NewPCG(1, 2))
	releases := map[int][]func(){}
	for range 5000 {
		size := 1 + rng.IntN(maxValueSize) // It is also the key.
		userCount := len(releases[size])
		if userCount > 0 && rng.IntN(4) > 0 {
			releases[size][userCount-1]()
			releases[size] = releases[size][:userCount-1]
		} else {
			_, release, err := c.Acquire(fmt.Sprint(size), maxSize, func() (int, int64, error) {
				require.Zero(t, userCount, "a value in use was loaded again")
				if rng.IntN(5) == 0 {
					return 0, 0, errors.New("load failed")
				}
				return size, int64(size), nil
			})
			if err != nil {
				release()
			} else {
				releases[size] = append(releases[size], release)
			}
		}
		var sizeInUse int64
		for size, users := range releases {
			sizeInUse += int64(size * min(1, len(users)))
		}
		require.GreaterOrEqual(t, c.Size(), sizeInUse)
		require.LessOrEqual(t, c.Size(), max(maxSize, sizeInUse+maxValueSize), "only the most recent value may exceed the limit")
	}
}
