package dashboard

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/isosweep/isosweep/internal/temporalclient"
)

const (
	// uiPath is where Temporal's web UI is served.
	uiPath = "/temporal"
	// temporalTimeout bounds a request to a server that may have stopped.
	temporalTimeout = 3 * time.Second
)

// TemporalServer identifies one start of a server. Its dynamic type must be comparable.
type TemporalServer interface {
	// ClientOptions returns the server's address and the credentials for it.
	ClientOptions(logger log.Logger) (client.Options, error)
}

// TemporalOptions says how to connect to the Temporal server and its web UI.
type TemporalOptions struct {
	// FindServer returns the current server, or nil if none is running. An embedded server changes when another process takes over.
	FindServer func() TemporalServer
	Namespace  string
	// URL is the address of the server's own web UI. If it is nil, the dashboard serves the UI from NewUI under uiPath.
	URL *url.URL
	// NewUI is nil if the dashboard's users must not use the server's credentials.
	NewUI func(path string, options client.Options) (http.Handler, io.Closer, error)
}

// temporalConnection holds the client and the web UI of the current server, each created on first use.
type temporalConnection struct {
	TemporalOptions
	health ttlCache[client.Client]

	mu       sync.Mutex
	server   TemporalServer
	client   client.Client
	ui       http.Handler
	uiCloser io.Closer
}

// getHealthyClient returns a client whose server has just passed a health check, or nil if no server is running.
func (c *temporalConnection) getHealthyClient(ctx context.Context) (client.Client, error) {
	return c.health.get(singleCacheKey, func(client.Client) (client.Client, error) {
		temporal, err := c.connect()
		if err != nil || temporal == nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
		defer cancel()
		if err := temporalclient.ProbeNamespace(ctx, temporal, c.Namespace); err != nil {
			return nil, err
		}
		return temporal, nil
	})
}

func (c *temporalConnection) connect() (client.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.switchServer(c.FindServer())
	if c.client != nil || c.server == nil {
		return c.client, nil
	}
	options, err := c.loadClientOptions()
	if err != nil {
		return nil, err
	}
	c.client, err = client.NewLazyClient(options)
	return c.client, err
}

func (c *temporalConnection) loadClientOptions() (client.Options, error) {
	return c.server.ClientOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
}

func (c *temporalConnection) getWebUI() (http.Handler, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.switchServer(c.FindServer())
	switch {
	case c.server == nil:
		return nil, errors.New("no server is running")
	case c.NewUI == nil:
		return nil, errors.New("the server needs TLS or a key; set ISOSWEEP_TEMPORAL_UI to its own web UI")
	case c.ui != nil:
		return c.ui, nil
	}
	options, err := c.loadClientOptions()
	if err != nil {
		return nil, errors.New("the server's credentials cannot be read") // The cause names a path.
	}
	c.ui, c.uiCloser, err = c.NewUI(uiPath, options)
	return c.ui, err
}

// switchServer closes the client and the web UI if they belong to another server. The caller must hold mu.
func (c *temporalConnection) switchServer(server TemporalServer) {
	if server == c.server {
		return
	}
	if c.client != nil {
		c.client.Close()
	}
	if c.uiCloser != nil {
		_ = c.uiCloser.Close() // The UI is discarded either way.
	}
	c.server = server
	c.client, c.ui, c.uiCloser = nil, nil, nil
}

func (c *temporalConnection) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.switchServer(nil)
}

// serveUI serves Temporal's web UI under uiPath, unless URL names an external one.
func (c *temporalConnection) serveUI(w http.ResponseWriter, r *http.Request) {
	if c.URL != nil {
		http.NotFound(w, r)
		return
	}
	ui, err := c.getWebUI()
	if err != nil {
		http.Error(w, "Temporal's web UI is not available: "+err.Error()+".", http.StatusServiceUnavailable)
		return
	}
	ui.ServeHTTP(w, r)
}

// redirectToWorkflows redirects to the web UI's list of workflows, or to the workflow that the parameter "id" names.
func (c *temporalConnection) redirectToWorkflows(w http.ResponseWriter, r *http.Request) {
	target := uiPath
	if c.URL != nil {
		target = strings.TrimSuffix(c.URL.String(), "/")
	}
	target += "/namespaces/" + url.PathEscape(c.Namespace) + "/workflows"
	if id := r.FormValue("id"); id != "" {
		target += "/" + url.PathEscape(id)
	}
	http.Redirect(w, r, target, http.StatusFound)
}
