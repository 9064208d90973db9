//go:build topology

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// composeStack runs the services of docker-compose.yml as local processes, with that file's variables, commands and
// ports. Each service name is replaced by a distinct loopback address.
type composeStack struct {
	*testEnv
	services  map[string]composeService
	addresses map[string]string
}

// localize replaces service names, listen addresses and the /deploy mount in text with their local equivalents.
func (stack *composeStack) localize(service, text string) string {
	if address, ok := stack.addresses[text]; ok && text != "temporal" { // "temporal" is also the database user.
		return address
	}
	for name, address := range stack.addresses {
		text = strings.Replace(text, name+":", address+":", 1)
	}
	return strings.NewReplacer("/deploy", Must(filepath.Abs("../../deploy")), "0.0.0.0", stack.addresses[service],
		"127.0.0.1", stack.addresses[service]).Replace(text)
}

func (stack *composeStack) listVariables(service string) (env []string) {
	for key, value := range stack.services[service].Environment {
		env = append(env, key+"="+stack.localize(service, value))
	}
	return env
}

func (stack *composeStack) newServiceCommand(service string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0])
	for _, arg := range args[1:] {
		cmd.Args = append(cmd.Args, stack.localize(service, arg))
	}
	cmd.Dir = os.TempDir()
	cmd.Env = append(stack.listVariables(service), "PATH="+os.Getenv("PATH"), "HOME="+stack.dir)
	if service == "postgres" && os.Geteuid() == 0 { // PostgreSQL does not run as root.
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobodyUID, Gid: nobodyUID}}
	}
	return cmd
}

const nobodyUID = 65534

func (stack *composeStack) runToCompletion(service string, args ...string) {
	if text, err := stack.newServiceCommand(service, args...).CombinedOutput(); err != nil {
		stack.t.Fatalf("%s: %v\n%s", service, err, text)
	}
}

// startService starts a server, waits until isHealthy returns true, and returns a function that stops the server.
func (stack *composeStack) startService(service string, isHealthy func() bool, args ...string) (stop func()) {
	var log syncBuffer
	cmd := stack.newServiceCommand(service, args...)
	cmd.Stdout, cmd.Stderr = &log, &log
	require.NoError(stack.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt) // It may have exited.
		_ = cmd.Wait()
	}
	stack.t.Cleanup(func() {
		stop()
		if stack.t.Failed() {
			stack.t.Logf("%s:\n%s", service, &log)
		}
	})
	WaitUntil(stack.t, service, isHealthy)
	return stop
}

func (stack *composeStack) newHealthCheck(service string) func() bool {
	return func() bool {
		command := stack.services[service].Healthcheck.Test[1:] // The first element is "CMD".
		return stack.newServiceCommand(service, command...).Run() == nil
	}
}

// startServers starts all services except the worker, in dependency order.
func (stack *composeStack) startServers(database string) (stopAll func()) {
	stopDB := stack.startService("postgres", stack.newHealthCheck("postgres"), "postgres", "-D", database, "-h", "0.0.0.0", "-k", "")
	stops := []func(){stopDB}
	stack.runToCompletion("schema", stack.services["schema"].Command...)
	stops = append(stops, stack.startService("temporal", stack.newHealthCheck("temporal"), "temporal-server", "start"))
	stack.runToCompletion("namespace", stack.services["namespace"].Command...)
	isMinIOHealthy := func() bool { return IsStatusOK("http://" + stack.addresses["minio"] + ":9000/minio/health/cluster") }
	stops = append(stops,
		stack.startService("ui", stack.newHealthCheck("ui"), "ui-server", "--root", stack.dir, "--env", "docker", "start"),
		stack.startService("minio", isMinIOHealthy, "minio", "server", stack.resolvePath("store"), "--address", "0.0.0.0:9000"))
	return func() {
		for _, stop := range slices.Backward(stops) {
			stop()
		}
	}
}

func TestTopology_RunsComposeServicesAsProcesses(t *testing.T) {
	for program, pkg := range map[string]string{"initdb": "conda-forge's postgresql", "nc": "Debian's netcat-openbsd",
		"wget": "Debian's wget"} {
		RequireBinary(t, program, pkg)
	}
	stack := &composeStack{testEnv: newTestEnv(t), addresses: map[string]string{}}
	stack.services = Must(readComposeServices(t, stack.generateSecrets()))
	network := fmt.Sprintf("127.%d.%d.", 1+rand.N(250), rand.N(250))
	for name := range stack.services {
		stack.addresses[name] = fmt.Sprint(network, 1+len(stack.addresses))
	}
	// The UI's image contains this file from the Go module. Without "host", the UI would listen on all interfaces.
	moduleDirectory := Must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/temporalio/ui-server/v2").Output())
	uiConfig := Must(os.ReadFile(strings.TrimSpace(string(moduleDirectory)) + "/config/docker.yaml"))
	stack.writeFile("config/docker.yaml", string(uiConfig)+"\nhost: "+stack.addresses["ui"])

	database := Must(os.MkdirTemp("", "postgres")) // The postgres user cannot access the test's directory.
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(database)) })
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(database, nobodyUID, nobodyUID))
	}
	stack.runToCompletion("postgres", "bash", "-c",
		`initdb -D "$0" -U "$POSTGRES_USER" -A scram-sha-256 --pwfile <(echo "$POSTGRES_PASSWORD") &&
		echo "CREATE DATABASE $POSTGRES_USER" | postgres --single -D "$0" postgres`, database)
	stopServers := stack.startServers(database)

	workerEnv, client := newTestEnv(t), newTestEnv(t)
	workerEnv.variables = append(workerEnv.variables, stack.listVariables("worker")...)
	client.variables = append(client.variables, stack.listVariables("worker")...)
	startWorker := func(flags ...string) *process {
		p := workerEnv.startCommand(append([]string{"worker"}, flags...)...).waitForStderr("worker ready")
		healthCheckArgs := stack.services["worker"].Healthcheck.Test[2:] // They follow "CMD" and the program.
		workerEnv.runCommand(healthCheckArgs...)
		return p
	}
	worker := startWorker(checkpointEveryStep)
	client.runCommand("doctor")

	// All services stop during the study and restart on the same volumes. No client resubmits the study.
	const study = tinyNetwork + "train: {epochs: 2000, batch: 50}\nmethods: [{model: irae, metric: invden}, {model: pca}]"
	client.startStudy("s", study).waitForStderr("loss").kill()
	worker.sendSignal(syscall.SIGTERM)
	worker.waitForExit(exitInterrupted)
	stopServers()
	stack.startServers(database)
	startWorker().waitForStderr("resumed")
	WaitUntil(t, "the study to end", func() bool { return joinStates(client.readTrials("s")) == "done done" })
	assertSameResults(t, client.readTrials("s"), newTestEnv(t).runStudy("s", study).parseTrials())
	var listing struct{ Workers []struct{ Store string } }
	require.NoError(t, json.Unmarshal([]byte(client.runCommand("status", "--json")), &listing))
	workflowURL := "http://" + stack.addresses["ui"] + ":8080/api/v1/namespaces/default/workflows/study%2Fs@" + listing.Workers[0].Store
	assert.True(t, IsStatusOK(workflowURL), "the UI shows the study")
}
