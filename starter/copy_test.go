package starter

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// openFixtureStudy copies the fixture store, which holds the finished study "old", to a temporary directory. It returns
// a client that acts as the study's owner, the study's status, and the directory.
func openFixtureStudy(t *testing.T) (*Client, Status, string) {
	directory := t.TempDir()
	require.NoError(t, os.CopyFS(directory, os.DirFS("../cmd/isosweep/testdata/format1/store")))
	client := &Client{Store: Must(artifacts.Open(t.Context(), Must(artifacts.OpenDir(directory))))}
	status := Must(client.ReadStatus(t.Context(), "old"))
	client.Store.Owner = status.Submission.Owner
	return client, status, directory
}

func getError[T any](_ T, err error) error { return err }

func TestRemove_RequiresForceForOtherOwnersAndUnknownState(t *testing.T) {
	ctx := t.Context()
	client, status, directory := openFixtureStudy(t)
	remove := func(options RemoveOptions) error { return getError(client.Remove(ctx, "old", options)) }

	// A second user submits the study again. Submission 1 still has the first owner.
	status.Submission.Owner = "second"
	client.Store.Owner = "second"
	Must(client.Store.AppendSubmission(ctx, status.Submission))
	require.ErrorContains(t, remove(RemoveOptions{}), "and you are second")
	require.ErrorContains(t, remove(RemoveOptions{EarlierOnly: true}), "and you are second")
	assert.Equal(t, 1, Must(client.Remove(ctx, "old", RemoveOptions{EarlierOnly: true, Force: true})), "removed submissions")
	assert.Equal(t, 2, Must(client.Store.GetSubmission(ctx, "old")).Number)

	// Without this result the study has a pending job, and without Temporal the study may be running.
	key := status.Plan.Jobs[status.Plan.Trials[0].Job].Key
	require.NoError(t, os.RemoveAll(filepath.Join(directory, "manifests", key[:2], key)))
	require.ErrorContains(t, remove(RemoveOptions{}), "may be running")

	// The last submission is corrupt.
	require.NoError(t, os.WriteFile(filepath.Join(directory, "studies/old/submissions/000002.json"), []byte("{"), 0o666))
	require.ErrorContains(t, remove(RemoveOptions{LocalOnly: true}), "its owner is unknown")
	require.NoError(t, remove(RemoveOptions{Force: true}))
	require.ErrorContains(t, remove(RemoveOptions{Force: true}), `no study "old"`)
}

func TestCopy_RejectsConflictsInDestination(t *testing.T) {
	ctx := t.Context()
	source, status, _ := openFixtureStudy(t)
	destination, _, _ := openFixtureStudy(t)
	options := CopyOptions{To: destination}
	trials := status.Results().Trials

	// The tag refers to another trial in the destination.
	Must(source.Tag(ctx, trials[0].ID, "best", false /* move */))
	Must(destination.Tag(ctx, trials[1].ID, "best", false /* move */))
	require.ErrorContains(t, getError(source.CopyTag(ctx, "best", options)), "assigned the tag best")
	Must(destination.Untag(ctx, "best", false /* force */))

	// The destination has retrained the trial with a different outcome, and has not scored that model.
	fit := Must(jobstate.FindTrial(ctx, destination.Store, trials[0].ID)).Fit
	fit.Generation++
	require.NoError(t, destination.Store.Publish(ctx, fit, map[string][]byte{catalog.ModelBlob: []byte("another machine's model")}))
	require.ErrorContains(t, getError(source.CopyTag(ctx, "best", options)), "whose bytes differ")
	require.ErrorContains(t, getError(source.CopyTag(ctx, "best", CopyOptions{To: destination, Force: true})), "has not scored")

	// The destination has a later submission of the study.
	edited := status.Submission
	edited.Plan = artifacts.Digest([]byte("an edited plan"))
	edited.Time = edited.Time.Add(time.Hour)
	Must(destination.Store.AppendSubmission(ctx, edited))
	require.ErrorContains(t, getError(source.CopyStudy(ctx, "old", options)), "a later version")
}
