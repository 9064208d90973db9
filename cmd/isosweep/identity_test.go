package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/catalog"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

func compressGzip(text string) string {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	Must(w.Write([]byte(text)))
	_ = w.Close()
	return compressed.String()
}

func TestRun_TrainsOnlyNewTrials(t *testing.T) {
	env := newTestEnv(t)
	first := env.runStudy("first", shortTraining+"methods: [{model: irae, metric: invden, alpha: [0.001, 0.01]}]")
	second := env.runStudy("second", shortTraining+"methods: [{model: irae, metric: invden, alpha: [0.1, 1e-2]}]")
	for kind, expectedCount := range map[string]int{"fit": 1, "gmm": 0, "data": 0} {
		assert.Equal(t, expectedCount, second.countStartedSteps(kind), kind)
	}
	trials := second.parseTrials()
	assert.False(t, trials[0].Cached, "alpha 0.1 is new")
	assert.True(t, trials[1].Cached, "alpha 1e-2 is the first study's 0.01")
	assertSameResults(t, trials[1:], first.parseTrials()[1:])
}

func TestRun_IdentifiesDatasetByContent(t *testing.T) {
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: ae}]"
	expected := env.runStudy("s", study).parseTrials()
	for _, name := range dataFiles {
		text := env.readFile("data/" + name)
		env.writeFile("packed/"+name+".gz", compressGzip(text))
		env.writeFile("torchvision/MNIST/raw/"+name, text)
		env.writeFile("dotted/"+strings.Replace(name, "-idx", ".idx", 1), text)
		env.writeFile("misnamed/"+name+".gz", text)
	}
	for _, directory := range []string{"packed", "torchvision", "dotted", "misnamed"} {
		actual := env.runStudy("s", strings.Replace(study, "path: data", "path: "+directory, 1)).parseTrials()
		assertSameResults(t, actual, expected)
		assert.True(t, actual[0].Cached, directory+" is cached")
	}
	edited := []byte(env.readFile("data/" + catalog.TrainImages))
	edited[imageHeaderBytes+84]++ // One arbitrary pixel.
	env.writeFile("data/"+catalog.TrainImages, string(edited))
	afterEdit := env.runStudy("s", study).parseTrials()[0]
	assert.False(t, afterEdit.Cached)
	assert.NotEqual(t, expected[0].ID, afterEdit.ID)
}

func TestRun_ModelsAndSelectionIgnoreTestRows(t *testing.T) {
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: irae, metric: invden, alpha: [0.001, 0.1, 10]}]"
	expected := env.runStudy("s", study).parseTrials()
	labels := []byte(env.readFile("data/" + catalog.TestLabels))
	images := []byte(env.readFile("data/" + catalog.TestImages))
	slices.Sort(labels[labelHeaderBytes:])
	slices.Reverse(images[imageHeaderBytes:])
	env.writeFile("data/"+catalog.TestLabels, string(labels))
	env.writeFile("data/"+catalog.TestImages, string(images))
	for i, actual := range env.runStudy("s", study).parseTrials() {
		assert.Equal(t, expected[i].Digest, actual.Digest)
		assert.Equal(t, expected[i].Selected, actual.Selected)
		assert.NotEqual(t, expected[i].Test["acc5"], actual.Test["acc5"])
	}
}

func TestRun_SharesTrialsBetweenConcurrentStudies(t *testing.T) {
	env := newTestEnv(t)
	const study = tinyNetwork + "train: {epochs: 100, batch: 50}\n" +
		"methods: [{model: irae, metric: invden, alpha: [1, 2, 3], epsilon: [1, 2, 3]}]"
	first, second := env.startStudy("a", study, "--slots=4"), env.startStudy("b", study, "--slots=4")
	assertSameResults(t, first.waitForExit(exitSuccess).parseTrials(), second.waitForExit(exitSuccess).parseTrials())
	assert.Equal(t, 3*3, first.countStartedSteps("fit")+second.countStartedSteps("fit"), "one fit for each alpha and epsilon")
}

