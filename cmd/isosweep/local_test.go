package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"

	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/internal/temporalserver"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/testutil/gateway"
	"github.com/isosweep/isosweep/starter"
	"github.com/isosweep/isosweep/workflows/protocol"
)

// dialEmbedded connects to the home's embedded server as another isosweep process does.
func (env *testEnv) dialEmbedded() client.Client {
	endpoint := temporalserver.FindEndpoint(env.resolvePath("home"))
	options := Must(endpoint.ClientOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler))))
	options.ConnectionOptions.DialOptions = []grpc.DialOption{grpc.WithChainUnaryInterceptor(endpoint.InterceptAfterExit)}
	c := Must(client.Dial(options))
	env.t.Cleanup(c.Close)
	return c
}

func TestServe_UsesStoredTokenAndPrivateHomeByDefault(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t).cloneWithSettings("DASHBOARD_TOKEN", "") // serve generates and stores a token.
	env.writeFile("home/settings.yaml", "")
	require.NoError(t, os.Chmod(env.resolvePath("home"), 0o755))
	var tokens []string
	for range 2 {
		serve := env.startCommand("serve").waitForStderr("Serving")
		link := regexp.MustCompile(`http://\S+`).FindString(serve.stderr.String())
		tokens = append(tokens, Must(url.Parse(link)).Query().Get("token"))
		assert.Contains(t, httpGet(t, serve.waitForDashboardURL()+"api/studies"), "401 Unauthorized")
		cookieClient := &http.Client{Jar: Must(cookiejar.New(nil))}
		response, err := cookieClient.Get(link)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http.StatusOK, response.StatusCode, "status of the printed URL")
		serve.kill()
	}
	assert.Equal(t, tokens[0], tokens[1], "token after a restart")
	assert.Equal(t, os.FileMode(0o700), Must(os.Stat(env.resolvePath("home"))).Mode().Perm(), "mode of the home")
}

func TestRun_AcceptsAnyAllowedName(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"embedded", "external"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			env := newTestEnv(t)
			if server == "external" {
				env.configure("TEMPORAL_ADDRESS", StartTemporal(t).Address)
				env.startCommand("worker")
			}
			address := env.startCommand("serve").waitForStderr("Serving").waitForDashboardURL()
			for seed, name := range []string{"données + 数据 1.0", strings.Repeat("я", 40), "trailing space "} {
				env.runStudy("s", fmt.Sprintf("%sname: %q\nseeds: [%d]\nmethods: [{model: ae}]", shortTraining, name, seed))
				assert.Contains(t, env.runCommand("status"), name)
				assert.Contains(t, env.readFile("results/"+name+"/results.csv"), "done")
				assert.Contains(t, env.runCommand("__complete", "results", ""), strings.TrimSpace(name))
				waitForResponseText(t, address+"api/progress?study="+url.QueryEscape(name), `"state":"done"`)
				workflowID := url.PathEscape(protocol.StudyID(name) + "@" + env.readStoreID())
				assert.Contains(t, httpGet(t, address+"temporal/api/v1/namespaces/default/workflows/"+workflowID),
					"WORKFLOW_EXECUTION_STATUS_COMPLETED")
				env.runCommand("artifacts", "rm", name)
			}
		})
	}
}

func TestListings_SkipUnreadableStudy(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	env.runStudy("bad", pcaStudy)
	env.runStudy("good", pcaStudy)
	env.writeFile("home/store/studies/bad/failures", "a file instead of a directory")
	status := env.startCommand("status").waitForExit(exitSuccess)
	assert.Contains(t, status.stdout.String(), "good")
	assert.Contains(t, status.stderr.String(), `skipping study "bad"`)
	assert.Contains(t, env.runCommand("artifacts", "ls"), "good")
	assert.Contains(t, env.runCommand("__complete", "results", ""), "good\n")
	serve := env.startCommand("serve").waitForStderr("Serving")
	assertContainsAll(t, httpGet(t, serve.waitForDashboardURL()+"api/studies"), `"name":"good","state":"done"`,
		`"name":"bad","state":"unknown"`)
}

// The first run in a home hosts the embedded server for the others. Each run that exits is replaced by a new one, so
// servers stop while other runs use them.
func TestRun_SucceedsWhileServerOwnersExit(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	exited := make(chan *process)
	const concurrency, runCount = 4, 12
	startRun := func(index int) {
		p := env.startStudy(fmt.Sprint("s", index), fmt.Sprintf("%sseeds: [%d]\nmethods: [{model: ae}]", shortTraining, index))
		go func() {
			<-p.exited
			exited <- p
		}()
	}
	for index := range concurrency {
		startRun(index)
	}
	for exitIndex := range runCount {
		p := <-exited
		assert.Equal(t, exitSuccess, p.cmd.ProcessState.ExitCode(), "%v: %s", p.cmd.Args[1:], &p.stderr)
		if nextIndex := concurrency + exitIndex; nextIndex < runCount {
			startRun(nextIndex)
		}
	}
}

func TestEmbeddedClient_SeesNothingRunningAfterServerExit(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		env := newTestEnv(t)
		serverOwner := env.startStudy("s", longTraining+"methods: [{model: ae}]").waitForStderr("started")
		c := starter.Client{Store: env.openStore(), Temporal: env.dialEmbedded()}
		assert.True(t, Must(c.IsRunning(t.Context(), "s")), "running before the exit")
		serverOwner.sendSignal(signal)
		<-serverOwner.exited
		assert.False(t, Must(c.IsRunning(t.Context(), "s")), "running after the exit")
		assert.Empty(t, Must(temporalclient.ListWorkers(t.Context(), c.Temporal)), "workers after the exit")
	}
}

func TestHealthChecks_WorkWhenServerRejectsCheckHealth(t *testing.T) {
	t.Parallel()
	const apiKey = "key-5b21e8"
	gatewayAddress := gateway.Start(t, StartTemporal(t), nil, apiKey) // With an API key, the gateway rejects health checks.
	env := newTestEnv(t)
	env.configure("TEMPORAL_ADDRESS", gatewayAddress, "TEMPORAL_API_KEY", apiKey, "TEMPORAL_TLS", "off")
	workerAddress, serveAddress := FindFreeAddress(), FindFreeAddress()
	env.startCommand("worker", "--metrics-address", workerAddress).waitForStderr("worker ready")
	serve := env.startCommand("serve", "--metrics-address", serveAddress).waitForStderr("Serving")
	env.runStudy("s", pcaStudy)
	assert.Contains(t, env.runDoctor(exitSuccess), "ok temporal:")
	assert.NotContains(t, httpGet(t, serve.waitForDashboardURL()+"api/studies"), "problems", "the dashboard reports an outage")
	assert.Equal(t, "200 OK ok\n", httpGet(t, "http://"+serveAddress+"/healthz"), "health of serve")
	assert.Equal(t, "200 OK ok\n", httpGet(t, "http://"+workerAddress+"/healthz"), "health of the worker")
}
