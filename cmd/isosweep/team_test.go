package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	miniogo "github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// newTeamEnv returns an environment with its own directories that uses the given Temporal and S3 servers.
func newTeamEnv(t *testing.T, temporal, minio *Server) *testEnv {
	env := newTestEnv(t)
	env.configure("TEMPORAL_ADDRESS", temporal.Address, "STORE_ENDPOINT", "http://"+minio.Address,
		"STORE_ACCESS_KEY", AccessKey, "STORE_SECRET_KEY", SecretKey)
	return env
}

func newMinIOClient(server *Server) *miniogo.Client {
	return Must(miniogo.New(server.Address, &miniogo.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, "")}))
}

// readBucketStoreID returns the ID of the store in a server's default bucket.
func readBucketStoreID(t *testing.T, server *Server) string {
	object := Must(newMinIOClient(server).GetObject(t.Context(), "isosweep", "id.json", miniogo.GetObjectOptions{}))
	defer object.Close()
	var record struct{ Body struct{ ID string } }
	require.NoError(t, json.NewDecoder(object).Decode(&record))
	return record.Body.ID
}

func readWorkflowHistory(t *testing.T, temporal *Server, workflowID string) string {
	args := []string{"workflow", "show", "--address", temporal.Address, "--output", "json", "--workflow-id", workflowID}
	text, err := exec.Command("temporal", args...).Output()
	require.NoError(t, err)
	return string(text)
}

func TestTeam_StudySurvivesWorkerLossAndStoreOutage(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	minio := StartMinIO(t)
	client, workerEnv := newTeamEnv(t, temporal, minio), newTeamEnv(t, temporal, minio)
	const heartbeatTimeout = 4 * time.Second
	workerEnv.configure("HEARTBEAT_TIMEOUT", heartbeatTimeout.String(), "METRICS_ADDRESS", FindFreeAddress())
	// The study is slow while a worker writes a checkpoint after every optimizer step, and fast otherwise.
	const study = tinyNetwork + "train: {epochs: 4000, batch: 50}\nmethods: [{model: irae, metric: invden}]"
	run := client.startStudy("s", study).waitForStderr(`waiting for a worker on queue "isosweep@`)

	// The first worker shuts down during the fit.
	stoppedWorker := workerEnv.startCommand("worker", checkpointEveryStep)
	run.waitForStderr("loss")
	stoppedWorker.sendSignal(syscall.SIGTERM)
	stoppedWorker.waitForExit(exitInterrupted)

	// The second worker keeps its attempt through a store outage that exceeds the heartbeat timeout, and is then killed.
	killedWorker := workerEnv.startCommand("worker", checkpointEveryStep).waitForStderr("resumed")
	minio.Kill()
	run.waitForStderr("waiting for the store")
	killedWorker.waitForStderr("waiting\t")
	outageEnd := time.After(heartbeatTimeout + time.Second)
	assert.Contains(t, workerEnv.startCommand("worker", "--check").waitForExit(exitFailure).stderr.String(), "no answer from: store")
	<-outageEnd
	minio.Start()
	previousSteps := parseTrials(t, client.runCommand("status", "s", "--json"))[0].Steps
	WaitUntil(t, "training to continue", func() bool {
		return parseTrials(t, client.runCommand("status", "s", "--json"))[0].Steps > previousSteps
	})
	assert.Equal(t, "ok\n", workerEnv.runCommand("worker", "--check"), "health")
	assert.Contains(t, client.runCommand("status", "s"),
		fmt.Sprintf("process %d, cpu; attempt 2 (before: interrupted: the worker is stopping)", killedWorker.cmd.Process.Pid))
	killedWorker.kill()
	assert.Contains(t, workerEnv.startCommand("worker", "--check").waitForExit(exitFailure).stderr.String(), "is not healthy")
	assert.Equal(t, 1, killedWorker.countStartedSteps("fit"), "attempts during the outage")

	// The third worker finishes the study.
	lastWorker := workerEnv.startCommand("worker").waitForStderr("resumed")
	assertSameResults(t, run.waitForExit(exitSuccess).parseTrials(), newTestEnv(t).runStudy("s", study).parseTrials())
	assert.Equal(t, 0, run.countStartedSteps("fit"), "fits by the client")
	workflowHistory := readWorkflowHistory(t, temporal, "study/s@"+readBucketStoreID(t, minio))
	assert.NotContains(t, run.stderr.String()+killedWorker.stderr.String()+workflowHistory, SecretKey)

	// Another user needs no worker to run a cached study, and no Temporal server to read its results.
	lastWorker.kill()
	otherUser := newTeamEnv(t, temporal, minio)
	assert.True(t, otherUser.runStudy("copy", study).parseTrials()[0].Cached, "cached")
	temporal.Kill()
	trials := run.parseTrials()
	assertSameResults(t, otherUser.readTrials("s"), trials)
	otherUser.assertExportMatchesModel(trials[0].ID, trials[0].Digest)
}

