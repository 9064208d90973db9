// Package worker runs a Temporal worker. Worker polls the task queues and runs workflows and activities. Monitor serves the
// process's Prometheus metrics and its health endpoint. The package uses these terms:
//
//   - A step is one cached computation, such as fitting or scoring a model. It runs as one Temporal activity.
//   - A slot is the capacity to run one step. A step that trains a model takes a training slot (protocol.TrainQueue). Any
//     other step, such as scoring, takes a short slot (protocol.ShortQueue), so that it does not wait behind training.
//   - A route (protocol.Route) names the store, the algorithm versions and the GPU policy that a step requires of a worker.
//     Each route has one task queue for each class of slot.
//   - A registration is the set of pollers that the worker runs under one Temporal identity; see the type registration.
package worker

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/activities"
	"github.com/isosweep/isosweep/activities/command"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/internal/memorylimit"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/ml/datasets"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/ml/pretrained"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// listWorkersTimeout limits a call to temporalclient.ListWorkers.
const listWorkersTimeout = 5 * time.Second

// Worker polls the control queue and the step queues of the routes that its capabilities allow. It is a prometheus.Collector.
type Worker struct {
	// WorkerInfo describes the worker when it started. Each registration has a copy with the store's current state.
	temporalclient.WorkerInfo
	// FatalErrors receives an error if the server rejects the worker permanently.
	FatalErrors chan error

	activities *activities.Activities
	// slotPools holds one pool for protocol.TrainQueue and one for protocol.ShortQueue. All routes share them.
	slotPools        map[string]*slotPool
	heartbeatTimeout time.Duration
	stepMetrics      stepMetrics
	// runsOnlyCommands keeps the worker from polling any queue but those of commands.
	runsOnlyCommands bool

	// storeRejections is signalled when an activity ends in a protocol.StoreRejectedError.
	storeRejections chan struct{}
	hasReceivedTask atomic.Bool
	// background tracks the goroutines of monitorStore and warnOnStoreMismatch, which stopBackground ends.
	background     sync.WaitGroup
	stopBackground context.CancelFunc
}

// Start starts a worker with s.Slots training slots and s.Slots short slots. It also sets the Go runtime's soft memory limit
// from the memory limit of the process.
func Start(temporalClient client.Client, store *artifacts.Store, s settings.Settings, log *zap.Logger) (*Worker, error) {
	memorylimit.ApplyToGC()
	capabilities, err := ProbeDevices(s.Devices)
	if err != nil {
		return nil, err
	}
	if capabilities.GPUError != nil {
		log.Warn("training on the CPU, since " + capabilities.GPUError.Error())
	}
	return StartWithCapabilities(capabilities, temporalClient, store, s, log)
}

// StartWithCapabilities starts a worker that advertises capabilities, without probing s.Devices.
func StartWithCapabilities(
	capabilities Capabilities, temporalClient client.Client, store *artifacts.Store, s settings.Settings, log *zap.Logger,
) (*Worker, error) {
	var storeID string
	err := artifacts.RetryWhileThrottled(context.Background(), store.Notify, func() (err error) {
		storeID, err = checkStore(context.Background(), store, readAndWrite)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the store: %w", err)
	}
	sdkworker.SetBinaryChecksum(build.GetVersion()) // Otherwise the SDK reads and hashes the whole executable.
	w := &Worker{
		WorkerInfo:       newWorkerInfo(capabilities, s.Worker, storeID),
		FatalErrors:      make(chan error, 1),
		activities:       newActivities(capabilities, store, s, log),
		slotPools:        map[string]*slotPool{protocol.TrainQueue: newSlotPool(s.Slots), protocol.ShortQueue: newSlotPool(s.Slots)},
		heartbeatTimeout: cmp.Or(s.HeartbeatTimeout, config.DefaultHeartbeatTimeout),
		stepMetrics:      newStepMetrics(),
		runsOnlyCommands: s.RunsOnlyCommands,
		storeRejections:  make(chan struct{}, 1),
	}
	w.activities.Temporal = temporalClient
	firstRegistration, err := w.register(w.WorkerInfo)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	w.stopBackground = cancel
	w.background.Go(func() { w.monitorStore(ctx, firstRegistration) })
	w.background.Go(w.activities.Commands.RemoveAbandonedDirectories)
	w.background.Go(func() { w.warnOnStoreMismatch(ctx) })
	return w, nil
}

func newWorkerInfo(capabilities Capabilities, s settings.Worker, storeID string) temporalclient.WorkerInfo {
	host, _ := os.Hostname()
	return temporalclient.WorkerInfo{
		Host: host, PID: os.Getpid(), Build: build.GetVersion(), Slots: s.Slots, StoreID: storeID,
		GPU: capabilities.GPU, Devices: strings.Join(capabilities.Devices, ","), VersionDigest: capabilities.VersionDigest,
		AllowsCommands: s.AllowsCommands, Labels: strings.Join(s.Labels, ","), LocalCommandsDigest: s.LocalCommandsDigest,
	}
}

func newActivities(capabilities Capabilities, store *artifacts.Store, s settings.Settings, log *zap.Logger) *activities.Activities {
	a := &activities.Activities{
		Store: store.WithCache(), Log: log,
		CheckpointInterval: s.CheckpointInterval, CrashDirectory: s.CrashDirectory, DataMemory: s.DataMemory, Mirrors: s.DataMirrors,
		Devices:    device.NewMultiProcessorPool(capabilities.Devices, s.Threads),
		Hub:        pretrained.Hub{Endpoint: s.HubEndpoint, Token: string(s.HubToken)},
		Downloader: datasets.Downloader{Directory: s.DownloadDirectory},

		AllowsCommands: s.AllowsCommands, LocalCommandsDigest: s.LocalCommandsDigest,
	}
	host, _ := os.Hostname() // Hosts may share a directory, but not its locks.
	a.Commands = command.Executor{
		Directory:   filepath.Join(cmp.Or(s.WorkDirectory, s.Home, os.TempDir()), settings.WorkSubdirectory, host),
		Environment: command.Environment{Secrets: s.ListSecrets(), HidesGPUs: s.Device == "cpu"},
		LoadDataset: a.LoadDataset,
	}
	// A step normally lengthens its heartbeat interval as it runs. Heartbeats to the embedded server are cheap and carry the
	// progress that the user sees, so there the interval is capped at its starting value.
	if s.TemporalAddress == "" {
		a.MaxHeartbeatInterval = activities.MinHeartbeatInterval
	}
	if !capabilities.GPU {
		a.Memory = activities.NewMemoryBudget(memorylimit.GetLimit())
	}
	return a
}

// acceptsRoute reports whether the worker takes steps of route now. A worker without a GPU takes steps that prefer a GPU only
// while no worker with a GPU is active.
func (w *Worker) acceptsRoute(ctx context.Context, route protocol.Route) bool {
	if w.GPU || route.GPU == "" {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, listWorkersTimeout)
	defer cancel()
	workers, err := temporalclient.ListWorkers(ctx, w.activities.Temporal)
	return err == nil && !workers.HasGPU(route)
}

// Stop ends all polls, and returns when the running trials have written their checkpoints.
func (w *Worker) Stop() {
	w.stopBackground()
	w.background.Wait()
	w.activities.Devices.Close()
}
