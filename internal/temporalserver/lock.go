package temporalserver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// errLocked means that another process owns the server for a directory.
var errLocked = errors.New("another process runs the embedded server")

// The kernel releases these file locks however a process ends. The server's owner holds serverLockFile, and a process in
// Coordinator.RunDaemon holds daemonLockFile.
const serverLockFile, daemonLockFile = "server.lock", "keeper.lock"

// holdDaemonLock waits for the daemon lock of directory, and holds it until ctx ends.
func holdDaemonLock(ctx context.Context, directory string) {
	lock := flock.New(filepath.Join(directory, daemonLockFile))
	defer lock.Close()
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return // Start reports the same error.
	}
	if locked, _ := lock.TryLockContext(ctx, 20*time.Millisecond); locked {
		<-ctx.Done()
	}
}

// IsDaemonRunning reports whether a long-running process owns the server for directory, or is waiting to take it over.
func IsDaemonRunning(directory string) bool {
	return isLocked(filepath.Join(directory, daemonLockFile))
}

// isLocked reports whether a process holds an exclusive lock on the file at path.
func isLocked(path string) bool {
	lock := flock.New(path)
	defer lock.Close()
	acquired, err := lock.TryRLock()
	return !acquired && err == nil
}
