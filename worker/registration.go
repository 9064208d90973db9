package worker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/interceptor"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/isosweep/isosweep/activities"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/workflows"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// maxControlActivities limits the concurrent activities that are not steps. It is high because most of them only wait for a job.
const maxControlActivities = 10_000

// registration is the set of pollers, one for each task queue, that a worker runs under one Temporal identity. The identity
// encodes info and cannot change, so a worker replaces its registration when info.StoreID or info.StoreError changes.
type registration struct {
	info temporalclient.WorkerInfo
	// pollers is nil after stop.
	pollers []sdkworker.Worker
}

// isRejected reports whether the store was rejecting the worker when r was created.
func (r *registration) isRejected() bool { return r.info.StoreError != "" }

// register starts to poll the queues of the store info.StoreID. If info.StoreError is set, it polls only
// protocol.PresenceQueue, where clients read that error from the worker's identity.
func (w *Worker) register(info temporalclient.WorkerInfo) (*registration, error) {
	info.RegistrationTime = time.Now().UnixNano()
	r := &registration{info: info}
	queues := map[string]sdkworker.Options{protocol.PresenceQueue: {DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 1}}
	if !r.isRejected() {
		if err := w.addWorkQueues(queues, info); err != nil {
			return nil, err
		}
	}
	for queue, options := range queues {
		poller := w.newPoller(queue, r.info.Identity(), options)
		if err := poller.Start(); err != nil {
			r.stop()
			return nil, fmt.Errorf("poll queue %s: %w", queue, err)
		}
		r.pollers = append(r.pollers, poller)
	}
	return r, nil
}

// addWorkQueues adds the options of the control queue, and of one step queue for each route and slot pool, to queues.
func (w *Worker) addWorkQueues(queues map[string]sdkworker.Options, info temporalclient.WorkerInfo) error {
	controlQueue := protocol.Route{StoreID: info.StoreID}.Queue(protocol.ControlQueue)
	if !w.runsOnlyCommands {
		queues[controlQueue] = sdkworker.Options{MaxConcurrentActivityExecutionSize: maxControlActivities}
	}
	for _, route := range info.ListRoutes() {
		for class, pool := range w.slotPools {
			isCommandRoute := route.CommandQueue != ""
			if isCommandRoute && class != protocol.TrainQueue || !isCommandRoute && w.runsOnlyCommands {
				continue
			}
			supplier := newSlotSupplier(pool, func(ctx context.Context) bool { return w.acceptsRoute(ctx, route) })
			// The tuner requires all five suppliers, although this queue has only activities.
			tuner, err := sdkworker.NewCompositeTuner(sdkworker.CompositeTunerOptions{
				ActivitySlotSupplier: supplier, WorkflowSlotSupplier: supplier, LocalActivitySlotSupplier: supplier,
				NexusSlotSupplier: supplier, SessionActivitySlotSupplier: supplier,
			})
			if err != nil {
				return err
			}
			queues[route.Queue(class)] = sdkworker.Options{Tuner: tuner, DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 1}
		}
	}
	return nil
}

func (w *Worker) newPoller(queue, identity string, options sdkworker.Options) sdkworker.Worker {
	options.Identity = identity
	options.WorkerStopTimeout = activities.StopTimeout
	options.Interceptors = []interceptor.WorkerInterceptor{&workerInterceptor{worker: w}}
	// Training saturates the CPUs, so a workflow task can exceed the default of one second without being deadlocked.
	options.DeadlockDetectionTimeout = time.Minute
	options.OnFatalError = func(err error) {
		select {
		case w.FatalErrors <- fmt.Errorf("poll queue %s: %w", queue, err):
		default:
		}
	}
	poller := sdkworker.New(w.activities.Temporal, queue, options)
	w.activities.Register(poller)
	if !options.DisableWorkflowWorker {
		poller.RegisterWorkflow(workflows.Study)
		poller.RegisterWorkflow(workflows.Job)
	}
	return poller
}

// stop ends the polls, and returns once running trials have written their checkpoints.
func (r *registration) stop() {
	var group sync.WaitGroup
	for _, poller := range r.pollers {
		group.Go(poller.Stop)
	}
	group.Wait()
	r.pollers = nil
}
