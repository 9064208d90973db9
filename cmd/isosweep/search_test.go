package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/step"
)

func TestHalving_ResumesRungsAndMatchesGrid(t *testing.T) {
	t.Parallel()
	const study = tinyNetwork + "train: {epochs: 9, batch: 50, lr: 0.01, schedule: cosine}\n" +
		"methods: [{model: irae, alpha: [1e-3, 0.01, 0.1, 1, 10, 100]}]\n"
	// With the default factor of 3, the rungs train 6 candidates for 1 epoch, 2 for 3 epochs and 1 for all 9 epochs.
	const firstRungSteps, secondRungSteps, totalSteps = 1 * stepsPerEpoch, 3 * stepsPerEpoch, 9 * stepsPerEpoch
	const stepsWithResume = 6*firstRungSteps + 2*(secondRungSteps-firstRungSteps) + (totalSteps - secondRungSteps)
	env := newTestEnv(t)
	env.startStudy("halving", study+"search: halving").waitForStderr(`"step": "score"`).kill()
	run := env.runStudy("halving", study+"search: halving")
	assertContainsAll(t, env.runCommand("results", "halving"), "1 of 6 trials done, 5 pruned", "pruned after 5 steps",
		"pruned after 15 steps", "The search strategy is halving")
	var stepsTaken float64
	for _, m := range env.readManifests("fit") {
		stepsTaken += m.Values[step.AttemptOptimizerStepsValue]
	}
	assert.GreaterOrEqual(t, stepsTaken, float64(totalSteps), "the winner trains in full")
	assert.LessOrEqual(t, stepsTaken, float64(stepsWithResume), "each rung must resume from the previous one")
	trials := run.parseTrials()
	gridTrials := newTestEnv(t).runStudy("grid", study).parseTrials()
	winnerIndex := slices.IndexFunc(trials, func(t starter.Trial) bool { return t.Selected })
	assert.Equal(t, starter.Done, trials[winnerIndex].State, "the winner's state")
	assertSameResults(t, trials[winnerIndex:winnerIndex+1], gridTrials[winnerIndex:winnerIndex+1])

	rerun := env.runStudy("renamed", study+"search: halving")
	assertSameResults(t, rerun.parseTrials(), trials)
	assert.NotContains(t, rerun.stderr.String(), "Dashboard", "a cached search must start no server")
	for _, trial := range rerun.parseTrials() {
		assert.True(t, trial.Cached, "trial %s", trial.ID)
	}

	prunedIndex := slices.IndexFunc(trials, func(trial starter.Trial) bool { return trial.State == starter.Pruned })
	env.runCommand("export", trials[prunedIndex].ID, "--out", "pruned")
}

func TestTPE_IsExtensibleAndIndependentOfSlotCount(t *testing.T) {
	t.Parallel()
	const initialTrialCount, extendedTrialCount = 9, 12
	formatStudy := func(trialCount int) string {
		return shortTraining + "methods: [{model: irae, alpha: {log: [1e-3, 10]}}]\n" +
			fmt.Sprintf("search: {strategy: tpe, batch: 2, trials: %d}", trialCount)
	}
	env := newTestEnv(t)
	assert.Len(t, env.runStudy("tpe", formatStudy(initialTrialCount)).parseTrials(), initialTrialCount, "trials")
	extendedRun := env.runStudy("tpe", formatStudy(extendedTrialCount))
	assert.Equal(t, extendedTrialCount-initialTrialCount, extendedRun.countStartedSteps("fit"), "fits")
	for i, trial := range extendedRun.parseTrials() {
		assert.Equal(t, i < initialTrialCount, trial.Cached, "cached")
	}
	assertSameResults(t, extendedRun.parseTrials(), newTestEnv(t).runStudy("tpe", formatStudy(extendedTrialCount), "--slots=1").parseTrials())
}

func TestSearch_KeepsLatestRoundAfterFailureAndStaleCopy(t *testing.T) {
	t.Parallel()
	const study = shortTraining + "search: halving\nmethods: [{model: irae, alpha: [0.1, 1]}, {model: rca, chunklets: links.csv}]"
	env := newTestEnv(t)
	env.writeFile("links.csv", "a,b,link\nno,such,must\n") // The rows do not exist, so RCA fails.
	const unfinishedSearchText = "rounds so far"
	env.writeFile("s.yaml", study)
	require.Contains(t, env.runCommand("plan", "s.yaml"), unfinishedSearchText)
	// The copy holds only the first round. Copying it back must not undo the later rounds.
	env.startStudy("s", study).waitForStderr("Dashboard").kill()
	env.runArtifacts("copy s --to ./early")
	trials := env.startStudy("s", study).waitForExit(exitFailure).parseTrials()
	assert.Equal(t, 1, strings.Count(joinStates(trials), "done"), "done trials")
	assert.NotContains(t, env.runCommand("plan", "s.yaml"), unfinishedSearchText, "the search reverted to an earlier round")
	env.runArtifacts("copy s --from ./early")
	assert.Contains(t, env.runCommand("results", "s"), "1 of 3 trials done, 1 pruned, 1 failed")
}
