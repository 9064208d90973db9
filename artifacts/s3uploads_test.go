package artifacts

import (
	"bytes"
	"context"
	"encoding/xml"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// A cancelled Put aborts its own upload. reclaimUploads aborts the upload of a killed process, if it is in the store's layout.
func TestS3_AbortsAbandonedUploads(t *testing.T) {
	server := StartMinIO(t)
	putContext, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	proxy := newReverseProxy(t, server, func(r *http.Request) {
		if r.URL.Query().Get("partNumber") == "2" {
			interrupt()
		}
	})
	proxy.Start()
	backend := Must(OpenS3(t.Context(), newS3Options(proxy.URL, "bucket")))
	assertUploads := func(expected ...string) {
		t.Helper()
		var actual []string
		for upload := range backend.client.ListIncompleteUploads(t.Context(), "bucket", "", true) {
			require.NoError(t, upload.Err)
			actual = append(actual, upload.Key)
		}
		assert.Equal(t, expected, actual)
	}
	require.ErrorIs(t, backend.Put(putContext, "blobs/interrupted", make([]byte, partSize+1)), context.Canceled)
	assertUploads() // None remains.

	const partBytes = 300
	core := minio.Core{Client: backend.client}
	for _, name := range []string{"checkpoints/killed", "other/data"} {
		uploadID := Must(core.NewMultipartUpload(t.Context(), "bucket", name, minio.PutObjectOptions{}))
		part := bytes.NewReader(make([]byte, partBytes))
		Must(core.PutObjectPart(t.Context(), "bucket", name, uploadID, 1, part, partBytes, minio.PutObjectPartOptions{}))
	}
	var report ReclaimReport
	const dryRun, idleTimeout = false, 0
	require.NoError(t, backend.reclaimUploads(t.Context(), dryRun, idleTimeout, &report))
	assert.EqualValues(t, partBytes, SumSizes(report.Uploads))
	assertUploads("other/data")
}

// S3 lists at most 1,000 parts in a response. Here only the last part is recent, so a gc that read only the first page
// would abort an upload that is in progress.
func TestReclaimSpace_ReadsAllPagesOfUploadParts(t *testing.T) {
	const partCount, partsPerPage, partBytes = 2001, 1000, 10
	recentTime := time.Now().UTC().Truncate(time.Second)
	oldTime := recentTime.Add(-2 * orphanAge)
	backend := openMockS3(t, func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		var response any
		switch {
		case r.Method != http.MethodGet:
			assert.Fail(t, "gc must not change the upload", "%s %s", r.Method, r.URL)
		case query.Has("versioning"):
			response = minio.BucketVersioningConfiguration{}
		case query.Has("uploads"):
			upload := minio.ObjectMultipartInfo{Key: "blobs/large", UploadID: "upload", Initiated: oldTime}
			response = minio.ListMultipartUploadsResult{Uploads: []minio.ObjectMultipartInfo{upload}}
		case query.Has("uploadId"):
			previousNumber, _ := strconv.Atoi(query.Get("part-number-marker"))
			lastNumber := min(previousNumber+partsPerPage, partCount)
			page := minio.ListObjectPartsResult{NextPartNumberMarker: lastNumber, IsTruncated: lastNumber < partCount}
			for number := previousNumber + 1; number <= lastNumber; number++ {
				part := minio.ObjectPart{PartNumber: number, Size: partBytes, LastModified: oldTime}
				if number == partCount {
					part.LastModified = recentTime
				}
				page.ObjectParts = append(page.ObjectParts, part)
			}
			response = page
		}
		assert.NoError(t, xml.NewEncoder(w).Encode(response))
	})
	const dryRun = false
	report, err := (&Store{backend: backend}).ReclaimSpace(t.Context(), dryRun)
	require.NoError(t, err)
	expectedUpload := Object{Name: "blobs/large", Size: partCount * partBytes, Modified: recentTime}
	assert.Equal(t, ReclaimReport{ActiveUploads: []Object{expectedUpload}}, report)
}
