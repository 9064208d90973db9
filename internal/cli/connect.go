package cli

import (
	"context"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap/zapcore"

	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/starter"
)

// usesEmbeddedServer reports whether the settings name no external Temporal server.
func (a *app) usesEmbeddedServer() bool { return a.settings.TemporalAddress == "" }

// isLocalOnly reports whether both the store and Temporal are local, so that only this machine can be running a study.
func (a *app) isLocalOnly() bool { return a.settings.StoreEndpoint == nil && a.usesEmbeddedServer() }

// connectTemporal connects to the external server, or to a running embedded server. It returns nil if there is neither.
func (a *app) connectTemporal(ctx context.Context) (client.Client, error) {
	if a.usesEmbeddedServer() {
		return a.newCoordinator().Connect(ctx)
	}
	return temporalclient.Dial(ctx, a.settings.Temporal, a.newSDKLogger(zapcore.FatalLevel))
}

// connect opens the store and calls connectTemporal. If only connectTemporal fails, it returns the client with the error.
// The caller closes the client with disconnect.
func (a *app) connect(ctx context.Context) (*starter.Client, error) {
	store, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	temporal, err := a.connectTemporal(ctx)
	return &starter.Client{Store: store, Temporal: temporal}, err
}

// connectWithOptionalTemporal is connect, except that an unreachable Temporal server gives only a warning.
func (a *app) connectWithOptionalTemporal(ctx context.Context) (*starter.Client, error) {
	c, err := a.connect(ctx)
	if c != nil && err != nil {
		a.console.warnf("showing only what the store holds: %v", err)
		return c, nil
	}
	return c, err
}

func disconnect(c *starter.Client) {
	if c.Temporal != nil {
		c.Temporal.Close()
		c.Temporal = nil
	}
}
