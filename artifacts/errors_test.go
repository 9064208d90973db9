package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

func classifyError(err error) string {
	switch {
	case err == nil:
		return "success"
	case IsUnreadable(err):
		return "unreadable"
	case IsFull(err) && IsTransient(err):
		return "full and transient"
	case IsFull(err):
		return "full"
	case IsTransient(err):
		return "transient"
	}
	return "permanent"
}

// callEachOperation returns the error of each Backend method, by the verb that its message must contain.
func callEachOperation(ctx context.Context, backend Backend) map[string]error {
	_, readErr := backend.Get(ctx, "a/b")
	_, listErr := backend.Walk(ctx, "a")
	return map[string]error{"read": readErr, "list": listErr, "write": backend.Put(ctx, "a/b", nil), "delete": backend.Delete(ctx, "a/b")}
}

func TestS3_ClassifiesErrorResponses(t *testing.T) {
	for _, c := range []struct {
		status         int
		code, expected string
	}{
		{http.StatusTooManyRequests, "TooManyRequests", "transient"},
		{http.StatusRequestTimeout, "Timeout", "transient"},
		{http.StatusBadRequest, "RequestTimeout", "transient"},
		{http.StatusServiceUnavailable, "SlowDown", "transient"},
		{524, "OriginTimeout", "transient"}, // A nonstandard status of Cloudflare's proxy.
		{http.StatusInsufficientStorage, "XMinioStorageFull", "full"},
		{http.StatusBadRequest, "XMinioAdminBucketQuotaExceeded", "full"},
		{http.StatusForbidden, "QuotaExceeded", "full"},
		{http.StatusForbidden, "AccessDenied", "permanent"},
		{http.StatusNotImplemented, "NotImplemented", "permanent"},
		{http.StatusNotFound, "NoSuchBucket", "permanent"},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()
			backend := openMockS3(t, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				fmt.Fprintf(w, "<Error><Code>%s</Code><Message>mock cause</Message></Error>", c.code)
			})
			for operation, err := range callEachOperation(t.Context(), backend) {
				require.Equal(t, c.expected, classifyError(err), "%s: %v", operation, err)
				for _, part := range []string{"cannot " + operation + " a", "mock cause", c.code} {
					assert.ErrorContains(t, err, part)
				}
				assert.Equal(t, c.code == "NoSuchBucket", errors.Is(err, ErrStoreMissing), err)
			}
		})
	}
}

func TestOpenS3_ClassifiesConnectionErrors(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	for endpoint, expected := range map[string]string{
		untrusted.URL: "permanent", // The certificate is self-signed.
		"https://" + plain.Listener.Addr().String(): "permanent", // The server does not speak TLS.
		"http://" + FindFreeAddress():               "transient", // No server listens.
	} {
		_, err := OpenS3(t.Context(), newS3Options(endpoint, "bucket"))
		assert.Equal(t, expected, classifyError(err), err)
	}
}

func TestIsTransient_ClassifiesFileSystemErrors(t *testing.T) {
	for errno, expected := range map[syscall.Errno]string{
		syscall.ENOSPC: "full", syscall.EDQUOT: "full", syscall.EACCES: "permanent", syscall.EROFS: "permanent",
		syscall.EFBIG: "full", syscall.EMFILE: "transient", syscall.ESTALE: "transient",
	} {
		assert.Equal(t, expected, classifyError(&fs.PathError{Op: "open", Path: "file", Err: errno}), errno)
	}
}

func TestDir_ReportsDeletedOrReplacedRoot(t *testing.T) {
	root := filepath.Join(t.TempDir(), "store")
	backend := Must(OpenDir(root))
	assertMissing := func() {
		t.Helper()
		for operation, err := range callEachOperation(t.Context(), backend) {
			assert.ErrorIs(t, err, ErrStoreMissing, operation)
			assert.ErrorContains(t, err, root, operation)
			assert.Equal(t, "permanent", classifyError(err), operation)
		}
	}
	require.NoError(t, os.RemoveAll(root))
	assertMissing()
	assert.NoDirExists(t, root)
	Must(OpenDir(root)) // This creates a new directory at the same path.
	assertMissing()
}
