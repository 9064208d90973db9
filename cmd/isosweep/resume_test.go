package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

// With checkpointEveryStep, resumableStudy trains slowly enough to be killed at a chosen optimizer step.
const (
	resumableStudy = tinyNetwork + "train: {epochs: 300, batch: 50, lr: 0.01, schedule: cosine}\n" +
		"methods: [{model: irae, metric: invden, estimator: hutchinson}]"
	resumableStepCount  = 300 * stepsPerEpoch
	checkpointEveryStep = "--checkpoint-interval=1ns"
)

// readCheckpointStep returns the optimizer step of the newest checkpoint, or 0 if there is none.
func (env *testEnv) readCheckpointStep() (step int) {
	if names := env.listCheckpoints(); len(names) > 0 {
		Must(fmt.Sscanf(filepath.Base(names[len(names)-1]), "%d-", &step))
	}
	return step
}

// killWhen waits for 3 new optimizer steps. It then repeatedly suspends p, and kills it the first time that condition is
// true while p is suspended.
func (env *testEnv) killWhen(p *process, condition func() bool) {
	env.t.Helper()
	initialStep := env.readCheckpointStep()
	WaitUntil(env.t, "training", func() bool { return env.readCheckpointStep() >= initialStep+3 })
	for p.isRunning() {
		p.sendSignal(syscall.SIGSTOP)
		time.Sleep(2 * time.Millisecond)
		if condition() {
			p.kill()
			return
		}
		p.sendSignal(syscall.SIGCONT)
		time.Sleep(rand.N(2 * time.Millisecond))
	}
	env.t.Fatalf("the study finished before the kill condition was true:\n%s", &p.stderr)
}

func killImmediately() bool { return true }

func (env *testEnv) exportCurve(trial starter.Trial) string {
	env.runCommand("export", trial.ID, "--out", "export")
	return env.readFile("export/curve.csv")
}

// killAtThreePhases starts a study three times, and kills it in a different phase of training each time.
func (env *testEnv) killAtThreePhases(study string) {
	countTemporaryFiles := func() int { return len(env.glob("home/store/tmp/*")) }
	orphanCount := 0
	for _, isInPhase := range []func() bool{
		func() bool { return env.readCheckpointStep()%stepsPerEpoch == 2 }, // Inside an epoch.
		func() bool { return env.readCheckpointStep()%stepsPerEpoch == 0 }, // At an epoch's end.
		func() bool { return countTemporaryFiles() > orphanCount },         // While a checkpoint is written.
	} {
		env.killWhen(env.startStudy("s", study, checkpointEveryStep), isInPhase)
		orphanCount = countTemporaryFiles()
	}
}

func TestResume_SimCLRMatchesUninterruptedRun(t *testing.T) {
	t.Parallel()
	const study = shortTraining + "methods: [{model: irae, metric: simclr, simclr: {backbone: resnet18, epochs: 10, batch: 50}}]"
	uninterruptedEnv, env := newTestEnv(t), newTestEnv(t)
	env.killAtThreePhases(study)
	checkpointStep := env.readCheckpointStep()
	assertSameResults(t, env.runStudy("s", study).parseTrials(), uninterruptedEnv.runStudy("s", study).parseTrials())
	actual := env.readManifests("simclr")[0]
	expected := uninterruptedEnv.readManifests("simclr")[0]
	assert.Equal(t, expected.Outputs["model"], actual.Outputs["model"], "model")
	assert.Equal(t, expected.Outputs["curve"], actual.Outputs["curve"], "curve")
	assert.Equal(t, 10*stepsPerEpoch-checkpointStep, int(actual.Values["steps_taken"]), "steps of the last run")
}

func TestResume_MatchesUninterruptedRun(t *testing.T) {
	uninterruptedEnv, env := newTestEnv(t), newTestEnv(t)
	expected := uninterruptedEnv.runStudy("s", resumableStudy).parseTrials()
	env.killAtThreePhases(resumableStudy)
	checkpointStep := env.readCheckpointStep()
	assertContainsAll(t, env.runCommand("status", "s"), "It is stopped",
		fmt.Sprintf("with %s of %s steps saved", humanize.Comma(int64(checkpointStep)), humanize.Comma(resumableStepCount)))

	actual := env.runStudy("s", resumableStudy).parseTrials()
	assertSameResults(t, actual, expected)
	assert.Equal(t, resumableStepCount-checkpointStep, int(env.readManifests("fit")[0].Values["steps_taken"]), "steps of the last run")
	assert.Equal(t, uninterruptedEnv.exportCurve(expected[0]), env.exportCurve(actual[0]), "curve")
	assert.Equal(t, 1+resumableStepCount, strings.Count(env.exportCurve(actual[0]), "\n"), "a header and one line for each optimizer step")
	assert.Len(t, env.listCheckpoints(), 2, "checkpoints kept")
}

func TestResume_MatchesUninterruptedRunAfterKillsAtAnyTime(t *testing.T) {
	const study = tinyNetwork + "train: {epochs: 60, batch: 50}\nmethods: [{model: ae}, {model: irae, metric: invden, alpha: [0.1, 1]}]"
	expected := newTestEnv(t).runStudy("s", study).parseTrials()
	// Process start-up times vary, so every kill of a series can miss training. Such a series is repeated.
	for range 5 {
		trials, resumeCount := newTestEnv(t).runWithIncreasingKillDelays(study)
		assertSameResults(t, trials, expected)
		if resumeCount > 0 {
			return
		}
	}
	t.Error("no kill interrupted training in 5 series")
}

