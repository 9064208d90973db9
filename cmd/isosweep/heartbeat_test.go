package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/isosweep/isosweep/internal/testutil"
)

func TestHeartbeat_StepSurvivesStallWithinTimeout(t *testing.T) {
	t.Parallel()
	temporal := StartTemporal(t)
	env := newTestEnv(t)
	proxy := NewProxy(t, temporal.Address, nil)
	env.configure("TEMPORAL_ADDRESS", temporal.Address, "HEARTBEAT_TIMEOUT", "8s", "DASHBOARD_ADDRESS", "off")
	worker := env.startCommand("worker", "--temporal-address", proxy.Address)
	env.runStudy("s", longTraining+"methods: [{model: ae}]", "--detach")
	env.waitUntilTraining("s")
	waitForTwoHeartbeats := func() {
		time.Sleep(100 * time.Millisecond) // A heartbeat may have passed the proxy just before the fault.
		for range 2 {
			previousSteps := env.waitUntilTraining("s").Steps
			env.waitForStatus("s", "a heartbeat", func(s studyStatus) bool { return s.Trials[0].Steps > previousSteps })
		}
	}
	proxy.Stall(6 * time.Second)
	waitForTwoHeartbeats()
	proxy.Disconnect(2 * time.Second)
	waitForTwoHeartbeats()
	assert.Equal(t, 1, env.waitUntilTraining("s").Attempt, "attempt")
	assert.Equal(t, 1, worker.countStartedSteps("fit"), "fits")
	env.runCommand("cancel", "s")
	assert.NotEmpty(t, env.listCheckpoints(), "checkpoints after the cancellation")
}
