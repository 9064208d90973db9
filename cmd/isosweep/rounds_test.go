package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listDeltaBlobs returns the paths of the search rounds in the store of home that are stored as a delta from the
// previous round.
func (env *testEnv) listDeltaBlobs(home string) []string {
	return slices.DeleteFunc(env.glob(home+"/store/blobs/*/*"),
		func(name string) bool { return !strings.HasPrefix(env.readFile(name), `{"parent":`) })
}

func TestUnfinishedSearch_SurvivesCopyGCAndLossOfDelta(t *testing.T) {
	t.Parallel()
	const study = shortTraining + "methods: [{model: irae, alpha: {log: [1e-3, 10]}}]\nsearch: {strategy: tpe, batch: 1, trials: 12}"
	env := newTestEnv(t)
	expected := env.runStudy("s", study).parseTrials()
	// Round 0 has TPE's 8 random trials, and rounds 1 to 4 add one trial each. The first and last rounds are whole plans.
	require.Len(t, env.listDeltaBlobs("home"), 3)
	trialsBeforeLastRound := expected[:len(expected)-1]
	lastDeltaTrial := expected[len(expected)-2]

	// Without the record of its last round, the search ends in a chain of three deltas.
	require.NoError(t, os.Remove(env.resolvePath("home/store/studies/s/rounds/000001/000004.json")))
	env.runArtifacts("gc")
	env.runArtifacts("verify")
	assertSameResults(t, env.readTrials("s"), trialsBeforeLastRound)

	// A copy has no round records, so only the chain reaches the earlier rounds.
	env.runArtifacts("copy s --to ./copy/store")
	env.configure("HOME", env.resolvePath("copy"))
	env.runArtifacts("gc")
	env.runArtifacts("verify")
	assertSameResults(t, env.readTrials("s"), trialsBeforeLastRound)

	// With all deltas but the last corrupt, gc must stop, and a rerun restores them and trains only the last trial.
	for _, name := range env.listDeltaBlobs("copy") {
		if !strings.Contains(env.readFile(name), lastDeltaTrial.ID) {
			env.corruptFile(name)
		}
	}
	env.startCommand("artifacts", "verify").waitForExit(exitFailure)
	assert.Contains(t, env.startCommand("artifacts", "gc").waitForExit(exitFailure).stderr.String(), "gc stopped")
	resumed := env.runStudy("s", study)
	assert.Equal(t, 1, resumed.countStartedSteps("fit"))
	assertSameResults(t, resumed.parseTrials(), expected)
	env.runArtifacts("verify")
}
