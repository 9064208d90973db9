package artifacts

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// createFile returns an open file of size bytes, which are 0 except for the last. Its offset is at its end.
func createFile(t *testing.T, size int64) *os.File {
	file := Must(os.Create(filepath.Join(t.TempDir(), "source")))
	t.Cleanup(func() { _ = file.Close() })
	if size > 0 {
		Must(file.Seek(size-1, io.SeekStart))
		Must(file.Write([]byte{1}))
	}
	return file
}

func testStreamedBlobs(t *testing.T, backend Backend) {
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	for i, size := range []int64{0, 1000, partSize + 1} {
		file := createFile(t, size)
		expected := Must(os.ReadFile(file.Name()))
		require.NoError(t, store.PublishFrom(ctx, Manifest{Key: testKey, Generation: i + 1}, map[string]io.ReadSeeker{"model": file}))
		digest := Must(store.GetManifest(ctx, testKey)).Outputs["model"]
		require.Equal(t, Digest(expected), digest)
		reader := Must(store.OpenBlob(ctx, digest))
		assert.Equal(t, size, reader.Size())
		assert.True(t, bytes.Equal(expected, Must(io.ReadAll(reader))), "contents of %d bytes", size)
		require.NoError(t, reader.Close())
	}

	digest := Must(store.PutBlob(ctx, []byte("abc")))
	for _, corrupt := range []string{"abd", "ab", "abcd", ""} {
		require.NoError(t, backend.Put(ctx, BlobObject(digest).Name, []byte(corrupt)))
		reader := Must(store.OpenBlob(ctx, digest))
		// io.ReadFull drops an error that comes with the last bytes.
		_, err := io.ReadFull(iotest.OneByteReader(reader), make([]byte, max(1, len(corrupt))))
		assert.ErrorIs(t, err, ErrCorrupt, corrupt)
		require.NoError(t, reader.Close())
	}
	_, err := store.OpenBlob(ctx, Digest([]byte("never stored")))
	assert.ErrorIs(t, err, ErrNotFound)
}

// testFailedStreams checks that a source that fails at its end leaves no object, manifest or partial upload.
func testFailedStreams(t *testing.T, backend Backend) {
	ctx := t.Context()
	sourceBackend := Must(OpenDir(t.TempDir()))
	for _, size := range []int64{1000, partSize + 1} {
		failing := io.MultiReader(bytes.NewReader(make([]byte, size-1)), iotest.ErrReader(io.ErrUnexpectedEOF))
		assert.Error(t, backend.Write(ctx, "blobs/truncated", failing, size))

		corrupt := BlobObject(Digest([]byte("other contents")))
		require.NoError(t, sourceBackend.Put(ctx, corrupt.Name, make([]byte, size)))
		source, destination := Must(Open(ctx, sourceBackend)), Must(Open(ctx, backend))
		_, err := destination.CopyObject(ctx, source, corrupt)
		assert.ErrorIs(t, err, ErrCorrupt)

		// The hook changes the file after PutBlobFrom has hashed it, and before it is written.
		file := createFile(t, size)
		store := Must(Open(ctx, hookedBackend{Backend: backend, beforeWrite: func(string, string) error {
			_, err := file.WriteAt([]byte{2}, 0)
			return err
		}}))
		err = store.PublishFrom(ctx, Manifest{Key: testKey, Generation: 1}, map[string]io.ReadSeeker{"model": file})
		assert.ErrorContains(t, err, "changed while it was being stored")
		assert.Equal(t, "permanent", classifyError(err))
	}
	for _, prefix := range []string{"blobs", "manifests", "tmp"} {
		assert.Empty(t, Must(backend.Walk(ctx, prefix)))
	}
	const dryRun = true
	store := Must(Open(ctx, backend))
	assert.Empty(t, Must(store.ReclaimSpace(ctx, dryRun)).ActiveUploads)
}

func measureAllocatedBytes(operation func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	operation()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// This test is outside the conformance suite, whose tests run concurrently and would add their allocations.
func TestStore_StreamsLargeBlobInBoundedMemory(t *testing.T) {
	const size = 4 * partSize
	ctx := t.Context()
	endpoint := "http://" + StartMinIO(t).Address
	for name, openBackend := range map[string]func(name string) Backend{
		"directory": func(string) Backend { return Must(OpenDir(t.TempDir())) },
		"MinIO":     func(bucket string) Backend { return Must(OpenS3(ctx, newS3Options(endpoint, bucket))) },
	} {
		t.Run(name, func(t *testing.T) {
			assertAllocatesLess := func(limit uint64, operationName string, operation func() error) {
				t.Helper()
				assert.Less(t, measureAllocatedBytes(func() { require.NoError(t, operation()) }), limit, operationName)
			}
			// An upload to S3 buffers one part, and signing its chunks allocates about a tenth of its size.
			const maxReadBytes, maxWriteBytes = size / 16, size / 2
			store := Must(Open(ctx, openBackend("source")))
			store.Cache = &Cache{Directory: t.TempDir(), MaxBytes: size}
			assertAllocatesLess(maxWriteBytes, "publish", func() error {
				return store.PublishFrom(ctx, Manifest{Key: testKey, Generation: 1}, map[string]io.ReadSeeker{"model": createFile(t, size)})
			})
			manifest := Must(store.GetManifest(ctx, testKey))
			digest := manifest.Outputs["model"]
			for viewName, view := range map[string]*Store{"read": store, "cached read": store.WithCache()} {
				assertAllocatesLess(maxReadBytes, viewName, func() error {
					reader := Must(view.OpenBlob(ctx, digest))
					_, err := io.CopyN(io.Discard, reader, size)
					return errors.Join(err, reader.Close())
				})
			}
			assertAllocatesLess(maxReadBytes, "verify", func() error { return store.VerifyOutputs(ctx, manifest) })
			assertAllocatesLess(maxWriteBytes, "copy", func() error {
				_, err := Must(Open(ctx, openBackend("destination"))).CopyObject(ctx, store, BlobObject(digest))
				return err
			})
			assertAllocatesLess(2*maxWriteBytes, "back up and restore", func() error {
				pass := &gcPass{Store: store, id: "lease"}
				name := BlobObject(digest).Name
				return errors.Join(store.backUpBatch(ctx, pass.id, []string{name}), store.backend.Delete(ctx, name), pass.restoreBatch(ctx))
			})
			assertAllocatesLess(size+maxReadBytes, "read into memory", func() error {
				_, err := store.GetBlob(ctx, digest)
				return err
			})
			data := make([]byte, size)
			assertAllocatesLess(size/4, "write from memory", func() error {
				_, err := store.PutBlob(ctx, data)
				return err
			})
		})
	}
}
