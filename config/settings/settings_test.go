package settings

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spf13/pflag"
)

// loadSettings calls Load with file as the text of settings.yaml, with env as the only other ISOSWEEP_ variables (named
// without that prefix), and with args as the flags.
func loadSettings(t *testing.T, file string, env map[string]string, args ...string) (Settings, error) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, envPrefix) {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("ISOSWEEP_HOME", home)
	for name, value := range env {
		t.Setenv(envPrefix+name, value)
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String("slots", "", "")
	require.NoError(t, os.WriteFile(filepath.Join(home, "settings.yaml"), []byte(file), 0o600))
	require.NoError(t, flags.Parse(args))
	return Load(flags)
}

func TestLoad_AppliesPrecedence(t *testing.T) {
	s, err := loadSettings(t, "slots: 1\nthreads: 2\nstore: {bucket: team, secret_key: hunter2}",
		map[string]string{"SLOTS": "3", "THREADS": "4", "STORE_ENDPOINT": "https://s3.test:9000"}, "--slots=5")
	require.NoError(t, err)
	assert.Equal(t, 5, s.Slots, "a flag overrides a variable")
	assert.Equal(t, 4, s.Threads, "a variable overrides the file")
	assert.Equal(t, "team", s.StoreBucket)
	assert.Equal(t, "s3.test:9000", s.StoreEndpoint.Host)
	assert.Equal(t, 30*time.Second, s.CheckpointInterval, "the default")
	assert.Equal(t, Secret("hunter2"), s.StoreSecretKey)
	encoded, err := json.Marshal(s)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprintf("%+v %s", s, encoded), "hunter2", "a secret must not be printed")
}

func TestLoad_KeepsNumericSecretAsText(t *testing.T) {
	for _, secret := range []string{"01234567", "12e34567", "0x1f1f1f1f", "true"} {
		s, err := loadSettings(t, "store:\n  secret_key: "+secret, nil)
		require.NoError(t, err)
		assert.Equal(t, secret, string(s.StoreSecretKey))
	}
}

func TestLoad_RequiresTokenForNonLoopbackDashboard(t *testing.T) {
	for address, needsToken := range map[string]bool{
		"": false, "off": false, "localhost:80": false, "127.0.0.2:0": false, "[::1]:80": false,
		":80": true, "0.0.0.0:80": true, "[::]:80": true, "192.0.2.1:80": true, "localhost.test:80": true,
	} {
		for _, token := range []string{"", "hunter2"} {
			s, err := loadSettings(t, "", map[string]string{"DASHBOARD_ADDRESS": address, "DASHBOARD_TOKEN": token})
			if needsToken && token == "" {
				assert.ErrorContains(t, err, "ISOSWEEP_DASHBOARD_TOKEN", address)
			} else {
				assert.NoError(t, err, address)
			}
			assert.Equal(t, address == "off", s.DashboardAddress == "", address)
			assert.NotContains(t, fmt.Sprintf("%+v", s), "hunter2")
		}
	}
}

func TestLoad_DeterminesTemporalTLS(t *testing.T) {
	for file, expected := range map[string]bool{
		"address: t.test:7233":                                false,
		"address: t.test:7233, tls: on":                       true,
		"address: t.test:7233, tls: true":                     true,
		"address: t.test:7233, ca_file: ca.pem":               true,
		"address: t.test:7233, server_name: other.test":       true,
		"address: t.test:7233, cert_file: c, key_file: k":     true,
		"address: t.test:7233, api_key: hunter2":              true,
		"address: localhost:7233, api_key: hunter2":           true,
		"address: localhost:7233, api_key: hunter2, tls: off": false,
	} {
		s, err := loadSettings(t, "temporal: {"+file+"}", nil)
		require.NoError(t, err, file)
		assert.Equal(t, expected, s.TemporalTLS, file)
		assert.NotContains(t, fmt.Sprintf("%+v", s), "hunter2")
	}
}

func TestLoad_ResolvesPathsRelativeToTheirSource(t *testing.T) {
	s, err := loadSettings(t, "temporal: {cert_file: tls/me.pem}", map[string]string{"TEMPORAL_KEY_FILE": "me.key"})
	workingDirectory, _ := os.Getwd()
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(s.Home, "tls/me.pem"), s.TemporalCertFile)
	assert.Equal(t, filepath.Join(workingDirectory, "me.key"), s.TemporalKeyFile)
}

func TestLoad_RejectsInvalidSettings(t *testing.T) {
	for _, c := range []struct{ file, variable, value, expected string }{
		{file: "slot: 2", expected: `Did you mean "slots"?`},
		{file: "store: {secretkey: hunter2}", expected: `Did you mean "secret_key"?`},
		{file: "store: {secret_key:hunter2}", expected: "Put a space after the colon"},
		{file: "hunter2", expected: "settings.yaml:1:"},
		{file: "store: hunter2", expected: "settings.yaml:1:"},
		{file: "slots: [1, 2]", expected: "takes one value"},
		{variable: "STORE_ENDPIONT", value: "x", expected: `Did you mean "ISOSWEEP_STORE_ENDPOINT"?`},
		{variable: "STORE_ENDPOINT", value: "localhost:9000", expected: "such as http://localhost:9000"},
		{variable: "STORE_ENDPOINT", value: "http://me:hunter2@localhost", expected: "no credentials"},
		{variable: "TEMPORAL_ADDRESS", value: "http://localhost:7233", expected: "a host and a port"},
		{variable: "TEMPORAL_TLS", value: "maybe", expected: "auto, on or off"},
		{variable: "TEMPORAL_CERT_FILE", value: "me.pem", expected: "ISOSWEEP_TEMPORAL_KEY_FILE"},
		{variable: "TEMPORAL_KEY_FILE", value: "me.key", expected: "ISOSWEEP_TEMPORAL_CERT_FILE"},
		{variable: "TEMPORAL_KEY_FILE", value: "-----BEGIN PRIVATE KEY-----\nhunter2", expected: "not its contents"},
		{variable: "TEMPORAL_API_KEY", value: "Bearer hunter2", expected: "the key alone"},
		{file: "temporal: {address: 't.test:7233', tls: off, api_key: hunter2}", expected: "only to this machine"},
		{file: "temporal: {address: 'localhost.test:7233', tls: false, api_key: hunter2}", expected: "only to this machine"},
		{file: "temporal: {address: 'localhost:7233', tls: off, ca_file: ca.pem}", expected: "while a certificate"},
		{variable: "TEMPORAL_UI", value: "http://me:hunter2@localhost:8233", expected: "such as http://localhost:8233"},
		{variable: "DASHBOARD_ADDRESS", value: "8080", expected: "such as localhost:8080, or off"},
		{variable: "DASHBOARD_ADDRESS", value: "localhost:80800", expected: "a host and a port, such as localhost:8080"},
		{variable: "CHECKPOINT_INTERVAL", value: "30", expected: "with its unit"},
		{variable: "THREADS", value: "0", expected: "from 1 to 1024"},
		{variable: "DEVICE", value: "gpu", expected: "auto, cpu, cuda or cuda:N"},
		{variable: "SETTINGS", value: "missing.yaml", expected: "cannot read the settings"},
	} {
		t.Run(c.expected, func(t *testing.T) {
			env := map[string]string{}
			if c.variable != "" {
				env[c.variable] = c.value
			}
			_, err := loadSettings(t, c.file, env)
			require.ErrorContains(t, err, c.expected)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}
