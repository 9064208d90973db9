package artifacts

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/wait"
)

// slowDownload is a mock server's response to a GET request. The server waits headerDelay, sends the headers, and then
// sends chunkCount chunks of chunkBytes zeros, each after chunkDelay.
type slowDownload struct {
	headerDelay, chunkDelay time.Duration
	chunkCount, chunkBytes  int
}

func (d slowDownload) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if wait.For(r.Context(), d.headerDelay) != nil {
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(d.chunkCount*d.chunkBytes))
	w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
	for range d.chunkCount {
		w.(http.Flusher).Flush()
		if wait.For(r.Context(), d.chunkDelay) != nil {
			return
		}
		_, _ = w.Write(make([]byte, d.chunkBytes))
	}
}

// openBackend returns a backend that downloads d over an in-memory network, so that synctest's fake clock can advance.
func (d slowDownload) openBackend(t *testing.T) *S3 {
	server := httptest.NewTestServer(t, d)
	options := &minio.Options{Region: "us-east-1", Transport: server.Client().Transport}
	return &S3{client: Must(minio.New("localhost", options)), bucket: "bucket"}
}

// Every response would complete eventually, so a download fails only if the client times out.
func TestS3Get_TimesOutOnlyIfDownloadStalls(t *testing.T) {
	const shortDelay, longDelay = callTimeout - time.Second, callTimeout + time.Second
	// A large chunk extends the transfer timeout by 60 s, which is more than either delay.
	const largeChunkBytes = 60 * minBytesPerSecond
	for name, c := range map[string]struct {
		download slowDownload
		timesOut bool
	}{
		"no headers for callTimeout": {download: slowDownload{headerDelay: longDelay, chunkCount: 1, chunkBytes: 1}, timesOut: true},
		"no data for callTimeout":    {download: slowDownload{chunkDelay: longDelay, chunkCount: 1, chunkBytes: largeChunkBytes}, timesOut: true},
		"below minBytesPerSecond":    {download: slowDownload{chunkDelay: shortDelay, chunkCount: 3, chunkBytes: 1}, timesOut: true},
		"above minBytesPerSecond":    {download: slowDownload{chunkDelay: shortDelay, chunkCount: 3, chunkBytes: largeChunkBytes}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				data, err := c.download.openBackend(t).Get(t.Context(), "blobs/slow")
				if !c.timesOut {
					require.NoError(t, err)
					assert.Equal(t, c.download.chunkCount*c.download.chunkBytes, len(data))
					return
				}
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.ErrorContains(t, err, "cannot read blobs/slow")
				assert.Equal(t, "transient", classifyError(err))
			})
		})
	}
}

func TestS3Open_ExcludesTimeBetweenReadsFromTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The server sends each byte while the caller pauses, so no Read has to wait.
		download := slowDownload{chunkDelay: 2 * callTimeout, chunkCount: 2, chunkBytes: 1}
		reader, _, err := download.openBackend(t).Open(t.Context(), "blobs/slow")
		require.NoError(t, err)
		defer reader.Close()
		for range download.chunkCount {
			time.Sleep(download.chunkDelay + time.Second)
			_, err := io.ReadFull(reader, make([]byte, download.chunkBytes))
			require.NoError(t, err)
		}
	})
}
