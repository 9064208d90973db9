// Package gateway is a gRPC proxy for tests that adds TLS and an API key to Temporal's development server.
package gateway

import (
	"context"
	"crypto/tls"
	"net"
	"strings"
	"testing"

	"go.temporal.io/api/proxy"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/encoding/gzip" // Temporal's clients compress.
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/isosweep/isosweep/internal/testutil"
)

// Start starts a gateway and returns its address. A nil tlsConfig disables TLS, and an empty apiKey disables
// authentication. An authentication error quotes the authorization header, so that tests can check its redaction. With
// an apiKey, health checks are rejected, as on Temporal Cloud.
func Start(t testing.TB, temporal *testutil.Server, tlsConfig *tls.Config, apiKey string) string {
	authenticate := func(ctx context.Context, request any, call *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		authorization := strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), "")
		if apiKey != "" && authorization != "Bearer "+apiKey {
			return nil, status.Errorf(codes.Unauthenticated, "invalid authorization header %q", authorization)
		}
		if apiKey != "" && call.FullMethod == grpc_health_v1.Health_Check_FullMethodName {
			return nil, status.Error(codes.PermissionDenied, "Request unauthorized.")
		}
		return next(ctx, request)
	}
	options := []grpc.ServerOption{grpc.UnaryInterceptor(authenticate)}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	upstream := testutil.Must(grpc.NewClient(temporal.Address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	server := grpc.NewServer(options...)
	healthServer := health.NewServer()
	workflowservice.RegisterWorkflowServiceServer(server, testutil.Must(proxy.NewWorkflowServiceProxyServer(
		proxy.WorkflowServiceProxyOptions{Client: workflowservice.NewWorkflowServiceClient(upstream)})))
	healthServer.SetServingStatus(workflowservice.WorkflowService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(server, healthServer)
	listener := testutil.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }() // It returns when the test stops it.
	t.Cleanup(func() {
		server.Stop()
		_ = upstream.Close()
	})
	return listener.Addr().String()
}
