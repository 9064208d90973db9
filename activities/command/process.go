package command

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// terminationTimeout is the time between SIGTERM and SIGKILL. It leaves half of executor.StopTimeout for storing a checkpoint.
	terminationTimeout = 10 * time.Second
	// drainTimeout limits the wait for the end of the output after all known processes were killed.
	drainTimeout = time.Second
	// maxStartAttempts is the number of attempts to start a program whose file is reported as busy.
	maxStartAttempts = 20
)

// process is a running program, which leads its own process group.
type process struct {
	command  *exec.Cmd
	watchdog *watchdog
	// output is the pipe of standard output and standard error. outputClosed is closed once no process holds it.
	output       *os.File
	outputClosed chan struct{}
}

// processExit describes how a program ended.
type processExit struct {
	// err is the error of exec.Cmd.Wait.
	err error
	// stopCause is the reason why the program was sent SIGTERM, or nil if it ended by itself.
	stopCause error
}

// startProcess starts argv in directory, without a shell, and copies all that it prints to log.
func startProcess(argv []string, directory string, environment []string, log io.Writer, w *watchdog) (*process, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	p := &process{watchdog: w, output: reader, outputClosed: make(chan struct{})}
	for attempt := 1; ; attempt++ {
		p.command = exec.Command(argv[0], argv[1:]...)
		p.command.Dir = directory
		p.command.Env = environment
		p.command.Stdout, p.command.Stderr = writer, writer
		p.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A read from the worker's terminal would suspend it.
		err = p.command.Start()
		// A child that another goroutine has just forked can briefly hold the file that this attempt has extracted.
		if !errors.Is(err, syscall.ETXTBSY) || attempt == maxStartAttempts {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if err != nil {
		reader.Close()
		return nil, describeStartError(err, argv[0], directory)
	}
	w.setProcessGroup(p.command.Process.Pid)
	go func() {
		defer close(p.outputClosed)
		_, _ = io.Copy(log, reader) // It fails only when wait closes the pipe.
	}()
	return p, nil
}

// wait returns once the program has exited, and its remaining processes have been killed. If ctx is done first, wait sends
// SIGTERM to the program's process group, and SIGKILL after terminationTimeout. It calls beforeSignal before each of those.
func (p *process) wait(ctx context.Context, beforeSignal func(syscall.Signal)) (exit processExit) {
	exited := make(chan error, 1)
	go func() { exited <- p.command.Wait() }()
	select {
	case exit.err = <-exited:
		p.watchdog.killProcesses()
	case <-ctx.Done():
		beforeSignal(syscall.SIGTERM)
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGTERM) // It fails only if the group has just ended.
		if !p.waitForAllProcesses() {
			beforeSignal(syscall.SIGKILL)
		}
		p.watchdog.killProcesses()
		exit.err = <-exited
	}
	exit.stopCause = context.Cause(ctx)
	select {
	case <-p.outputClosed:
	case <-time.After(drainTimeout):
	}
	p.output.Close()
	<-p.outputClosed
	return exit
}

// waitForAllProcesses reports whether, within terminationTimeout, the process group becomes empty and no other process holds the
// output. A wrapper such as sh exits at SIGTERM, while its child still writes a checkpoint.
func (p *process) waitForAllProcesses() bool {
	const interval = 20 * time.Millisecond
	for deadline := time.Now().Add(terminationTimeout); time.Now().Before(deadline); time.Sleep(interval) {
		select {
		case <-p.outputClosed:
			if syscall.Kill(-p.command.Process.Pid, 0) != nil {
				return true
			}
		default:
		}
	}
	return false
}
