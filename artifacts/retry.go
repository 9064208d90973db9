package artifacts

import (
	"context"
	"errors"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/isosweep/isosweep/internal/wait"
)

// RetryWhileUnavailable repeats operation for as long as IsTransient holds for its error, and calls Notify on the first
// such error. It returns any other error, such as a denied permission or a full disk.
func (s *Store) RetryWhileUnavailable(ctx context.Context, operation func() error) error {
	return retryWhile(ctx, IsTransient, s.Notify, operation)
}

// throttleTimeout bounds RetryWhileThrottled.
const throttleTimeout = 2 * time.Minute

// RetryWhileThrottled repeats operation while an S3 server responds with a transient error, such as HTTP 429, and calls
// notify on the first such error. Unlike Store.RetryWhileUnavailable it fails at once if no server responds, because
// the address may be wrong.
func RetryWhileThrottled(ctx context.Context, notify func(message string), operation func() error) error {
	deadline := time.Now().Add(throttleTimeout)
	return retryWhile(ctx, func(err error) bool {
		_, hasResponse := errors.AsType[minio.ErrorResponse](err)
		return hasResponse && IsTransient(err) && time.Now().Before(deadline)
	}, notify, operation)
}

// retryWhile calls operation with exponential backoff while isRetryable holds for its error. notify may be nil.
func retryWhile(ctx context.Context, isRetryable func(error) bool, notify func(message string), operation func() error) error {
	for attempt := range wait.Backoff(ctx, 100*time.Millisecond, 5*time.Second) {
		err := operation()
		if ctx.Err() != nil || !isRetryable(err) {
			return err
		}
		if attempt == 1 && notify != nil {
			notify("waiting for the store: " + err.Error())
		}
	}
	return ctx.Err()
}
