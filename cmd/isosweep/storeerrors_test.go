package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

var writeDenied = Rejection{Prefix: "PUT ", Status: http.StatusForbidden, Code: "AccessDenied", Message: "Access Denied."}

// mediumStudy trains for minutes with a checkpoint after every optimizer step, and for about a second without.
const mediumStudy = tinyNetwork + "train: {epochs: 2000, batch: 50}\nmethods: [{model: ae}]"

func TestWorker_MovesStepWhenStoreRejectsIt(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	minio := StartMinIO(t)
	proxy := NewProxy(t, minio.Address, nil)
	client := newTeamEnv(t, temporal, minio)
	rejectedHost := newTeamEnv(t, temporal, &Server{Address: proxy.Address})
	rejectedWorker := rejectedHost.startCommand("worker", checkpointEveryStep)
	run := client.startStudy("s", mediumStudy).waitForStderr("loss")

	proxy.Reject(writeDenied, time.Hour)
	rejectedWorker.waitForStderr("taking no work until the store accepts this worker")
	run.waitForStderr(fmt.Sprintf("the store rejects every worker, such as %d@", rejectedWorker.cmd.Process.Pid))
	assert.Contains(t, run.waitForExit(exitFailure).stderr.String(), "Access Denied")
	assertContainsAll(t, client.runCommand("status"), "takes no work", "Access Denied")

	healthyWorker := newTeamEnv(t, temporal, minio).startCommand("worker")
	assertSameResults(t, client.runStudy("s", mediumStudy).parseTrials(), newTestEnv(t).runStudy("s", mediumStudy).parseTrials())
	healthyWorker.waitForStderr("resumed").kill()
	assert.Equal(t, 1, rejectedWorker.countStartedSteps("fit"), "attempts on the rejected worker")

	proxy.Reject(writeDenied, 0) // This ends the rejection.
	rejectedWorker.waitForStderr("the store accepts this worker again")
}

func TestWorker_FailsStepWhoseOwnWritesAreRejected(t *testing.T) {
	t.Parallel()
	proxy := NewProxy(t, StartMinIO(t).Address, nil)
	env := newTestEnv(t)
	env.configure("STORE_ENDPOINT", "http://"+proxy.Address, "STORE_ACCESS_KEY", AccessKey, "STORE_SECRET_KEY", SecretKey)
	rejection := writeDenied
	rejection.Prefix = "PUT /isosweep/checkpoints/"
	proxy.Reject(rejection, time.Hour)
	trials := env.startStudy("s", shortTraining+"methods: [{model: ae}, {model: pca}]").waitForExit(exitFailure).parseTrials()
	assert.Equal(t, "failed done", joinStates(trials))
	assertContainsAll(t, trials[0].Error, "Access Denied", "(worker ")
}

func TestWorker_WithOtherStoreTakesNoWork(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	client := newTestEnv(t)
	otherHost := newTestEnv(t)
	client.configure("TEMPORAL_ADDRESS", temporal.Address)
	otherHost.configure("TEMPORAL_ADDRESS", temporal.Address)
	otherWorker := otherHost.startCommand("worker")
	run := client.startStudy("s", shortTraining+"methods: [{model: ae}]\nseeds: [1, 2, 3, 4]")
	run.waitForStderr(fmt.Sprintf("the active workers use another store, such as %d@", otherWorker.cmd.Process.Pid))
	otherWorker.waitForStderr("uses another store, so this worker takes none")

	client.startCommand("worker")
	assert.Equal(t, "done done done done", joinStates(run.waitForExit(exitSuccess).parseTrials()))
	assert.Equal(t, 0, strings.Count(otherWorker.stderr.String(), "\tstarted\t"), "steps on the other worker")
	assert.Contains(t, client.runCommand("status"), "takes no work: it uses another store")
}

func TestRun_NamesWipedStoreAndRunsAgain(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	minio := StartMinIO(t)
	client := newTeamEnv(t, temporal, minio)
	worker := newTeamEnv(t, temporal, minio).startCommand("worker", checkpointEveryStep)
	run := client.startStudy("s", mediumStudy).waitForStderr("loss")

	minio.Kill()
	for _, name := range Must(filepath.Glob(minio.Directory + "/*")) {
		require.NoError(t, os.RemoveAll(name))
	}
	minio.Start()
	run.waitForStderr("bucket")
	assert.Contains(t, client.runCommand("doctor"), "uses this store") // It creates the bucket again.
	assert.Contains(t, run.waitForExit(exitFailure).stderr.String(), "the store was wiped or replaced")

	assert.Equal(t, "done", joinStates(client.runStudy("s", shortTraining+"methods: [{model: ae}]").parseTrials()))
	assert.Equal(t, 2, worker.countStartedSteps("fit"), "the same worker runs one fit for each store")
}

func TestServe_FollowsDeletedStoreDirectory(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	serve := env.startCommand("serve").waitForStderr("Serving")
	require.NoError(t, os.RemoveAll(env.resolvePath("home/store")))
	serve.waitForStderr("the store no longer exists")
	assert.Equal(t, "done", joinStates(env.runStudy("s", shortTraining+"methods: [{model: ae}]").parseTrials()))
}

func TestListings_IgnoreStrayFileAmongStudies(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.runStudy("s", shortTraining+"methods: [{model: pca}]")
	env.writeFile("home/store/studies/README", "notes")
	assert.Contains(t, env.runCommand("status"), "1 of 1 trials done")
}

func TestRun_WaitsForStoreThatThrottlesFromTheStart(t *testing.T) {
	t.Parallel()
	proxy := NewProxy(t, StartMinIO(t).Address, nil)
	env := newTestEnv(t)
	env.configure("STORE_ENDPOINT", "http://"+proxy.Address, "STORE_ACCESS_KEY", AccessKey, "STORE_SECRET_KEY", SecretKey)
	throttled := Rejection{Status: http.StatusTooManyRequests, Code: "TooManyRequests", Message: "Too many requests."}
	proxy.Reject(throttled, time.Hour)
	run := env.startStudy("s", shortTraining+"methods: [{model: ae}]").waitForStderr("waiting for the store")
	proxy.Reject(throttled, 0) // This ends the rejection.
	assert.Equal(t, "done", joinStates(run.waitForExit(exitSuccess).parseTrials()))
}
