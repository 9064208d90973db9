package main

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestServe_FailsStepThatKeepsCrashing(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.startStudy("s", longTraining+"methods: [{model: ae}]").waitForProgress().kill()
	const maxCrashCount = 3
	const goRuntimeExitCode = 2
	for range maxCrashCount {
		serve := env.startCommand("serve", "--log-level=info").waitForStderr("Resuming s").waitForStderr(`"step": "fit"`)
		serve.sendSignal(syscall.SIGQUIT) // The runtime exits with a stack dump, as it does after a failed allocation.
		serve.waitForExit(goRuntimeExitCode)
	}
	serve := env.startCommand("serve", "--log-level=info").waitForStderr("Serving")
	status := env.waitForStatus("s", "the failure", func(s studyStatus) bool { return s.State == "failed" })
	assert.Contains(t, status.Trials[0].Error, "the process died 3 times in a row")
	assert.Equal(t, 0, serve.countStartedSteps("fit"), "fits")

	// A new submission trains the step again.
	env.startStudy("s", longTraining+"methods: [{model: ae}]").waitForProgress()
}

func TestCancel_KeepsServeFromResumingStoppedStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.startStudy("s", longTraining+"methods: [{model: ae}]").waitForProgress().kill()
	assert.Contains(t, env.runCommand("cancel", "s"), "Cancelled s")
	assert.Contains(t, env.startCommand("cancel", "s").waitForRejection(), "its state is cancelled")
	assert.NotContains(t, env.startCommand("serve").waitForStderr("Serving").stderr.String(), "Resuming", "resumed")
}
