package temporalserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/isosweep/isosweep/internal/wait"
)

// The files in which the server's owner publishes its Endpoint. Other accounts cannot read them.
const addressFile, credentialsFile = "server.address", "server.pem"

const (
	// PollInterval is how often a process checks whether another process's server has started or exited.
	PollInterval = 200 * time.Millisecond
	// dialTimeout is how long a server may take to accept a connection.
	dialTimeout = 10 * time.Second
)

// Endpoint identifies one start of a server: credentials are never reused, although a port may be.
// The zero value means that no server is running. Endpoints are comparable.
type Endpoint struct {
	// Address is the host and port of the frontend service.
	Address string

	directory   string
	credentials string
}

// FindEndpoint returns the endpoint of the server for directory. It returns the zero value if none is running, and also while the
// server is starting or stopping.
func FindEndpoint(directory string) Endpoint {
	if !isLocked(filepath.Join(directory, serverLockFile)) {
		return Endpoint{}
	}
	address, err := os.ReadFile(filepath.Join(directory, addressFile))
	if err != nil {
		return Endpoint{}
	}
	credentials, _ := os.ReadFile(filepath.Join(directory, credentialsFile)) // ClientOptions reports a failure.
	return Endpoint{Address: string(address), directory: directory, credentials: string(credentials)}
}

// IsRunning reports whether Find still returns e.
func (e Endpoint) IsRunning() bool { return e.Address != "" && FindEndpoint(e.directory) == e }

// ClientOptions returns the options with which an SDK client connects to the server.
func (e Endpoint) ClientOptions(logger log.Logger) (client.Options, error) {
	tlsConfig, err := newTLSConfig([]byte(e.credentials))
	if err != nil {
		return client.Options{}, fmt.Errorf("read %s: %w", filepath.Join(e.directory, credentialsFile), err)
	}
	return client.Options{
		HostPort: e.Address, Namespace: Namespace, Logger: logger,
		// On loopback, compression only costs CPU time.
		ConnectionOptions: client.ConnectionOptions{TLS: tlsConfig, GrpcCompression: &client.GrpcCompressionNone{}},
	}, nil
}

// Dial connects to the server. It retries until dialTimeout has passed or the server has exited.
func (e Endpoint) Dial(ctx context.Context, logger log.Logger, dialOptions ...grpc.DialOption) (client.Client, error) {
	options, err := e.ClientOptions(logger)
	if err != nil {
		return nil, err
	}
	options.ConnectionOptions.DialOptions = dialOptions
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	for range wait.Backoff(ctx, PollInterval, PollInterval) {
		var c client.Client
		c, err = client.DialContext(ctx, options)
		if err == nil || !e.IsRunning() {
			return c, err
		}
	}
	return nil, err
}

// Watch returns a context that is cancelled when the server exits.
func (e Endpoint) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for range wait.Backoff(ctx, PollInterval, PollInterval) {
			if !e.IsRunning() {
				return
			}
		}
	}()
	return ctx, cancel
}

// InterceptAfterExit is a gRPC interceptor for clients in other processes, whose server may exit during any call. The
// server's database is in memory, so after its exit no workflow and no poller exists. The interceptor returns NotFound, or
// an empty list of pollers, immediately; the SDK would retry the closed port and then fail.
func (e Endpoint) InterceptAfterExit(ctx context.Context, method string, request, reply any, connection *grpc.ClientConn,
	invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, connection, options...)
	if err == nil || ctx.Err() != nil || e.IsRunning() {
		return err
	}
	if method == workflowservice.WorkflowService_DescribeTaskQueue_FullMethodName {
		return nil
	}
	return status.Error(codes.NotFound, "the isosweep process that ran the embedded Temporal server has exited")
}

// publish writes the address last, so that a reader that finds the address also finds the credentials.
func (e Endpoint) publish() error {
	writeFile := func(name, text string) error {
		return renameio.WriteFile(filepath.Join(e.directory, name), []byte(text), 0o600,
			renameio.WithTempDir(e.directory), renameio.WithStaticPermissions(0o600))
	}
	if err := writeFile(credentialsFile, e.credentials); err != nil {
		return err
	}
	return writeFile(addressFile, e.Address)
}

// unpublish removes the endpoint files in directory, whose lock the caller holds.
func unpublish(directory string) error {
	for _, name := range []string{addressFile, credentialsFile} {
		if err := os.Remove(filepath.Join(directory, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
