package dashboard

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/report"
	"github.com/isosweep/isosweep/internal/report/figure"
	"github.com/isosweep/isosweep/starter"
)

// statusTimeout bounds the time to read one study's status.
const statusTimeout = time.Minute

// studySnapshot is the last status read for one study, with the handles that make the next read incremental.
type studySnapshot struct {
	starter.Status
	// isTemporalUnavailable says that the status comes from the store alone, so it is unknown whether the study is running.
	isTemporalUnavailable bool
	// trials and jobLabels are derived from the status, once for all endpoints.
	trials    []starter.Trial
	jobLabels []string

	curves *figure.CurveCache
	client *starter.Client
	run    *starter.Run
}

// getExtraTTL allows 2 ms for each job, and 10 ms for a Temporal query about each job that may be in flight.
func (s studySnapshot) getExtraTTL() time.Duration {
	const maxInFlight = 128
	counts := s.Count()
	inFlightCount := min(counts[starter.Pending]+counts[starter.Running], maxInFlight)
	return time.Duration(2*len(s.Jobs)+10*inFlightCount) * time.Millisecond
}

func (d *Dashboard) getStudy(name string) (studySnapshot, error) {
	return d.studies.get(name, func(snapshot studySnapshot) (studySnapshot, error) {
		ctx, cancel := context.WithTimeout(d.ctx, statusTimeout)
		defer cancel()
		if snapshot.client == nil {
			snapshot.client = &starter.Client{Store: d.store}
			snapshot.curves = new(figure.CurveCache)
		}
		temporal, temporalErr := d.temporal.getHealthyClient(ctx)
		snapshot.client.Temporal = temporal
		snapshot.isTemporalUnavailable = temporalErr != nil
		err := snapshot.readStatus(ctx, name)
		if err != nil && temporal != nil { // Temporal may have caused the error, so retry with the store alone.
			snapshot.client.Temporal = nil
			snapshot.isTemporalUnavailable = true
			err = snapshot.readStatus(ctx, name)
		}
		if err == nil {
			snapshot.trials = snapshot.Results().Trials
			snapshot.jobLabels = report.ListJobLabels(snapshot.Plan, snapshot.trials)
			d.RecordLosses(snapshot.Status)
		}
		return snapshot, err
	})
}

func (s *studySnapshot) readStatus(ctx context.Context, name string) (err error) {
	if s.run != nil {
		s.Status, err = s.run.PollStatus(ctx)
		return err
	}
	run, err := s.client.Open(ctx, name)
	if err != nil {
		return err
	}
	s.Status, err = run.Status(ctx)
	if err == nil {
		s.run = run
	}
	return err
}

// forEachStudy calls visit with every study, or with the error that kept one from being read.
func (d *Dashboard) forEachStudy(visit func(name string, s studySnapshot, readErr error)) error {
	names, err := d.store.ListStudies(d.ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		s, err := d.getStudy(name)
		visit(name, s, err)
	}
	return nil
}

// studySummary is one row of the list of studies.
type studySummary struct {
	Name        string                `json:"name"`
	State       string                `json:"state"`
	Dataset     string                `json:"dataset,omitempty"`
	Owner       string                `json:"owner,omitempty"`
	Submitted   time.Time             `json:"submitted,omitzero"`
	Counts      map[starter.State]int `json:"counts,omitempty"`
	StateCounts string                `json:"tally,omitempty"`
	// Note gives the study's remaining time, what it waits for, or why it cannot be read.
	Note string `json:"note,omitempty"`
}

func (s studySnapshot) summarize() studySummary {
	row := studySummary{
		Name: s.Plan.Study, State: s.GetPhase(), Dataset: s.Plan.Dataset.Name, Owner: s.Submission.Owner, Submitted: s.Submission.Time,
		Counts: s.Count(), StateCounts: report.FormatStateCounts(s.trials),
	}
	if s.isTemporalUnavailable && row.State == "stopped" {
		row.State = "unknown"
	} else {
		row.Note = report.DescribeOutlook(s.Status)
	}
	return row
}

// listStudies returns a summary of each study, newest submission first.
func (d *Dashboard) listStudies(url.Values) (any, error) {
	rows := []studySummary{}
	err := d.forEachStudy(func(name string, s studySnapshot, readErr error) {
		switch {
		case readErr == nil:
			rows = append(rows, s.summarize())
		case artifacts.IsUnreadable(readErr):
			rows = append(rows, studySummary{Name: name, State: "damaged", Note: readErr.Error()})
		default:
			rows = append(rows, studySummary{Name: name, State: "unknown", Note: d.toPublicMessage(publicError{studyReadFailedMessage, readErr})})
		}
	})
	slices.SortStableFunc(rows, func(a, b studySummary) int { return b.Submitted.Compare(a.Submitted) })
	return rows, err
}

// withStudy adapts view for newJSONHandler, by loading the study that the query parameter "study" names.
func (d *Dashboard) withStudy(view func(studySnapshot) (any, error)) func(url.Values) (any, error) {
	return func(query url.Values) (any, error) {
		s, err := d.getStudy(query.Get("study"))
		if err != nil {
			return nil, err
		}
		return view(s)
	}
}
