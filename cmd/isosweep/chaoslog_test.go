package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// chaosLogs writes the logs of a chaos run to a directory while it runs. They therefore survive a panic in any
// goroutine and a test timeout, which skip the cleanup functions.
type chaosLogs struct {
	directory string
	// faults lists the injected faults.
	faults *os.File
	// completed is set at the end of the test function. t.Failed is not enough: a panic runs the cleanup functions
	// before it is true.
	completed bool

	mu sync.Mutex
	// savedSizes maps each process to the bytes of output in its file.
	savedSizes map[*process]int
	processes  []*process
}

// newChaosLogs returns logs that are deleted only if the test completes and passes.
func newChaosLogs(t *testing.T) *chaosLogs {
	logs := &chaosLogs{directory: Must(os.MkdirTemp("", "isosweep-chaos")), savedSizes: map[*process]int{}}
	fmt.Fprintf(os.Stderr, "%s logs to %s, and keeps that directory if it fails\n", t.Name(), logs.directory)
	logs.faults = logs.createFile(t, "faults.log")
	require.NoError(t, debug.SetCrashOutput(logs.createFile(t, "trace.log"), debug.CrashOptions{}))
	var saving sync.WaitGroup
	saving.Go(func() {
		for t.Context().Err() == nil {
			logs.save()
			time.Sleep(250 * time.Millisecond)
		}
	})
	t.Cleanup(func() {
		saving.Wait()
		logs.save()
		if logs.completed && !t.Failed() {
			require.NoError(t, os.RemoveAll(logs.directory))
		}
	})
	return logs
}

func (logs *chaosLogs) createFile(t *testing.T, name string) *os.File {
	file := Must(os.Create(filepath.Join(logs.directory, name)))
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func (logs *chaosLogs) add(p *process) {
	logs.mu.Lock()
	defer logs.mu.Unlock()
	logs.processes = append(logs.processes, p)
}

// save writes the file of each process that has new output.
func (logs *chaosLogs) save() {
	logs.mu.Lock()
	defer logs.mu.Unlock()
	for i, p := range logs.processes {
		stderr := p.stderr.String()
		stdout := p.stdout.String()
		if size := len(stderr) + len(stdout); size > logs.savedSizes[p] {
			logs.savedSizes[p] = size
			name := fmt.Sprintf("%s/%04d-%s.log", logs.directory, i, p.cmd.Args[1])
			content := fmt.Sprintf("%v, process %d\n%s%s", p.cmd.Args[1:], p.cmd.Process.Pid, stderr, stdout)
			if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
				panic(err)
			}
		}
	}
}

// panicVariable makes TestChaosLogs_SurvivePanic panic in the "test" function or in another "goroutine". The test sets it
// for a child process that runs the same test.
const panicVariable = "CHAOS_LOG_TEST_PANIC"

func TestChaosLogs_SurvivePanic(t *testing.T) {
	if mode := os.Getenv(panicVariable); mode != "" {
		logs := newChaosLogs(t)
		logs.add(newTestEnv(t).startCommand("version").waitForExit(exitSuccess))
		logs.save()
		if mode == "goroutine" {
			go panic("injected panic")
			select {}
		}
		panic("injected panic")
	}
	for _, mode := range []string{"goroutine", "test"} {
		directory := t.TempDir()
		command := exec.Command(Must(os.Executable()), "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), panicVariable+"="+mode, "TMPDIR="+directory)
		assert.Error(t, command.Run(), "the test process must fail")
		logDirectory := Must(filepath.Glob(directory + "/isosweep-chaos*"))[0]
		assert.Contains(t, string(Must(os.ReadFile(logDirectory+"/trace.log"))), "injected panic")
		assert.Contains(t, string(Must(os.ReadFile(logDirectory+"/0000-version.log"))), "isosweep (devel)")
	}
}
