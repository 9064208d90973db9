// Package temporalclient connects to an external Temporal server with the TLS and API key settings, explains connection
// failures, and lists the workers of any Temporal server.
package temporalclient

import (
	"context"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/isosweep/isosweep/config/settings"
)

const dialTimeout = 5 * time.Second

// Endpoint describes an external Temporal server.
type Endpoint struct{ Settings settings.Temporal }

// ClientOptions returns the SDK options for the address, the namespace and the credentials in e.Settings.
func (e Endpoint) ClientOptions(logger log.Logger) (options client.Options, err error) {
	s := e.Settings
	options = client.Options{HostPort: s.TemporalAddress, Namespace: s.TemporalNamespace, Logger: logger}
	if s.TemporalAPIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(string(s.TemporalAPIKey))
	}
	options.ConnectionOptions.TLSDisabled = !s.TemporalTLS
	if s.TemporalTLS {
		options.ConnectionOptions.TLS, err = newTLSConfig(s)
	}
	return options, err
}

// Dial connects to the server in s and verifies access to its namespace. Every error is a config.InputError that names the
// setting to change.
func Dial(ctx context.Context, s settings.Temporal, logger log.Logger) (client.Client, error) {
	options, err := Endpoint{Settings: s}.ClientOptions(logger)
	if err != nil {
		return nil, err
	}
	dialCtx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	c, err := client.DialContext(dialCtx, options)
	if err == nil {
		err = ProbeNamespace(dialCtx, c, s.TemporalNamespace)
		if err == nil {
			return c, nil
		}
		c.Close()
	}
	return nil, explainDialError(ctx, s, options.ConnectionOptions.TLS, err)
}

// ProbeNamespace returns nil if the server answers and lets c use namespace. It replaces the SDK's CheckHealth, which
// Temporal Cloud rejects for API keys.
func ProbeNamespace(ctx context.Context, c client.Client, namespace string) error {
	_, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: namespace})
	return err
}
