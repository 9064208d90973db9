package pretrained

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/isosweep/isosweep/ml/datasets"
)

const (
	maxFileBytes       = 2 << 30
	maxRedirects       = 10
	defaultIdleTimeout = 30 * time.Second
)

// Hub is a client for a server that implements the Hugging Face Hub's download protocol.
type Hub struct {
	// Endpoint is a URL such as https://huggingface.co. Token is optional, and is sent only to Endpoint's scheme, host and port.
	Endpoint, Token string
	// IdleTimeout is the maximum time without data from the hub. Zero means 30 s.
	IdleTimeout time.Duration
	// Downloader, if set, keeps download state between calls of Fetch.
	Downloader *datasets.Downloader
}

// Fetch returns a file of the repository OWNER/NAME. revision defaults to "main", and file to "model.safetensors".
// It returns the same errors as datasets.Downloader.Fetch.
func (h Hub) Fetch(ctx context.Context, repository, revision, file string) ([]byte, error) {
	return h.fetchRevisions(ctx, repository, []string{cmp.Or(revision, "main")}, file, "")
}

// FetchPinned is Fetch for a file whose SHA-256 must equal digest. If revision fails, it tries "main", which is the only
// revision that some mirrors serve.
func (h Hub) FetchPinned(ctx context.Context, repository, revision, file, digest string) ([]byte, error) {
	return h.fetchRevisions(ctx, repository, []string{revision, "main"}, file, digest)
}

func (h Hub) fetchRevisions(ctx context.Context, repository string, revisions []string, file, pinnedDigest string) ([]byte, error) {
	file = cmp.Or(file, "model.safetensors")
	endpoint, err := url.Parse(h.Endpoint)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, fmt.Errorf("%w: hub.endpoint must be an http or https URL, such as https://huggingface.co", datasets.ErrUnavailable)
	}
	header := http.Header{}
	if token := strings.TrimSpace(h.Token); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	escape := func(path string) string { return (&url.URL{Path: path}).EscapedPath() }
	var sources []datasets.DownloadSource
	for _, revision := range revisions {
		name := fmt.Sprintf("%s@%s/%s", repository, revision, file)
		if strings.Count(repository, "/") != 1 || !fs.ValidPath(repository+"/"+revision+"/"+file) {
			return nil, fmt.Errorf("%w: %q is not of the form OWNER/REPO@REVISION/FILE", datasets.ErrUnavailable, name)
		}
		checker := &fileChecker{pinnedDigest: pinnedDigest}
		sources = append(sources, datasets.DownloadSource{
			URL:   endpoint.JoinPath(escape(repository), "resolve", url.PathEscape(revision), escape(file)).String(),
			Label: fmt.Sprintf("fetch %s from %s", name, endpoint.Host), Header: header,
			Client:      &http.Client{Transport: checker, CheckRedirect: checkRedirect},
			IdleTimeout: cmp.Or(h.IdleTimeout, defaultIdleTimeout), MaxBytes: maxFileBytes, HasDigest: pinnedDigest != "",
			ExplainStatus: h.explainStatus, Verify: checker.verify,
		})
	}
	return h.Downloader.Fetch(ctx, sources)
}

// checkRedirect removes the token from a request to another scheme, host or port. By default net/http forwards the token to
// subdomains and other ports.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if hub := earlier[0].URL; next.URL.Scheme != hub.Scheme || next.URL.Host != hub.Host {
		next.Header.Del("Authorization")
	}
	if len(earlier) > maxRedirects {
		return fmt.Errorf("it redirected more than %d times", maxRedirects)
	}
	return nil
}

// explainStatus describes an HTTP status. It omits the response body, which could contain the token.
func (h Hub) explainStatus(status int) string {
	message := fmt.Sprintf("the hub returned %d %s", status, http.StatusText(status))
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case status == http.StatusNotFound:
		return message + "; check the names of the repository, the revision and the file"
	case denied && h.Token == "":
		return message + "; check the repository's name, and set hub.token or HF_TOKEN if it is private or gated"
	case denied:
		return message + "; check the repository's name, and that hub.token is valid and may read it (its default is HF_TOKEN)"
	}
	return message
}

// fileChecker verifies one file against its pinned digest and the hub's X-Linked-* headers. For a large file, the headers
// are in the response that redirects to the storage server, whose own ETag may be a different hash of the same length.
type fileChecker struct {
	pinnedDigest string
	// headerDigest and headerSize are "" and 0 unless the hub sent those headers.
	headerDigest string
	headerSize   int64
}

// RoundTrip implements http.RoundTripper, to see the redirecting responses too.
func (c *fileChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if request.Response == nil { // This request starts a redirect chain, and the file may have changed since the last chain.
		c.headerDigest, c.headerSize = "", 0
	}
	etag := strings.Trim(strings.TrimPrefix(response.Header.Get("X-Linked-Etag"), "W/"), `"`)
	if len(etag) == 2*sha256.Size {
		c.headerDigest = cmp.Or(c.headerDigest, strings.ToLower(etag))
	}
	size, _ := strconv.ParseInt(response.Header.Get("X-Linked-Size"), 10, 64)
	c.headerSize = max(c.headerSize, size)
	if c.headerSize > maxFileBytes {
		_ = response.Body.Close()
		return nil, datasets.MarkUnavailable(fmt.Errorf("the file has more than %d GiB", maxFileBytes>>30))
	}
	return response, nil
}

func (c *fileChecker) verify(body []byte) ([]byte, error) {
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	switch {
	case int64(len(body)) < c.headerSize:
		return nil, fmt.Errorf("the download was truncated after %d bytes, and the hub states %d", len(body), c.headerSize)
	case c.headerDigest != "" && digest != c.headerDigest: // It was corrupted in transit, so a retry can succeed.
		return nil, fmt.Errorf("the file has SHA-256 %s, and the hub states %s", digest, c.headerDigest)
	case c.pinnedDigest != "" && digest != c.pinnedDigest:
		return nil, datasets.MarkUnavailable(fmt.Errorf("the file has SHA-256 %s, and isosweep expects %s", digest, c.pinnedDigest))
	}
	return body, nil
}
