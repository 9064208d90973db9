package jobstate

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/planner"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

const (
	tpeStudy = "dataset: two-moons\nseeds: [0, 1]\nsearch: {strategy: tpe, trials: %d}\n" +
		"methods: [{model: irae, metric: classifier, alpha: {log: [1e-4, 1]}, classifier: {lr: {log: [1e-4, 1]}}}]"
	halvingStudy = "dataset: two-moons\nsearch: {strategy: halving, factor: 2, trials: 16}\nmethods: [{model: irae, alpha: {log: [1e-4, 1]}}]"
)

// countingBackend counts the reads of manifests.
type countingBackend struct {
	artifacts.Backend
	mu                sync.Mutex
	manifestReadCount int
}

func (b *countingBackend) Get(ctx context.Context, name string) ([]byte, error) {
	if strings.HasPrefix(name, "manifests/") {
		b.mu.Lock()
		b.manifestReadCount++
		b.mu.Unlock()
	}
	return b.Backend.Get(ctx, name)
}

// generatedResolver serves a study of a generated dataset, which reads no file.
type generatedResolver struct{ planner.Resolver }

func (generatedResolver) ResolveDataset(string, string) (map[string]catalog.File, error) {
	return nil, nil
}

// searchFixture runs a search as a worker does, with scores that are computed instead of trained.
type searchFixture struct {
	t          *testing.T
	backend    *countingBackend
	store      *artifacts.Store
	submission artifacts.Submission
	// plans and digests have an entry for each round so far.
	plans   []*step.Plan
	digests []string
	// finishedJobCount is the number of leading jobs that have ended.
	finishedJobCount int
	storedBytes      int
}

func newSearchFixture(t *testing.T, study string) *searchFixture {
	f := &searchFixture{t: t, backend: &countingBackend{Backend: Must(artifacts.OpenDir(t.TempDir()))}}
	f.store = Must(artifacts.Open(t.Context(), f.backend))
	plan := Must(planner.BuildPlan(Must(config.ParseStudy("s.yaml", []byte(study))), generatedResolver{}))
	blob := Must(json.Marshal(plan))
	digest := Must(f.store.PutBlob(t.Context(), blob))
	f.submission = Must(f.store.AppendSubmission(t.Context(), artifacts.Submission{Study: plan.Study, Plan: digest, Search: digest}))
	f.plans, f.digests, f.storedBytes = []*step.Plan{plan}, []string{digest}, len(blob)
	return f
}

func (f *searchFixture) getLastPlan() *step.Plan { return f.plans[len(f.plans)-1] }

// runRound stores a result for each new trial of the last plan, or a failure for the jobs at failingIndices, and then the next round.
func (f *searchFixture) runRound(failingIndices ...int) {
	ctx, plan := f.t.Context(), f.getLastPlan()
	for _, trial := range plan.Trials {
		job := plan.Jobs[trial.Job]
		if slices.Contains(failingIndices, trial.Job) {
			require.NoError(f.t, f.store.PutFailure(ctx, plan.Study, f.submission.Number, job.Key, artifacts.Failure{Cause: "test"}))
		} else if trial.Job >= f.finishedJobCount {
			values := map[string]float64{"validation.acc5": -math.Abs(math.Log10(trial.Spec.Values["alpha"].(float64)) + 2)}
			for _, s := range job.Steps {
				require.NoError(f.t, f.store.PutManifest(ctx, artifacts.Manifest{Key: s.Key(), Generation: 1, Step: s.JSON(), Values: values}))
			}
		}
	}
	f.finishedJobCount = len(plan.Jobs)
	next := Must(PlanNextRound(ctx, f.store, plan, Must(ReadFailures(ctx, f.store, plan, f.submission.Number))))
	blob := Must(EncodeRound(f.submission.Plan, plan, next))
	require.NoError(f.t, f.store.AppendRound(ctx, f.submission, blob))
	require.NoError(f.t, f.store.LoadLastRound(ctx, &f.submission))
	f.plans = append(f.plans, next)
	f.digests = append(f.digests, f.submission.Plan)
	f.storedBytes += len(blob)
}

func (f *searchFixture) runAllRounds() {
	for f.getLastPlan().HasMoreRounds() {
		f.runRound()
	}
}

func (f *searchFixture) findStoredRound() *step.Plan {
	return Must(FindStoredRound(f.t.Context(), f.store, f.submission.Study, f.submission.Search))
}

func (f *searchFixture) deletePlan(round int) {
	require.NoError(f.t, f.backend.Delete(f.t.Context(), artifacts.BlobObject(f.digests[round]).Name))
}

func assertSamePlan(t *testing.T, expected, actual *step.Plan) {
	t.Helper()
	assert.Equal(t, string(Must(json.Marshal(expected))), string(Must(json.Marshal(actual))))
}

