package worker

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// monitorStore replaces the worker's registration when the state of its store changes, and stops the registration when ctx
// ends. The worker takes no work while the store rejects it, and moves to other queues if the store's ID changes.
func (w *Worker) monitorStore(ctx context.Context, current *registration) {
	defer func() { current.stop() }()
	ticker := time.NewTicker(temporalclient.StoreCheckInterval)
	defer ticker.Stop()
	for {
		access := readOnly
		select {
		case <-ctx.Done():
			return
		case <-w.storeRejections:
			access = readAndWrite
		case <-ticker.C:
		}
		if current.isRejected() {
			access = readAndWrite
			w.activities.Store.Reopen()
		}
		storeID, err := checkStore(ctx, w.activities.Store, access)
		if ctx.Err() != nil || artifacts.IsTransient(err) {
			continue
		}
		storeID = cmp.Or(storeID, current.info.StoreID)
		// The texts of errors can differ in their request IDs, so only the presence of an error is compared.
		unchanged := storeID == current.info.StoreID && (err != nil) == current.isRejected()
		if unchanged && current.pollers != nil {
			continue
		}
		current = w.replaceRegistration(current, storeID, err)
	}
}

// storeAccess selects the operations that checkStore tests.
type storeAccess bool

const readOnly, readAndWrite storeAccess = false, true

// checkStore tests access to store, and returns the store's ID. A full store is not an error, since steps wait for space.
func checkStore(ctx context.Context, store *artifacts.Store, access storeAccess) (storeID string, err error) {
	storeID, err = store.EnsureID(ctx)
	if err == nil && access == readAndWrite {
		err = store.ProbeWrite(ctx)
	}
	if storeID != "" && artifacts.IsFull(err) {
		return storeID, nil
	}
	return storeID, err
}

// replaceRegistration stops previous and returns a new registration. If Temporal is unreachable, it returns previous.
func (w *Worker) replaceRegistration(previous *registration, storeID string, storeErr error) *registration {
	info := w.WorkerInfo
	info.StoreID = storeID
	switch {
	case storeErr != nil:
		info.StoreError = storeErr.Error()
		w.activities.Log.Warn("taking no work until the store accepts this worker", zap.Error(storeErr))
	case storeID != previous.info.StoreID:
		w.activities.Log.Warn("the store was wiped or replaced; its earlier studies have to be run again", zap.String("store", storeID))
	default:
		w.activities.Log.Warn("the store accepts this worker again")
	}
	previous.stop()
	next, err := w.register(info)
	if err != nil {
		w.activities.Log.Warn("cannot poll yet", zap.Error(err))
		return previous
	}
	return next
}

// warnOnStoreMismatch explains an idle worker: it logs one warning if this worker has received no task, and other workers
// or running studies use a different store. It returns when it has warned, a task has arrived, or ctx ends.
func (w *Worker) warnOnStoreMismatch(ctx context.Context) {
	if err := wait.For(ctx, time.Second); err != nil { // Queued tasks arrive within this time.
		return
	}
	for range wait.Backoff(ctx, 2*time.Second, time.Minute) {
		if w.hasReceivedTask.Load() {
			return
		}
		storeID, err := w.activities.Store.LookupID(ctx)
		if err != nil {
			continue
		}
		if name := w.findStoreMismatch(ctx, storeID); name != "" {
			w.activities.Log.Warn(name+" uses another store, so this worker takes none of that store's work; "+
				"give workers and clients the same store settings", zap.String("store", storeID))
			return
		}
	}
}

// findStoreMismatch returns the name of a worker or a running workflow whose store ID differs from storeID, or "".
func (w *Worker) findStoreMismatch(ctx context.Context, storeID string) string {
	ctx, cancel := context.WithTimeout(ctx, listWorkersTimeout)
	defer cancel()
	workers, _ := temporalclient.ListWorkers(ctx, w.activities.Temporal) // After an error, the next call tries again.
	for _, other := range workers.FilterActive() {
		if other.StoreID != storeID && other.Name() != w.Name() {
			return "worker " + other.Name()
		}
	}
	ownQueue := protocol.Route{StoreID: storeID}.Queue(protocol.ControlQueue)
	query := fmt.Sprintf("WorkflowType = 'Study' AND ExecutionStatus = 'Running' AND TaskQueue != '%s'", ownQueue)
	studies, _ := w.activities.Temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1})
	if executions := studies.GetExecutions(); len(executions) > 0 {
		return fmt.Sprintf("workflow %q", executions[0].GetExecution().GetWorkflowId())
	}
	return ""
}
