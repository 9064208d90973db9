package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// composeService is a service of docker-compose.yml, as "docker-compose config" prints it.
type composeService struct {
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Restart string
}

// readComposeServices runs "docker-compose config" with only the variables in envFile.
func readComposeServices(t *testing.T, envFile string, flags ...string) (map[string]composeService, error) {
	RequireBinary(t, "docker-compose", "conda-forge's docker-compose")
	cmd := exec.Command("docker-compose",
		slices.Concat([]string{"--env-file", envFile}, flags, []string{"config", "--format", "json"})...)
	cmd.Dir = "../.."
	cmd.Env = []string{"HOME=" + t.TempDir()}
	var project struct{ Services map[string]composeService }
	text, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(text, &project)
	}
	return project.Services, err
}

// generateSecrets runs "make .env" in the working directory and returns the path of that file.
func (env *testEnv) generateSecrets() string {
	RequireBinary(env.t, "make", "Debian's make")
	require.NoError(env.t, exec.Command("make", "-C", env.dir, "-f", Must(filepath.Abs("../../Makefile")), ".env").Run())
	return env.resolvePath(".env")
}

func TestComposeFile_HasSafeDefaults(t *testing.T) {
	env, other := newTestEnv(t), newTestEnv(t)
	secretsFile := env.generateSecrets()
	assert.Equal(t, os.FileMode(0o600), Must(os.Stat(secretsFile)).Mode().Perm(), "permissions of .env")
	other.generateSecrets()
	secretCount := 0
	// A line that differs between two runs of make is a secret. docker-compose must fail without it.
	for line := range strings.Lines(env.readFile(".env")) {
		if strings.Contains(other.readFile(".env"), line) {
			continue
		}
		secretCount++
		env.writeFile("incomplete.env", strings.Replace(env.readFile(".env"), line, "", 1))
		_, err := readComposeServices(t, env.resolvePath("incomplete.env"))
		assert.Error(t, err, "docker-compose.yml has a default for %s", strings.Split(line, "=")[0])
	}
	assert.Equal(t, 3, secretCount, "the database password and the store's two keys")

	defaultServices := Must(readComposeServices(t, secretsFile))
	expectedNames := []string{"minio", "namespace", "postgres", "schema", "temporal", "ui", "worker"}
	assert.Equal(t, expectedNames, slices.Sorted(maps.Keys(defaultServices)))
	services := Must(readComposeServices(t, secretsFile, "--profile", "gpu"))
	for name, definition := range services {
		isLongRunning := definition.Restart != ""
		hasHealthCheck := len(definition.Healthcheck.Test) > 0
		assert.Equal(t, isLongRunning, hasHealthCheck, name+" has a health check")
		for _, port := range definition.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name+" listens on")
		}
	}
	// "plan" reports a missing study file after it has validated the settings and before it connects to a server.
	for _, name := range []string{"worker", "gpu-worker"} {
		workerEnv := newTestEnv(t)
		for key, value := range services[name].Environment {
			workerEnv.variables = append(workerEnv.variables, key+"="+value)
		}
		message := workerEnv.startCommand("plan", "missing.yaml").waitForRejection()
		assert.Regexp(t, "^isosweep: cannot read the study", message, "settings of %s", name)
	}
}
