package testutil

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartSeaweedFS starts an S3 server on loopback with no buckets and no telemetry. It accepts AccessKey and SecretKey.
// The first writes block for about 15 s while the server initialises.
func StartSeaweedFS(t testing.TB) *Server {
	t.Helper()
	RequireBinary(t, "weed", "conda-forge's seaweedfs")
	directory := t.TempDir()
	usersFile := filepath.Join(directory, "users.json")
	text := fmt.Sprintf(`{"identities": [{"name": "test", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`,
		AccessKey, SecretKey)
	require.NoError(t, os.WriteFile(usersFile, []byte(text), 0o600))
	s := &Server{t: t, env: []string{"WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}} // One volume per bucket instead of seven.
	s.args = []string{
		"weed", "-logdir=" + directory, "server", "-dir=" + directory, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=1000",
		"-s3", "-s3.config=" + usersFile, "-s3.iam=false", "-s3.port.iceberg=0",
		"-filer.localSocket=" + filepath.Join(directory, "f"), "-s3.localSocket=" + filepath.Join(directory, "s"),
	}
	var listeners []net.Listener // All stay open until every port is chosen, so that the ports are distinct.
	portFlags := []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc",
		"s3.port", // Last, so that it becomes s.Address.
	}
	for _, flag := range portFlags {
		listener := Must(net.Listen("tcp", "127.0.0.1:0"))
		listeners = append(listeners, listener)
		s.Address = listener.Addr().String()
		s.args = append(s.args, fmt.Sprintf("-%s=%d", flag, listener.Addr().(*net.TCPAddr).Port))
	}
	for _, listener := range listeners {
		_ = listener.Close()
	}
	s.isReady = func() bool { return IsStatusOK("http://" + s.Address + "/healthz") }
	s.Start()
	return s
}
