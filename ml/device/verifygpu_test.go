package device

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/support/xslices"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// wrongKernel simulates a faulty backend. fault is "logistic" or "tanh", the operation that gives wrong values, or "panic".
type wrongKernel struct {
	compute.Function
	fault string
}

func (f wrongKernel) Logistic(x compute.Value) (compute.Value, error) {
	if f.fault == "logistic" {
		return f.Function.Tanh(x)
	}
	return f.Function.Logistic(x)
}

func (f wrongKernel) Tanh(x compute.Value) (compute.Value, error) {
	switch f.fault {
	case "tanh":
		return f.Function.Logistic(x)
	case "panic":
		panic("kernel not loaded")
	}
	return f.Function.Tanh(x)
}

func TestCompareCalls_RequiresCloseAndIdenticalResults(t *testing.T) {
	newOutputs := func(value float32) []Array { return []Array{{Data: []float32{1, value}}} }
	compareWithHalf := func(values ...float32) error { return compareCalls(xslices.Map(values, newOutputs), newOutputs(0.5)) }
	assert.NoError(t, compareWithHalf(0.500001, 0.500001))
	assert.ErrorContains(t, compareWithHalf(0.5, 0.5, 0.5000001), "changes from call to call")
	assert.ErrorContains(t, compareWithHalf(0.51, 0.51), "by 0.01")
	assert.ErrorContains(t, compareWithHalf(float32(math.NaN())), "by NaN")
}

func TestVerifyAgainstCPU_DetectsWrongKernels(t *testing.T) {
	_, plain := openCPU(t)
	verifyRewriter := func(rewrite func(compute.Function) compute.Function) error {
		d := &Device{Backend: &rewritingBackend{plain.Backend, rewrite}}
		return d.verifyAgainstCPU()
	}
	assert.NoError(t, verifyRewriter(newDeterministicSumRewriter))
	for fault, expected := range map[string]string{
		"logistic": "an element-wise kernel: it differs from the CPU's result",
		"tanh":     "a training step: it differs from the CPU's result",
		"panic":    "kernel not loaded",
	} {
		err := verifyRewriter(func(f compute.Function) compute.Function { return wrongKernel{f, fault} })
		assert.ErrorContains(t, err, expected, fault)
	}
}

func TestFindPipCUBLAS_SearchesEachPythonPrefix(t *testing.T) {
	for _, c := range []struct{ variable, suffix, directory string }{
		{"VIRTUAL_ENV", "", "lib/python3.13/site-packages/nvidia/cu13/lib"},
		{"CONDA_PREFIX", "", "lib/python3.12/site-packages/nvidia/cublas/lib"},
		{"PATH", "/bin/", "lib/python3.15/dist-packages/nvidia/cublas/lib"},
		{"HOME", "", ".local/lib/python3.14/site-packages/nvidia/cu13/lib"},
	} {
		for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX", "PATH", "HOME"} {
			t.Setenv(variable, "")
		}
		prefix := filepath.Join(t.TempDir(), "env[1]") // The brackets must not be read as a glob pattern.
		t.Setenv(c.variable, prefix+c.suffix)
		assert.Empty(t, findPipCUBLAS(), c.variable)
		expected := filepath.Join(prefix, c.directory)
		require.NoError(t, os.MkdirAll(expected, 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(expected, "libcublas.so.12"), nil, 0o666))
		assert.Equal(t, expected, findPipCUBLAS(), c.variable)
	}
}
