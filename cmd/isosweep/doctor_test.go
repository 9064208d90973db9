package main

import (
	"crypto/tls"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/internal/doctor"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/testutil/gateway"
)

// runDoctor runs "isosweep doctor" and returns a line "STATE CHECK: DETAIL / FIX" for each check, omitting the
// machine-specific checks "build" and "home".
func (env *testEnv) runDoctor(exitCode int, flags ...string) string {
	env.t.Helper()
	var document struct {
		Healthy bool
		Checks  doctor.Findings
	}
	p := env.startCommand(append([]string{"doctor", "--json"}, flags...)...).waitForExit(exitCode)
	require.NoError(env.t, json.Unmarshal([]byte(p.stdout.String()), &document))
	assert.Equal(env.t, exitCode == exitSuccess, document.Healthy, "healthy")
	var lines strings.Builder
	for _, check := range document.Checks {
		if check.Check != "build" && check.Check != "home" {
			lines.WriteString(string(check.State) + " " + check.Check + ": " + check.Detail + " / " + check.Fix + "\n")
		}
	}
	return lines.String()
}

func TestDoctor_ChecksLocalSetup(t *testing.T) {
	env := newTestEnv(t)
	assertContainsAll(t, env.runCommand("doctor"), "build", "free", "wrote, read, listed and deleted", "the embedded server starts")
	assertContainsAll(t, env.runDoctor(exitInvalidInput, "--slots=0"), "failed settings: setting slots", "/ it must be an integer")
	env.writeFile("file", "")
	homeBelowFile := env.cloneWithSettings("HOME", env.resolvePath("file/home"), "SETTINGS", "file") // No store can be created there.
	assertContainsAll(t, homeBelowFile.runDoctor(exitFailure), "failed store:", "ok temporal:")
}

func TestTeam_WorksWithMutualTLSAndAPIKey(t *testing.T) {
	t.Parallel()
	const apiKey = "key-7f3a9c"
	temporal := StartTemporal(t)
	minio := StartMinIO(t)
	ca := NewCertificateAuthority(t)
	clientCertificate := ca.Issue(time.Hour) // It expires soon enough for doctor to warn.
	serverCertificate := ca.Issue(1000*time.Hour, "127.0.0.1")
	mutualTLS := &tls.Config{
		Certificates: []tls.Certificate{serverCertificate.Certificate},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    ca.Pool(),
	}
	tlsGateway := &Server{Address: gateway.Start(t, temporal, mutualTLS, apiKey)}
	client, workerEnv := newTeamEnv(t, tlsGateway, minio), newTeamEnv(t, tlsGateway, minio)
	assertContainsAll(t, client.runDoctor(exitFailure), "ok store:", "failed temporal:",
		"requires TLS / set ISOSWEEP_TEMPORAL_TLS=on", "skipped workers:")
	for _, env := range []*testEnv{client, workerEnv} {
		env.configure("TEMPORAL_CA_FILE", ca.File, "TEMPORAL_API_KEY", apiKey)
		env.configure("TEMPORAL_CERT_FILE", clientCertificate.File, "TEMPORAL_KEY_FILE", clientCertificate.KeyFile)
	}
	assertContainsAll(t, client.cloneWithSettings("STORE_SECRET_KEY", "not-the-secret").runDoctor(exitFailure), "failed store:",
		"_SECRET_KEY", "ok temporal:", `failed workers: none has polled`)

	worker := workerEnv.startCommand("worker", "--log-level=debug")
	run := client.runStudy("s", shortTraining+"methods: [{model: ae}]", "--log-level=debug")
	assert.Equal(t, "done", joinStates(run.parseTrials()))
	findings := client.runDoctor(exitSuccess)
	assertContainsAll(t, findings, "ok store writes:", "ok store clock:", "ok temporal clock: within",
		"warning temporal tls: the client's certificate lasts",
		"ok temporal tls: the server's", "uses this store", "ok cpu queues: workers 1, slots 2")
	assert.Contains(t, client.cloneWithSettings("STORE_BUCKET", "other").runDoctor(exitFailure), "uses another store")
	workflowHistory := readWorkflowHistory(t, temporal, "study/s@"+readBucketStoreID(t, minio))
	assert.NotContains(t, findings+run.stderr.String()+worker.stderr.String()+workflowHistory, apiKey)
}