// An IRAE with alpha 0 has the same fit step as an AE, but a different score step and so a different trial ID.
func TestRun_SharesFitBetweenConcurrentAEAndUnregularisedIRAE(t *testing.T) {
	t.Parallel()
	const aeMethods, iraeMethods = "methods: [{model: ae}]\n", "methods: [{model: irae, alpha: 0}]\n"
	temporal := StartTemporal(t)
	minio := StartMinIO(t)
	// A fit ends with a checkpoint write, so no fit can finish while checkpointLock is held.
	var checkpointLock sync.Mutex
	proxy := NewProxy(t, minio.Address, func(sent []byte) func() {
		if bytes.HasPrefix(sent, []byte("PUT /isosweep/checkpoints/")) {
			checkpointLock.Lock()
			defer checkpointLock.Unlock()
		}
		return nil
	})
	metricsAddress := FindFreeAddress()
	workerEnv := newTeamEnv(t, temporal, &Server{Address: proxy.Address})
	worker := workerEnv.startCommand("worker", "--metrics-address", metricsAddress).waitForStderr("worker ready")
	client := newTeamEnv(t, temporal, minio)

	for seed, c := range []struct{ name, firstMethods, secondMethods string }{
		{name: "IRAE waits for the AE's fit", firstMethods: aeMethods, secondMethods: iraeMethods},
		{name: "AE waits for the IRAE's fit", firstMethods: iraeMethods, secondMethods: aeMethods},
	} {
		client.runSubtest(c.name, func(t *testing.T) {
			checkpointLock.Lock()
			unblockFit := sync.OnceFunc(checkpointLock.Unlock)
			defer unblockFit()
			firstStudy, secondStudy := fmt.Sprint("first", seed), fmt.Sprint("second", seed)
			commonKeys := fmt.Sprintf("%sseeds: [%d]\n", shortTraining, seed) // Each case has its own fit.
			expectedFitCount := worker.countStartedSteps("fit") + 1

			client.runStudy(firstStudy, commonKeys+c.firstMethods, "--detach")
			WaitUntil(t, "the fit to start", func() bool { return worker.countStartedSteps("fit") == expectedFitCount })
			client.runStudy(secondStudy, commonKeys+c.secondMethods, "--detach")
			// The worker has a free slot for a second fit. A study runs the join activity if its job is already running.
			secondWorkflowID := "study/" + secondStudy + "@" + readBucketStoreID(t, minio)
			WaitUntil(t, "the second study to wait for the running job", func() bool {
				return strings.Contains(readWorkflowHistory(t, temporal, secondWorkflowID), `"name": "join"`)
			})
			require.Equal(t, "fit", client.waitUntilTraining(firstStudy).Step, "the fit must still be running")
			unblockFit()

			isDone := func(s studyStatus) bool { return s.State == "done" }
			firstTrial := client.waitForStatus(firstStudy, "the first study to finish", isDone).Trials[0]
			secondTrial := client.waitForStatus(secondStudy, "the second study to finish", isDone).Trials[0]
			assert.Equal(t, expectedFitCount, worker.countStartedSteps("fit"))
			assert.NotEmpty(t, firstTrial.Digest)
			assert.Equal(t, firstTrial.Digest, secondTrial.Digest, "model digest")
			assert.NotEqual(t, firstTrial.ID, secondTrial.ID)
		})
	}

	client.runSubtest("cancelling the IRAE study stops its fit", func(t *testing.T) {
		metricsURL := "http://" + metricsAddress + "/metrics"
		client.runStudy("cancelled", longTraining+iraeMethods, "--detach")
		client.waitUntilTraining("cancelled")
		require.Contains(t, httpGet(t, metricsURL), `isosweep_slots_busy{class="train"} 1`)
		client.runCommand("cancel", "cancelled")
		waitForResponseText(t, metricsURL, `isosweep_step_attempts_total{kind="fit",outcome="interrupted"} 1`)
		waitForResponseText(t, metricsURL, `isosweep_slots_busy{class="train"} 0`)
		assert.Equal(t, "cancelled", joinStates(client.readTrials("cancelled")))
	})
}

