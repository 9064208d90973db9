package executor

import (
	"errors"

	"github.com/isosweep/isosweep/artifacts"
)

// TransientError is an error that a later attempt may not get, such as that of an unreachable service.
type TransientError struct {
	// Resource completes "waiting for …", as in "the store".
	Resource string
	Cause    error
}

func (e TransientError) Error() string { return e.Resource + ": " + e.Cause.Error() }

// IsTransient reports whether err wraps a TransientError.
func IsTransient(err error) bool {
	_, isTransient := errors.AsType[TransientError](err)
	return isTransient
}

// storeRejection is a permanent error of the store, such as 403 or a missing bucket.
type storeRejection struct{ cause error }

func (e storeRejection) Error() string { return "the store: " + e.cause.Error() }

// IsStoreRejection reports whether WrapStoreError found err to be a permanent error of the store. A worker with other
// credentials may not get it.
func IsStoreRejection(err error) bool {
	_, isRejection := errors.AsType[storeRejection](err)
	return isRejection
}

// WrapStoreError marks an error of a store call as transient or as a rejection. It returns err unchanged if that is nil, is
// already marked, or is about a missing or unreadable object or a changing source.
func WrapStoreError(err error) error {
	switch {
	case err == nil || IsTransient(err) || IsStoreRejection(err) || artifacts.IsUnreadable(err) || errors.Is(err, artifacts.ErrSourceChanged):
		return err
	case artifacts.IsTransient(err) || artifacts.IsFull(err):
		return TransientError{"the store", err}
	}
	return storeRejection{err}
}
