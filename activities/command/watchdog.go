package command

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// watchdogScript gets the variable that marks the program's processes as $1, and the working directory as $2. Each read
// returns when the worker writes a line, or at once if the worker has died, since that closes the pipe.
//
// The loop finds, on Linux, the descendants that have left the program's process group, as those of torchrun do.
const watchdogScript = `trap '' HUP INT TERM PIPE
read -r group
read -r _
if [ -n "$group" ]; then kill -s KILL -- "-$group"; fi
for path in $(grep -lsF -- "$1" /proc/[0-9]*/environ); do
	path=${path%/environ}
	kill -s KILL "${path#/proc/}"
done
echo
read -r _ || { chmod -R u+w "$2"; rm -rf -- "$2"; }`

// watchdog is a shell process that kills a program's processes, on request or when the worker dies. In the latter case it
// also removes the working directory. It must be a process of its own, because a worker that gets SIGKILL runs no code.
type watchdog struct {
	shell    *exec.Cmd
	requests io.WriteCloser
	replies  io.Reader
	// groupID is the ID of the program's process group, or 0 before it has started.
	groupID int
}

// startWatchdog starts the watchdog of the program that will run in directory.
func startWatchdog(directory string) (_ *watchdog, err error) {
	w := &watchdog{shell: exec.Command("/bin/sh", "-c", watchdogScript, "isosweep-watchdog", formatDirectoryVariable(directory), directory)}
	w.shell.Env = []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"}
	w.shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // A signal to the worker's process group must not reach it.
	w.requests, err = w.shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	w.replies, err = w.shell.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return w, w.shell.Start()
}

func (w *watchdog) setProcessGroup(groupID int) {
	w.groupID = groupID
	fmt.Fprintln(w.requests, groupID)
}

// killProcesses returns once every process of the program has been sent SIGKILL.
func (w *watchdog) killProcesses() {
	fmt.Fprintln(w.requests)
	if _, err := w.replies.Read(make([]byte, 1)); err != nil { // Someone has killed the watchdog.
		_ = syscall.Kill(-w.groupID, syscall.SIGKILL)
	}
}

// close ends the watchdog, and leaves the working directory to the caller.
func (w *watchdog) close() {
	_ = w.shell.Process.Kill()
	_ = w.shell.Wait()
}
