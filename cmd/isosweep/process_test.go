package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
)

// The exit codes of isosweep. A code above 128 is 128 plus the number of a signal.
const (
	exitSuccess      = 0
	exitFailure      = 1
	exitInvalidInput = 2
	exitInterrupted  = 130
	exitBrokenPipe   = 141
)

// syncBuffer collects a process's output. It is safe for concurrent use.
type syncBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// process is a running or exited isosweep command.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	exited         chan struct{}
}

// newCommand returns a command that runs isosweep with the environment's directory and settings.
func (env *testEnv) newCommand(args ...string) *exec.Cmd {
	cmd := exec.Command(Must(os.Executable()), args...)
	cmd.Dir = env.dir
	cmd.Env = append(slices.Clone(env.variables), runAsProgramVariable+"=1")
	return cmd
}

// startCommand starts isosweep. The process is killed when the test ends.
func (env *testEnv) startCommand(args ...string) *process {
	p := &process{t: env.t, cmd: env.newCommand(args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	require.NoError(env.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	env.t.Cleanup(p.kill)
	return p
}

// startStudy writes study to NAME.yaml and starts "isosweep run" on it, with JSON output and info logs.
func (env *testEnv) startStudy(name, study string, flags ...string) *process {
	env.writeFile(name+".yaml", study)
	return env.startCommand(append([]string{"run", name + ".yaml", "--json", "--log-level=info"}, flags...)...)
}

// runStudy runs a study and requires exit code 0.
func (env *testEnv) runStudy(name, study string, flags ...string) *process {
	env.t.Helper()
	return env.startStudy(name, study, flags...).waitForExit(exitSuccess)
}

// runCommand runs isosweep, requires exit code 0 and returns the standard output.
func (env *testEnv) runCommand(args ...string) string {
	env.t.Helper()
	return env.startCommand(args...).waitForExit(exitSuccess).stdout.String()
}

// assertRejected runs isosweep, and asserts exit code 2 and an error message with all the substrings.
// commandLine is split at white space.
func (env *testEnv) assertRejected(commandLine string, substrings ...string) {
	env.t.Helper()
	assertContainsAll(env.t, env.startCommand(strings.Fields(commandLine)...).waitForRejection(), substrings...)
}

// readTrials returns the trials that "isosweep results --json" prints for a study.
func (env *testEnv) readTrials(study string) []starter.Trial {
	env.t.Helper()
	return parseTrials(env.t, env.runCommand("results", study, "--json"))
}

func (p *process) sendSignal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // It may have exited.

func (p *process) kill() {
	p.sendSignal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) isRunning() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// waitForExit waits for the process and requires expectedCode. After 3 minutes it sends SIGQUIT, which dumps the stacks.
func (p *process) waitForExit(expectedCode int) *process {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(3 * time.Minute):
		p.sendSignal(syscall.SIGQUIT)
		<-p.exited
	}
	if exitCode := p.cmd.ProcessState.ExitCode(); exitCode != expectedCode {
		p.t.Fatalf("%v: exit code %d, expected %d\n%s%s", p.cmd.Args[1:], exitCode, expectedCode, &p.stdout, &p.stderr)
	}
	return p
}

// waitForRejection requires exitInvalidInput and returns the standard error.
func (p *process) waitForRejection() string {
	p.t.Helper()
	return p.waitForExit(exitInvalidInput).stderr.String()
}

// waitForProgress waits until a run prints the estimated time "left", which it does once a trial trains.
func (p *process) waitForProgress() *process {
	p.t.Helper()
	return p.waitForStderr("left")
}

// waitForStderr waits until the standard error contains text. The test fails if the process exits without printing it.
func (p *process) waitForStderr(text string) *process {
	p.t.Helper()
	WaitUntil(p.t, text, func() bool { return !p.isRunning() || strings.Contains(p.stderr.String(), text) })
	assert.Contains(p.t, p.stderr.String(), text)
	return p
}

// countStartedSteps returns the number of "started" log lines for pipeline steps of one kind, such as "fit".
func (p *process) countStartedSteps(kind string) (count int) {
	for line := range strings.Lines(p.stderr.String()) {
		if strings.Contains(line, "\tstarted\t") && strings.Contains(line, `"step": "`+kind+`"`) {
			count++
		}
	}
	return count
}
