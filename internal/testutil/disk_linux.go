package testutil

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// MountSmallDisk returns an empty directory on a tmpfs of sizeBytes that exists until the test ends. A child process
// mounts it in a new user namespace, which needs no privilege. The test is skipped where that is not allowed.
func MountSmallDisk(t testing.TB, sizeBytes int) string {
	t.Helper()
	directory, mounted := TryMountSmallDisk(t, sizeBytes)
	if !mounted {
		t.Skip("this test needs util-linux's unshare, and permission to mount a tmpfs in a user namespace")
	}
	return directory
}

// TryMountSmallDisk is like MountSmallDisk, but returns an ordinary directory and false if mounting is not permitted.
func TryMountSmallDisk(t testing.TB, sizeBytes int) (directory string, mounted bool) {
	mountPoint := t.TempDir()
	// The shell prints a line after mounting, and then keeps the namespace alive until its standard input closes.
	mountProcess := exec.Command("unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size="$1" tmpfs "$2" && echo && exec cat`,
		"sh", fmt.Sprint(sizeBytes), mountPoint)
	input := Must(mountProcess.StdinPipe())
	output := Must(mountProcess.StdoutPipe())
	if err := mountProcess.Start(); err != nil {
		return mountPoint, false
	}
	t.Cleanup(func() {
		_ = input.Close()
		_ = mountProcess.Wait()
	})
	if _, err := output.Read(make([]byte, 1)); err != nil {
		return mountPoint, false
	}
	return fmt.Sprintf("/proc/%d/root%s", mountProcess.Process.Pid, mountPoint), true
}

// FillDisk appends to a file in a directory from MountSmallDisk until no block is free.
func FillDisk(t testing.TB, directory string) {
	t.Helper()
	file := Must(os.OpenFile(directory+"/filler", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer file.Close()
	block := make([]byte, 4096)
	for {
		_, err := file.Write(block)
		if errors.Is(err, syscall.ENOSPC) {
			return
		}
		require.NoError(t, err)
	}
}
