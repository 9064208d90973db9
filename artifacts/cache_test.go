package artifacts

import (
	"bytes"
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/parallel"
	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestCache_ServesReadsWithoutHidingMissingBlob(t *testing.T) {
	ctx := t.Context()
	for name, readBlob := range map[string]func(*Store, string) ([]byte, error){
		"in memory": func(store *Store, digest string) ([]byte, error) { return store.GetBlob(ctx, digest) },
		"streamed":  func(store *Store, digest string) ([]byte, error) { return readVerified(store.OpenBlob(ctx, digest)) },
	} {
		t.Run(name, func(t *testing.T) {
			backend := Must(OpenDir(t.TempDir()))
			store := Must(Open(ctx, backend))
			store.Cache = &Cache{Directory: filepath.Join(t.TempDir(), "cache"), MaxBytes: 100}
			cached := store.WithCache()
			digest := Must(store.PutBlob(ctx, []byte("model")))
			cachePath := filepath.Join(store.Cache.Directory, digest)

			// Once the blob is cached and the store has lost it, only reads through the cached view succeed.
			Must(readBlob(cached, digest))
			require.NoError(t, backend.Delete(ctx, BlobObject(digest).Name))
			assert.Equal(t, "model", string(Must(readBlob(cached, digest))))
			_, err := readBlob(store, digest)
			assert.ErrorIs(t, err, ErrNotFound)
			assert.ErrorIs(t, cached.VerifyOutputs(ctx, Manifest{Outputs: map[string]string{"model": digest}}), ErrNotFound)
			// A write is not skipped because of a cached copy.
			Must(cached.PutBlob(ctx, []byte("model")))
			require.NoError(t, store.VerifyObject(ctx, BlobObject(digest)))

			require.NoError(t, os.WriteFile(cachePath, []byte("modem"), 0o666))
			assert.Equal(t, "model", string(Must(readBlob(cached, digest))))
			assert.Equal(t, "model", string(Must(os.ReadFile(cachePath))), "the corrupt copy is replaced")

			// A corrupt copy is not returned even if the store has none.
			require.NoError(t, os.WriteFile(cachePath, []byte("modem"), 0o666))
			require.NoError(t, backend.Delete(ctx, BlobObject(digest).Name))
			_, err = readBlob(cached, digest)
			assert.ErrorIs(t, err, ErrNotFound)

			// Neither a blob over the limit nor an unusable directory is an error.
			large := make([]byte, store.Cache.MaxBytes+1)
			largeDigest := Must(store.PutBlob(ctx, large))
			assert.Equal(t, large, Must(readBlob(cached, largeDigest)))
			assert.NoFileExists(t, filepath.Join(store.Cache.Directory, largeDigest))
			store.Cache.Directory = createFile(t, 0).Name()
			Must(store.PutBlob(ctx, []byte("model")))
			assert.Equal(t, "model", string(Must(readBlob(cached, digest))))
		})
	}
}

func TestCache_EvictsLeastRecentlyUsedFiles(t *testing.T) {
	cache := Cache{Directory: t.TempDir(), MaxBytes: 1000}
	otherPath := filepath.Join(cache.Directory, "notes.txt")
	require.NoError(t, os.WriteFile(otherPath, nil, 0o666))
	readOrAdd := func(blob []byte) (isHit bool) {
		actual, err := readVerified(cache.openFile(Digest(blob)))
		if err != nil {
			cache.addFile(Digest(blob), bytes.NewReader(blob), int64(len(blob)))
			return false
		}
		assert.Equal(t, blob, actual)
		return true
	}
	// Concurrent readers use 20 blobs of 0 to 1,140 bytes, of which some exceed MaxBytes on their own.
	const readerCount = 4
	require.NoError(t, parallel.For(t.Context(), readerCount, readerCount, func(_ context.Context, i int) error {
		rng := rand.New(rand.NewPCG(1, uint64(i)))
		for range 100 {
			readOrAdd(make([]byte, 60*rng.IntN(20)))
		}
		return nil
	}))
	var totalBytes int64
	for _, entry := range Must(os.ReadDir(cache.Directory)) {
		totalBytes += Must(entry.Info()).Size()
	}
	assert.LessOrEqual(t, totalBytes, cache.MaxBytes)
	assert.FileExists(t, otherPath)

	// Any two of these blobs fit in MaxBytes, and three do not.
	a, b, c := make([]byte, 401), make([]byte, 402), make([]byte, 403)
	assert.False(t, readOrAdd(a))
	assert.False(t, readOrAdd(b))
	assert.True(t, readOrAdd(a))
	assert.False(t, readOrAdd(c))
	assert.True(t, readOrAdd(a), "a was used after b, so c did not evict it")
	assert.False(t, readOrAdd(b), "c evicted b")
}