func TestTeam_StudySurvivesLossOfWorkflowHistory(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	env := newTestEnv(t)
	env.configure("TEMPORAL_ADDRESS", temporal.Address)
	worker := env.startCommand("worker", "--checkpoint-interval=100ms")
	run := env.startStudy("s", longTraining+"methods: [{model: ae}]").waitForProgress()
	temporal.Kill()
	temporal.Start()
	worker.waitForStderr("resumed")
	env.runCommand("cancel", "s")
	assert.Equal(t, "cancelled", joinStates(run.waitForExit(exitInterrupted).parseTrials()))
}

func TestWorker_OverwritesNothingAfterSuspension(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	env := newTestEnv(t)
	env.configure("TEMPORAL_ADDRESS", temporal.Address, "HEARTBEAT_TIMEOUT", "3s")
	const study = tinyNetwork + "train: {epochs: 1000, batch: 50, schedule: constant}\nmethods: [{model: irae}]"
	metricsAddress := FindFreeAddress()
	suspendedWorker := env.startCommand("worker", checkpointEveryStep, "--metrics-address", metricsAddress)
	run := env.startStudy("s", study).waitForStderr("Dashboard: ")
	assert.Equal(t, suspendedWorker.cmd.Process.Pid, env.waitUntilTraining("s").Process, "the process that trains")
	suspendedWorker.sendSignal(syscall.SIGSTOP)
	otherWorker := env.startCommand("worker").waitForStderr("resumed")
	expected := run.waitForExit(exitSuccess).parseTrials()
	readResultFiles := func() map[string]string {
		files := map[string]string{}
		for _, name := range append(env.glob("home/store/manifests/*/*/*"), env.glob("home/store/blobs/*/*")...) {
			files[name] = env.readFile(name)
		}
		return files
	}
	filesBeforeResume := readResultFiles()
	require.NotEmpty(t, filesBeforeResume)
	otherWorker.kill()

	suspendedWorker.sendSignal(syscall.SIGCONT)
	waitForResponseText(t, "http://"+metricsAddress+"/metrics", `isosweep_step_attempts_total{kind="fit",outcome="interrupted"} 1`)
	assertContainsAll(t, httpGet(t, "http://"+metricsAddress+"/metrics"), `isosweep_slots{class="train"} 2`,
		`isosweep_service_up{service="temporal"} 1`,
		`isosweep_step_attempts_total{kind="data",outcome="done"} 1`, "\nisosweep_training_steps_total ")
	assert.True(t, maps.Equal(readResultFiles(), filesBeforeResume), "stored results are unchanged")
	assertSameResults(t, env.readTrials("s"), expected)
	assertSameResults(t, expected, newTestEnv(t).runStudy("s", study).parseTrials())

	// The final checkpoint is intact, so a longer run resumes from it.
	env.runStudy("s", strings.Replace(study, "1000", "1001", 1))
	assert.Contains(t, suspendedWorker.stderr.String(), fmt.Sprintf(`"at": %d, "of": %d`, 1000*stepsPerEpoch, 1001*stepsPerEpoch))
}

var recordHistories = flag.Bool("record", false, "write the workflow histories that workflows/replay_test.go replays")

// With -record this writes the histories that workflows/replay_test.go replays.
func TestRecordHistories(t *testing.T) {
	temporal := StartTemporal(t)
	env := newTestEnv(t)
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	env.configure("TEMPORAL_ADDRESS", temporal.Address, "HUB_ENDPOINT", hub.URL)
	env.startCommand("worker")
	env.startStudy("failing", shortTraining+"methods: [{model: ae}, {model: irae, metric: [invden, vgg16]}]").waitForExit(exitFailure)
	cancelled := env.startStudy("cancelled", longTraining+"methods: [{model: ae}]").waitForProgress()
	env.startStudy("cancelled", longTraining+"methods: [{model: ae}, {model: irae}]").waitForStderr("2 running")
	env.runCommand("cancel", "cancelled")
	cancelled.waitForExit(exitInterrupted)

	for name, c := range map[string]struct{ workflowID, expectedText string }{
		"study-with-a-failure":    {"study/failing", "CHILD_WORKFLOW_EXECUTION_FAILED"},
		"study-amended-cancelled": {"study/cancelled", `"name": "join"`},
		"trial":                   {env.readManifests("score")[0].Key, "WORKFLOW_EXECUTION_COMPLETED"},
	} {
		text := readWorkflowHistory(t, temporal, c.workflowID+"@"+env.readStoreID())
		assert.Contains(t, text, c.expectedText)
		if *recordHistories {
			hostNamePattern := regexp.MustCompile(`"(identity|name)": "[^"]*[@:][^"]*"`)
			text = hostNamePattern.ReplaceAllString(text, `"$1": "host"`)
			singleLine := regexp.MustCompile(`\n *`).ReplaceAllString(text, "") + "\n"
			require.NoError(t, os.WriteFile("../../workflows/testdata/"+name+".json", []byte(singleLine), 0o666))
		}
	}
}