// runWithIncreasingKillDelays starts and kills a study, each time 35 ms later, until a run exits by itself.
// It returns the trials of that run and the number of times that training resumed from a checkpoint.
func (env *testEnv) runWithIncreasingKillDelays(study string) (trials []starter.Trial, resumeCount int) {
	for delay := 20 * time.Millisecond; ; delay += 35 * time.Millisecond {
		p := env.startStudy("s", study, "--checkpoint-interval=5ms")
		time.Sleep(delay)
		p.kill()
		resumeCount += countResumes(p.stderr.String())
		if p.cmd.ProcessState.Exited() {
			return p.waitForExit(exitSuccess).parseTrials(), resumeCount
		}
	}
}

var resumedLinePattern = regexp.MustCompile(`\tresumed\t.*"at": (\d+), "of": (\d+)`)

// countResumes returns the number of log lines that report a resume from a checkpoint before the last optimizer step.
func countResumes(log string) (count int) {
	for _, match := range resumedLinePattern.FindAllStringSubmatch(log, -1) {
		if resumedStep, totalSteps := match[1], match[2]; resumedStep != totalSteps {
			count++
		}
	}
	return count
}

func TestResume_SkipsTruncatedCheckpoint(t *testing.T) {
	env := newTestEnv(t)
	env.killWhen(env.startStudy("s", resumableStudy, checkpointEveryStep), killImmediately)
	names := env.listCheckpoints()
	checkpointStep := env.readCheckpointStep()
	newestCheckpoint := env.resolvePath(names[len(names)-1])
	require.NoError(t, os.Truncate(newestCheckpoint, 700))
	run := env.runStudy("s", resumableStudy)
	assertSameResults(t, run.parseTrials(), newTestEnv(t).runStudy("s", resumableStudy).parseTrials())
	assert.Contains(t, run.stderr.String(), fmt.Sprintf("seed=0: the checkpoint at step %d was corrupt", checkpointStep))
	previousCheckpointStep := checkpointStep - 1
	assert.Equal(t, resumableStepCount-previousCheckpointStep, int(env.readManifests("fit")[0].Values["steps_taken"]), "steps of the last run")
}

func TestResume_WarnsAboutChangedEnvironment(t *testing.T) {
	env := newTestEnv(t)
	env.killWhen(env.startStudy("s", resumableStudy, checkpointEveryStep), killImmediately)
	assertContainsAll(t, env.runStudy("s", resumableStudy, "--threads=2").stderr.String(), "threads 2 after",
		"threads 1, so its last digits may differ")
	assert.Len(t, env.readManifests("fit")[0].Environments, 2, "environments")
}

func TestRun_ContinuesFromShorterTraining(t *testing.T) {
	formatStudy := func(epochs string) string {
		return tinyNetwork + "train: {epochs: " + epochs + ", batch: 50, schedule: constant}\nmethods: [{model: irae}]"
	}
	sumStepsTaken := func(env *testEnv) (steps float64) {
		for _, m := range env.readManifests("fit") {
			steps += m.Values["steps_taken"]
		}
		return steps
	}
	longFirstEnv := newTestEnv(t)
	expected := longFirstEnv.runStudy("s", formatStudy("5")).parseTrials()

	shortFirstEnv := newTestEnv(t)
	shortTrials := shortFirstEnv.runStudy("s", formatStudy("3")).parseTrials()
	assertSameResults(t, shortFirstEnv.runStudy("s", formatStudy("5")).parseTrials(), expected)
	assert.Equal(t, 5*stepsPerEpoch, int(sumStepsTaken(shortFirstEnv)), "steps of both runs")
	assertSameResults(t, longFirstEnv.runStudy("s", formatStudy("3")).parseTrials(), shortTrials)

	gridEnv := newTestEnv(t)
	assertSameResults(t, gridEnv.runStudy("s", formatStudy("[5, 3]")).parseTrials(), append(expected, shortTrials...))
	assert.Equal(t, 5*stepsPerEpoch, int(sumStepsTaken(gridEnv)), "steps of the grid")
}

func TestRun_ResumesWhenEpochsAreRaisedDuringTraining(t *testing.T) {
	env := newTestEnv(t)
	const study = longTraining + "methods: [{model: ae}]"
	firstRun := env.startStudy("s", strings.Replace(study, "100000", "90000", 1), "--checkpoint-interval=1h").waitForProgress()
	env.startStudy("s", study)
	firstRun.waitForStderr("resumed").waitForStderr("was edited and run again")
}

func TestRun_SavesCheckpointOnInterruptAndCancel(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	const study = longTraining + "methods: [{model: ae}, {model: irae}]"
	run := env.startStudy("s", study, "--slots=1", "--checkpoint-interval=1h").waitForProgress()
	run.sendSignal(syscall.SIGINT)
	assert.Contains(t, run.waitForExit(exitInterrupted).stderr.String(), "Run the study again")
	assert.Len(t, env.listCheckpoints(), 1, "only one trial had a slot")

	run = env.startStudy("s", study, "--checkpoint-interval=1h").waitForStderr("resumed")
	WaitUntil(t, "both trials to train", func() bool { return strings.Count(env.runCommand("status", "s"), "loss") == 2 })
	env.runCommand("cancel", "s")
	assert.Equal(t, "cancelled cancelled", joinStates(run.waitForExit(exitInterrupted).parseTrials()))
	assert.Len(t, env.listCheckpoints(), 3, "the cancellation adds one checkpoint for each trial")
	assert.Equal(t, "cancelled cancelled", joinStates(env.readTrials("s")), "states without a server")
	assert.Contains(t, env.startCommand("cancel", "s").waitForRejection(), "is not running")
	env.startStudy("s", study).waitForStderr("2 running")
}
