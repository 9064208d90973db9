package temporalserver

import (
	"context"
	"errors"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/internal/wait"
)

// Coordinator gives this process access to the embedded server for Directory, as its owner or as a client of another process.
type Coordinator struct {
	// Directory holds the server's lock files and endpoint files.
	Directory string
	ServerLog *zap.Logger
	ClientLog log.Logger
}

// Task is work that needs the server. The Coordinator closes c when the task returns.
type Task func(ctx context.Context, c client.Client) error

// Connect returns a client of the running server, or nil if no server is running.
func (c Coordinator) Connect(ctx context.Context) (client.Client, error) {
	return c.connectTo(ctx, FindEndpoint(c.Directory))
}

func (c Coordinator) connectTo(ctx context.Context, endpoint Endpoint) (client.Client, error) {
	if endpoint.Address == "" {
		return nil, nil
	}
	connection, err := endpoint.Dial(ctx, c.ClientLog, grpc.WithChainUnaryInterceptor(endpoint.InterceptAfterExit))
	if err == nil {
		return connection, nil
	}
	if !endpoint.IsRunning() {
		return nil, nil
	}
	return nil, config.BadInput("another isosweep process owns the server in %s and does not respond (%w); "+
		"if it is suspended, resume it, and if it is of an earlier release, stop it", c.Directory, err)
}

// Run calls ownerTask on a new server, or clientTask on the server of the process that holds the lock. If the other
// server exits before clientTask has succeeded, Run cancels the task's context and starts over, so the tasks must be
// repeatable. It calls onBlocked when another process has held the lock for dialTimeout without publishing an endpoint.
func (c Coordinator) Run(ctx context.Context, ownerTask, clientTask Task, onBlocked func()) error {
	blockedPollCount := 0
	for ctx.Err() == nil {
		if err := c.runAsOwner(ctx, ownerTask); !errors.Is(err, errLocked) {
			return err
		}
		endpoint := FindEndpoint(c.Directory)
		connection, err := c.connectTo(ctx, endpoint)
		if err != nil {
			return err
		}
		if connection == nil { // The owner is starting or stopping its server.
			blockedPollCount++
			if blockedPollCount == int(dialTimeout/PollInterval) {
				onBlocked()
			}
			_ = wait.For(ctx, PollInterval)
			continue
		}
		blockedPollCount = 0
		serverCtx, cancel := endpoint.Watch(ctx)
		err = clientTask(serverCtx, connection)
		cancel()
		connection.Close()
		if err == nil || endpoint.IsRunning() {
			return err
		}
	}
	return ctx.Err()
}

// RunDaemon waits until this process can own the server, and then calls task. It returns nil if ctx ends first. It calls
// onWait each time that it finds another process's server running. IsDaemonRunning is true until ctx ends.
func (c Coordinator) RunDaemon(ctx context.Context, task Task, onWait func()) error {
	go holdDaemonLock(ctx, c.Directory)
	for range wait.Backoff(ctx, PollInterval, PollInterval) {
		if err := c.runAsOwner(ctx, task); !errors.Is(err, errLocked) {
			return err
		}
		if FindEndpoint(c.Directory).Address != "" {
			onWait()
		}
	}
	return nil
}

// runAsOwner starts the server, calls task and stops the server. It returns errLocked if another process owns the server.
func (c Coordinator) runAsOwner(ctx context.Context, task Task) error {
	server, err := Start(c.Directory, c.ServerLog)
	if err != nil {
		return err
	}
	defer func() {
		if err := server.Stop(); err != nil { // The results are in the store, so this does not fail the task.
			c.ServerLog.Info("stop the embedded server", zap.Error(err))
		}
	}()
	connection, err := server.Dial(ctx, c.ClientLog)
	if err != nil {
		return err
	}
	defer connection.Close()
	pruneCtx, stopPruning := context.WithCancel(ctx)
	defer stopPruning()
	go pruneHistories(pruneCtx, connection)
	return task(ctx, connection)
}
