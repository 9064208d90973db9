package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

func TestCommand_RunsOnlyOnWorkersThatAllowItAndResumesOnAnother(t *testing.T) {
	t.Parallel()
	env := newTeamEnv(t, StartTemporal(t), StartMinIO(t))
	env.configure("HEARTBEAT_TIMEOUT", "2s", "CHECKPOINT_INTERVAL", "10ms")
	env.variables = append(env.variables, "TRACE="+env.resolvePath("trace"))
	env.writeFile("count.sh", countingScript)
	env.assertRejected("worker --labels big", "--allow-commands")
	env.startCommand("worker").waitForStderr("worker ready")
	env.startCommand("worker", "--allow-commands", "--labels", "big").waitForStderr("worker ready")
	study := strings.Replace(countingModel, "budget:", "requires: [torch, big], budget:", 1) + "methods: [{model: count, steps: 40}]"
	run := env.startStudy("s", study).waitForStderr("--allow-commands --labels big,torch")
	assert.Empty(t, env.glob("trace"))

	slowHost := env.cloneWithSettings("HOME", env.resolvePath("slow"))
	slowHost.variables = append(slowHost.variables, "DELAY=0.5")
	firstWorker := slowHost.startCommand("worker", "--allow-commands", "--labels", "torch,other,big")
	WaitUntil(t, "step 6", func() bool { return len(env.glob("trace")) > 0 && strings.Contains(env.readFile("trace"), "step 6") })
	firstWorker.kill()
	secondHost := env.cloneWithSettings("HOME", env.resolvePath("second"), "ALLOW_COMMANDS", "true", "LABELS", "big,torch")
	secondHost.startCommand("worker")
	trial := run.waitForExit(exitSuccess).parseTrials()[0]
	assert.Equal(t, 40.0*41/2, trial.Validation["total"])
	assert.Equal(t, 1, strings.Count(env.readFile("trace"), "step 1\n"), "the second worker started from the beginning")
}

func TestCommand_IsNotResumedFromTheStore(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.variables = append(env.variables, "TRACE="+env.resolvePath("trace"))
	env.writeFile("count.sh", countingScript)
	const study = countingModel + "methods: [{model: count}]"
	slow := env.cloneWithSettings()
	slow.variables = append(slow.variables, "DELAY=600")
	run := slow.startStudy("s", study)
	WaitUntil(t, "the first step", func() bool { return len(env.glob("trace")) > 0 && env.readFile("trace") != "" })
	run.kill()

	serve := env.startCommand("serve", "--allow-commands").waitForStderr("Serving")
	assertContainsAll(t, serve.stderr.String(), `study "s" is not resumed`)
	assert.Equal(t, "x 1 step 1\n", env.readFile("trace"))

	// A run beside the server executes its commands in its own environment.
	guest := env.cloneWithSettings()
	guest.variables = append(guest.variables, "TRACE="+env.resolvePath("guest-trace"))
	require.Equal(t, starter.Done, guest.runStudy("s", study).parseTrials()[0].State)
	assert.Contains(t, env.readFile("guest-trace"), "step 9")

	env.writeFile("detached.yaml", countingModel+"methods: [{model: count, x: 2}]")
	env.runCommand("run", "detached.yaml", "--detach")
	WaitUntil(t, "the server's worker", func() bool { return strings.Contains(env.readFile("trace"), "x 2 step 9") })
}
