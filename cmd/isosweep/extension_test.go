package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// insertTableEntry returns source with entry at the start of the map that the function called table returns. It adds the
// imports that the entries in docs/design.md need.
func insertTableEntry(t *testing.T, source, table, entry string) string {
	mapStart := regexp.MustCompile(`(?s)func ` + table + `\(.*?return map\[.*?\{\n`).FindStringIndex(source)
	require.NotNil(t, mapStart, table)
	source = source[:mapStart[1]] + entry + "\n" + source[mapStart[1]:]
	for _, name := range []string{"matrix", "tensorfile"} {
		path := `"github.com/isosweep/isosweep/ml/` + name + `"`
		if strings.Contains(entry, name+".") && !strings.Contains(source, path) {
			source = strings.Replace(source, "import (", "import (\n"+path, 1)
		}
	}
	return source
}

// buildDesignExample builds isosweep with the entries that docs/design.md shows, and returns the program's path.
func buildDesignExample(env *testEnv) string {
	t := env.t
	root := Must(filepath.Abs("../.."))
	_, example, _ := strings.Cut(string(Must(os.ReadFile(filepath.Join(root, "docs/design.md")))), "```go\n")
	example, _, _ = strings.Cut(example, "```")
	// Each block of the example is a line "// FILE, FUNCTION" and then an entry for the map that FUNCTION returns.
	replacements := map[string]string{}
	for block := range strings.SplitSeq(example, "\n\n") {
		comment, entry, _ := strings.Cut(block, "\n")
		file, table, _ := strings.Cut(strings.TrimPrefix(comment, "// "), ", ")
		require.NotContains(t, file, "workflows")
		path := filepath.Join(root, file)
		env.writeFile(file, insertTableEntry(t, string(Must(os.ReadFile(path))), table, entry))
		replacements[path] = env.resolvePath(file)
	}
	env.writeFile("overlay.json", string(Must(json.Marshal(map[string]any{"Replace": replacements}))))
	program := env.resolvePath("isosweep")
	output, err := exec.Command("go", "build", "-ldflags=-s", "-overlay", env.resolvePath("overlay.json"), "-o", program).CombinedOutput()
	require.NoError(t, err, string(output))
	return program
}

func TestDesignExample_AddsStepKindAndModel(t *testing.T) {
	env := newTestEnv(t)
	program := buildDesignExample(env)
	runProgram := func(args ...string) string {
		cmd := env.newCommand(args...)
		cmd.Path = program
		var stderr strings.Builder
		cmd.Stderr = &stderr
		output, err := cmd.Output()
		require.NoError(t, err, stderr.String())
		return string(output)
	}
	// The training rows have the column means 1, 20 and 300.
	env.writeFile("train.csv", "a,b,c\n"+strings.Repeat("0,10,200\n2,30,400\n1,25,250\n1,15,350\n", 10))
	env.writeFile("test.csv", "a,b,c\n4,25,0\n0,18,7\n3,11,9\n")
	env.writeFile("s.yaml", "dataset: {path: train.csv, test: test.csv, validation: 0, scale: none}\nmethods: [{model: columns, latent: [1, 2]}]")

	trials := parseTrials(t, runProgram("run", "s.yaml", "--json"))
	require.Equal(t, "done done", joinStates(trials))
	assert.Len(t, env.readManifests("mean"), 1, "both trials share the step")
	assert.Contains(t, trials[1].Test, "mse")
	// The model subtracts the column means and keeps the first two columns of test.csv.
	assert.Regexp(t, `(?m)3,5\n.*-1,-2\n.*2,-9\n`, runProgram("embed", trials[1].ID, "test.csv", "--out", "-"))
}
