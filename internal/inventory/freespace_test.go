package inventory

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/isosweep/isosweep/artifacts"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// assertOnlyKeptStudyRemains runs gc on a store whose only recorded study should be "kept", with one trial.
func assertOnlyKeptStudyRemains(t *testing.T, s *testStore) {
	t.Helper()
	Must(FreeSpace(s.ctx, s.Store, realRun))
	assert.Equal(t, []string{"kept"}, Must(s.ListStudies(s.ctx)))
	assert.Empty(t, Must(s.ListTags(s.ctx)))
	assert.Empty(t, Must(collectGarbage(s.ctx, s.Store, dryRun)), "garbage after gc")
	report := Must(Verify(s.ctx, s.Store, wholeStore, keepCheckpoints))
	assert.Equal(t, 4, report.ManifestCount, "one for the data job and three for the trial")
	assert.Empty(t, report.Problems)
}

// bucketFixture is a store in its own MinIO bucket, behind a proxy that can reject requests.
type bucketFixture struct {
	*testStore
	admin *minio.Core
	name  string
	// reject returns the status with which the proxy responds to a request, or 0 to forward it.
	reject atomic.Pointer[func(*http.Request) int]
}

func newBucketFixture(t *testing.T, server *Server, name string, bucketOptions minio.MakeBucketOptions) *bucketFixture {
	f := &bucketFixture{name: name}
	f.admin = Must(minio.NewCore(server.Address, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, "")}))
	require.NoError(t, f.admin.MakeBucket(t.Context(), name, bucketOptions))
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	forward.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reject := f.reject.Load(); reject != nil && (*reject)(r) != 0 {
			w.WriteHeader((*reject)(r))
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	options := artifacts.S3Options{Endpoint: Must(url.Parse(proxy.URL)), Bucket: name, AccessKey: AccessKey, SecretKey: SecretKey}
	f.testStore = openTestStore(t, Must(artifacts.OpenS3(t.Context(), options)))
	return f
}

func (f *bucketFixture) rejectRequests(status int, matches func(*http.Request) bool) {
	f.reject.Store(new(func(r *http.Request) int {
		if matches(r) {
			return status
		}
		return 0
	}))
}

// versionTotals is the number and the total size of some versions and delete markers.
type versionTotals struct{ count, bytes int64 }

func (f *bucketFixture) measureVersions(prefix string) (totals versionTotals) {
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true, WithVersions: true}
	for version := range f.admin.ListObjectsIter(f.ctx, f.name, options) {
		require.NoError(f.t, version.Err)
		totals.count++
		totals.bytes += version.Size
	}
	return totals
}

// putGarbage stores an unreferenced blob of size bytes, and returns its name.
func (f *bucketFixture) putGarbage(size int) string {
	return artifacts.BlobObject(Must(f.PutBlob(f.ctx, make([]byte, size)))).Name
}

