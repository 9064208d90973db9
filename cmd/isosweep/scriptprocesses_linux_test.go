package main

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

// isProcessAlive reports whether a process exists, and is not a zombie.
func isProcessAlive(pid string) bool {
	status, err := os.ReadFile("/proc/" + pid + "/status")
	return err == nil && !strings.Contains(string(status), "zombie")
}

func (env *testEnv) waitForFile(name string) {
	WaitUntil(env.t, name, func() bool { return len(env.glob(name)) > 0 })
}

func TestCommand_LeavesNoProcess(t *testing.T) {
	t.Parallel()
	// The script records its own ID, and those of a child that ignores SIGTERM and of one in another session.
	const script = `(trap '' TERM; exec sleep 600 >/dev/null 2>&1) & stubborn=$!
setsid sleep 600 >/dev/null 2>&1 & detached=$!
echo $$ $stubborn $detached >outputs/pids; cp outputs/pids $PIDS.new; mv $PIDS.new $PIDS
while [ ! -f $PIDS.exit ]; do sleep 0.1; done`
	const study = "models: {spawn: {command: [sh, spawn.sh], files: spawn.sh}}\nmethods: [{model: spawn}]"
	for name, end := range map[string]func(*testEnv, *process){
		"exit":    func(env *testEnv, _ *process) { env.writeFile("pids.exit", "") },
		"cancel":  func(env *testEnv, _ *process) { env.runCommand("cancel", "s") },
		"SIGKILL": func(_ *testEnv, run *process) { run.kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t)
			env.variables = append(env.variables, "PIDS="+env.resolvePath("pids"))
			env.writeFile("spawn.sh", script)
			run := env.startStudy("s", study)
			env.waitForFile("pids")
			pids := strings.Fields(env.readFile("pids"))
			require.Len(t, pids, 3)
			for _, pid := range pids {
				require.True(t, isProcessAlive(pid))
			}
			end(env, run)
			<-run.exited
			for _, pid := range pids {
				WaitUntil(t, "the end of process "+pid, func() bool { return !isProcessAlive(pid) })
			}
			WaitUntil(t, "the removal of the working directory", func() bool { return len(env.glob("home/isosweep-work/*/*")) == 0 })
		})
	}
}

func TestCommand_StoresOnlyCompleteCheckpoints(t *testing.T) {
	t.Parallel()
	// A script that finds a checkpoint outputs it. Otherwise it saves "first", waits until that is stored, and continues with its body.
	const prologue = `if [ -f checkpoint ]; then cp checkpoint outputs; exit; fi
echo first >checkpoint
while [ ! -f $READY.continue ]; do sleep 0.1; done
`
	const waitForever = "\nsleep 1; touch $READY; while :; do sleep 0.1; done" // The first second has four polls of the checkpoint.
	for _, c := range []struct{ name, body, expected string }{
		{"written on SIGTERM", "trap 'sleep 0.3; echo last >next; mv next checkpoint; exit 1' TERM", "last\n"},
		{"written on SIGTERM without output", "exec >log 2>&1; trap 'sleep 0.3; echo last >next; mv next checkpoint; exit' TERM", "last\n"},
		{"half written in place", "exec 3>checkpoint; printf sec >&3", "first\n"},
		{"half written beside it", "printf sec >next", "first\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t)
			env.configure("CHECKPOINT_INTERVAL", "10ms")
			env.variables = append(env.variables, "READY="+env.resolvePath("ready"))
			env.writeFile("save.sh", prologue+c.body+waitForever)
			const study = "models: {save: {command: [sh, save.sh], files: save.sh}}\nmethods: [{model: save}]"
			run := env.startStudy("s", study)
			env.waitForFile("home/store/checkpoints/*/*")
			env.writeFile("ready.continue", "")
			env.waitForFile("ready")
			run.sendSignal(syscall.SIGINT)
			run.waitForExit(exitInterrupted)
			trial := env.runStudy("s", study).parseTrials()[0]
			require.Equal(t, starter.Done, trial.State)
			env.runCommand("export", trial.ID, "--out", "out")
			assert.Equal(t, c.expected, env.readFile("out/outputs/checkpoint"))
		})
	}
}

func TestCommand_IsNotFinishedByPreemption(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.variables = append(env.variables, "PID="+env.resolvePath("pid"))
	// The script runs for long enough to get the whole of the delay after a success.
	env.writeFile("save.sh", `if [ -f checkpoint ]; then echo complete >outputs/result; exit; fi
trap 'touch checkpoint; echo partial >outputs/result; exit 0' TERM
sleep 5; echo $$ >$PID.new; mv $PID.new $PID; sleep 600 & wait`)
	const study = "models: {save: {command: [sh, save.sh], files: save.sh}}\nmethods: [{model: save}]"
	run := env.startStudy("s", study)
	env.waitForFile("pid")
	pid := strings.TrimSpace(env.readFile("pid"))
	run.sendSignal(syscall.SIGSTOP) // The worker thus gets its own signal after the script has exited, and without a long delay.
	require.NoError(t, syscall.Kill(Must(strconv.Atoi(pid)), syscall.SIGTERM))
	WaitUntil(t, "the script's exit", func() bool { return !isProcessAlive(pid) })
	run.sendSignal(syscall.SIGTERM)
	run.sendSignal(syscall.SIGCONT)
	run.waitForExit(exitInterrupted)
	env.runCommand("export", env.runStudy("s", study).parseTrials()[0].ID, "--out", "out")
	assert.Equal(t, "complete\n", env.readFile("out/outputs/result"))
}
