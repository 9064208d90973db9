package temporalclient

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/isosweep/isosweep/workflows/protocol"
)

// WorkerList holds the workers that Temporal lists, sorted by host. It can include stale ones.
type WorkerList []WorkerInfo

// ListWorkers returns the pollers of protocol.PresenceQueue, each under its latest identity.
func ListWorkers(ctx context.Context, c client.Client) (WorkerList, error) {
	pollTimes, err := readPollTimes(ctx, c)
	if err != nil {
		return nil, err
	}
	workers := WorkerList{}
	for identity, pollTime := range pollTimes {
		if worker, err := ParseIdentity(identity); err == nil {
			worker.LastPollTime = pollTime
			workers = append(workers, worker)
		}
	}
	// A worker's latest identity sorts first, and CompactFunc keeps the first of equal elements.
	slices.SortFunc(workers, func(a, b WorkerInfo) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.PID, b.PID),
			cmp.Compare(a.VersionDigest, b.VersionDigest), cmp.Compare(b.RegistrationTime, a.RegistrationTime))
	})
	return slices.CompactFunc(workers, func(a, b WorkerInfo) bool { return a.Name() == b.Name() && a.VersionDigest == b.VersionDigest }), nil
}

// readPollTimes returns the time of the last poll of protocol.PresenceQueue, by identity. It merges two sources.
// DescribeTaskQueue is current, but covers only the queue's root partition. DescribeTaskQueueEnhanced covers all
// partitions, but is cached for seconds, and not every server supports it.
func readPollTimes(ctx context.Context, c client.Client) (map[string]time.Time, error) {
	rootPartition, err := c.DescribeTaskQueue(ctx, protocol.PresenceQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return nil, err
	}
	pollTimes := map[string]time.Time{}
	for _, poller := range rootPartition.GetPollers() {
		pollTimes[poller.GetIdentity()] = poller.GetLastAccessTime().AsTime()
	}
	options := client.DescribeTaskQueueEnhancedOptions{TaskQueue: protocol.PresenceQueue, ReportPollers: true}
	allPartitions, _ := c.DescribeTaskQueueEnhanced(ctx, options)
	//nolint:staticcheck // Only the deprecated VersionsInfo holds the pollers.
	for _, queueInfo := range allPartitions.VersionsInfo[""].TypesInfo {
		for _, poller := range queueInfo.Pollers {
			if poller.LastAccessTime.After(pollTimes[poller.Identity]) {
				pollTimes[poller.Identity] = poller.LastAccessTime
			}
		}
	}
	return pollTimes, nil
}

// FilterActive returns the workers that are not stale.
func (l WorkerList) FilterActive() WorkerList {
	return slices.DeleteFunc(slices.Clone(l), WorkerInfo.IsStale)
}

// filterByStore returns the active workers that use the store with storeID.
func (l WorkerList) filterByStore(storeID string) WorkerList {
	return slices.DeleteFunc(l.FilterActive(), func(w WorkerInfo) bool { return w.StoreID != storeID })
}

// FilterByQueue returns the active workers that poll queue.
func (l WorkerList) FilterByQueue(queue string) WorkerList {
	class, route := protocol.ParseQueue(queue)
	return slices.DeleteFunc(l.filterByStore(route.StoreID), func(w WorkerInfo) bool {
		return w.StoreError != "" || class != protocol.ControlQueue && !slices.Contains(w.ListRoutes(), route)
	})
}

// CheckStoreAccess returns an error if the store with storeID has active workers, and rejects all of them.
func (l WorkerList) CheckStoreAccess(storeID string) error {
	workers := l.filterByStore(storeID)
	if len(workers) == 0 || slices.ContainsFunc(workers, func(w WorkerInfo) bool { return w.StoreError == "" }) {
		return nil
	}
	return fmt.Errorf("the store rejects every worker, such as %s: %s", workers[0].Name(), workers[0].StoreError)
}

// GetWaitReason returns what a task in queue is waiting for: a free slot, or a worker. In the latter case, it adds why the
// active workers are unsuitable.
func (l WorkerList) GetWaitReason(queue string) string {
	class, route := protocol.ParseQueue(queue)
	if len(l.FilterByQueue(queue)) > 0 {
		if route.GPU != "" && l.HasGPU(route) {
			return "a free slot on a GPU"
		}
		return "a free slot"
	}
	reason := fmt.Sprintf("a worker on queue %q", queue)
	withStoreAccess := l.FilterByQueue(route.Queue(protocol.ControlQueue))
	cpuRoute := route
	cpuRoute.GPU = ""
	labels, isLocal := route.GetLabels()
	switch {
	case isLocal:
		return `the "isosweep run" that submitted it, which runs its commands; run the study's file again`
	case route.CommandQueue != "" && len(l.FilterByQueue(cpuRoute.Queue(class))) == 0:
		return strings.TrimSuffix(reason+", of this release and started with --allow-commands --labels "+labels, " --labels ")
	case len(l.FilterActive()) == 0:
		return reason
	case len(l.filterByStore(route.StoreID)) == 0:
		return fmt.Sprintf("%s; the active workers use another store, such as %s, so give workers and clients the same store settings",
			reason, l.FilterActive()[0].Name())
	case len(withStoreAccess) == 0:
		return fmt.Sprintf("%s; %v", reason, l.CheckStoreAccess(route.StoreID))
	case len(l.FilterByQueue(cpuRoute.Queue(class))) > 0:
		return reason + ", which requires a GPU; start one with --device cuda, or run the study again with gpu: prefer"
	}
	return fmt.Sprintf("%s; the active workers have other algorithm versions, such as %s, so start one of the client's release",
		reason, withStoreAccess[0].VersionDigest)
}

// HasGPU reports whether an active worker with a GPU has the store and the version digest of route.
func (l WorkerList) HasGPU(route protocol.Route) bool {
	route.GPU = protocol.RequireGPU
	return len(l.FilterByQueue(route.Queue(protocol.TrainQueue))) > 0
}
