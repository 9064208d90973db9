package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

// The comment of buildPlan lists the objects of a study, from which the expected counts in this file follow.

func TestGC_DeletesExactlyUnreachableObjects(t *testing.T) {
	t.Parallel()
	s := newTestStore(t)
	require.NoError(t, s.Put(s.ctx, "blobs/notes.txt", nil))
	s.runStudy("a", 1, 2, 3)
	s.runStudy("b", 2, 4)
	s.runStudy("b", 2)
	s.tagTrial("best", 3)
	assert.Equal(t, kindCounts{"checkpoint": 4}, s.runGC(), "the superseded checkpoint of each of the four trials")
	s.removeStudy("a")
	assert.Equal(t, kindCounts{"blob": 4, "checkpoint": 1, "manifest": 3}, s.runGC(),
		"a's plan, and its trial that is neither shared nor tagged")
	require.NoError(t, s.RemoveSubmissionsBefore(s.ctx, "b", 2))
	assert.Equal(t, kindCounts{"blob": 4, "checkpoint": 1, "manifest": 3}, s.runGC(), "b's earlier plan, and the trial that it dropped")
	s.removeStudy("b")
	assert.Equal(t, kindCounts{"blob": 4, "checkpoint": 1, "manifest": 3}, s.runGC(),
		"b's last plan and its trial; the tagged trial stays")
	require.NoError(t, s.PutTag(s.ctx, artifacts.Tag{Name: "best", Number: 2, Removed: true}))
	assert.Equal(t, kindCounts{"blob": 5, "checkpoint": 1, "manifest": 4}, s.runGC(), "the tagged trial and the data job")
	assert.Empty(t, Must(s.List(s.ctx, "manifests")), "empty directories are removed too")
	assert.Equal(t, []string{"notes.txt"}, Must(s.List(s.ctx, "blobs")), "another program's file stays")
}

func TestGC_KeepsRoundsAndCheckpointsOfSearch(t *testing.T) {
	t.Parallel()
	s := newTestStore(t)
	submission := s.submitPlan("search", "halving", buildPlan(1))
	for _, plan := range []*step.Plan{buildPlan(1, 2), buildPlan(1, 2, 3)} {
		require.NoError(t, s.AppendRound(s.ctx, submission, Must(json.Marshal(plan))))
		submission.Round++
	}
	s.executePlan(buildPlan(1, 2), "")
	for n := range 2 {
		require.NoError(t, s.SaveCheckpoint(s.ctx, buildFitStep(3).Trajectory(), artifacts.Checkpoint{Step: n, Target: 3}))
	}
	assert.Equal(t, kindCounts{"checkpoint": 2}, s.runGC(), "the superseded checkpoints of the two finished trials")
	s.removeStudy("search")
	assert.Equal(t, kindCounts{"blob": 11, "checkpoint": 4, "manifest": 7}, s.runGC(),
		"three plans, the data job, two finished trials and the third trial's two checkpoints")
}

func TestGC_KeepsPinnedObjectsUntilPinExpires(t *testing.T) {
	t.Parallel()
	s := newTestStore(t)
	s.runStudy("old", 1, 2)
	s.removeStudy("old")
	upload := []byte("half of an upload")
	pin := artifacts.Pin{Plan: Must(json.Marshal(buildPlan(1))), Blobs: []string{artifacts.Digest(upload)}}
	require.NoError(t, s.WithPin(s.ctx, pin, func() error {
		Must(s.PutBlob(s.ctx, upload))
		assert.Equal(t, kindCounts{"blob": 4, "checkpoint": 3, "manifest": 3}, s.runGC(),
			"the study's plan, trial 2, and the superseded checkpoint of the pinned trial 1")
		pinPath := filepath.Join(s.directory, Must(s.Walk(s.ctx, "pins"))[0].Name)
		require.NoError(t, os.Chtimes(pinPath, time.Time{}, time.Now().Add(-25*time.Hour)))
		assert.Equal(t, kindCounts{"blob": 6, "checkpoint": 1, "leftover": 1, "manifest": 4}, s.runGC(),
			"the expired pin, the upload, the data job and trial 1")
		return nil
	}))
	err := s.PutTag(s.ctx, artifacts.Tag{Name: "late", Trial: buildTrialJob(1).Key, Number: 1})
	assert.ErrorIs(t, err, artifacts.ErrNotFound, "tagging a deleted result")
}

