package artifacts

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"syscall"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/minio/minio-go/v7"
)

var (
	// ErrNotFound means that no object has the name.
	ErrNotFound = errors.New("missing")
	// ErrCorrupt means that an object's bytes differ from the bytes that were written.
	ErrCorrupt = errors.New("corrupt")
	// ErrExists means that Create found an object with the name.
	ErrExists = errors.New("already exists")
	// ErrFormat means that the store, or a record in it, is of a later release. Retrying cannot help.
	ErrFormat = errors.New("unknown store format")
	// ErrStoreMissing means that the bucket or directory of an open store was deleted or replaced.
	ErrStoreMissing = errors.New("the store no longer exists")
)

// IsMissingOrCorrupt reports whether err means that an object is missing or corrupt, as opposed to temporarily unavailable.
func IsMissingOrCorrupt(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrCorrupt)
}

// IsUnreadable reports whether err means that an object is missing, corrupt or of a later format.
func IsUnreadable(err error) bool { return IsMissingOrCorrupt(err) || errors.Is(err, ErrFormat) }

// ignoreError returns nil if err wraps ignored, and otherwise err.
func ignoreError(err, ignored error) error {
	if errors.Is(err, ignored) {
		return nil
	}
	return err
}

// IsFull reports whether err means that the store has no free space or has reached a quota or a file size limit.
func IsFull(err error) bool {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	hasFullCode := slices.Contains([]string{"XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded"}, response.Code)
	return hasFullCode || response.StatusCode == http.StatusInsufficientStorage ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// IsTransient reports whether the call that returned err may succeed if it is repeated unchanged: the server was
// unreachable, too slow, overloaded or failing, or the connection broke.
//
// An error for which none of IsTransient, IsFull and IsUnreadable holds is permanent, such as a denied permission, an
// untrusted certificate or ErrStoreMissing. context.Canceled is not transient.
func IsTransient(err error) bool {
	if IsFull(err) || errors.Is(err, context.Canceled) {
		return false
	}
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return isTransientCode(response.Code) || isTransientStatus(response.StatusCode)
	}
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.HTTPStatusCode() >= http.StatusBadRequest {
		return isTransientStatus(response.HTTPStatusCode()) // STS or the SSO portal failed to renew the credentials.
	}
	if isTLSMisconfiguration(err) {
		return false
	}
	_, requestFailed := errors.AsType[*url.Error](err)
	_, connectionFailed := errors.AsType[*net.OpError](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	return requestFailed || connectionFailed || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) ||
		errno.Temporary() || errno == syscall.ESTALE
}

// isTransientCode reports whether an S3 error code asks for a retry, although its HTTP status may be 400 or 409.
func isTransientCode(code string) bool {
	return slices.Contains([]string{
		"SlowDown", "Throttling", "ThrottlingException", "RequestLimitExceeded", "RequestTimeout", "IncompleteBody",
		"OperationAborted", "ConditionalRequestConflict", "NoSuchUpload",
	}, code)
}

func isTransientStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return status >= http.StatusInternalServerError
}

// isTLSMisconfiguration reports whether the server's certificate is untrusted, or an https endpoint does not speak TLS.
func isTLSMisconfiguration(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch)
}
