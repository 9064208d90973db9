package artifacts

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"
)

// Write implements Backend. It buffers at most one part of contents.
func (s *S3) Write(ctx context.Context, name string, contents io.Reader, size int64) error {
	// minio-go retries a request only if it can rewind the body, and buffers a stream itself only in a multipart upload.
	if _, isSeekable := contents.(io.Seeker); !isSeekable && size <= partSize {
		data, err := readAll(io.NopCloser(contents), size, nil)
		if err != nil {
			return s.wrapError(ctx, "write", name, err)
		}
		return s.Put(ctx, name, data)
	}
	return s.putObject(ctx, name, contents, size, minio.PutObjectOptions{})
}

// Put implements Backend.
func (s *S3) Put(ctx context.Context, name string, data []byte) error {
	return s.Write(ctx, name, bytes.NewReader(data), int64(len(data)))
}

// Create implements Backend, also on a server that ignores conditional writes.
func (s *S3) Create(ctx context.Context, name string, data []byte) error {
	isConditional, err := s.hasConditionalWrites(ctx)
	if err != nil {
		return err
	}
	if isConditional {
		return s.putIfAbsent(ctx, name, data)
	}
	return createByClaim(ctx, s, name, data, defaultLeaseTimeout)
}

// hasConditionalWrites reports whether the server rejects a conditional write to an existing name. The first call finds
// out by writing a probe object twice.
func (s *S3) hasConditionalWrites(ctx context.Context) (bool, error) {
	if known := s.conditionalWrites.Load(); known != nil {
		return *known, nil
	}
	const probe = "probes/conditional"
	err := s.putIfAbsent(ctx, probe, []byte{'\n'})
	if err == nil {
		err = s.putIfAbsent(ctx, probe, []byte{'\n'})
	}
	isConditional := errors.Is(err, ErrExists)
	response, _ := errors.AsType[minio.ErrorResponse](err)
	if err != nil && !isConditional && response.StatusCode != http.StatusNotImplemented {
		return false, err
	}
	s.conditionalWrites.Store(&isConditional)
	return isConditional, nil
}

// putIfAbsent writes with If-None-Match in a single request, because the condition is not atomic in a multipart upload.
func (s *S3) putIfAbsent(ctx context.Context, name string, data []byte) error {
	const maxAttempts = 5
	options := minio.PutObjectOptions{DisableMultipart: true}
	options.SetMatchETagExcept("*")
	for attempt := 1; ; attempt++ {
		err := s.putObject(ctx, name, bytes.NewReader(data), int64(len(data)), options)
		response, _ := errors.AsType[minio.ErrorResponse](err)
		if response.StatusCode == http.StatusPreconditionFailed {
			return ErrExists
		}
		// AWS returns ConditionalRequestConflict while another write to the name is in progress.
		if response.Code != "ConditionalRequestConflict" || attempt == maxAttempts {
			return err
		}
	}
}

func (s *S3) putObject(ctx context.Context, name string, contents io.Reader, size int64, options minio.PutObjectOptions) error {
	ctx, cancel := context.WithTimeout(ctx, computeTransferTimeout(size))
	defer cancel()
	info, err := s.client.PutObject(ctx, s.bucket, name, contents, size, options)
	s.recordVersioning(info.VersionID)
	if err != nil && ctx.Err() != nil && size >= partSize {
		s.abortInterruptedUpload(ctx, name)
	}
	return s.wrapError(ctx, "write", name, err)
}
