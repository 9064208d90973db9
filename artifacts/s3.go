package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
)

// A request times out after callTimeout plus the time to transfer its body at minBytesPerSecond.
const (
	callTimeout       = 30 * time.Second
	minBytesPerSecond = 100_000
)

// partSize is the size in bytes above which minio-go uploads an object in parts.
const partSize = 16 << 20

// S3 is a Backend in a bucket of MinIO or another S3 server.
type S3 struct {
	client *minio.Client
	bucket string
	// conditionalWrites caches the result of hasConditionalWrites, and is nil until that method has succeeded.
	conditionalWrites atomic.Pointer[bool]
	// versioned is true once a response has included a version ID.
	versioned atomic.Bool
}

func computeTransferTimeout(size int64) time.Duration {
	return callTimeout + time.Duration(size/minBytesPerSecond)*time.Second
}

// withCallTimer returns a context that is cancelled with context.DeadlineExceeded when the timer fires, at first after
// callTimeout. Unlike context.WithTimeout, it lets a long request reset the timer whenever data arrives.
func withCallTimer(ctx context.Context) (context.Context, context.CancelCauseFunc, *time.Timer) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, cancel, time.AfterFunc(callTimeout, func() { cancel(context.DeadlineExceeded) })
}

// wrapError adds the operation, the object's name and the server's status to err, which may be nil. requestCtx is the
// context of the failed request. minio-go can report a timeout as context.Canceled, so wrapError replaces that error
// with context.Cause(requestCtx).
func (s *S3) wrapError(requestCtx context.Context, operation, name string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, context.Canceled) && requestCtx.Err() != nil {
		err = context.Cause(requestCtx)
	}
	response, hasResponse := errors.AsType[minio.ErrorResponse](err)
	if response.Code == minio.NoSuchBucket {
		err = fmt.Errorf("%w: %w", ErrStoreMissing, err)
	}
	if hasResponse {
		err = fmt.Errorf("%w (HTTP %d, %s)", err, response.StatusCode, response.Code)
	}
	return fmt.Errorf("cannot %s %s in bucket %q: %w", operation, name, s.bucket, err)
}

// List implements Backend.
func (s *S3) List(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	err := s.forEachObject(ctx, minio.ListObjectsOptions{Prefix: prefix + "/"}, func(object minio.ObjectInfo) {
		if object.Key != prefix+"/" { // Some servers list the prefix itself.
			names = append(names, path.Base(object.Key))
		}
	})
	return names, err
}

// Walk implements Backend.
func (s *S3) Walk(ctx context.Context, prefix string) ([]Object, error) {
	var objects []Object
	err := s.forEachObject(ctx, minio.ListObjectsOptions{Prefix: prefix + "/", Recursive: true}, func(object minio.ObjectInfo) {
		if !strings.HasSuffix(object.Key, "/") { // Some servers list directories as objects.
			objects = append(objects, Object{Name: object.Key, Size: object.Size, Modified: object.LastModified})
		}
	})
	return objects, err
}

// forEachObject calls visit for each object that options selects. The listing may take any total time, and fails only
// if the server sends no further object for callTimeout.
func (s *S3) forEachObject(ctx context.Context, options minio.ListObjectsOptions, visit func(minio.ObjectInfo)) error {
	ctx, cancel, idleTimer := withCallTimer(ctx)
	defer cancel(nil)
	defer idleTimer.Stop()
	nameInErrors := cmp.Or(options.Prefix, "the objects")
	for object := range s.client.ListObjectsIter(ctx, s.bucket, options) {
		if object.Err != nil {
			return s.wrapError(ctx, "list", nameInErrors, object.Err)
		}
		idleTimer.Reset(callTimeout)
		visit(object)
	}
	// If ctx is cancelled, ListObjectsIter stops without an error. The partial listing must not pass for a complete one.
	return s.wrapError(ctx, "list", nameInErrors, context.Cause(ctx))
}

// Delete implements Backend. In a versioned bucket, a plain DELETE request only hides the object behind a delete marker
// and frees no space, so Delete first tries to delete each version. If the server denies that, Delete sends the plain
// request, and Store.ReclaimSpace later reports the remaining versions.
func (s *S3) Delete(ctx context.Context, name string) error {
	if s.versioned.Load() {
		if err := s.deleteAllVersions(ctx, name); err == nil || IsTransient(err) {
			return err
		}
	}
	return s.sendDeleteRequest(ctx, name, minio.RemoveObjectOptions{})
}

// sendDeleteRequest sends one DELETE request, which is for a single version if options.VersionID is set.
func (s *S3) sendDeleteRequest(ctx context.Context, name string, options minio.RemoveObjectOptions) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.wrapError(ctx, "delete", name, s.client.RemoveObject(ctx, s.bucket, name, options))
}
