package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/temporalclient"
)

// rejectionTimeout is how long Wait tolerates a permanent error of the store, which a change of credentials can cause briefly.
const rejectionTimeout = 15 * time.Second

var errStoreReplaced = errors.New("the store was wiped or replaced while the study ran; run the study again")

// storeAccessError wraps a permanent error from reading the store's ID, such as denied access.
type storeAccessError struct{ error }

func (e storeAccessError) Unwrap() error { return e.error }

// loadStoreID reads the store's ID into r.status. For a Run from Submit, it returns errStoreReplaced if the ID has changed.
func (r *Run) loadStoreID(ctx context.Context) error {
	storeID, err := r.client.Store.LookupID(ctx)
	switch {
	case artifacts.IsTransient(err) || ctx.Err() != nil:
		return fmt.Errorf("the store: %w", cmp.Or(err, ctx.Err()))
	case err != nil:
		return storeAccessError{fmt.Errorf("the store: %w", err)}
	case r.fromSubmit && storeID != r.status.StoreID:
		return errStoreReplaced
	}
	r.status.StoreID = storeID
	return nil
}

// findFatalError takes the result of a refresh, and returns an error if waiting for the study cannot succeed: the store was
// replaced, or has rejected this client or all workers for rejectionTimeout.
func (r *Run) findFatalError(ctx context.Context, status Status, refreshErr error) error {
	if errors.Is(refreshErr, errStoreReplaced) {
		return refreshErr
	}
	var rejection error
	if _, rejected := errors.AsType[storeAccessError](refreshErr); rejected {
		rejection = refreshErr
	} else if refreshErr == nil && status.WaitReason != "" {
		workers, _ := temporalclient.ListWorkers(ctx, r.client.Temporal) // The next refresh reports an outage.
		rejection = workers.CheckStoreAccess(status.StoreID)
	}
	switch {
	case rejection == nil:
		r.rejectionStartTime = time.Time{}
	case r.rejectionStartTime.IsZero():
		r.rejectionStartTime = time.Now()
	case time.Since(r.rejectionStartTime) >= rejectionTimeout:
		return rejection
	}
	return nil
}

// terminateOrphans ends the study's workflows if the cause is errStoreReplaced, since no worker polls their queues again.
func (r *Run) terminateOrphans(ctx context.Context, cause error) {
	if !errors.Is(cause, errStoreReplaced) {
		return
	}
	workflowIDs := []string{r.status.WorkflowID()}
	for i, job := range r.status.Jobs {
		if job.Queue != "" {
			workflowIDs = append(workflowIDs, r.getRoute().WorkflowID(r.status.Plan.Jobs[i].LockKey()))
		}
	}
	for _, id := range workflowIDs {
		_ = r.client.Temporal.TerminateWorkflow(ctx, id, "", cause.Error()) // It fails for a closed workflow.
	}
}
