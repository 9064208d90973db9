package datasets

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// MaxFailedDownloads is how many consecutive calls of Downloader.Fetch may fail without receiving a new byte. It is
// finite because a machine without network access cannot be told from a transient failure.
const MaxFailedDownloads = 10

// ErrUnavailable marks the failures of a download that should not be retried.
var ErrUnavailable = errors.New("the file is not available")

type unavailableError struct{ error }

func (e unavailableError) Unwrap() []error { return []error{e.error, ErrUnavailable} }

// MarkUnavailable returns an error with the message of err that matches ErrUnavailable.
func MarkUnavailable(err error) error { return unavailableError{err} }

// DownloadSource is one URL that serves a file.
type DownloadSource struct {
	// Label replaces URL in errors, since URL may hold a password.
	URL, Label string
	Header     http.Header
	Client     *http.Client
	// IdleTimeout is how long the server may send nothing.
	IdleTimeout time.Duration
	// MaxBytes limits the response body.
	MaxBytes int64
	// HasDigest is true if Verify checks a known digest, so a download can resume without an ETag or a Last-Modified time.
	HasDigest bool
	// ExplainStatus returns the message for an HTTP error status.
	ExplainStatus func(status int) string
	// Verify checks a complete body and returns the file. Its error is retried unless it matches ErrUnavailable.
	Verify func(body []byte) ([]byte, error)
}

// Downloader fetches files over HTTP, and resumes interrupted downloads with Range requests.
// The zero value is ready to use, also concurrently.
type Downloader struct {
	// Directory keeps partial downloads, so that a later call or process resumes them. If it is "" or cannot be
	// written, a download resumes only within one call.
	Directory string
	// attempts maps the first URL of a download to its *attemptHistory.
	attempts sync.Map
}

// attemptHistory describes the failed calls for one file.
type attemptHistory struct {
	// failureCount counts the calls since a call last made progress.
	failureCount int
	// maxReceivedBytes is the longest prefix in bytes that each URL has delivered. Only a longer one is progress.
	maxReceivedBytes map[string]int
}

// Fetch returns the file from the first of sources whose body passes Verify. It resumes an interrupted transfer for as
// long as that makes progress. The caller should retry after a delay, unless the error matches ErrUnavailable: then
// every source has failed permanently, or MaxFailedDownloads calls have failed. A nil Downloader keeps no state between calls.
func (d *Downloader) Fetch(ctx context.Context, sources []DownloadSource) ([]byte, error) {
	if d == nil {
		d = &Downloader{}
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%w: no URL serves it", ErrUnavailable)
	}
	history := d.takeHistory(sources[0].URL)
	var causes strings.Builder
	isRetryable := false
	for _, source := range sources {
		file, err := d.fetchSource(ctx, source, history)
		if ctx.Err() != nil {
			d.attempts.Store(sources[0].URL, history)
			return nil, ctx.Err()
		}
		if err == nil {
			d.discardPartials(sources)
			return file, nil
		}
		isRetryable = isRetryable || !errors.Is(err, ErrUnavailable)
		fmt.Fprintf(&causes, "\n  %s: %v", source.Label, err)
	}
	history.failureCount++
	switch {
	case !isRetryable:
		return nil, fmt.Errorf("%w:%s", ErrUnavailable, &causes)
	case history.failureCount >= MaxFailedDownloads:
		return nil, fmt.Errorf("%w after %d attempts without progress:%s", ErrUnavailable, history.failureCount, &causes)
	}
	d.attempts.Store(sources[0].URL, history)
	return nil, fmt.Errorf("the download failed:%s", &causes)
}

// fetchSource downloads from one source, and repeats the request while each one extends the received prefix.
func (d *Downloader) fetchSource(ctx context.Context, source DownloadSource, history *attemptHistory) ([]byte, error) {
	partial := openPartialDownload(d.Directory, source.URL)
	defer partial.close()
	for {
		err := receiveRemainder(ctx, source, partial)
		if err == nil {
			file, err := source.Verify(partial.data)
			isResumed := partial.isResumed
			partial.reset("")
			if err != nil && isResumed {
				// The saved prefix may be corrupt, so drop any ErrUnavailable mark and let the caller retry.
				return nil, errors.New(err.Error())
			}
			return file, err
		}
		if len(partial.data) <= history.maxReceivedBytes[source.URL] || !partial.canResume(source) ||
			errors.Is(err, ErrUnavailable) {
			return nil, err
		}
		history.maxReceivedBytes[source.URL] = len(partial.data)
		history.failureCount = 0
	}
}

// takeHistory removes a download's history from d, so that the caller owns it.
func (d *Downloader) takeHistory(url string) *attemptHistory {
	if history, found := d.attempts.LoadAndDelete(url); found {
		return history.(*attemptHistory)
	}
	return &attemptHistory{maxReceivedBytes: map[string]int{}}
}

// discardPartials deletes the partial downloads of all sources once one of them has delivered the file.
func (d *Downloader) discardPartials(sources []DownloadSource) {
	for _, source := range sources {
		partial := openPartialDownload(d.Directory, source.URL)
		partial.reset("")
		partial.close()
	}
}
