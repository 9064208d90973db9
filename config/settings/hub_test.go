package settings

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spf13/pflag"
)

func TestLoad_FallsBackToHuggingFaceVariables(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"ISOSWEEP_HOME": home, "HF_ENDPOINT": "http://localhost:1", "HF_TOKEN": "from-hf"} {
		t.Setenv(name, value)
	}
	assertHub := func(expectedEndpoint string, expectedToken Secret) {
		t.Helper()
		settings, err := Load(pflag.NewFlagSet("", pflag.ContinueOnError))
		require.NoError(t, err)
		assert.Equal(t, expectedEndpoint, settings.HubEndpoint)
		assert.Equal(t, expectedToken, settings.HubToken)
	}
	assertHub("http://localhost:1", "from-hf")
	require.NoError(t, os.WriteFile(filepath.Join(home, "settings.yaml"), []byte("hub: {endpoint: 'http://localhost:2'}"), 0o600))
	t.Setenv("ISOSWEEP_HUB_TOKEN", "from-isosweep")
	assertHub("http://localhost:2", "from-isosweep")
}
