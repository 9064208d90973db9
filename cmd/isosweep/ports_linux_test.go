package main

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/isosweep/isosweep/internal/temporalserver"
	. "github.com/isosweep/isosweep/internal/testutil"
)

// listListeningAddresses returns the loopback address of each TCP port on which the process listens.
func (p *process) listListeningAddresses() (addresses []string) {
	// The layout of /proc/net/tcp, whose ports are hexadecimal.
	const localAddressField, stateField, inodeField, listenState = 1, 3, 9, "0A"
	procDirectory := fmt.Sprint("/proc/", p.cmd.Process.Pid)
	sockets := map[string]bool{}
	for _, descriptor := range Must(filepath.Glob(procDirectory + "/fd/*")) {
		target, _ := os.Readlink(descriptor) // The process may have closed it.
		sockets[target] = true
	}
	for _, table := range Must(filepath.Glob(procDirectory + "/net/tcp*")) {
		for line := range strings.Lines(string(Must(os.ReadFile(table)))) {
			fields := strings.Fields(line)
			if fields[stateField] == listenState && sockets["socket:["+fields[inodeField]+"]"] {
				_, port, _ := strings.Cut(fields[localAddressField], ":")
				addresses = append(addresses, fmt.Sprint("127.0.0.1:", Must(strconv.ParseUint(port, 16, 16))))
			}
		}
	}
	return addresses
}

// isCallAccepted reports whether a gRPC call gets past the transport.
func isCallAccepted(t *testing.T, address string, transport credentials.TransportCredentials) bool {
	connection := Must(grpc.NewClient(address, grpc.WithTransportCredentials(transport)))
	defer connection.Close()
	_, err := grpc_health_v1.NewHealthClient(connection).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	return status.Code(err) != codes.Unavailable
}

func TestServe_EveryPortRequiresSecret(t *testing.T) {
	t.Parallel()
	env := newTestEnv(t)
	serve := env.startCommand("serve").waitForStderr("Serving")
	endpoint := temporalserver.FindEndpoint(env.resolvePath("home"))
	ownerTLS := Must(endpoint.ClientOptions(nil)).ConnectionOptions.TLS
	withCertificates := func(certificates ...tls.Certificate) credentials.TransportCredentials {
		return credentials.NewTLS(&tls.Config{RootCAs: ownerTLS.RootCAs, Certificates: certificates})
	}
	foreignCertificate := NewCertificateAuthority(t).Issue(time.Hour, "127.0.0.1").Certificate

	addresses := serve.listListeningAddresses()
	assert.Len(t, addresses, 4, "ports of the dashboard, frontend, history and matching")
	for _, address := range addresses {
		if strings.Contains(serve.waitForDashboardURL(), address+"/") {
			response, err := http.Get(serve.waitForDashboardURL() + "temporal/api/v1/namespaces")
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			assert.Equal(t, http.StatusUnauthorized, response.StatusCode, "dashboard status without the token")
			continue
		}
		assert.False(t, isCallAccepted(t, address, insecure.NewCredentials()), address+" accepts plain text")
		assert.False(t, isCallAccepted(t, address, withCertificates()), address+" accepts no certificate")
		assert.False(t, isCallAccepted(t, address, withCertificates(foreignCertificate)), address+" accepts a foreign certificate")
		assert.True(t, isCallAccepted(t, address, withCertificates(ownerTLS.Certificates...)), address+" accepts the owner")
	}
	assert.Equal(t, os.FileMode(0o600), Must(os.Stat(env.resolvePath("home/server.pem"))).Mode(), "mode of the key")

	serve.kill()
	env.startCommand("serve").waitForStderr("Serving")
	restartedAddress := temporalserver.FindEndpoint(env.resolvePath("home")).Address
	assert.False(t, isCallAccepted(t, restartedAddress, credentials.NewTLS(ownerTLS)), "the next server accepts the earlier key")
}
