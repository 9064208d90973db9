package pretrained

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/ml/datasets"
)

const (
	token   = "hf_made_up_for_this_test"
	content = "the bytes of a model" // 20 bytes.
)

func startServer(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestFetch_FollowsRedirectsAndSendsTokenOnlyToHub(t *testing.T) {
	storage := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		w.Header().Set("ETag", strings.Repeat("0", 64)) // This looks like a SHA-256, and must not be taken for the file's digest.
		fmt.Fprint(w, content)
	})
	hubURL := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
		switch r.RequestURI {
		case "/mirror/a/b/resolve/refs%2Fpr%2F1/in/a%23b.safetensors":
			http.Redirect(w, r, "/mirror/a/b/resolve/main/model.safetensors", http.StatusTemporaryRedirect)
		case "/mirror/a/b/resolve/main/model.safetensors":
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
			http.Redirect(w, r, storage, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	hub := Hub{Endpoint: hubURL + "/mirror/", Token: token + "\n"}
	// The first entry uses the defaults, and the second needs escaping.
	for revision, file := range map[string]string{"": "", "refs/pr/1": "in/a#b.safetensors"} {
		actual, err := hub.Fetch(t.Context(), "a/b", revision, file)
		require.NoError(t, err, revision)
		assert.Equal(t, content, string(actual), revision)
	}
}

func TestFetch_DescribesAndClassifiesErrors(t *testing.T) {
	storage := startServer(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) })
	// The response body repeats the token, which must not appear in the error.
	withStatus := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.Header.Get("Authorization"), code) }
	}
	withHeader := func(key, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(key, value)
			http.Redirect(w, r, storage, http.StatusFound)
		}
	}
	withContentLength := func(length string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", length)
			fmt.Fprint(w, content)
		}
	}
	for name, c := range map[string]struct {
		handler   http.HandlerFunc
		expected  string
		permanent bool
	}{
		"missing":       {withStatus(404), "404 Not Found; check the names", true},
		"unauthorized":  {withStatus(401), "hub.token is valid", true},
		"forbidden":     {withStatus(403), "403 Forbidden", true},
		"gone":          {withStatus(410), "410 Gone", true},
		"throttled":     {withStatus(429), "429 Too Many Requests", false},
		"overloaded":    {withStatus(503), "503 Service Unavailable", false},
		"large":         {withContentLength(fmt.Sprint(maxFileBytes + 1)), "more than 2.0 GiB", true},
		"stated large":  {withHeader("X-Linked-Size", fmt.Sprint(maxFileBytes+1)), "more than 2 GiB", true},
		"truncated":     {withContentLength("100"), "interrupted after 20 bytes", false},
		"stated longer": {withHeader("X-Linked-Size", "100"), "truncated after 20 bytes", false},
		"corrupt":       {withHeader("X-Linked-Etag", strings.Repeat("a", 64)), "and the hub states aaaa", false},
		"loop": {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) },
			"more than 10 times", false},
		"connection closed": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "not reachable", false},
		"silent":            {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "sent nothing for 1s", false},
		"stalled": {func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, content)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}, "after 20 bytes: it sent nothing for 1s", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := Hub{Endpoint: startServer(t, c.handler), Token: token, IdleTimeout: time.Second}.Fetch(t.Context(), "a/b", "v1", "f")
			assertErrorContainsAll(t, err, "fetch a/b@v1/f from 127.0.0.1", c.expected)
			assert.Equal(t, c.permanent, errors.Is(err, datasets.ErrUnavailable), "got %v", err)
			assert.NotContains(t, fmt.Sprint(err), token)
		})
	}
}

func TestFetch_ValidatesArgumentsBeforeRequest(t *testing.T) {
	hub := Hub{Endpoint: startServer(t, func(http.ResponseWriter, *http.Request) { t.Error("the hub received a request") })}
	for _, c := range []struct{ repository, revision, file string }{
		{repository: "b"}, {repository: "a/b/c"}, {repository: "a/"}, {repository: "a/b", revision: ".."}, {repository: "a/b", file: "../f"},
	} {
		_, err := hub.Fetch(t.Context(), c.repository, c.revision, c.file)
		assert.ErrorContains(t, err, "is not of the form OWNER/REPO")
	}
	_, err := Hub{Endpoint: strings.TrimPrefix(hub.Endpoint, "http://")}.Fetch(t.Context(), "a/b", "", "")
	assert.ErrorContains(t, err, "hub.endpoint must be an http or https URL")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = hub.Fetch(ctx, "a/b", "", "")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestFetchPinned_ChecksDigestAndFallsBackToMain(t *testing.T) {
	hub := Hub{Endpoint: startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/a/b/resolve/main/f" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, content)
	})}
	file, err := hub.FetchPinned(t.Context(), "a/b", "commit", "f", fmt.Sprintf("%x", sha256.Sum256([]byte(content))))
	require.NoError(t, err)
	assert.Equal(t, content, string(file))
	_, err = hub.FetchPinned(t.Context(), "a/b", "commit", "f", strings.Repeat("a", 64))
	assertErrorContainsAll(t, err, datasets.ErrUnavailable.Error(), "404 Not Found", "isosweep expects aaaa")
}

func TestFetch_ResumesThroughRedirectWithoutToken(t *testing.T) {
	type requestHeaders struct{ authorization, byteRange, ifRange string }
	requests := make(chan requestHeaders, 2)
	storage := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- requestHeaders{r.Header.Get("Authorization"), r.Header.Get("Range"), r.Header.Get("If-Range")}
		w.Header().Set("ETag", `"v1"`)
		if r.Header.Get("Range") == "" { // The first response ends after 7 bytes.
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:7])
			return
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	})
	hub := Hub{Token: token, Endpoint: startServer(t, http.RedirectHandler(storage, http.StatusFound).ServeHTTP)}
	file, err := hub.Fetch(t.Context(), "a/b", "", "")
	require.NoError(t, err)
	require.Equal(t, content, string(file))
	assert.Equal(t, requestHeaders{}, <-requests)
	assert.Equal(t, requestHeaders{byteRange: "bytes=7-", ifRange: `"v1"`}, <-requests)
}
