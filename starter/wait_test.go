package starter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config/settings"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/worker"
)

// ExampleRun_Wait needs a server and a worker, so "go test" cannot run it as an example. This test provides both.
func TestWait_RunsExampleToCompletion(t *testing.T) {
	address := StartTemporal(t).Address
	home := t.TempDir()
	store := Must(artifacts.Open(t.Context(), Must(artifacts.OpenDir(filepath.Join(home, "store")))))
	temporal := Must(client.Dial(client.Options{HostPort: address}))
	defer temporal.Close()
	workerSettings := settings.Settings{Slots: 1, Threads: 1, Devices: []string{"cpu"}, CheckpointInterval: time.Minute}
	defer Must(worker.Start(temporal, store, workerSettings, zap.NewNop())).Stop()

	study := fmt.Appendf(nil, "dataset: {path: %q, label: cultivar, id: sample}\nmethods: [{model: pca}]",
		Must(filepath.Abs("../examples/data/wine.csv")))
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("study.yaml", study, 0o600))
	t.Setenv("ISOSWEEP_HOME", home)
	t.Setenv("ISOSWEEP_TEMPORAL_ADDRESS", address)

	ExampleRun_Wait()

	trials := Must((&starter.Client{Store: store}).ReadStatus(t.Context(), "study")).Results().Trials
	require.Len(t, trials, 1)
	assert.Equal(t, starter.Done, trials[0].State)
	assert.True(t, trials[0].Selected)
	assert.Positive(t, trials[0].Test["acc5"])
}
