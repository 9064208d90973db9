package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// limitFileSize sets RLIMIT_FSIZE of p, so that writes beyond maxBytes fail, as they do on a full disk.
func (env *testEnv) limitFileSize(p *process, maxBytes uint64) {
	var limit unix.Rlimit
	require.NoError(env.t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &limit))
	limit.Cur = min(maxBytes, limit.Max)
	require.NoError(env.t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil))
}

func TestRun_WaitsWhileDiskIsFull(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	const study = tinyNetwork + "train: {epochs: 20, batch: 50}\nmethods: [{model: irae, alpha: [1, 2]}]"
	metricsAddress := FindFreeAddress()
	metricsURL := "http://" + metricsAddress
	serve := env.startCommand("serve", checkpointEveryStep, "--log-level=info", "--metrics-address", metricsAddress)
	serve.waitForStderr("Serving")
	assert.Equal(t, "200 OK ok\n", httpGet(t, metricsURL+"/healthz"), "health")
	env.runStudy("first", shortTraining+"methods: [{model: ae}]")

	env.limitFileSize(serve, 100)
	run := env.startStudy("s", study).waitForStderr("waiting for the store")
	assertContainsAll(t, env.waitUntilTraining("s").Waiting, "the store", unix.EFBIG.Error())
	assert.Contains(t, httpGet(t, metricsURL+"/metrics"), `isosweep_slots_busy{class="train"} `)
	env.limitFileSize(serve, unix.RLIM_INFINITY)
	assertSameResults(t, run.waitForExit(exitSuccess).parseTrials(), newTestEnv(t).runStudy("s", study).parseTrials())
	assert.Equal(t, 1+2, serve.countStartedSteps("fit"), "one fit for each trial of the two studies, without retries")
	assert.Empty(t, env.glob("home/store/tmp/*"), "partially written files")
}
