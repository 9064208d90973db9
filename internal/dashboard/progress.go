package dashboard

import (
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/starter"
)

// progressView holds a study's active jobs and failures.
type progressView struct {
	studySummary
	Workflow   string       `json:"workflow"`
	ActiveJobs []activeJob  `json:"active"`
	Failures   []failureRow `json:"failures"`
	// LiveFigure is nil while nothing trains.
	LiveFigure *figure.Figure `json:"live,omitempty"`
}

type jobName struct {
	Key   string `json:"key"`
	Label string `json:"label"`
}

// activeJob is a job that is running or waiting for a retry. A training job has Total set, and any other job has Activity.
type activeJob struct {
	jobName
	Host      string   `json:"host,omitempty"`
	Activity  string   `json:"activity,omitempty"`
	Step      int      `json:"step"`
	Total     int      `json:"total,omitempty"`
	Loss      *float64 `json:"loss,omitempty"`
	Remaining string   `json:"left,omitempty"`
}

// failureRow is one cause with the jobs that it ended. The dependents of a failed step have that step's cause.
type failureRow struct {
	State starter.State `json:"state"`
	Cause string        `json:"cause"`
	Jobs  []jobName     `json:"jobs"`
}

func (d *Dashboard) getProgress(s studySnapshot) (any, error) {
	view := progressView{studySummary: s.summarize(), Workflow: s.WorkflowID(), ActiveJobs: []activeJob{}, Failures: []failureRow{}}
	failureRowByCause := map[string]int{}
	var traces []figure.LossTrace
	for i, label := range s.jobLabels {
		job := s.Jobs[i]
		name := jobName{Key: s.Plan.Jobs[i].Key, Label: label}
		trace := d.getTrace(name.Key)
		if job.State == starter.Running && trace.Steps != nil {
			trace.Label = label
			traces = append(traces, trace)
		}
		switch progress := job.Progress; {
		case report.HasProgressBar(job) && progress.WaitReason == "":
			var loss *float64
			if report.HasLoss(s.Status, i) {
				loss = &progress.Loss
			}
			view.ActiveJobs = append(view.ActiveJobs, activeJob{
				jobName: name, Host: progress.Host, Step: progress.Step, Total: progress.Total, Loss: loss,
				Remaining: report.FormatDuration(float64(progress.Total-progress.Step) / progress.StepsPerSecond),
			})
		case job.State == starter.Running || job.State == starter.Pending && progress.WaitReason != "":
			view.ActiveJobs = append(view.ActiveJobs, activeJob{jobName: name, Host: progress.Host, Activity: report.DescribeState(s.Status, i)})
		case job.State == starter.Failed || job.State == starter.Diverged:
			cause := job.Failure.Cause
			if job.State == starter.Diverged {
				cause = report.DescribeState(s.Status, i)
			}
			if _, seen := failureRowByCause[cause]; !seen {
				failureRowByCause[cause] = len(view.Failures)
				view.Failures = append(view.Failures, failureRow{State: job.State, Cause: cause})
			}
			row := &view.Failures[failureRowByCause[cause]]
			row.Jobs = append(row.Jobs, name)
		}
	}
	if traces != nil {
		view.LiveFigure = new(figure.BuildLiveFigure(traces))
	}
	return view, nil
}
