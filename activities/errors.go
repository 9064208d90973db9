package activities

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/isosweep/isosweep/activities/executor"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// interruptedRetryDelay gives the server time to notice that a stopping worker no longer polls. It replaces the backoff,
// which may have grown long.
const interruptedRetryDelay = 200 * time.Millisecond

// maxStoreRejections is the number of permanent store errors, with no checkpoint between them, at which a step fails. A
// worker that the store always rejects stops polling, so it causes only one.
const maxStoreRejections = 5

// toApplicationError converts the error of an activity to one of the types in protocol, which tells Temporal whether to
// retry. It counts a store rejection in the heartbeat of h.
func toApplicationError(ctx context.Context, h *heartbeater, err error) error {
	_, isBadInput := errors.AsType[config.InputError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		options := temporal.ApplicationErrorOptions{NextRetryDelay: interruptedRetryDelay, Category: temporal.ApplicationErrorCategoryBenign}
		return temporal.NewApplicationErrorWithOptions("interrupted: "+context.Cause(ctx).Error(), protocol.InterruptedError, options)
	case executor.IsTransient(err):
		return temporal.NewApplicationError(err.Error(), protocol.TransientError)
	case executor.IsStoreRejection(err):
		h.updateProgress(func(p *protocol.Progress) { p.RetryState.StoreRejectionCount++ })
		host, _ := os.Hostname()
		message := fmt.Sprintf("%v (worker %d@%s)", err, os.Getpid(), host)
		isFinal := h.getRetryState().StoreRejectionCount >= maxStoreRejections
		options := temporal.ApplicationErrorOptions{NextRetryDelay: time.Second, NonRetryable: isFinal}
		return temporal.NewApplicationErrorWithOptions(message, protocol.StoreRejectedError, options)
	case isBadInput:
		return temporal.NewNonRetryableApplicationError(err.Error(), protocol.BadInputError, nil)
	case artifacts.IsMissingOrCorrupt(err):
		return temporal.NewNonRetryableApplicationError(err.Error(), protocol.MissingInputError, nil)
	}
	return temporal.NewNonRetryableApplicationError(err.Error(), protocol.FailedError, nil)
}