func TestRun_AmendsRunningStudy(t *testing.T) {
	env := newTestEnv(t)
	const runningMethod = "  - {model: irae, alpha: 1}\n"
	first := env.startStudy("s", longTraining+"methods:\n"+runningMethod, "--slots=1").waitForProgress()
	second := env.startStudy("s", longTraining+"methods:\n"+runningMethod+"  - {model: irae, alpha: 10}\n")
	waitForPendingAlpha := func(alpha float64) {
		WaitUntil(t, "the amendment", func() bool {
			trials := parseTrials(t, env.runCommand("status", "s", "--json"))
			return joinStates(trials) == "running pending" && trials[1].Params["alpha"] == alpha
		})
	}
	waitForPendingAlpha(10)

	// Only the same file amends a study. Another file with the same name is rejected.
	env.writeFile("other/s.yaml", strings.Replace(shortTraining, "path: data", "path: ../data", 1)+"methods: [{model: ae}]")
	assert.Contains(t, env.startCommand("run", "other/s.yaml").waitForRejection(), `a study named "s" is running from`)

	third := env.startStudy("s", longTraining+"methods:\n"+runningMethod+"  - {model: irae, alpha: 100}\n").waitForProgress()
	waitForPendingAlpha(100)
	assert.Equal(t, 1, first.countStartedSteps("fit"), "fits, while the first trial trains")

	// Removing the running trial frees its slot. A removed trial that was still queued would start first and raise the
	// count.
	last := env.runStudy("s", shortTraining+"methods: [{model: ae}]")
	for _, p := range []*process{first, second, third} {
		assertSameResults(t, p.waitForExit(exitSuccess).parseTrials(), last.parseTrials())
	}
	assert.Equal(t, 2, first.countStartedSteps("fit"), "total fits")
}

func TestRun_SeparatesResultsOfFilesWithSameName(t *testing.T) {
	env := newTestEnv(t)
	runs := map[string]*process{}
	for _, model := range []string{"ae", "irae"} {
		env.writeFile(model+"/s.yaml", strings.Replace(shortTraining, "path: data", "path: ../data", 1)+"methods: [{model: "+model+"}]")
		runs[model] = env.startCommand("run", model+"/s.yaml", "--json", "--out", model)
	}
	successCount := 0
	for model, p := range runs {
		<-p.exited
		if p.cmd.ProcessState.ExitCode() == exitInvalidInput { // The other study was already running when this one was submitted.
			assert.Contains(t, p.stderr.String(), `a study named "s" is running from`)
			continue
		}
		trials := p.waitForExit(exitSuccess).parseTrials()
		assert.Equal(t, model, trials[0].Model)
		assert.Equal(t, "done", joinStates(trials))
		successCount++
	}
	assert.Positive(t, successCount, "both runs were rejected")
}

func TestRun_TakesOverFromKilledServerOwner(t *testing.T) {
	env := newTestEnv(t)
	serverOwner := env.startStudy("long", longTraining+"methods: [{model: ae}]", "--slots=1").waitForProgress()
	secondRun := env.startStudy("short", shortTraining+"methods: [{model: ae}]").waitForStderr("another isosweep process")
	serverOwner.sendSignal(syscall.SIGKILL)
	assert.Equal(t, "done", joinStates(secondRun.waitForExit(exitSuccess).parseTrials()))
}

func TestCancel_KeepsTrialThatAnotherStudyNeeds(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	// This run hosts the embedded server and the worker, which must outlive the cancelled run.
	env.startStudy("host", longTraining+"methods: [{model: irae}]").waitForProgress()
	const study = longTraining + "methods: [{model: ae}]"
	owner := env.startStudy("owner", study).waitForProgress()
	env.startStudy("sharer", study).waitForProgress()
	env.runCommand("cancel", "owner")
	cancelledTrial := owner.waitForExit(exitInterrupted).parseTrials()[0]
	assert.Equal(t, starter.Cancelled, cancelledTrial.State, "state")
	WaitUntil(t, "the other study to continue the trial", func() bool {
		actual := parseTrials(t, env.runCommand("status", "sharer", "--json"))[0]
		return actual.State == starter.Running && actual.Steps > cancelledTrial.Steps
	})
}