func TestEncodeRound_RoundTripsEveryRound(t *testing.T) {
	for _, study := range []string{fmt.Sprintf(tpeStudy, 20), halvingStudy} {
		f := newSearchFixture(t, study)
		f.runAllRounds()
		require.Len(t, f.plans, 4)
		for round, expected := range f.plans {
			assertSamePlan(t, expected, Must(ReadPlan(t.Context(), f.store, f.digests[round])))
		}
	}
}

// Release 0.1.0 decodes every plan blob as a step.Plan, and its gc deletes nothing if that fails.
func TestEncodeRound_DeltaDoesNotDecodeAsPlan(t *testing.T) {
	f := newSearchFixture(t, halvingStudy)
	f.runRound()
	assert.ErrorContains(t, json.Unmarshal(Must(f.store.GetBlob(t.Context(), f.digests[1])), &step.Plan{}), "upgrade isosweep")
}

func TestPlanNextRound_StoresAndReadsInProportionToTrials(t *testing.T) {
	f := newSearchFixture(t, fmt.Sprintf(tpeStudy, 48))
	f.runAllRounds()
	last := f.getLastPlan()
	assert.LessOrEqual(t, f.backend.manifestReadCount, 2*len(last.Trials), "each trial has a fit and a score manifest")
	assert.Less(t, f.storedBytes, 2*len(Must(json.Marshal(last))), "each trial is in one delta and in the last plan")
}

func TestFindStoredRound_FollowsStoredDecisions(t *testing.T) {
	f := newSearchFixture(t, halvingStudy)
	assert.Nil(t, Must(FindStoredRound(t.Context(), f.store, f.submission.Study, "another search")))
	// This round is stored as a whole plan, and keeps candidates that the scores in the store would not.
	values := step.JobValues{}
	for _, trial := range f.plans[0].Trials {
		values[trial.Job] = map[string]float64{"validation.acc5": 50}
	}
	expected := Must(planner.Advance(f.plans[0], values))
	require.NoError(t, f.store.AppendRound(t.Context(), f.submission, Must(json.Marshal(expected))))
	assertSamePlan(t, expected, f.findStoredRound())
}

func TestFindStoredRound_ReturnsToRoundOfFirstFailure(t *testing.T) {
	for failingRound := range 4 {
		f := newSearchFixture(t, fmt.Sprintf(tpeStudy, 24))
		for round := range 4 {
			trials := f.getLastPlan().Trials
			if round >= failingRound {
				f.runRound(trials[len(trials)-1].Job)
			} else {
				f.runRound()
			}
		}
		assertSamePlan(t, f.plans[failingRound], f.findStoredRound())
	}
}

func TestRestorePlans_RestoresAncestorsOfDelta(t *testing.T) {
	f := newSearchFixture(t, fmt.Sprintf(tpeStudy, 24))
	// A second submission starts from the whole plan of round 1.
	f.runRound()
	f.digests[1] = Must(f.store.PutBlob(t.Context(), Must(json.Marshal(f.plans[1]))))
	f.submission = Must(f.store.AppendSubmission(t.Context(),
		artifacts.Submission{Study: f.submission.Study, Plan: f.digests[1], Search: f.submission.Search}))
	f.runRound()
	f.runRound()
	f.deletePlan(1)
	f.deletePlan(2)
	_, err := ReadPlan(t.Context(), f.store, f.digests[3])
	require.True(t, artifacts.IsMissingOrCorrupt(err), "error: %v", err)

	require.NoError(t, RestorePlans(t.Context(), f.store, f.plans[0], map[string]bool{f.digests[3]: true}))
	assertSamePlan(t, f.plans[3], Must(ReadPlan(t.Context(), f.store, f.digests[3])))
}

func TestPlanNextRound_UsesScoreOfTrialWhoseProjectionFailed(t *testing.T) {
	f := newSearchFixture(t, "latent: 4\n"+fmt.Sprintf(tpeStudy, 12))
	plan := f.getLastPlan()
	failures := map[string]artifacts.Failure{}
	values := map[string]float64{"validation.acc5": 50}
	for _, trial := range plan.Trials {
		job := plan.Jobs[trial.Job]
		require.True(t, job.HasStep(catalog.ProjectKind))
		failures[job.Key] = artifacts.Failure{Cause: "the projection failed"}
		for _, s := range []step.Step{job.GetStep(catalog.FitKind), job.GetStep(catalog.ScoreKind)} {
			require.NoError(t, f.store.PutManifest(t.Context(), artifacts.Manifest{Key: s.Key(), Generation: 1, Step: s.JSON(), Values: values}))
		}
	}
	next := Must(PlanNextRound(t.Context(), f.store, plan, failures))
	for _, trial := range plan.Trials {
		assert.Equal(t, values, next.Search.Values[trial.Job])
	}
}
