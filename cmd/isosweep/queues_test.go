package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/temporalclient"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/worker"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// jobStatus is a job in the output of "status --json".
type jobStatus struct {
	starter.Trial
	Step, Queue, Host, Device, Waiting string
	Process, Attempt                   int
}

// studyStatus is the output of "status STUDY --json". Shared lists the jobs that trials depend on, such as the data step.
type studyStatus struct {
	State, Waiting string
	Trials, Shared []jobStatus
}

// waitForStatus polls "status --json" until condition is true, and returns that status.
func (env *testEnv) waitForStatus(study, description string, condition func(studyStatus) bool) (status studyStatus) {
	env.t.Helper()
	WaitUntil(env.t, description, func() bool {
		status = studyStatus{}
		require.NoError(env.t, json.Unmarshal([]byte(env.runCommand("status", study, "--json")), &status))
		if condition(status) {
			return true
		}
		time.Sleep(200 * time.Millisecond)
		return false
	})
	return status
}

func (env *testEnv) waitForWaitReason(study, text string) studyStatus {
	env.t.Helper()
	return env.waitForStatus(study, study+" to wait for "+text, func(s studyStatus) bool { return strings.Contains(s.Waiting, text) })
}

// waitUntilQueued waits until the first trialCount trials of a study are in a task queue.
func (env *testEnv) waitUntilQueued(study string, trialCount int) studyStatus {
	env.t.Helper()
	return env.waitForStatus(study, study+" to be queued", func(s studyStatus) bool {
		return !slices.ContainsFunc(s.Trials[:trialCount], func(j jobStatus) bool { return !strings.HasPrefix(j.Waiting, "a free slot") })
	})
}

func (env *testEnv) waitUntilTraining(study string) jobStatus {
	env.t.Helper()
	return env.waitForStatus(study, study+" to train",
		func(s studyStatus) bool { return s.Trials[0].State == starter.Running && s.Trials[0].Device != "" }).Trials[0]
}

// readStoreID returns the ID of the store in the home directory.
func (env *testEnv) readStoreID() string {
	return Must(env.openStore().LookupID(env.t.Context()))
}

func dialTemporal(t *testing.T, address string) client.Client {
	c := Must(client.Dial(client.Options{HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}))
	t.Cleanup(c.Close)
	return c
}

// startInProcessWorker starts a worker that reports the given capabilities, so that CPUs can act as GPUs. The worker
// has one training slot for each device. startInProcessWorker returns the worker's log.
func (env *testEnv) startInProcessWorker(temporal *Server, capabilities worker.Capabilities) *observer.ObservedLogs {
	core, logs := observer.New(zap.InfoLevel)
	store := env.openStore()
	workerSettings := settings.Settings{Slots: len(capabilities.Devices), Threads: 1, CheckpointInterval: time.Hour}
	temporalClient := dialTemporal(env.t, temporal.Address)
	inProcessWorker := Must(worker.StartWithCapabilities(capabilities, temporalClient, store, workerSettings, zap.New(core)))
	env.t.Cleanup(inProcessWorker.Stop)
	return logs
}

