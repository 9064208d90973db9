package device

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOpen_DoesNotPinThreads(t *testing.T) {
	readAffinity := func(statusPath string) string {
		text, _ := os.ReadFile(statusPath)
		return string(regexp.MustCompile(`Cpus_allowed_list:.*`).Find(text))
	}
	expected := readAffinity("/proc/self/status")
	d, err := Open("cpu", 2)
	require.NoError(t, err)
	defer d.Close()
	program, err := d.CompileRowMatmul()
	require.NoError(t, err)
	defer program.Close()
	square := Array{Dims: []int{1000, 1000}, Data: make([]float32, 1e6)}
	done := make(chan error, 1)
	go func() {
		_, err := program.Call(square, square)
		done <- err
	}()
	// Every thread's affinity is polled while the matmul runs, and once more after it has finished.
	for finished := false; !finished; {
		finished = len(done) > 0
		statusPaths, _ := filepath.Glob("/proc/self/task/*/status")
		for _, path := range statusPaths {
			if actual := readAffinity(path); actual != "" && !assert.Equal(t, expected, actual, path) {
				finished = true
			}
		}
	}
	require.NoError(t, <-done)
}
