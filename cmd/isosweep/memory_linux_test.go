package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// runUnderAddressSpaceLimit runs a command under "ulimit -v". The limit is the virtual size of an idle "isosweep serve"
// plus headroomBytes.
func (env *testEnv) runUnderAddressSpaceLimit(headroomBytes int, args ...string) (exitCode int, output string) {
	serve := newTestEnv(env.t).startCommand("serve").waitForStderr("Serving")
	status := Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", serve.cmd.Process.Pid)))
	serve.kill()
	idleKilobytes := Must(strconv.Atoi(regexp.MustCompile(`VmSize:\s+(\d+)`).FindStringSubmatch(string(status))[1]))
	script := fmt.Sprintf(`ulimit -v %d; exec "$0" "$@"`, idleKilobytes+headroomBytes/1024)
	command := env.newCommand(args...)
	command.Path = Must(exec.LookPath("sh"))
	command.Args = append([]string{"sh", "-c", script}, command.Args...)
	text, _ := command.CombinedOutput()
	return command.ProcessState.ExitCode(), string(text)
}

func TestRun_RejectsTrialBeyondAddressSpaceLimit(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.writeFile("s.yaml", "dataset: {name: mnist, path: data}\nnetwork: {widths: [4096, 4096, 4096]}\nmethods: [{model: ae}]")
	exitCode, output := env.runUnderAddressSpaceLimit(1e9, "run", "s.yaml")
	// The estimate for this network is between 4 and 5 GB, and the limit leaves 1 GB.
	assertContainsAll(t, output, "it would need about 4.", "ulimit -v leaves")
	assert.Equal(t, exitInvalidInput, exitCode, "exit code")
	assert.Equal(t, 1, strings.Count(output, "\n"), "lines")
}