func TestFreeSpace_OnMinIO(t *testing.T) {
	server := StartMinIO(t)
	t.Run("deletes old versions of the store's objects only", func(t *testing.T) {
		f := newBucketFixture(t, server, "versioned", minio.MakeBucketOptions{})
		beforeVersioning := f.putGarbage(1)
		require.NoError(f.t, f.admin.EnableVersioning(f.ctx, f.name))
		f.putGarbage(20)
		for _, name := range []string{beforeVersioning, f.putGarbage(300)} {
			require.NoError(f.t, f.admin.RemoveObject(f.ctx, f.name, name, minio.RemoveObjectOptions{}))
		}
		for _, name := range []string{"other/data", "other/data", "probes/live", "probes/live"} {
			require.NoError(f.t, f.Backend.Put(f.ctx, name, make([]byte, 4000)))
		}
		// gc frees the three blobs, and the old version of probes/live.
		const expectedBytes = 1 + 20 + 300 + 4000
		assert.EqualValues(t, expectedBytes, Must(FreeSpace(f.ctx, f.Store, dryRun)).Bytes, "bytes in a dry run")
		assert.EqualValues(t, expectedBytes, Must(FreeSpace(f.ctx, f.Store, realRun)).Bytes, "freed bytes")
		assert.Equal(t, versionTotals{count: 0, bytes: 0}, f.measureVersions("blobs/"), "blobs")
		assert.Equal(t, versionTotals{count: 1, bytes: 4000}, f.measureVersions("probes/live"), "a current object")
		assert.Equal(t, versionTotals{count: 2, bytes: 8000}, f.measureVersions("other/"), "another program's object")
		assert.EqualValues(t, 0, Must(FreeSpace(f.ctx, f.Store, realRun)).Bytes, "bytes in a second gc")
	})
	t.Run("a training keeps two checkpoint versions", func(t *testing.T) {
		f := newBucketFixture(t, server, "training", minio.MakeBucketOptions{})
		require.NoError(f.t, f.admin.EnableVersioning(f.ctx, f.name))
		for step := 1; step <= 6; step++ {
			require.NoError(f.t, f.SaveCheckpoint(f.ctx, "trajectory", artifacts.Checkpoint{Step: step, Target: 9}))
		}
		current := Must(f.Walk(f.ctx, "checkpoints"))
		assert.Equal(t, versionTotals{count: 2, bytes: artifacts.SumSizes(current)}, f.measureVersions("checkpoints/"))
	})
	t.Run("suspended versioning", func(t *testing.T) {
		f := newBucketFixture(t, server, "suspended", minio.MakeBucketOptions{})
		require.NoError(f.t, f.admin.EnableVersioning(f.ctx, f.name))
		name := f.putGarbage(300)
		require.NoError(f.t, f.admin.SuspendVersioning(f.ctx, f.name))
		require.NoError(f.t, f.admin.RemoveObject(f.ctx, f.name, name, minio.RemoveObjectOptions{}))
		assert.EqualValues(t, 300, Must(FreeSpace(f.ctx, f.Store, realRun)).Bytes, "freed bytes")
		assert.Equal(t, versionTotals{count: 1, bytes: 0}, f.measureVersions("blobs/"), "only the delete marker remains")
	})
	for name, restrict := range map[string]func(*bucketFixture){
		"object-lock": func(f *bucketFixture) {
			require.NoError(f.t, f.admin.SetObjectLockConfig(f.ctx, f.name, new(minio.Governance), new(uint(1)), new(minio.Days)))
		},
		"no-delete-permission": func(f *bucketFixture) {
			f.rejectRequests(http.StatusForbidden, func(r *http.Request) bool { return r.URL.Query().Has("versionId") })
		},
		"no-list-permission": func(f *bucketFixture) {
			f.rejectRequests(http.StatusForbidden, func(r *http.Request) bool {
				return r.URL.Query().Has("versions") || r.URL.Query().Has("versioning")
			})
		},
	} {
		t.Run("reports "+name, func(t *testing.T) {
			f := newBucketFixture(t, server, name, minio.MakeBucketOptions{ObjectLocking: true}) // Locking enables versioning.
			restrict(f)
			f.putGarbage(300)
			result := Must(FreeSpace(f.ctx, f.Store, realRun))
			assert.Len(t, result.Objects, 1)
			assert.Zero(t, result.Bytes, "the deleted blob remains as an old version")
			assert.Contains(t, fmt.Sprint(result.Problems), "old versions cannot be")
			assert.Empty(t, Must(f.ListBlobsByDigest(f.ctx)), "current blobs")
			assert.Error(t, Must(f.CheckHealth(f.ctx)).RetentionErr)
		})
	}
	t.Run("reports an upload that may be in progress", func(t *testing.T) {
		f := newBucketFixture(t, server, "uploading", minio.MakeBucketOptions{})
		uploadID := Must(f.admin.NewMultipartUpload(f.ctx, f.name, "blobs/large", minio.PutObjectOptions{}))
		part := bytes.NewReader(make([]byte, 300))
		Must(f.admin.PutObjectPart(f.ctx, f.name, "blobs/large", uploadID, 1, part, 300, minio.PutObjectPartOptions{}))
		result := Must(FreeSpace(f.ctx, f.Store, realRun))
		assert.Zero(t, result.Bytes)
		assert.EqualValues(t, 300, artifacts.SumSizes(result.ActiveUploads))
	})
	t.Run("works when the bucket rejects every write", func(t *testing.T) {
		f := newBucketFixture(t, server, "full", minio.MakeBucketOptions{})
		f.runStudy("kept", 1)
		f.runStudy("large", 2, 3)
		require.NoError(f.t, f.CancelSubmission(f.ctx, "large", 1))
		f.rejectRequests(http.StatusInsufficientStorage, func(r *http.Request) bool { return r.Method == http.MethodPut })
		f.removeStudy("large")
		assertOnlyKeptStudyRemains(t, f.testStore)
		f.reject.Store(nil)
		resubmitted := f.runStudy("large", 2)
		assert.False(t, Must(f.IsCancelled(f.ctx, "large", resubmitted.Number)), "a new study must not inherit the cancellation")
	})
}
