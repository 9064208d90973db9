package artifacts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/parallel"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// runConformanceSuite runs the tests that every backend must pass. openBackend returns an empty backend.
func runConformanceSuite(t *testing.T, openBackend func(*testing.T) Backend) {
	var tests sync.WaitGroup
	defer tests.Wait()
	for name, test := range map[string]func(*testing.T, Backend){
		"objects":             testObjects,
		"listing":             testListing,
		"exclusive create":    testExclusiveCreate,
		"atomic writes":       testAtomicWrites,
		"blobs":               testBlobs,
		"streamed blobs":      testStreamedBlobs,
		"failed streams":      testFailedStreams,
		"first manifest wins": testFirstManifestWins,
		"corrupt manifest":    testCorruptManifest,
		"later format":        testLaterFormat,
		"checkpoints":         testCheckpoints,
		"studies":             testStudies,
		"study removal":       testStudyRemoval,
		"health check":        testHealthCheck,
		"suspended gc":        testSuspendedGC,
	} {
		tests.Go(func() { t.Run(name, func(t *testing.T) { test(t, openBackend(t)) }) })
	}
}

func TestDir_PassesConformanceSuite(t *testing.T) {
	runConformanceSuite(t, func(t *testing.T) Backend {
		root := filepath.Join(t.TempDir(), "a #1 100%", "store") // The parent is missing, and has characters that URLs escape.
		return Must(OpenDir(root))
	})
}

func TestOpenDir_RemovesOnlyOldTemporaryFiles(t *testing.T) {
	root := t.TempDir()
	backend := Must(OpenDir(root))
	require.NoError(t, backend.Put(t.Context(), "object", nil))
	for name, age := range map[string]time.Duration{"old": 2 * orphanAge, "new": time.Minute} {
		require.NoError(t, os.WriteFile(backend.getPath("tmp/"+name), nil, 0o600))
		require.NoError(t, os.Chtimes(backend.getPath("tmp/"+name), time.Time{}, time.Now().Add(-age)))
	}
	reopened := Must(OpenDir(root))
	assert.Equal(t, []string{"new"}, Must(reopened.List(t.Context(), "tmp")))
}

func testObjects(t *testing.T, backend Backend) {
	const name = "a/b%20c"
	ctx := t.Context()
	for _, size := range []int{0, 1, partSize + 1<<20} {
		expected := bytes.Repeat([]byte{byte(size + 1)}, size)
		require.NoError(t, backend.Put(ctx, name, expected))
		assert.True(t, bytes.Equal(expected, Must(backend.Get(ctx, name))), "contents of %d bytes", size)
	}
	require.NoError(t, backend.Delete(ctx, name))
	require.NoError(t, backend.Delete(ctx, name), "deleting a missing object")
	_, err := backend.Get(ctx, name)
	assert.ErrorIs(t, err, ErrNotFound)
}

func testListing(t *testing.T, backend Backend) {
	ctx := t.Context()
	for _, name := range []string{"a/1", "a/2/x", "a/2/y", "ab/3"} {
		require.NoError(t, backend.Put(ctx, name, nil))
	}
	for prefix, expected := range map[string][]string{"a": {"1", "2"}, "a/2": {"x", "y"}, "none": nil} {
		assert.ElementsMatch(t, expected, Must(backend.List(ctx, prefix)), prefix)
	}
	require.NoError(t, backend.Put(ctx, "a/2/y", []byte("abc")))
	require.NoError(t, backend.Delete(ctx, "a/2/x"))
	var objects []Object
	for _, object := range Must(backend.Walk(ctx, "a")) {
		objects = append(objects, Object{Name: object.Name, Size: object.Size})
		assert.WithinDuration(t, time.Now(), object.Modified, time.Hour)
	}
	assert.ElementsMatch(t, []Object{{Name: "a/1", Size: 0}, {Name: "a/2/y", Size: 3}}, objects)
	assert.Empty(t, Must(backend.Walk(ctx, "none")))
}

func testExclusiveCreate(t *testing.T, backend Backend) {
	start := time.Now()
	for round := range 10 {
		if round > 0 && time.Since(start) >= time.Second {
			break // SeaweedFS admits one contending writer per second, so it runs only the first round.
		}
		name := fmt.Sprint("race/", round)
		const writerCount = 4
		errs := make([]error, writerCount)
		var writers sync.WaitGroup
		for i := range errs {
			writers.Go(func() { errs[i] = backend.Create(t.Context(), name, []byte{byte(i)}) })
		}
		writers.Wait()
		// Each writer's data is its index.
		winner := int(Must(backend.Get(t.Context(), name))[0])
		for i, err := range errs {
			if i == winner {
				assert.NoError(t, err)
			} else {
				assert.ErrorIs(t, err, ErrExists)
			}
		}
	}
}

func testAtomicWrites(t *testing.T, backend Backend) {
	const size = 1 << 20
	require.NoError(t, backend.Put(t.Context(), "x", make([]byte, size)))
	done := runInBackground(func() error {
		var err error
		for i := range 10 {
			err = errors.Join(err, backend.Put(t.Context(), "x", bytes.Repeat([]byte{byte(i)}, size)))
		}
		return err
	})
	for len(done) == 0 {
		actual := Must(backend.Get(t.Context(), "x"))
		require.Equal(t, size, len(actual))
		assert.Equal(t, size, bytes.Count(actual, actual[:1]), "each write repeats one byte, so other bytes are from another write")
	}
	require.NoError(t, <-done)
}

func TestDir_WritesWhileDeleteRemovesEmptyDirectories(t *testing.T) {
	backend := Must(OpenDir(t.TempDir()))
	const writerCount = 4
	require.NoError(t, parallel.For(t.Context(), writerCount, writerCount, func(ctx context.Context, i int) error {
		name := fmt.Sprint("a/b/c/", i)
		var err error
		for range 50 {
			err = errors.Join(err, backend.Put(ctx, name, nil), backend.Delete(ctx, name))
		}
		return err
	}))
	assert.Empty(t, Must(backend.List(t.Context(), "a")))
}
