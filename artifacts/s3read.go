package artifacts

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/minio/minio-go/v7"
)

// Open implements Backend.
func (s *S3) Open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	ctx, cancel, timer := withCallTimer(ctx)
	defer timer.Stop()
	body, info, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, name, minio.GetObjectOptions{})
	if err != nil {
		defer cancel(nil)
		if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
			return nil, 0, ErrNotFound
		}
		return nil, 0, s.wrapError(ctx, "read", name, err)
	}
	s.recordVersioning(info.VersionID)
	return &responseReader{
		body: body, cancel: cancel, timer: timer, timeLeft: computeTransferTimeout(info.Size),
		wrapError: func(err error) error { return s.wrapError(ctx, "read", name, err) },
	}, info.Size, nil
}

// Get implements Backend.
func (s *S3) Get(ctx context.Context, name string) ([]byte, error) { return readAll(s.Open(ctx, name)) }

// responseReader reads the body of a GET request. It times out if one Read takes callTimeout, or if all Read calls
// together exceed computeTransferTimeout. The time that the caller spends between Read calls does not count.
type responseReader struct {
	body io.ReadCloser
	// cancel ends the request. timer runs only during a Read, and calls cancel when it fires.
	cancel    context.CancelCauseFunc
	timer     *time.Timer
	timeLeft  time.Duration
	wrapError func(error) error
}

func (r *responseReader) Read(buffer []byte) (int, error) {
	start := time.Now()
	r.timer.Reset(min(r.timeLeft, callTimeout))
	count, err := r.body.Read(buffer)
	r.timer.Stop()
	r.timeLeft -= time.Since(start)
	if errors.Is(err, io.EOF) {
		return count, io.EOF
	}
	return count, r.wrapError(err)
}

func (r *responseReader) Close() error {
	defer r.cancel(nil)
	return r.body.Close()
}
