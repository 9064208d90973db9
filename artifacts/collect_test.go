package artifacts

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// hookedBackend calls beforeWrite, which may block or return an error, before each "put", "create" and "delete".
type hookedBackend struct {
	Backend
	beforeWrite func(method, name string) error
	// createOverwrites simulates a server that ignores conditional writes.
	createOverwrites bool
}

func (h hookedBackend) Write(ctx context.Context, name string, contents io.Reader, size int64) error {
	if err := h.beforeWrite("put", name); err != nil {
		return err
	}
	return h.Backend.Write(ctx, name, contents, size)
}

func (h hookedBackend) Put(ctx context.Context, name string, data []byte) error {
	return h.Write(ctx, name, bytes.NewReader(data), int64(len(data)))
}

func (h hookedBackend) Create(ctx context.Context, name string, data []byte) error {
	if err := h.beforeWrite("create", name); err != nil {
		return err
	}
	if h.createOverwrites {
		return h.Backend.Put(ctx, name, data)
	}
	return h.Backend.Create(ctx, name, data)
}

func (h hookedBackend) Delete(ctx context.Context, name string) error {
	if err := h.beforeWrite("delete", name); err != nil {
		return err
	}
	return h.Backend.Delete(ctx, name)
}

// blockingBackend simulates a suspended process. The first matching write closes blocked, and from then on all writes
// wait until the test closes released.
type blockingBackend struct {
	Backend
	blocked, released chan struct{}
}

func newBlockingBackend(backend Backend, blockedMethod, blockedPrefix string) *blockingBackend {
	b := &blockingBackend{blocked: make(chan struct{}), released: make(chan struct{})}
	block := sync.OnceFunc(func() { close(b.blocked) })
	b.Backend = hookedBackend{Backend: backend, beforeWrite: func(method, name string) error {
		if method == blockedMethod && strings.HasPrefix(name, blockedPrefix) {
			block()
		}
		select {
		case <-b.blocked:
			<-b.released
		default:
		}
		return nil
	}}
	return b
}

func runInBackground(operation func() error) chan error {
	done := make(chan error, 1)
	go func() { done <- operation() }()
	return done
}

func runGC(ctx context.Context, store *Store, garbage ...Object) error {
	_, err := store.DeleteGarbage(ctx, func() ([]Object, error) { return garbage, nil })
	return err
}

func publishModel(ctx context.Context, store *Store, model string) error {
	return store.Publish(ctx, Manifest{Key: testKey, Generation: 1}, map[string][]byte{"model": []byte(model)})
}

// testSuspendedGC suspends a gc after it has checked its lease and before its deletion reaches the store. A writer breaks
// the lease and publishes the blob that is being deleted. The resumed gc must restore that blob and delete nothing more.
func testSuspendedGC(t *testing.T, backend Backend) {
	ctx := t.Context()
	writer := Must(Open(ctx, backend))
	writer.leaseTimeout = 50 * time.Millisecond
	blocking := newBlockingBackend(backend, "delete", "blobs/")
	model := BlobObject(Must(writer.PutBlob(ctx, []byte("model"))))
	laterBatch := Object{Name: "checkpoints/of/a/later/batch"}
	require.NoError(t, backend.Put(ctx, laterBatch.Name, nil))
	gcDone := runInBackground(func() error { return runGC(ctx, Must(Open(ctx, blocking)), model, laterBatch) })
	<-blocking.blocked
	require.NoError(t, publishModel(ctx, writer, "model"))
	require.NoError(t, runGC(ctx, writer)) // A second gc deletes the first one's lease.
	close(blocking.released)
	assert.ErrorIs(t, <-gcDone, ErrLeaseBroken)
	require.NoError(t, writer.VerifyOutputs(ctx, Must(writer.GetManifest(ctx, testKey))))
	Must(backend.Get(ctx, laterBatch.Name))
	assert.Empty(t, Must(backend.Walk(ctx, backupPrefix)))
	assert.Empty(t, Must(writer.listLeases(ctx)).getActiveIDs())
}

func TestRestoreBatch_KeepsNewerContents(t *testing.T) {
	ctx := t.Context()
	backend := Must(OpenDir(t.TempDir()))
	pass := &gcPass{Store: Must(Open(ctx, backend)), id: "lease"}
	// The blob is corrupt when it is backed up, since its name has the digest of "new".
	repairedBlob := BlobObject(Digest([]byte("new"))).Name
	const replacedRecord, deletedRecord, absentRecord = "manifests/replaced.json", "manifests/deleted.json", "manifests/absent.json"
	for _, name := range []string{repairedBlob, replacedRecord, deletedRecord} {
		require.NoError(t, backend.Put(ctx, name, []byte("old")))
	}
	require.NoError(t, pass.backUpBatch(ctx, pass.id, []string{repairedBlob, replacedRecord, deletedRecord, absentRecord}))
	require.NoError(t, backend.Put(ctx, repairedBlob, []byte("new")))
	require.NoError(t, backend.Put(ctx, replacedRecord, []byte("new")))
	require.NoError(t, backend.Delete(ctx, deletedRecord))
	require.NoError(t, pass.restoreBatch(ctx))
	for name, expected := range map[string]string{repairedBlob: "new", replacedRecord: "new", deletedRecord: "old"} {
		assert.Equal(t, expected, string(Must(backend.Get(ctx, name))), name)
	}
	assert.Empty(t, Must(backend.Walk(ctx, backupPrefix)))
}

