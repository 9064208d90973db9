package dashboard

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/workflows/protocol"
)

const activityQueueType = enums.TASK_QUEUE_TYPE_ACTIVITY

type queuesView struct {
	Queues  []queueRow  `json:"queues"`
	Workers []workerRow `json:"workers"`
}

type queueRow struct {
	Name string `json:"name"`
	// Purpose names the kind of task that the queue holds.
	Purpose string `json:"holds"`
	// PollerCount counts the workers that poll the queue when they have a free slot.
	PollerCount int   `json:"pollers"`
	Backlog     int64 `json:"backlog"`
	// OldestAge is the age of the oldest task in the backlog, and WaitReason says what the backlog waits for.
	OldestAge  string `json:"oldest,omitempty"`
	WaitReason string `json:"waits,omitempty"`

	taskType enums.TaskQueueType
}

type workerRow struct {
	temporalclient.WorkerInfo
	IsStale bool `json:"gone"`
	// Commands is the result of report.DescribeCommandPolicy.
	Commands string `json:"commands"`
}

func (d *Dashboard) getQueues(url.Values) (any, error) {
	temporal, err := d.temporal.getHealthyClient(d.ctx)
	if err != nil {
		return nil, publicError{temporalUnavailableMessage, err}
	}
	if temporal == nil {
		return nil, publicError{message: noServerMessage}
	}
	ctx, cancel := context.WithTimeout(d.ctx, temporalTimeout)
	defer cancel()
	workers, err := temporalclient.ListWorkers(ctx, temporal)
	if err != nil {
		return nil, publicError{temporalUnavailableMessage, err}
	}
	storeID, err := d.store.LookupID(ctx)
	if err != nil {
		return nil, err
	}
	view := queuesView{Workers: []workerRow{}, Queues: listQueues(workers, storeID)}
	for i := range view.Queues {
		row := &view.Queues[i]
		description, err := temporal.WorkflowService().DescribeTaskQueue(ctx, &workflowservice.DescribeTaskQueueRequest{
			Namespace: d.temporal.Namespace, TaskQueue: &taskqueue.TaskQueue{Name: row.Name}, TaskQueueType: row.taskType, ReportStats: true,
		})
		if err != nil {
			return nil, publicError{temporalUnavailableMessage, err}
		}
		row.Backlog = description.GetStats().GetApproximateBacklogCount()
		if row.Backlog > 0 {
			row.OldestAge = report.FormatDuration(description.GetStats().GetApproximateBacklogAge().AsDuration().Seconds())
		}
		row.setWorkerStatus(workers)
	}
	view.Queues = slices.DeleteFunc(view.Queues, isIdleCommandVariant)
	for _, worker := range workers {
		view.Workers = append(view.Workers, workerRow{worker, worker.IsStale(), report.DescribeCommandPolicy(worker)})
	}
	return view, nil
}

// listQueues returns the store's task queues for this binary's version digest and the workers'. Temporal cannot list queues.
func listQueues(workers temporalclient.WorkerList, storeID string) (rows []queueRow) {
	versionDigests := []string{protocol.VersionDigest()}
	for _, worker := range workers {
		if !slices.Contains(versionDigests, worker.VersionDigest) {
			versionDigests = append(versionDigests, worker.VersionDigest)
		}
	}
	for _, versionDigest := range versionDigests {
		for _, route := range (temporalclient.WorkerInfo{StoreID: storeID, GPU: true, VersionDigest: versionDigest}).ListRoutes() {
			rows = append(rows,
				queueRow{Name: route.Queue(protocol.TrainQueue), Purpose: "training" + describeGPUPolicy(route.GPU), taskType: activityQueueType},
				queueRow{Name: route.Queue(protocol.ShortQueue), Purpose: "short steps" + describeGPUPolicy(route.GPU), taskType: activityQueueType})
		}
	}
	rows = append(rows, listCommandQueues(workers, storeID)...)
	controlQueue := protocol.Route{StoreID: storeID}.Queue(protocol.ControlQueue)
	return append(rows,
		queueRow{Name: controlQueue, Purpose: "workflows", taskType: enums.TASK_QUEUE_TYPE_WORKFLOW},
		queueRow{Name: controlQueue, Purpose: "control activities", taskType: activityQueueType})
}

// listCommandQueues returns the queues from which the store's workers take commands.
func listCommandQueues(workers temporalclient.WorkerList, storeID string) (rows []queueRow) {
	for _, worker := range workers {
		for _, route := range worker.ListRoutes() {
			if route.CommandQueue == "" || route.StoreID != storeID {
				continue
			}
			purpose := "commands"
			if labels, isLocal := route.GetLabels(); isLocal {
				purpose += " of a local run"
			} else if labels != "" {
				purpose += " that require " + strings.ReplaceAll(labels, ",", ", ")
			}
			row := queueRow{Name: route.Queue(protocol.TrainQueue), Purpose: purpose + describeGPUPolicy(route.GPU), taskType: activityQueueType}
			if !slices.Contains(rows, row) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// isIdleCommandVariant reports whether the row is an empty queue of commands with a GPU policy or several labels. A worker can
// have dozens of those.
func isIdleCommandVariant(row queueRow) bool {
	_, route := protocol.ParseQueue(row.Name)
	labels, _ := route.GetLabels()
	return route.CommandQueue != "" && row.Backlog == 0 && (route.GPU != "" || strings.Contains(labels, ","))
}

func describeGPUPolicy(policy string) string {
	return map[string]string{protocol.PreferGPU: ", on a GPU if one is available", protocol.RequireGPU: ", on a GPU"}[policy]
}

func (row *queueRow) setWorkerStatus(workers temporalclient.WorkerList) {
	row.PollerCount = len(workers.FilterByQueue(row.Name))
	if len(workers.FilterActive()) == 0 {
		row.WaitReason = `a worker: start "isosweep worker" with this Temporal's address`
	} else if row.Backlog > 0 {
		row.WaitReason = workers.GetWaitReason(row.Name)
	}
}
