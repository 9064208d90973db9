package artifacts

import (
	"context"
	"errors"
	"time"

	"github.com/minio/minio-go/v7"
)

// abortTimeout bounds the cleanup after an interrupted upload, which delays the end of the process.
const abortTimeout = 3 * time.Second

// abortInterruptedUpload frees the parts of a multipart upload after ctx was cancelled. minio-go's own cleanup uses
// the cancelled ctx, and so fails. If abortInterruptedUpload fails too, reclaimUploads frees the parts later.
func (s *S3) abortInterruptedUpload(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abortTimeout)
	defer cancel()
	_ = s.client.RemoveIncompleteUpload(ctx, s.bucket, name)
}

// reclaimUploads aborts the store's multipart uploads that have received no part for idleTimeout, and adds them to report.
// A writer whose upload is aborted gets a transient error.
func (s *S3) reclaimUploads(ctx context.Context, dryRun bool, idleTimeout time.Duration, report *ReclaimReport) error {
	ctx, cancel := context.WithTimeout(ctx, 10*callTimeout)
	defer cancel()
	var uploads []minio.ObjectMultipartInfo
	var listErr error
	const prefix, isRecursive = "", true // MinIO treats any other prefix as a whole object name.
	for upload := range s.client.ListIncompleteUploads(ctx, s.bucket, prefix, isRecursive) {
		if upload.Err != nil {
			listErr = s.wrapError(ctx, "list", "multipart uploads", upload.Err)
		} else if isStoreObject(upload.Key) {
			uploads = append(uploads, upload)
		}
	}
	if listErr != nil {
		return report.addProblem("abandoned uploads cannot be listed", listErr)
	}
	for _, upload := range uploads {
		object, err := s.measureUpload(ctx, upload)
		isActive := time.Since(object.Modified) < idleTimeout
		if err == nil && !isActive && !dryRun {
			err = minio.Core{Client: s.client}.AbortMultipartUpload(ctx, s.bucket, upload.Key, upload.UploadID)
		}
		response, _ := errors.AsType[minio.ErrorResponse](err)
		switch {
		case response.Code == minio.NoSuchUpload: // It has just been completed or aborted.
		case err != nil:
			return report.addProblem("abandoned uploads cannot be aborted", s.wrapError(ctx, "abort the upload of", upload.Key, err))
		case isActive:
			report.ActiveUploads = append(report.ActiveUploads, object)
		default:
			report.Uploads = append(report.Uploads, object)
		}
	}
	return nil
}

// measureUpload returns the total size of an upload's parts, and the time of its last activity.
func (s *S3) measureUpload(ctx context.Context, upload minio.ObjectMultipartInfo) (Object, error) {
	object := Object{Name: upload.Key, Modified: upload.Initiated}
	const maxPartsPerPage = 1000 // S3 returns no more.
	lastPartNumber := 0
	for {
		page, err := minio.Core{Client: s.client}.ListObjectParts(ctx, s.bucket, upload.Key, upload.UploadID, lastPartNumber, maxPartsPerPage)
		for _, part := range page.ObjectParts {
			object.Size += part.Size
			if part.LastModified.After(object.Modified) {
				object.Modified = part.LastModified
			}
		}
		if err != nil || !page.IsTruncated || page.NextPartNumberMarker <= lastPartNumber {
			return object, err
		}
		lastPartNumber = page.NextPartNumberMarker
	}
}
