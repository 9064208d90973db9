package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/config/param"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/step"
)

// testStore is a store that tests fill as clients and workers do. Its methods use assert and not require, since tests
// call them from several goroutines.
type testStore struct {
	*artifacts.Store
	artifacts.Backend
	t   *testing.T
	ctx context.Context
	// directory is "" unless the store is from newTestStore.
	directory string
	// writesUntilFailure, if positive, is decremented by each Write. The one that reaches 0 fails.
	writesUntilFailure atomic.Int32
}

func newTestStore(t *testing.T) *testStore {
	s := &testStore{t: t, ctx: t.Context(), directory: t.TempDir()}
	s.Backend = Must(artifacts.OpenDir(s.directory))
	s.Store = Must(artifacts.Open(s.ctx, s))
	return s
}

func openTestStore(t *testing.T, backend artifacts.Backend) *testStore {
	return &testStore{t: t, ctx: t.Context(), Backend: backend, Store: Must(artifacts.Open(t.Context(), backend))}
}

func (s *testStore) Write(ctx context.Context, name string, contents io.Reader, size int64) error {
	if s.writesUntilFailure.Add(-1) == 0 {
		return errors.New("connection reset")
	}
	return s.Backend.Write(ctx, name, contents, size)
}

// These name the last arguments of FreeSpace, collectGarbage and Verify.
const (
	dryRun, realRun                     = true, false
	discardCheckpoints, keepCheckpoints = true, false
	wholeStore                          = ""
)

// kindCounts holds a number of objects for each artifacts.Object.Kind.
type kindCounts map[string]int

const inputFile = "the input file"

// buildPlan returns a plan with a data job, and a trial for each seed. After runStudy, the store has:
//   - for the submission, one blob with the plan;
//   - for the data job, which all plans share, one manifest and two blobs: the input file and the output;
//   - for each trial, three manifests (fit, score and projection) with one blob each, and two checkpoints, of which the
//     final one supersedes the other.
func buildPlan(seeds ...int) *step.Plan {
	data := step.Step{Kind: catalog.DataKind, Files: map[string]string{"rows": artifacts.Digest([]byte(inputFile))}}
	plan := &step.Plan{Jobs: []step.Job{{Key: data.Key(), Steps: []step.Step{data}}}}
	for _, seed := range seeds {
		fit := step.Step{
			Kind: catalog.FitKind, Seed: seed, Params: param.Values{"schedule": "constant", "epochs": 3},
			Inputs: map[string]string{catalog.DataKind: data.Key()},
		}
		score := step.Step{Kind: catalog.ScoreKind, Inputs: map[string]string{catalog.DataKind: data.Key(), catalog.FitKind: fit.Key()}}
		plan.Jobs = append(plan.Jobs, step.Job{Key: score.Key(), Steps: []step.Step{fit, score, step.NewProjection(score.Key())}})
	}
	return plan
}

// buildTrialJob returns the job of the trial with the seed, which follows the data job in its plan.
func buildTrialJob(seed int) step.Job { return buildPlan(seed).Jobs[1] }

func buildFitStep(seed int) step.Step { return buildTrialJob(seed).FirstStep() }

// noSearch is the Submission.Search of a study with a single round.
const noSearch = ""

func (s *testStore) submitPlan(name, search string, plan *step.Plan) (submission artifacts.Submission) {
	blob := Must(json.Marshal(plan))
	assert.NoError(s.t, s.WithPin(s.ctx, artifacts.Pin{Plan: blob}, func() (err error) {
		Must(s.PutBlob(s.ctx, []byte(inputFile)))
		planDigest := Must(s.PutBlob(s.ctx, blob))
		submission, err = s.AppendSubmission(s.ctx, artifacts.Submission{Study: name, Search: search, Plan: planDigest})
		return err
	}))
	return submission
}

// executePlan publishes a result for each step that has none, and two checkpoints for a fit. Their contents
// include salt, so that two stores can have different results for one key.
func (s *testStore) executePlan(plan *step.Plan, salt string) {
	for _, job := range plan.Jobs {
		for _, planned := range job.Steps {
			if _, err := s.GetManifest(s.ctx, planned.Key()); err == nil {
				continue
			}
			if planned.Kind == catalog.FitKind {
				for _, stepCount := range []int{2, 3} {
					checkpoint := artifacts.Checkpoint{Step: stepCount, Target: 3, State: []byte(salt)}
					assert.NoError(s.t, s.SaveCheckpoint(s.ctx, planned.Trajectory(), checkpoint))
				}
			}
			manifest := artifacts.Manifest{Key: planned.Key(), Generation: 1, Step: planned.JSON()}
			assert.NoError(s.t, s.Publish(s.ctx, manifest, map[string][]byte{"model": []byte(planned.Key() + salt)}))
		}
	}
}

func (s *testStore) runStudy(name string, seeds ...int) artifacts.Submission {
	submission := s.submitPlan(name, noSearch, buildPlan(seeds...))
	s.executePlan(buildPlan(seeds...), "")
	return submission
}

func (s *testStore) removeStudy(name string) {
	assert.NoError(s.t, s.RemoveStudy(s.ctx, name, Must(s.GetSubmission(s.ctx, name)).Number))
}

func (s *testStore) tagTrial(name string, seed int) artifacts.Tag {
	tag := artifacts.Tag{Name: name, Trial: buildTrialJob(seed).Key, Number: 1}
	assert.NoError(s.t, s.PutTag(s.ctx, tag))
	return tag
}

// listFiles returns the files in the store's directory, except the leases.
func (s *testStore) listFiles() []string {
	var names []string
	assert.NoError(s.t, fs.WalkDir(os.DirFS(s.directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "gc/leases") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// runGC runs gc and returns the number of deleted objects of each kind. It asserts that a dry run changes nothing and lists
// exactly the files that gc then deletes, and that the store is valid afterwards.
func (s *testStore) runGC() kindCounts {
	s.t.Helper()
	expectedFiles := s.listFiles()
	garbage := Must(collectGarbage(s.ctx, s.Store, dryRun))
	assert.Equal(s.t, expectedFiles, s.listFiles(), "files after a dry run")
	deleted := Must(collectGarbage(s.ctx, s.Store, realRun))
	assert.True(s.t, slices.Equal(garbage, deleted), "the dry run listed %v, and gc deleted %v", garbage, deleted)
	counts := kindCounts{}
	for _, object := range garbage {
		expectedFiles = slices.DeleteFunc(expectedFiles, func(name string) bool { return name == object.Name })
		counts[object.Kind()]++
	}
	assert.Equal(s.t, expectedFiles, s.listFiles(), "files after gc")
	assert.Empty(s.t, Must(Verify(s.ctx, s.Store, wholeStore, keepCheckpoints)).Problems)
	return counts
}

// corruptObject flips one bit of an object.
func (s *testStore) corruptObject(name string) (restore func()) {
	valid := Must(s.Get(s.ctx, name))
	corrupt := slices.Clone(valid)
	corrupt[len(corrupt)/2] ^= 1
	assert.NoError(s.t, s.Put(s.ctx, name, corrupt))
	return func() { assert.NoError(s.t, s.Put(s.ctx, name, valid)) }
}

func formatManifestName(s step.Step) string {
	return "manifests/" + s.Key()[:2] + "/" + s.Key() + "/000001.json"
}

// formatModelName returns the object name of the output that executePlan publishes for s with an empty salt.
func formatModelName(s step.Step) string {
	return artifacts.BlobObject(artifacts.Digest([]byte(s.Key()))).Name
}
