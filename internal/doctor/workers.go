package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/internal/build"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/internal/wait"
	"github.com/isosweep/isosweep/workflows/protocol"
)

const startWorkerFix = `start "isosweep worker" with the same settings`

// CheckWorkers checks that each worker is compatible with this client, and that the queues have workers. storeID is ""
// if the store could not be opened.
func (f *Findings) CheckWorkers(ctx context.Context, c client.Client, storeID string) {
	listWorkers := func() (temporalclient.WorkerList, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return temporalclient.ListWorkers(ctx, c)
	}
	workers, err := listWorkers()
	withStoreAccess := workers.FilterByQueue(protocol.Route{StoreID: storeID}.Queue(protocol.ControlQueue))
	if storeID != "" && len(withStoreAccess) < len(workers.FilterActive()) {
		// A worker may not have noticed yet that the store was just created or repaired.
		_ = wait.For(ctx, 3*temporalclient.StoreCheckInterval)
		workers, err = listWorkers()
	}
	if err != nil {
		f.addFailure("workers", fmt.Sprintf("Temporal does not list them: %v", err), "let this client's credentials read the namespace")
		return
	}
	f.checkActiveWorkers(workers.FilterActive(), storeID)
}

func (f *Findings) checkActiveWorkers(workers temporalclient.WorkerList, storeID string) {
	if len(workers) == 0 {
		f.addFailure("workers", "none has polled in the last minute", startWorkerFix)
		return
	}
	for _, worker := range workers {
		f.checkWorker(worker, storeID)
	}
	route := protocol.Route{StoreID: cmp.Or(storeID, workers[0].StoreID), VersionDigest: protocol.VersionDigest()}
	if cpuWorkers := workers.FilterByQueue(route.Queue(protocol.TrainQueue)); len(cpuWorkers) > 0 {
		f.addOK("cpu queues", "%s", formatCapacity(cpuWorkers))
	} else {
		f.addFailure("cpu queues", "no worker has this client's store and algorithms", startWorkerFix+", from this client's release")
	}
	route.GPU = protocol.RequireGPU
	if gpuWorkers := workers.FilterByQueue(route.Queue(protocol.TrainQueue)); len(gpuWorkers) > 0 {
		f.addOK("gpu queues", "%s", formatCapacity(gpuWorkers))
	} else {
		f.addOK("gpu queues", "no worker; only a study with gpu: require needs one")
	}
}

func (f *Findings) checkWorker(worker temporalclient.WorkerInfo, storeID string) {
	const check = "worker"
	pollAge := max(0, time.Since(worker.LastPollTime)).Round(time.Second)
	label := fmt.Sprintf("%s (%s, slots %d, polled %v ago)", worker.Name(), worker.Devices, worker.Slots, pollAge)
	switch {
	case worker.StoreError != "":
		f.addFailure(check, label+" takes no work, since the store rejects it: "+worker.StoreError,
			"correct its credentials or the store's permissions")
	case storeID != "" && worker.StoreID != storeID:
		f.addFailure(check, label+" uses another store, so it takes none of this client's steps",
			"restart it with this client's ISOSWEEP_STORE_ENDPOINT and _BUCKET; a stopped worker leaves this list after 75 s")
	case worker.VersionDigest != protocol.VersionDigest():
		f.addWarning(check, label+" is build "+worker.Build+", whose algorithms differ, so it takes none of this client's steps",
			"run one release everywhere; this client is "+build.GetVersion())
	case storeID == "":
		f.addOK(check, "%s", label)
	default:
		f.addOK(check, "%s uses this store", label)
	}
}

func formatCapacity(workers temporalclient.WorkerList) string {
	slotCount := 0
	for _, worker := range workers {
		slotCount += worker.Slots
	}
	return fmt.Sprintf("workers %d, slots %d", len(workers), slotCount)
}
