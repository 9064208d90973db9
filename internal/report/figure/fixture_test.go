package figure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/activities"
	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// studyFixture is a study whose steps have run, with a read-only view of its store.
type studyFixture struct {
	status  starter.Status
	store   *artifacts.Store
	backend *readOnlyBackend
}

// readOnlyBackend fails the test on any write, records reads, and injects read errors.
type readOnlyBackend struct {
	artifacts.Backend
	t *testing.T
	// faults maps a substring of an object's name to the error that reading it returns.
	faults map[string]error
	reads  []string
}

// recordRead records a read of name, and returns the error to inject, if any.
func (s *readOnlyBackend) recordRead(name string) error {
	s.reads = append(s.reads, name)
	for part, err := range s.faults {
		if strings.Contains(name, part) {
			return err
		}
	}
	return nil
}

func (s *readOnlyBackend) Open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	if err := s.recordRead(name); err != nil {
		return nil, 0, err
	}
	return s.Backend.Open(ctx, name)
}

func (s *readOnlyBackend) Get(ctx context.Context, name string) ([]byte, error) {
	if err := s.recordRead(name); err != nil {
		return nil, err
	}
	return s.Backend.Get(ctx, name)
}

// Write, Put and Create call Delete, which fails the test.
func (s *readOnlyBackend) Write(ctx context.Context, name string, _ io.Reader, _ int64) error {
	return s.Delete(ctx, name)
}

func (s *readOnlyBackend) Delete(_ context.Context, name string) error {
	s.t.Errorf("the store was written: %s", name)
	return errors.ErrUnsupported
}

func (s *readOnlyBackend) Put(ctx context.Context, name string, _ []byte) error {
	return s.Delete(ctx, name)
}

func (s *readOnlyBackend) Create(ctx context.Context, name string, _ []byte) error {
	return s.Delete(ctx, name)
}

// runStudy writes files to a temporary directory, and runs the steps of the study file text there, one at a time.
func runStudy(t *testing.T, text string, files map[string][]byte) studyFixture {
	t.Helper()
	ctx := t.Context()
	directory := t.TempDir()
	for name, data := range files {
		Must(0, os.WriteFile(filepath.Join(directory, name), data, 0o600))
	}
	backend := Must(artifacts.OpenDir(filepath.Join(directory, "store")))
	client := &starter.Client{Store: Must(artifacts.Open(ctx, backend))}
	study := Must(config.ParseStudy(filepath.Join(directory, "s.yaml"), []byte(text)))
	prepared := Must(client.Prepare(ctx, study))
	submitted := Must(client.Submit(ctx, prepared))
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	devices := device.NewPool("cpu", 1)
	defer devices.Close()
	stepActivities := &activities.Activities{Store: client.Store, Log: zap.NewNop(), Devices: devices, CheckpointInterval: time.Hour}
	stepActivities.Register(env)
	for _, job := range prepared.Plan.Jobs {
		var outcome protocol.Outcome
		for i := 0; i < len(job.Steps) && !outcome.Diverged; i++ {
			result := Must(env.ExecuteActivity(job.Steps[i].Kind, protocol.Task{Job: job, Index: i}))
			require.NoError(t, result.Get(&outcome))
		}
	}
	s := studyFixture{status: Must(submitted.Status(ctx)), backend: &readOnlyBackend{Backend: backend, t: t}}
	s.store = Must(artifacts.Open(ctx, s.backend))
	return s
}

// getJob returns the status of the first trial of a model.
func (s studyFixture) getJob(model string) *starter.JobStatus {
	trials := s.status.Plan.Trials
	index := slices.IndexFunc(trials, func(t step.Trial) bool { return t.Spec.Model == model })
	return &s.status.Jobs[trials[index].Job]
}

// getOutputDigest returns the digest of a blob that a step of the model's first trial wrote.
func (s studyFixture) getOutputDigest(model, stepKind, blobName string) string {
	return s.getJob(model).Manifests.Get(stepKind).Outputs[blobName]
}

func (s studyFixture) readBlob(t *testing.T, digest string) []byte {
	return Must(s.store.GetBlob(t.Context(), digest))
}

// withReadFaults sets the shared backend's faults, clears its reads, and returns a copy whose job statuses can be changed.
func (s studyFixture) withReadFaults(faults map[string]error) studyFixture {
	s.status.Jobs = slices.Clone(s.status.Jobs)
	s.backend.faults = faults
	s.backend.reads = nil
	return s
}

// buildReport calls Build, and checks the invariants of every Report.
func (s studyFixture) buildReport(t *testing.T, options Options) *Report {
	t.Helper()
	report := Must(Build(t.Context(), s.store, s.status, options))
	seen := map[string]bool{}
	for _, f := range report.Figures {
		assert.False(t, seen[f.ID], "figure ID %s is repeated", f.ID)
		assert.Equal(t, formatFigureID(f.ID), f.ID)
		assert.Positive(t, f.ColumnCount, f.ID)
		assert.NotEmpty(t, f.Panels, f.ID)
		if f.Scale != nil {
			assert.Less(t, f.Scale.Min, f.Scale.Max, f.ID)
		}
		seen[f.ID] = true
		for i, p := range f.Panels {
			assert.Empty(t, findViolation(report, f, p), "figure %s, panel %d", f.ID, i)
		}
	}
	return report
}

// findViolation describes the first invariant that panel p of figure f violates, or returns "".
func findViolation(report *Report, f Figure, p Panel) string {
	isValidAxis := func(a Axis) bool { return a.Min < a.Max && (!a.IsLog || a.Min > 0) }
	isPlaceholder := p.MissingReason != ""
	hasLayers := p.Points != nil || p.HeatMap != nil || p.Images != nil || len(p.Lines) > 0
	namesTrial := len(p.TrialIDs) > 0 && strings.Contains(p.Subtitle, p.TrialIDs[0])
	isColouredByClass := p.Points != nil && p.Points.Colour == "" && len(p.Points.Values) == 0
	switch {
	case !isValidAxis(p.X) || !isValidAxis(p.Y):
		return fmt.Sprintf("axes %v and %v", p.X, p.Y)
	case isPlaceholder == hasLayers:
		return fmt.Sprintf("it must have either layers or a reason, and its reason is %q", p.MissingReason)
	case !isPlaceholder && !namesTrial && f.ID != "surface": // That figure also shows the data itself.
		return "it names no trial"
	case p.HeatMap != nil && (f.Scale == nil || len(p.HeatMap.Values) != p.HeatMap.RowCount*p.HeatMap.ColumnCount):
		return "its heat map is incomplete"
	case isColouredByClass && p.Points.GetRowIndex(len(p.Points.X)-1) >= len(report.Rows.ClassIndices):
		return "its points have no colour"
	}
	return ""
}

func (r *Report) listIDs() (ids []string) {
	for _, f := range r.Figures {
		ids = append(ids, f.ID)
	}
	return ids
}

func (r *Report) getFigure(t *testing.T, id string) Figure {
	t.Helper()
	i := slices.IndexFunc(r.Figures, func(f Figure) bool { return f.ID == id })
	require.NotEqual(t, -1, i, "no figure %s among %s", id, r.listIDs())
	return r.Figures[i]
}