func TestSteps_RouteOnlyToMatchingWorkers(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	env := newTestEnv(t)
	env.configure("TEMPORAL_ADDRESS", temporal.Address, "DASHBOARD_ADDRESS", "off")
	formatStudy := func(gpuPolicy, seeds string) string {
		return tinyNetwork + "train: {epochs: 40, batch: 50}\nmethods: [{model: ae}]\ngpu: " + gpuPolicy + "\nseeds: " + seeds
	}
	env.runStudy("gpu-only", formatStudy("require", "[1, 2, 3, 4, 5]"), "--detach")
	env.waitForWaitReason("gpu-only", `a worker on queue "isosweep@`+env.readStoreID()+`"`)
	route := protocol.Route{StoreID: env.readStoreID(), VersionDigest: protocol.VersionDigest()}
	queueSuffix := "@" + route.StoreID + "." + route.VersionDigest

	// A worker with other algorithm versions takes no step, although it has a GPU.
	otherVersionLogs := env.startInProcessWorker(temporal, worker.Capabilities{Devices: []string{"cpu"}, GPU: true, VersionDigest: "0000"})
	status := env.waitForWaitReason("gpu-only",
		`a worker on queue "isosweep-short`+queueSuffix+`"; the active workers have other algorithm versions`)
	dataJob := status.Shared[0]
	assert.Equal(t, "job "+dataJob.ID, status.Trials[0].Waiting, "wait reason of a trial")

	// A CPU worker runs the data step, but no fit that requires a GPU.
	cpuWorker := env.startCommand("worker")
	env.waitForWaitReason("gpu-only", "which requires a GPU")
	assert.Contains(t, env.runCommand("status", "gpu-only"),
		`pending; waiting for a worker on queue "isosweep-train`+queueSuffix+`+require-gpu"`)
	assertContainsAll(t, env.runCommand("status"), "0000, not this release's", fmt.Sprint(cpuWorker.cmd.Process.Pid))

	// A trial that waits for a GPU blocks neither another study that accepts a CPU, nor its own study once that is
	// amended to "prefer".
	env.runStudy("amended", formatStudy("require", "6"), "--detach")
	env.waitForWaitReason("amended", "which requires a GPU")
	sharer := env.startStudy("sharer", formatStudy("any", "1"))
	env.runStudy("amended", formatStudy("prefer", "6"))
	sharer.waitForExit(exitSuccess)
	assert.Equal(t, 2, cpuWorker.countStartedSteps("fit"), "seeds 1 and 6 train on the CPU")

	// A GPU worker takes the waiting trials, and all trials that prefer a GPU.
	twoGPUs := worker.Capabilities{Devices: []string{"cpu", "cpu"}, GPU: true, VersionDigest: route.VersionDigest}
	gpuLogs := env.startInProcessWorker(temporal, twoGPUs)
	env.waitForStatus("gpu-only", "the study to finish", func(s studyStatus) bool { return s.State == "done" })
	server := dialTemporal(t, temporal.Address)
	WaitUntil(t, "Temporal to list the GPU", func() bool { return Must(temporalclient.ListWorkers(t.Context(), server)).HasGPU(route) })
	env.runStudy("gpu-preferred", formatStudy("prefer", "[7, 8, 9]"))
	assert.Equal(t, 2, cpuWorker.countStartedSteps("fit"), "fits on the CPU, after a GPU worker has started")

	// The GPU worker serves the queues of all three policies, which share its slots.
	cpuWorker.sendSignal(syscall.SIGTERM)
	cpuWorker.waitForExit(exitInterrupted)
	runs := []*process{
		env.startStudy("any", formatStudy("any", "[11, 12, 13, 14]")),
		env.startStudy("prefer", formatStudy("prefer", "[21, 22, 23, 24]")),
		env.startStudy("require", formatStudy("require", "[31, 32, 33, 34]")),
	}
	for _, p := range runs {
		p.waitForExit(exitSuccess)
	}
	var fitCount, runningCount, maxRunningCount int
	for _, entry := range gpuLogs.FilterField(zap.String("step", "fit")).All() {
		switch entry.Message {
		case "started":
			fitCount++
			runningCount++
		case "finished":
			runningCount--
		}
		maxRunningCount = max(maxRunningCount, runningCount)
	}
	assert.Equal(t, 4+3+12, fitCount, "the GPUs train seeds 2 to 5, seeds 7 to 9, and the last three studies")
	assert.Equal(t, len(twoGPUs.Devices), maxRunningCount, "maximum of concurrent fits")
	assert.Equal(t, 0, otherVersionLogs.Len(), "log lines of the worker with other algorithm versions")
}

func TestRun_RejectsUnavailableGPUAndDetachWithoutServe(t *testing.T) {
	env := newTestEnv(t)
	const study = shortTraining + "methods: [{model: ae}]\n"
	assert.Contains(t, env.startStudy("s", study+"gpu: require").waitForRejection(),
		"gpu is require, but the device setting is cpu")
	assert.Contains(t, env.startStudy("s", study, "--detach").waitForRejection(), `start "isosweep serve" here first`)
	assert.Contains(t, env.runCommand("status"), "no studies yet")

	// A cached trial needs no GPU.
	expected := env.runStudy("s", study+"gpu: prefer").parseTrials()
	assertSameResults(t, env.runStudy("s", study+"gpu: require").parseTrials(), expected)
}
