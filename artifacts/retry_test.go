package artifacts

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The mock server fails every request until the store calls Notify, which RetryWhileUnavailable does just before its
// first retry. So the operation succeeds if it is retried, and otherwise returns the server's error.
func TestRetryWhileUnavailable_RetriesOnlyTransientErrors(t *testing.T) {
	respondWith := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
	}
	closeConnection := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, c := range map[string]struct {
		failRequest http.HandlerFunc
		isRetried   bool
	}{
		"unavailable":       {failRequest: respondWith(http.StatusServiceUnavailable), isRetried: true},
		"connection closed": {failRequest: closeConnection, isRetried: true},
		"throttled":         {failRequest: respondWith(http.StatusTooManyRequests), isRetried: true},
		"forbidden":         {failRequest: respondWith(http.StatusForbidden), isRetried: false},
		"full":              {failRequest: respondWith(http.StatusInsufficientStorage), isRetried: false},
	} {
		var hasRecovered atomic.Bool
		backend := openMockS3(t, func(w http.ResponseWriter, r *http.Request) {
			if !hasRecovered.Load() {
				c.failRequest(w, r)
			}
		})
		store := &Store{backend: backend}
		store.Notify = func(string) { hasRecovered.Store(true) }
		err := store.RetryWhileUnavailable(t.Context(), func() error { return store.ProbeWrite(t.Context()) })
		assert.Equal(t, c.isRetried, err == nil, "%s: %v", name, err)
	}
}

func TestRetryWhileUnavailable_StopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	store := &Store{Notify: func(string) { cancel() }} // Notify is called after the first failure, before the retry.
	failTransiently := func() error { return context.DeadlineExceeded }
	assert.ErrorIs(t, store.RetryWhileUnavailable(ctx, failTransiently), context.Canceled)
}
