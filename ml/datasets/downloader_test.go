package datasets

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/testutil"
)

// respondWith503 is the result of flakyServer.getByteLimit that fails a request.
const respondWith503 = -1

// flakyServer serves a file with ranges, and closes each connection after a number of body bytes.
type flakyServer struct {
	*httptest.Server
	mu      sync.Mutex
	content []byte
	etag    string
	// getByteLimit returns the number of body bytes to send for the zero-based request, or respondWith503.
	getByteLimit func(requestIndex int) int
	// droppedHeader is a request header that the server ignores.
	droppedHeader           string
	requestCount, sentBytes int
}

func newFlakyServer(t *testing.T, getByteLimit func(int) int) *flakyServer {
	s := &flakyServer{content: bytes.Repeat([]byte("0123456789"), 100), etag: `"first"`, getByteLimit: getByteLimit}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		limit := s.getByteLimit(s.requestCount)
		s.requestCount++
		if limit == respondWith503 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		r.Header.Del(s.droppedHeader)
		response := httptest.NewRecorder()
		response.Header().Set("ETag", s.etag)
		http.ServeContent(response, r, "", time.Time{}, bytes.NewReader(s.content))
		maps.Copy(w.Header(), response.Header())
		w.WriteHeader(response.Code)
		body := response.Body.Bytes()
		body = body[:min(limit, len(body))]
		s.sentBytes += testutil.Must(w.Write(body))
	}))
	t.Cleanup(s.Close)
	return s
}

// fetchUntilDone calls Fetch as a retrying caller does, each time with the Downloader that getDownloader returns.
func (s *flakyServer) fetchUntilDone(t *testing.T, getDownloader func() *Downloader) (file []byte, callCount int, err error) {
	source := DownloadSource{
		URL: s.URL, Client: s.Client(), IdleTimeout: time.Minute, MaxBytes: 1 << 20, ExplainStatus: http.StatusText,
		Verify: func(body []byte) ([]byte, error) { return body, nil },
	}
	for callCount = 1; callCount < 1000; callCount++ {
		file, err = getDownloader().Fetch(t.Context(), []DownloadSource{source})
		if err == nil || errors.Is(err, ErrUnavailable) {
			break
		}
	}
	return file, callCount, err
}

func TestDownloader_ResumesWithoutRepeatingBytes(t *testing.T) {
	// Each 20 bytes are followed by two failures, so there are far more failures than MaxFailedDownloads.
	byteLimits := []int{20, respondWith503, respondWith503}
	getByteLimit := func(requestIndex int) int { return byteLimits[requestIndex%len(byteLimits)] }
	directory := t.TempDir()
	shared := &Downloader{Directory: directory}
	for name, getDownloader := range map[string]func() *Downloader{
		"one process":         func() *Downloader { return shared },
		"a restarted process": func() *Downloader { return &Downloader{Directory: directory} },
	} {
		server := newFlakyServer(t, getByteLimit)
		file, _, err := server.fetchUntilDone(t, getDownloader)
		require.NoError(t, err, name)
		assert.Equal(t, server.content, file, name)
		assert.Equal(t, len(file), server.sentBytes, name)
		assert.Empty(t, testutil.Must(os.ReadDir(directory)), "%s: partial files remain", name)
	}
}

func TestDownloader_RestartsWhenTheFileChanges(t *testing.T) {
	for _, droppedHeader := range []string{"", "If-Range", "Range"} {
		var server *flakyServer
		server = newFlakyServer(t, func(requestIndex int) int {
			if requestIndex == 0 {
				return 300
			}
			server.content = bytes.Repeat([]byte("x"), 1000)
			server.etag = `"second"`
			return 1000
		})
		server.droppedHeader = droppedHeader
		downloader := &Downloader{Directory: t.TempDir()}
		file, _, err := server.fetchUntilDone(t, func() *Downloader { return downloader })
		require.NoError(t, err)
		assert.Equal(t, server.content, file, "with %q ignored", droppedHeader)
	}
}

func TestDownloader_LimitsCallsWithoutProgress(t *testing.T) {
	for name, byteLimits := range map[string][]int{
		"server error":                    {respondWith503},
		"empty body":                      {0},
		"no prefix longer than the first": {300, 100},
	} {
		t.Run(name, func(t *testing.T) {
			server := newFlakyServer(t, func(requestIndex int) int { return byteLimits[requestIndex%len(byteLimits)] })
			server.droppedHeader = "Range"
			downloader := &Downloader{Directory: t.TempDir()}
			for range 2 { // A later download has all its attempts again.
				_, callCount, err := server.fetchUntilDone(t, func() *Downloader { return downloader })
				assert.Equal(t, MaxFailedDownloads, callCount)
				assert.ErrorIs(t, err, ErrUnavailable)
			}
		})
	}
}
