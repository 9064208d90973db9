package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// receiveRemainder sends one request for the bytes that partial lacks, and returns nil if partial is then complete.
func receiveRemainder(ctx context.Context, source DownloadSource, partial *partialDownload) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idleTimer := time.AfterFunc(source.IdleTimeout, func() { cancel(fmt.Errorf("it sent nothing for %v", source.IdleTimeout)) })
	defer idleTimer.Stop()
	response, err := sendRequest(ctx, source, partial)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	totalBytes, err := acceptResponse(response, source, partial)
	if err != nil {
		return err
	}
	errTooLarge := MarkUnavailable(fmt.Errorf("the file has more than %s", humanize.IBytes(uint64(source.MaxBytes))))
	if totalBytes > source.MaxBytes {
		return errTooLarge
	}
	partial.data = slices.Grow(partial.data, max(0, int(totalBytes)-len(partial.data)))
	body := idleTimeoutReader{response.Body, idleTimer, source.IdleTimeout}
	_, err = io.Copy(partial, io.LimitReader(body, source.MaxBytes+1-int64(len(partial.data))))
	receivedBytes := int64(len(partial.data))
	if receivedBytes > source.MaxBytes {
		partial.reset("")
		return errTooLarge
	}
	if err == nil && receivedBytes < totalBytes {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("the download was interrupted after %d bytes: %w", receivedBytes, err)
	}
	return nil
}

// sendRequest leaves the URL out of its error, since the URL may hold a password.
func sendRequest(ctx context.Context, source DownloadSource, partial *partialDownload) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.URL, nil)
	if err != nil {
		return nil, MarkUnavailable(errors.New("the URL is not valid"))
	}
	maps.Copy(request.Header, source.Header)
	// Without this, net/http would decompress the file itself when a server labels it as gzip-encoded.
	request.Header.Set("Accept-Encoding", "identity")
	if partial.canResume(source) {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", len(partial.data)))
		if partial.validator != "" {
			request.Header.Set("If-Range", partial.validator)
		}
	}
	response, err := source.Client.Do(request)
	failure, ok := errors.AsType[*url.Error](err)
	if ok && errors.Is(err, ErrUnavailable) {
		return nil, failure.Err
	}
	if ok {
		return nil, fmt.Errorf("it is not reachable: %w", failure.Err)
	}
	return response, err
}

// acceptResponse prepares partial for the body of response. It returns the size of the whole file, or -1 if
// that is unknown.
func acceptResponse(response *http.Response, source DownloadSource, partial *partialDownload) (totalBytes int64, _ error) {
	status := response.StatusCode
	switch status {
	case http.StatusOK: // The file has changed, the server ignores ranges, or this is the first request.
		partial.reset(getValidator(response.Header))
		return response.ContentLength, nil
	case http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		var first, last int
		_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &totalBytes)
		validator := getValidator(response.Header)
		// Some servers honour Range and ignore If-Range.
		if err != nil || first != len(partial.data) || validator != "" && validator != partial.validator {
			partial.reset("")
			return 0, errors.New("it did not send the requested range of the same file, so the download starts again")
		}
		partial.isResumed = true
		return totalBytes, nil
	}
	err := errors.New(source.ExplainStatus(status))
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return 0, err
	}
	return 0, MarkUnavailable(err)
}

// getValidator returns a value for If-Range, which does not allow a weak ETag.
func getValidator(header http.Header) string {
	if etag := header.Get("ETag"); strings.HasPrefix(etag, `"`) {
		return etag
	}
	return header.Get("Last-Modified")
}

// idleTimeoutReader restarts timer after each read.
type idleTimeoutReader struct {
	body    io.Reader
	timer   *time.Timer
	timeout time.Duration
}

func (r idleTimeoutReader) Read(p []byte) (int, error) {
	defer r.timer.Reset(r.timeout)
	return r.body.Read(p)
}
