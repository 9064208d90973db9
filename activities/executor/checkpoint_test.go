package executor

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/catalog"
	"github.com/isosweep/isosweep/internal/jobstate"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/ml/device"
	"github.com/isosweep/isosweep/step"
)

type silentReporter struct{ Reporter }

func (silentReporter) ReportWait(string) {}
func (silentReporter) ReportCheckpoint() {}

func newTestContext(store *artifacts.Store) *StepContext {
	c := NewStepContext(step.Step{Kind: catalog.FitKind}, jobstate.Result{}, store, zap.NewNop())
	c.Reporter = silentReporter{}
	return c
}

func openTestStore(t *testing.T) *artifacts.Store {
	return Must(artifacts.Open(t.Context(), Must(artifacts.OpenDir(t.TempDir()))))
}

func TestLoadCheckpoint_ReportsOtherGPUModel(t *testing.T) {
	store := openTestStore(t)
	save := Func(func(ctx context.Context, c *StepContext) error { return c.SaveCheckpoint(ctx, []byte("state"), 1, 10) })
	require.NoError(t, newTestContext(store).Execute(t.Context(), save, &device.Device{Kind: "cuda", Model: "NVIDIA A100"}))
	for model, expectsNotice := range map[string]bool{"NVIDIA A100": false, "NVIDIA H100": true} {
		c := newTestContext(store)
		c.Device = &device.Device{Kind: "cuda", Model: model}
		assert.Equal(t, "state", string(Must(c.LoadCheckpoint(t.Context(), 10))))
		notices := strings.Join(c.manifest.Warnings, "")
		assert.Equal(t, expectsNotice, strings.Contains(notices, "A100") && strings.Contains(notices, model), notices)
	}
}

func TestStepContext_RejectsUndeclaredNames(t *testing.T) {
	c := newTestContext(openTestStore(t))
	_, err := c.ReadInput(t.Context(), catalog.GraphKind, catalog.ModelBlob)
	assert.ErrorContains(t, err, `lacks its input "graph"`)
	c.SetOutput("log", nil)
	assert.ErrorContains(t, c.Publish(t.Context(), false), `has no output "log"`)
}

func TestLoadCheckpoint_IgnoresCheckpointOfRebuiltInput(t *testing.T) {
	store := openTestStore(t)
	newContext := func(inputDigest string) *StepContext {
		c := newTestContext(store)
		c.Device = &device.Device{}
		c.manifest.Environments = []artifacts.Environment{c.getEnvironment()}
		c.manifest.Inputs[jobstate.InputName(catalog.InputKey, catalog.EmbeddingsBlob)] = inputDigest
		return c
	}
	require.NoError(t, newContext("original").SaveCheckpoint(t.Context(), []byte("old"), 10, 10))
	assert.Equal(t, "old", string(Must(newContext("original").LoadCheckpoint(t.Context(), 10))))
	assert.Nil(t, Must(newContext("rebuilt").LoadCheckpoint(t.Context(), 10)))
	// The old checkpoint, although at a later optimizer step, does not hide a new one.
	require.NoError(t, newContext("rebuilt").SaveCheckpoint(t.Context(), []byte("new"), 2, 10))
	assert.Equal(t, "new", string(Must(newContext("rebuilt").LoadCheckpoint(t.Context(), 10))))
}
