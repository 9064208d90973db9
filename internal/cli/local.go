package cli

import (
	"context"
	"net/url"
	"path/filepath"
	"sync"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap/zapcore"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/internal/temporalserver"
	"github.com/isosweep/isosweep/starter"
)

// startAndWait starts a study and waits for its end.
func startAndWait(ctx context.Context, run *starter.Run, observe func(starter.Status)) (starter.Status, error) {
	if err := run.Start(ctx); err != nil {
		return starter.Status{}, err
	}
	return run.Wait(ctx, observe)
}

// runOnEmbeddedServer runs a study on this process's own server and worker, or on another process's server and worker
// while that process owns the server. The study's commands always run in this process, and so in its environment.
func (a *app) runOnEmbeddedServer(
	ctx context.Context, c *starter.Client, run *starter.Run, observe func(starter.Status),
) (status starter.Status, _ error) {
	disconnect(c)
	defer func() { c.Temporal = nil }() // The coordinator closes its own clients.
	a.settings.LocalCommandsDigest = run.UseLocalCommandQueue()
	runStudy := func(serverCtx context.Context, temporal client.Client) (err error) {
		c.Temporal = temporal
		status, err = startAndWait(serverCtx, run, observe)
		return err
	}
	warnOfSharedServer := sync.OnceFunc(func() {
		exception := ""
		if a.settings.LocalCommandsDigest != "" {
			exception = ", except for its commands, which run in further slots of this process"
		}
		a.console.warnf("another isosweep process is running here; this study shares its slots and device%s", exception)
	})
	runOnSharedServer := func(serverCtx context.Context, temporal client.Client) error {
		warnOfSharedServer()
		if a.settings.LocalCommandsDigest != "" {
			a.settings.RunsOnlyCommands = true
			defer func() { a.settings.RunsOnlyCommands = false }() // This process may own the server next.
			return a.withWorker(c.Store, runStudy)(serverCtx, temporal)
		}
		err := runStudy(serverCtx, temporal)
		a.interruptedOnSharedServer = ctx.Err() != nil
		return err
	}
	err := a.newCoordinator().Run(ctx, a.withWorker(c.Store, runStudy), runOnSharedServer, func() {
		a.console.warnf("waiting for another isosweep process to start or stop the server in %s; "+
			"if it is suspended, resume it or stop it", a.getServerDirectory())
	})
	return status, err
}

// withWorker returns a task that runs a worker for the duration of task.
func (a *app) withWorker(store *artifacts.Store, task temporalserver.Task) temporalserver.Task {
	return func(ctx context.Context, temporal client.Client) error {
		w, err := a.startWorker(temporal, store)
		if err != nil {
			return err
		}
		defer w.Stop()
		return task(ctx, temporal)
	}
}

func (a *app) newCoordinator() temporalserver.Coordinator {
	return temporalserver.Coordinator{
		Directory: a.getServerDirectory(), ServerLog: a.newServerLogger(), ClientLog: a.newSDKLogger(zapcore.FatalLevel),
	}
}

// getServerDirectory returns the directory of the embedded server's lock. Each store has its own server, since a worker
// serves one store.
func (a *app) getServerDirectory() string {
	if s := a.settings; s.StoreEndpoint != nil {
		return filepath.Join(s.Home, "servers", url.PathEscape(s.StoreEndpoint.Host+"/"+s.StoreBucket))
	}
	return a.settings.Home
}