func TestGC_DeletesNothingIfReachableRecordIsUnreadable(t *testing.T) {
	t.Parallel()
	s := newTestStore(t)
	s.runStudy("gone", 1, 2, 3)
	s.tagTrial("best", 1)
	s.removeStudy("gone")
	earlier := s.runStudy("s", 2)
	search := s.submitPlan("s", "tpe", buildPlan())
	require.NoError(t, s.AppendRound(s.ctx, search, Must(json.Marshal(buildPlan(4)))))
	expectedFiles := s.listFiles()
	taggedManifest := formatManifestName(buildFitStep(1))
	assertGCFails := func(description, affects string) {
		t.Helper()
		_, err := collectGarbage(s.ctx, s.Store, realRun)
		problems := Must(Verify(s.ctx, s.Store, wholeStore, keepCheckpoints)).Problems
		assert.ErrorContains(t, err, affects, description)
		require.Len(t, problems, 1, description)
		assert.Equal(t, affects, problems[0].Affects[0], description)
	}
	for name, affects := range map[string]string{
		"studies/s/submissions/000001.json":     "study s",
		"studies/s/rounds/000002/000001.json":   "study s",
		artifacts.BlobObject(earlier.Plan).Name: "study s",
		formatManifestName(buildFitStep(2)):     "study s",
		"tags/best/000001.json":                 "tag best",
		taggedManifest:                          "tag best",
	} {
		restore := s.corruptObject(name)
		assertGCFails(name, affects)
		if name == taggedManifest {
			require.NoError(t, s.Delete(s.ctx, name))
			assertGCFails("missing, "+name, affects)
		}
		restore()
	}
	assert.Equal(t, expectedFiles, s.listFiles(), "files")

	// A later release's step may have fields that go into its key.
	later := buildPlan(3)
	later.Jobs[1].Key = artifacts.Digest([]byte("a key from more fields"))
	s.submitPlan("later", noSearch, later)
	assertGCFails("no record", "study later")
	s.removeStudy("later")
	s.corruptObject(formatManifestName(buildFitStep(3)))
	// gc deletes two plans, trial 3 with both its checkpoints, and the superseded checkpoints of trials 1 and 2.
	assert.Equal(t, kindCounts{"blob": 5, "checkpoint": 4, "manifest": 3}, s.runGC(), "with an unreachable corrupt manifest")
}

func TestVerify_ReportsObjectsAndAffectedRoots(t *testing.T) {
	t.Parallel()
	s := newTestStore(t)
	s.runStudy("a", 1, 2)
	s.runStudy("b", 2)
	s.tagTrial("best", 1)
	s.runGC()
	first, second := buildFitStep(1), buildFitStep(2)
	s.corruptObject(formatModelName(first))
	require.NoError(t, s.Delete(s.ctx, formatModelName(second)))
	s.corruptObject(Must(s.Walk(s.ctx, "checkpoints/"+first.Trajectory()))[0].Name)
	type problemSummary struct {
		kind, fault string
		affects     []string
		isFixed     bool
	}
	summarizeProblems := func(name string, discard bool) (summaries []problemSummary) {
		for _, problem := range Must(Verify(s.ctx, s.Store, name, discard)).Problems {
			// What starts with the object's name, and ends with "missing" or "corrupt".
			words := strings.Fields(problem.What)
			kind := artifacts.Object{Name: words[0]}.Kind()
			summaries = append(summaries, problemSummary{kind: kind, fault: words[len(words)-1], affects: problem.Affects, isFixed: problem.Fixed})
		}
		return summaries
	}
	assert.Equal(t, []problemSummary{{kind: "blob", fault: "missing", affects: []string{"study b"}}}, summarizeProblems("b", keepCheckpoints))
	assert.ElementsMatch(t, []problemSummary{
		{kind: "blob", fault: "corrupt", affects: []string{"study a", "tag best"}},
		{kind: "blob", fault: "missing", affects: []string{"study a", "study b"}},
		{kind: "checkpoint", fault: "corrupt", affects: []string{"study a", "tag best"}, isFixed: true},
	}, summarizeProblems(wholeStore, discardCheckpoints))
	expected := []problemSummary{{kind: "blob", fault: "corrupt", affects: []string{"tag best"}}}
	assert.Equal(t, expected, summarizeProblems("best", keepCheckpoints))
	_, err := Verify(s.ctx, s.Store, "bets", keepCheckpoints)
	assert.ErrorContains(t, err, `Did you mean "best"?`)
}

