package settings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoad_ReadsWorkerSettings(t *testing.T) {
	defaults, err := loadSettings(t, "", nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"auto"}, defaults.Devices)
	assert.EqualValues(t, 2_000_000_000, defaults.DataMemory)
	assert.Equal(t, 15*time.Second, defaults.HeartbeatTimeout)
	assert.Empty(t, defaults.MetricsAddress)

	s, err := loadSettings(t, "device: 'CUDA:0, 2'\ndata_memory: 1MiB\nheartbeat_timeout: 2s\nmetrics: {address: ':9464'}", nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"cuda:0", "cuda:2"}, s.Devices)
	assert.EqualValues(t, 1<<20, s.DataMemory)
	assert.Equal(t, 2*time.Second, s.HeartbeatTimeout)
	assert.Equal(t, ":9464", s.MetricsAddress)

	s, err = loadSettings(t, "device: cuda:1,cuda:0\ndata_memory: 0", nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"cuda:1", "cuda:0"}, s.Devices)
	assert.Zero(t, s.DataMemory)
	assert.Equal(t, defaults.HeartbeatTimeout, s.HeartbeatTimeout)
	assert.Empty(t, s.MetricsAddress)
}

func TestLoad_RejectsInvalidWorkerSettings(t *testing.T) {
	for _, c := range []struct{ file, expected string }{
		{"device: cuda:0,0", "a list of different GPUs"},
		{"device: cuda:0,", "a list of different GPUs"},
		{"device: cpu,cuda:0", "a list of different GPUs"},
		{"device: cuda:0,1\nslots: 1", "at least the number of devices"},
		{"data_memory: lots", "a size"},
		{"data_memory: 2", "with its unit"},
		{"data_memory: 1,5GB", "with its unit"},
		{"heartbeat_timeout: 1s", "2s or more"},
		{"metrics: {address: 9464}", "a host and a port"},
	} {
		_, err := loadSettings(t, c.file, nil)
		assert.ErrorContains(t, err, c.expected, c.file)
	}
}
