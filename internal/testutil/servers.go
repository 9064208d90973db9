// Package testutil provides test helpers: real S3 and Temporal servers on loopback, a fault-injecting proxy,
// certificates and size-limited file systems.
package testutil

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// AccessKey and SecretKey are the credentials of the S3 servers.
const (
	AccessKey = "test-access"
	SecretKey = "test-secret-b9f1c2"
)

// Must returns v, and panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// WaitUntil polls condition every 10 ms until it is true, and fails the test after one minute.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	if !pollUntil(condition, time.Minute) {
		t.Fatalf("timed out after 1 minute waiting for %s", description)
	}
}

// pollUntil calls condition every 10 ms, and reports whether it returned true within timeout.
func pollUntil(condition func() bool, timeout time.Duration) bool {
	deadline := time.Now().Add(timeout)
	for !condition() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(10 * time.Millisecond)
	}
	return true
}

// FindFreeAddress returns a loopback address with an unused port.
func FindFreeAddress() string {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// IsStatusOK reports whether a GET request for url returns status 200.
func IsStatusOK(url string) bool {
	response, err := http.Get(url)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// Server is a server process that is killed when the test ends.
type Server struct {
	Address string
	// Directory holds a MinIO server's buckets.
	Directory string
	// Log, if set, receives the server's output from the next call of Start.
	Log     io.Writer
	t       testing.TB
	args    []string
	env     []string
	isReady func() bool
	process *exec.Cmd
}

// RequireBinary skips the test if program is not on PATH, or fails it if CI is set. pkg names the package to install.
func RequireBinary(t testing.TB, program, pkg string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") != "" {
			stop = t.Fatalf
		}
		stop("this test needs %q on PATH (%s)", program, pkg)
	}
}

// StartMinIO starts a MinIO server with no buckets.
func StartMinIO(t testing.TB) *Server {
	t.Helper()
	return StartMinIOIn(t, t.TempDir())
}

// StartMinIOIn starts a MinIO server that stores its buckets in directory.
func StartMinIOIn(t testing.TB, directory string) *Server {
	t.Helper()
	RequireBinary(t, "minio", "conda-forge's minio-server")
	s := &Server{t: t, Address: FindFreeAddress(), Directory: directory}
	s.args = []string{"minio", "server", directory, "--quiet", "--address", s.Address, "--certs-dir", t.TempDir()}
	s.env = []string{"MINIO_ROOT_USER=" + AccessKey, "MINIO_ROOT_PASSWORD=" + SecretKey, "MINIO_BROWSER=off", "MINIO_UPDATE=off"}
	s.isReady = func() bool { return IsStatusOK("http://" + s.Address + "/minio/health/cluster") }
	s.Start()
	return s
}

// StartTemporal starts Temporal's development server. Workflow histories are lost on exit unless flags include
// --db-filename.
func StartTemporal(t testing.TB, flags ...string) *Server {
	t.Helper()
	RequireBinary(t, "temporal", "conda-forge's temporalio-cli")
	s := &Server{t: t, Address: FindFreeAddress()}
	host, port, _ := net.SplitHostPort(s.Address)
	s.args = append([]string{"temporal", "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false", "--dynamic-config-value",
		"matching.enableFairness=true"}, flags...)
	s.isReady = func() bool {
		return exec.Command("temporal", "operator", "namespace", "describe", "-n", "default", "--address", s.Address).Run() == nil
	}
	s.Start()
	return s
}

// Start starts a stopped server and waits until it is ready. It makes up to 3 attempts, because Temporal chooses its
// internal ports itself and another process can take one first.
func (s *Server) Start() {
	for range 3 {
		s.process = exec.Command(s.args[0], s.args[1:]...)
		s.process.Env = append(os.Environ(), s.env...)
		s.process.Stdout, s.process.Stderr = s.Log, s.Log
		require.NoError(s.t, s.process.Start())
		s.t.Cleanup(s.Kill)
		if pollUntil(s.isReady, 30*time.Second) {
			return
		}
		s.Kill()
	}
	s.t.Fatalf("%s did not start", s.args[0])
}

// Kill sends SIGKILL to the server and waits for it to exit.
func (s *Server) Kill() {
	_ = s.process.Process.Kill() // It may have exited.
	_ = s.process.Wait()
}
