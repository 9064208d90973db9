package doctor

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/workflows/protocol"
)

func TestChecks_ReportStateAndFix(t *testing.T) {
	writeSettings := func(mode os.FileMode) string {
		path := filepath.Join(t.TempDir(), "settings.yaml")
		require.NoError(t, os.WriteFile(path, []byte("hub: {token: hunter2}"), mode))
		require.NoError(t, os.Chmod(path, mode))
		return path
	}
	checkSettings := func(s settings.Settings) func(*Findings) { return func(f *Findings) { f.CheckSettings(s) } }
	checkWorkers := func(active ...temporalclient.WorkerInfo) func(*Findings) {
		return func(f *Findings) { f.checkActiveWorkers(active, "ours") }
	}
	newWorker := func(versionDigest, storeID string) temporalclient.WorkerInfo {
		return temporalclient.WorkerInfo{VersionDigest: versionDigest, StoreID: storeID, Slots: 4, LastPollTime: time.Now()}
	}
	cpuWorker := newWorker(protocol.VersionDigest(), "ours")
	gpuWorker := cpuWorker
	gpuWorker.GPU = true
	otherStoreWorker := newWorker(protocol.VersionDigest(), "theirs")
	otherVersionWorker := newWorker("other", "ours")
	otherVersionWorker.GPU = true
	checkFreeSpace := func(freeBytes uint64) func(*Findings) {
		return func(f *Findings) { f.checkFreeSpace("home", freeBytes) }
	}
	checkClockSkew := func(skew time.Duration) func(*Findings) { return func(f *Findings) { f.checkClockSkew("clock", skew) } }
	privateFile, publicFile := writeSettings(0o600), writeSettings(0o644)
	external := settings.Temporal{TemporalAddress: "t.test:7233"}
	for name, c := range map[string]struct {
		check func(*Findings)
		// expectedStates has one word for each finding. checkWorkers reports each worker, the CPU queues and the GPU queues.
		expectedStates, expectedText string
	}{
		"secret in a private file": {checkSettings(settings.Settings{File: privateFile, HubToken: "hunter2"}), "ok", "settings.yaml"},
		"secret not in the file":   {checkSettings(settings.Settings{File: publicFile, HubToken: "from a variable"}), "ok", "settings.yaml"},
		"secret in a public file":  {checkSettings(settings.Settings{File: publicFile, HubToken: "hunter2"}), "warning", "chmod 600"},
		"unknown setting": {checkSettings(settings.Settings{UnknownVariables: []string{"ISOSWEEP_COLOUR"}}), "warning",
			"ISOSWEEP_COLOUR"},
		"TLS without an address": {checkSettings(settings.Settings{TemporalTLS: true}), "warning", "set ISOSWEEP_TEMPORAL_ADDRESS"},
		"server and local store": {checkSettings(settings.Settings{Temporal: external}), "warning", "set ISOSWEEP_STORE_ENDPOINT"},
		"server and bucket":      {checkSettings(settings.Settings{Temporal: external, StoreEndpoint: &url.URL{}}), "ok", "no settings file"},

		"home under a file":  {func(f *Findings) { f.CheckHome(filepath.Join(privateFile, "home")) }, "failed", "set ISOSWEEP_HOME"},
		"below minDiskBytes": {checkFreeSpace(5e6), "failed", "5.0 MB free"},
		"below lowDiskBytes": {checkFreeSpace(1e9), "warning", "artifacts gc"},
		"enough disk space":  {checkFreeSpace(1e12), "ok", "1.0 TB free"},
		"CPU":                {func(f *Findings) { f.CheckDevice("cpu", settings.Worker{Slots: 3}) }, "ok", "cpu; slots 3"},
		"missing GPU":        {func(f *Findings) { f.CheckDevice("cuda:99", settings.Worker{}) }, "failed", "ISOSWEEP_DEVICE=cpu"},

		"small skew is rounded up": {checkClockSkew(-1500 * time.Millisecond), "ok", "within 2s"},
		"server's clock is behind": {checkClockSkew(time.Minute), "warning", "1m0s behind this machine's"},
		"server's clock is ahead":  {checkClockSkew(-time.Hour), "warning", "1h0m0s ahead of this machine's"},

		"no worker":                 {checkWorkers(), "failed", `start "isosweep worker"`},
		"two workers of 4 slots":    {checkWorkers(cpuWorker, gpuWorker), "ok ok ok ok", "workers 2, slots 8"},
		"worker of another store":   {checkWorkers(cpuWorker, otherStoreWorker), "ok failed ok ok", "uses another store"},
		"worker of another version": {checkWorkers(otherVersionWorker), "warning failed ok", "no worker has this client's store and algorithms"},
	} {
		var f Findings
		c.check(&f)
		var states []string
		for _, finding := range f {
			states = append(states, string(finding.State))
			assert.Equal(t, finding.State != OK, finding.Fix != "", "only warnings and failures have a fix: %+v", finding)
		}
		text := f.FormatText()
		caseName := name + ":\n" + text
		assert.Equal(t, c.expectedStates, strings.Join(states, " "), caseName)
		assert.Contains(t, text, c.expectedText, name)
		assert.NotContains(t, text, "hunter2", name)
		assert.Equal(t, !strings.Contains(c.expectedStates, "failed"), f.IsHealthy(), caseName)
	}
}