func TestCopyStudy_VerifiesAndResumes(t *testing.T) {
	t.Parallel()
	from, to := newTestStore(t), newTestStore(t)
	// The objects are the plan, the input file, an output for each manifest, and two final checkpoints.
	const manifestCount, objectCount = 7, 11
	submission := from.runStudy("s", 1, 2)
	from.runStudy("other", 3)
	copyStudy := func() (CopyStats, error) {
		return (&Copier{From: from.Store, To: to.Store}).CopyStudy(t.Context(), submission, func(CopyStats) error {
			to.runGC() // The pin must protect the copied objects until the submission is recorded.
			_, err := to.AppendSubmission(t.Context(), submission)
			return err
		})
	}
	assertCopyFails := func(expected string) {
		t.Helper()
		_, err := copyStudy()
		assert.ErrorContains(t, err, expected)
		assert.Empty(t, Must(to.ListManifestsByKey(to.ctx)))
		assert.Empty(t, Must(to.ListStudies(to.ctx)))
	}
	model := formatModelName(buildFitStep(1))
	restore := from.corruptObject(model)
	assertCopyFails("study s is damaged in the source")
	restore()
	to.runGC()
	to.writesUntilFailure.Store(objectCount - 1)
	assertCopyFails("connection reset")
	copiedBlobs := slices.Collect(maps.Values(Must(to.ListBlobsByDigest(to.ctx))))
	to.corruptObject(copiedBlobs[0].Name)
	validCount := len(copiedBlobs) - 1 + len(Must(to.ListCheckpoints(to.ctx))) // All but the corrupted blob.
	actual := Must(copyStudy())
	assert.Equal(t, manifestCount, actual.ResultCount)
	assert.Equal(t, objectCount-validCount, actual.ObjectCount)
	assert.Equal(t, CopyStats{PresentCount: manifestCount}, Must(copyStudy()), "a repeated copy writes nothing")
	assert.Empty(t, to.runGC())
}

func TestCopyTag_KeepsValidResultsOfDestination(t *testing.T) {
	t.Parallel()
	from, to := newTestStore(t), newTestStore(t)
	from.runStudy("s", 1)
	to.submitPlan("theirs", noSearch, buildPlan(1))
	to.executePlan(buildPlan(1), "another machine")
	fit := buildFitStep(1)
	modelDigest := Must(to.GetManifest(to.ctx, fit.Key())).Outputs["model"]
	to.corruptObject(artifacts.BlobObject(modelDigest).Name)
	copier := &Copier{From: from.Store, To: to.Store}
	actual := Must(copier.CopyTag(t.Context(), from.tagTrial("best", 1), func(CopyStats) error { return nil }))
	assert.Equal(t, 1, actual.ResultCount, "only the corrupt fit is replaced")
	assert.Len(t, actual.DifferentKeys, 3, "the data, score and projection results are kept")
	assert.Equal(t, 2, Must(to.GetManifest(to.ctx, fit.Key())).Generation)
	to.runGC()
}

// Each writer's study reuses garbage that the others leave, while two gcs run continuously.
func TestGC_KeepsResultsOfConcurrentStudies(t *testing.T) {
	t.Parallel()
	s := newTestStore(t)
	var writers, collectors sync.WaitGroup
	var deletedCount atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	for range 2 {
		collectors.Go(func() {
			for ctx.Err() == nil {
				objects, _ := collectGarbage(ctx, s.Store, realRun) // It may fail on a study that is being removed.
				deletedCount.Add(int64(len(objects)))
			}
		})
	}
	for w := range 3 {
		writers.Go(func() {
			name := fmt.Sprint("study", w)
			rng := rand.New(rand.NewPCG(7, uint64(w)))
			for range 10 {
				s.runStudy(name, rng.IntN(4), 4+rng.IntN(4)) // Two distinct seeds, from 0 to 3 and from 4 to 7.
				report := Must(Verify(s.ctx, s.Store, name, keepCheckpoints))
				assert.Equal(t, 7, report.ManifestCount, "one for the data job and three for each trial")
				assert.Empty(t, report.Problems)
				s.removeStudy(name)
			}
		})
	}
	writers.Wait()
	stop()
	collectors.Wait()
	assert.Positive(t, deletedCount.Load())
}
