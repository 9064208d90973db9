package artifacts

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

var testKey = Digest([]byte("a step"))

func testBlobs(t *testing.T, backend Backend) {
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	digest := Must(store.PutBlob(ctx, []byte("abc")))
	// This is the SHA-256 of "abc", as printed by sha256sum.
	require.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", digest)
	for expectedErr, injectFault := range map[error]func() error{
		ErrCorrupt:  func() error { return backend.Put(ctx, "blobs/ba/"+digest, []byte("abd")) },
		ErrNotFound: func() error { return backend.Delete(ctx, "blobs/ba/"+digest) },
	} {
		require.NoError(t, injectFault())
		data, err := store.GetBlob(ctx, digest)
		assert.Nil(t, data)
		assert.ErrorIs(t, err, expectedErr)
		Must(store.PutBlob(ctx, []byte("abc")))
		assert.Equal(t, "abc", string(Must(store.GetBlob(ctx, digest))))
	}
}

func testFirstManifestWins(t *testing.T, backend Backend) {
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	for _, c := range []struct {
		generation      int
		model, expected string
	}{
		{generation: 1, model: "first", expected: "first"},
		{generation: 1, model: "late", expected: "first"},
		{generation: 2, model: "rebuilt", expected: "rebuilt"},
	} {
		require.NoError(t, store.Publish(ctx, Manifest{Key: testKey, Generation: c.generation}, map[string][]byte{"model": []byte(c.model)}))
		manifest := Must(store.GetManifest(ctx, testKey))
		assert.Equal(t, c.expected, string(Must(store.GetBlob(ctx, manifest.Outputs["model"]))))
		assert.Equal(t, c.generation, manifest.Generation)
	}
	assert.Equal(t, []string{testKey}, Must(store.ListKeys(ctx, testKey[:6])))
}

// testCorruptManifest checks that a flipped bit neither changes a score nor looks like a later format.
func testCorruptManifest(t *testing.T, backend Backend) {
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	require.NoError(t, store.Publish(ctx, Manifest{Key: testKey, Generation: 1, Values: map[string]float64{"acc5": 74.2}}, nil))
	name := formatEntryName(formatManifestPrefix(testKey), 1)
	valid := Must(backend.Get(ctx, name))
	// One bit of the first byte of text is flipped, which changes the score, the format (from 1 to 3) or the JSON syntax.
	for _, text := range []string{"74.2", `1,"sha256"`, "{"} {
		corrupt := slices.Clone(valid)
		corrupt[bytes.Index(valid, []byte(text))] ^= 2
		require.NoError(t, backend.Put(ctx, name, corrupt))
		manifest, err := store.GetManifest(ctx, testKey)
		assert.ErrorIs(t, err, ErrCorrupt, text)
		assert.Equal(t, Manifest{Generation: 1}, manifest, text)
	}
}

func testLaterFormat(t *testing.T, backend Backend) {
	later := envelope{Format: Format + 1, Body: json.RawMessage(`{}`)}
	later.SHA256 = later.computeChecksum()
	marker := Must(json.Marshal(later))
	require.NoError(t, backend.Put(t.Context(), "format.json", marker))
	_, err := Open(t.Context(), backend)
	assert.ErrorIs(t, err, ErrFormat)
	assert.Equal(t, marker, Must(backend.Get(t.Context(), "format.json")))
}

func testCheckpoints(t *testing.T, backend Backend) {
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	// A state starts with a newline, which is also the separator after a checkpoint's header.
	newState := func(step int) []byte { return []byte{'\n', byte(step)} }
	saveRun := func(target int, steps []int) {
		for _, step := range steps {
			require.NoError(t, store.SaveCheckpoint(ctx, testKey, Checkpoint{Step: step, Target: target, State: newState(step)}))
		}
	}
	const shortTarget, longTarget = 3, 9
	saveRun(shortTarget, []int{1, 2, 3})
	saveRun(longTarget, []int{4, 5, 7})
	names := Must(store.listCheckpointNames(ctx, testKey))
	var keptSteps []int
	for _, name := range names {
		keptSteps = append(keptSteps, name.step)
	}
	require.Equal(t, []int{7, 5, 3, 2}, keptSteps, "the last two of each run")
	latest := names[0].formatObjectName(testKey)
	truncated := Must(backend.Get(ctx, latest))[:10]
	require.NoError(t, backend.Put(ctx, latest, truncated))
	for _, c := range []struct{ target, expectedStep, warningCount int }{
		{target: longTarget, expectedStep: 5, warningCount: 1}, // The truncated checkpoint at step 7 is skipped and deleted.
		{target: longTarget, expectedStep: 5},
		{target: 4, expectedStep: 3}, // The other run's checkpoint is used.
		{target: 1, expectedStep: 0}, // There is no checkpoint at or before step 1.
	} {
		actual, warnings, err := store.LoadCheckpoint(ctx, testKey, c.target)
		require.NoError(t, err)
		assert.Equal(t, c.expectedStep, actual.Step)
		assert.Len(t, warnings, c.warningCount)
		if c.expectedStep > 0 {
			assert.Equal(t, newState(c.expectedStep), actual.State)
		}
	}
}

