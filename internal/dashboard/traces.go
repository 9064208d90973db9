package dashboard

import (
	"slices"

	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// maxTracePoints is the approximate maximum number of points in a loss trace.
const maxTracePoints = 500

// RecordLosses adds the losses of the running jobs in status to their traces, so that a page opened later shows them too.
func (d *Dashboard) RecordLosses(status starter.Status) {
	for i, job := range status.Jobs {
		key := status.Plan.Jobs[i].Key
		if job.State == starter.Running && job.Progress.StepsPerSecond > 0 && report.HasLoss(status, i) {
			d.traces.Store(key, extendTrace(d.getTrace(key), job.Progress))
		} else if job.State != starter.Pending {
			d.traces.Delete(key)
		}
	}
}

func (d *Dashboard) getTrace(key string) figure.LossTrace {
	value, _ := d.traces.Load(key)
	trace, _ := value.(figure.LossTrace)
	return trace
}

// extendTrace returns a copy of trace that ends with progress. It drops the points from progress.Step on, which exist
// after a job resumes from a checkpoint, and the last point if that is too close to its predecessor.
func extendTrace(trace figure.LossTrace, progress protocol.Progress) figure.LossTrace {
	keptCount, _ := slices.BinarySearch(trace.Steps, float32(progress.Step))
	if keptCount >= 2 && trace.Steps[keptCount-1]-trace.Steps[keptCount-2] < float32(progress.Total)/maxTracePoints {
		keptCount--
	}
	return figure.LossTrace{
		Steps:  append(trace.Steps[:keptCount:keptCount], float32(progress.Step)),
		Losses: append(trace.Losses[:keptCount:keptCount], float32(progress.Loss)),
	}
}
