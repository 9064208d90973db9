package starter

import (
	"context"
	"slices"

	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// setWaitReasons sets the wait reason of each pending job of a running study. inFlightKeys is sorted. If no job is running
// and some job's queue has no worker, that is also the wait reason of the study.
func (r *Run) setWaitReasons(ctx context.Context, status *Status, inFlightKeys []string) (err error) {
	unfinished := map[string]bool{}
	for i, job := range status.Plan.Jobs {
		unfinished[job.Key] = status.Jobs[i].isPendingOrRunning()
	}
	var workers temporalclient.WorkerList // Listed on first use.
	var missingWorkerReason string
	for i, job := range status.Plan.Jobs {
		jobStatus := &status.Jobs[i]
		if jobStatus.State != Pending {
			continue
		}
		prerequisites := append(slices.Clone(job.Dependencies), job.After)
		blockerIndex := slices.IndexFunc(prerequisites, func(key string) bool { return unfinished[key] })
		_, inFlight := slices.BinarySearch(inFlightKeys, job.Key)
		switch {
		case jobStatus.Queue != "":
			if workers == nil {
				workers, err = temporalclient.ListWorkers(ctx, r.client.Temporal)
				if err != nil {
					return err
				}
			}
			jobStatus.WaitReason = workers.GetWaitReason(jobStatus.Queue)
			if len(workers.FilterByQueue(jobStatus.Queue)) == 0 {
				missingWorkerReason = jobStatus.WaitReason
			}
		case blockerIndex >= 0:
			jobStatus.WaitReason = "job " + step.Job{Key: prerequisites[blockerIndex]}.ID()
		case status.WaitReason != "":
			jobStatus.WaitReason = status.WaitReason
		case !inFlight:
			jobStatus.WaitReason = "its turn in the study"
		}
	}
	if status.WaitReason == "" && !slices.ContainsFunc(status.Jobs, func(j JobStatus) bool { return j.State == Running }) {
		status.WaitReason = missingWorkerReason
	}
	return nil
}

// explainQueryFailure returns the wait reason of a study whose workflow did not answer a query. That can happen although
// a worker is active: Temporal sends the query to the worker that last ran the workflow, and tries others only seconds later.
func (r *Run) explainQueryFailure(ctx context.Context) string {
	workers, _ := temporalclient.ListWorkers(ctx, r.client.Temporal) // The caller's next request reports an outage.
	queue := r.getRoute().Queue(protocol.ControlQueue)
	if len(workers.FilterByQueue(queue)) > 0 {
		return "an answer from its worker, which is busy or has just ended"
	}
	return workers.GetWaitReason(queue)
}
