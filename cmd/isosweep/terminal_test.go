package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runWithClosedPipe runs a command whose standard output, and optionally standard error, is a pipe with no reader.
func (env *testEnv) runWithClosedPipe(closeStderr bool, args ...string) (exitCode int, stderr string) {
	reader, writer, err := os.Pipe()
	require.NoError(env.t, err)
	defer writer.Close()
	require.NoError(env.t, reader.Close())
	var captured strings.Builder
	cmd := env.newCommand(args...)
	cmd.Stdout = writer
	cmd.Stderr = &captured
	if closeStderr {
		cmd.Stderr = writer
	}
	_ = cmd.Run() // The caller checks the exit code.
	return cmd.ProcessState.ExitCode(), captured.String()
}

func TestRun_WritesFilesWhenPipeIsClosed(t *testing.T) {
	t.Parallel()
	for _, closeStderr := range []bool{false, true} {
		env := newTestEnv(t)
		env.writeFile("s.yaml", pcaStudy)
		exitCode, _ := env.runWithClosedPipe(closeStderr, "run", "s.yaml", "--log-level=info")
		assert.Equal(t, exitSuccess, exitCode, "exit code of run")
		assert.Equal(t, []string{"results/s/latent.png", "results/s/report.html", "results/s/results.csv"}, env.glob("results/s/[a-z]*"))
		exitCode, stderr := env.runWithClosedPipe(closeStderr, "results", "s")
		assert.Equal(t, exitBrokenPipe, exitCode, "exit code of results")
		assert.Empty(t, stderr)
	}
}

func TestOutput_EscapesControlCharacters(t *testing.T) {
	t.Parallel()
	// Clear screen, bell, the 8-bit control sequence introducer, and right-to-left override.
	const controls, escaped = "\x1b[2J\a\u009b\u202e", `\u001b[2J\u0007\u009b\u202e`
	env := newTestEnv(t)
	table := "id,x" + controls + ",y,z,class\n"
	for i := range 60 {
		table += fmt.Sprintf("r%s%d,%d,%d,%d,c%s%d\n", controls, i, i*7%23, i*i%17, i%5, controls, i%2)
	}
	dataFile, studyFile := "d"+controls+".csv", "s"+controls+".yaml"
	env.writeFile(dataFile, table)
	env.writeFile(studyFile, fmt.Sprintf("name: s\ndataset: {path: %+q, label: class, id: id}\nmethods: [{model: pca}]", dataFile))
	assertEscaped := func(exitCode int, args ...string) *process {
		t.Helper()
		p := env.startCommand(args...).waitForExit(exitCode)
		text := p.stdout.String() + p.stderr.String()
		if strings.ContainsAny(text, "\x1b\a\u009b\u202e") || !strings.Contains(text, escaped) {
			t.Errorf("%q printed %q, expected %s and no control character", args, text, escaped)
		}
		return p
	}
	assertEscaped(exitSuccess, "run", studyFile, "--log-level=info")
	assertEscaped(exitSuccess, "status", "s")
	assertEscaped(exitSuccess, "init", dataFile, "--out", "new.yaml")
	assertEscaped(exitInvalidInput, "run", "missing"+controls+".yaml")
	assertEscaped(exitInvalidInput, "run", "--unknown"+controls)

	document := assertEscaped(exitSuccess, "results", "s", "--json").stdout.String()
	var results struct{ Dataset struct{ Name string } }
	require.NoError(t, json.Unmarshal([]byte(document), &results))
	assert.Equal(t, dataFile, results.Dataset.Name, "the name in the JSON document")
	trialID := parseTrials(t, document)[0].ID
	assertEscaped(exitSuccess, "geodesic", trialID, "--from", "row:0", "--to", "row:1")
	assert.Contains(t, env.runCommand("embed", trialID, dataFile, "--out", "-"), "r"+controls+"0,") // Data in a pipe keeps its ids.
}