func testStudies(t *testing.T, backend Backend) {
	const name = "étude 1+"
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	numbers := make([]int, 4)
	var clients sync.WaitGroup
	for i := range numbers {
		clients.Go(func() { numbers[i] = Must(store.AppendSubmission(ctx, Submission{Study: name})).Number })
	}
	clients.Wait()
	assert.ElementsMatch(t, []int{1, 2, 3, 4}, numbers)
	assert.Equal(t, 4, Must(store.GetSubmission(ctx, name)).Number)
	assert.Equal(t, []string{name}, Must(store.ListStudies(ctx)))

	// A failure or a cancellation of submission 3 does not apply to submission 4.
	require.NoError(t, store.PutFailure(ctx, name, 3, testKey, Failure{Cause: "why"}))
	require.NoError(t, store.CancelSubmission(ctx, name, 3))
	assert.Equal(t, map[string]Failure{testKey: {Cause: "why"}}, Must(store.GetFailures(ctx, name, 3)))
	assert.True(t, Must(store.IsCancelled(ctx, name, 3)))
	assert.Empty(t, Must(store.GetFailures(ctx, name, 4)))
	assert.False(t, Must(store.IsCancelled(ctx, name, 4)))
}

func testStudyRemoval(t *testing.T, backend Backend) {
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	for _, plan := range []string{"first", "second"} {
		submission := Must(store.AppendSubmission(ctx, Submission{Study: "s", Plan: plan, Search: "search"}))
		require.NoError(t, store.AppendRound(ctx, submission, []byte(plan)))
		require.NoError(t, store.PutFailure(ctx, "s", submission.Number, testKey, Failure{}))
	}
	require.NoError(t, store.CancelSubmission(ctx, "s", 2))
	require.NoError(t, store.RemoveSubmissionsBefore(ctx, "s", 2))
	submissions := Must(store.ListSubmissions(ctx, "s"))
	require.Len(t, submissions, 1)
	// Plan is the digest from AppendRound, and round 0 has the Plan from AppendSubmission.
	assert.Equal(t, Digest([]byte("second")), submissions[0].Plan)
	assert.Equal(t, []string{"second"}, Must(store.ListEarlierPlans(ctx, submissions[0])))

	assert.ErrorIs(t, store.RemoveStudy(ctx, "s", 1), ErrExists, "the study has a later submission")
	require.NoError(t, store.RemoveStudy(ctx, "s", 2))
	_, err := store.GetSubmission(ctx, "s")
	assert.ErrorIs(t, err, ErrNotFound)
	assert.Empty(t, Must(store.ListStudies(ctx)))
	assert.Empty(t, Must(store.ListSubmissions(ctx, "s")))
	assert.Len(t, Must(backend.Walk(ctx, "studies")), 2, "only the cancellation and the tombstone remain")

	resubmitted := Must(store.AppendSubmission(ctx, Submission{Study: "s"}))
	assert.False(t, Must(store.IsCancelled(ctx, "s", resubmitted.Number)))
	assert.Len(t, Must(store.ListSubmissions(ctx, "s")), 1)
}

func testHealthCheck(t *testing.T, backend Backend) {
	ctx := t.Context()
	store := Must(Open(ctx, backend))
	assert.False(t, Must(store.CheckHealth(ctx)).GCRunning)
	overwriting := hookedBackend{Backend: backend, beforeWrite: func(string, string) error { return nil }, createOverwrites: true}
	_, err := Must(Open(ctx, overwriting)).CheckHealth(ctx)
	assert.ErrorContains(t, err, "4 writers", "all of checkExclusiveCreate's writers succeed")
}