func TestPublish_SurvivesGCBetweenItsWrites(t *testing.T) {
	for method, prefix := range map[string]string{"put": "blobs/", "create": "manifests/"} {
		ctx := t.Context()
		backend := Must(OpenDir(t.TempDir()))
		blocking := newBlockingBackend(backend, method, prefix)
		store := Must(Open(ctx, backend))
		// One output is already stored as garbage, so the writer skips writing it.
		oldDigest := Must(store.PutBlob(ctx, []byte("old")))
		garbage := []Object{BlobObject(oldDigest), BlobObject(Digest([]byte("new")))}
		published := runInBackground(func() error {
			outputs := map[string][]byte{"a": []byte("old"), "b": []byte("new")}
			return Must(Open(ctx, blocking)).Publish(ctx, Manifest{Key: testKey, Generation: 1}, outputs)
		})
		<-blocking.blocked
		require.NoError(t, runGC(ctx, store, garbage...))
		close(blocking.released)
		require.NoError(t, <-published)
		assert.NoError(t, store.VerifyOutputs(ctx, Must(store.GetManifest(ctx, testKey))), "with a gc before the %s of %s", method, prefix)
	}
}

// The gc holds its lease during the findGarbage callback. A writer calls Notify after waiting one second for a lease,
// which is ten times collector.leaseTimeout, so by then the gc has renewed the lease and the writer has stored a pin.
func TestActiveGC_BlocksPublishButNotCheckpoints(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	backend := Must(OpenDir(t.TempDir()))
	collector, writer := Must(Open(ctx, backend)), Must(Open(ctx, backend))
	collector.Owner = "cleaner"
	collector.leaseTimeout = 100 * time.Millisecond
	messages := make(chan string)
	writer.Notify = func(message string) { messages <- message }
	var published chan error
	Must(collector.DeleteGarbage(ctx, func() ([]Object, error) {
		published = runInBackground(func() error { return publishModel(ctx, writer, "model") })
		assert.Contains(t, <-messages, "cleaner")
		leaseID := Must(collector.listLeases(ctx)).getActiveIDs()[0]
		assert.GreaterOrEqual(t, Must(collector.readLease(ctx, leaseID)).Renewals, 2)
		assert.Len(t, Must(collector.ListPins(ctx)), 1)
		_, err := collector.GetManifest(ctx, testKey)
		assert.ErrorIs(t, err, ErrNotFound)
		return nil, writer.SaveCheckpoint(ctx, testKey, Checkpoint{Step: 1, Target: 2})
	}))
	require.NoError(t, <-published)
}

func TestKilledGC_DelaysOnlyFirstWriter(t *testing.T) {
	ctx := t.Context()
	backend := Must(OpenDir(t.TempDir()))
	var isKilled atomic.Bool
	collector := Must(Open(ctx, hookedBackend{Backend: backend, beforeWrite: func(method, _ string) error {
		if method == "delete" {
			isKilled.Store(true)
		}
		if isKilled.Load() {
			return errors.New("killed")
		}
		return nil
	}}))
	first, second := Must(Open(ctx, backend)), Must(Open(ctx, backend))
	first.leaseTimeout = 20 * time.Millisecond
	second.leaseTimeout = time.Hour // The test would hang if the second writer also waited for the lease.
	require.Error(t, runGC(ctx, collector, BlobObject(testKey)))
	require.True(t, Must(first.CheckHealth(ctx)).GCRunning, "the killed gc leaves its lease")
	require.NoError(t, publishModel(ctx, first, "model"))
	require.NoError(t, publishModel(ctx, second, "model"))
}

func TestPublish_WritesNoPinWithoutGC(t *testing.T) {
	ctx := t.Context()
	backend := Must(OpenDir(t.TempDir()))
	var writtenKinds []string
	store := Must(Open(ctx, hookedBackend{Backend: backend, beforeWrite: func(_, name string) error {
		writtenKinds = append(writtenKinds, Object{Name: name}.Kind())
		return nil
	}}))
	require.NoError(t, runGC(ctx, Must(Open(ctx, backend))))
	// The first Publish after a gc sees a changed listing of leases, and so uses a pin.
	require.NoError(t, publishModel(ctx, store, "the first since a gc"))
	writtenKinds = nil
	require.NoError(t, publishModel(ctx, store, "the next"))
	assert.Equal(t, []string{"blob", "manifest"}, writtenKinds)
}

func TestCreateByClaim_CompletesClaimOfSuspendedWriter(t *testing.T) {
	ctx := t.Context()
	backend := Must(OpenDir(t.TempDir()))
	blocking := newBlockingBackend(backend, "put", "name")
	firstDone := runInBackground(func() error { return createByClaim(ctx, blocking, "name", []byte("first"), time.Hour) })
	<-blocking.blocked
	assert.ErrorIs(t, createByClaim(ctx, backend, "name", []byte("second"), 10*time.Millisecond), ErrExists)
	assert.Equal(t, "first", string(Must(backend.Get(ctx, "name"))))
	close(blocking.released)
	require.NoError(t, <-firstDone)
	assert.Equal(t, "first", string(Must(backend.Get(ctx, "name"))))
}
