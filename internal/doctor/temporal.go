package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.uber.org/zap"

	"github.com/isosweep/isosweep/config/settings"
	"github.com/isosweep/isosweep/internal/temporalclient"
	"github.com/isosweep/isosweep/internal/temporalserver"
)

const (
	// probeQueue is a task queue that never has a task.
	probeQueue = "isosweep-doctor"
	// requestTimeout limits each check of a server.
	requestTimeout = 10 * time.Second
	// renewalThreshold is the remaining validity below which a certificate gets a warning.
	renewalThreshold = 14 * 24 * time.Hour
)

// CheckEmbeddedServer starts a server in a temporary directory, calls each of its services, and stops it.
func (f *Findings) CheckEmbeddedServer(ctx context.Context, serverLog *zap.Logger, clientLog log.Logger) {
	if err := probeEmbeddedServer(ctx, serverLog, clientLog); err != nil {
		f.AddError("temporal", err, "let isosweep listen on 127.0.0.1, or set ISOSWEEP_TEMPORAL_ADDRESS to a server")
		return
	}
	f.addOK("temporal", "the embedded server starts, and each run starts its own worker")
}

func probeEmbeddedServer(ctx context.Context, serverLog *zap.Logger, clientLog log.Logger) (err error) {
	directory, err := os.MkdirTemp("", "isosweep-doctor")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	server, err := temporalserver.Start(directory, serverLog)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, server.Stop()) }()
	ctx = context.WithoutCancel(ctx) // A service that is stopped before it has started serving exits the process.
	c, err := server.Dial(ctx, clientLog)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.DescribeWorkflowExecution(ctx, "doctor", "") // This calls the history service.
	if _, notFound := errors.AsType[*serviceerror.NotFound](err); notFound {
		_, err = temporalclient.ListWorkers(ctx, c) // This calls the matching service.
	}
	return err
}

// CheckExternalServer checks the TLS and the clock of the Temporal server to which c is connected.
func (f *Findings) CheckExternalServer(ctx context.Context, s settings.Temporal, c client.Client) {
	f.addOK("temporal", "namespace %q at %s", s.TemporalNamespace, s.TemporalAddress)
	host, _, _ := net.SplitHostPort(s.TemporalAddress)
	if s.TemporalTLS {
		f.checkCertificates(ctx, s)
	} else if !settings.IsLoopback(host) {
		f.addWarning("temporal tls", "TLS is off, so anyone who can reach the server can submit and cancel studies",
			"turn on mutual TLS as in docs/deployment.md, unless the network is trusted")
	}
	skew, err := measureClockSkew(ctx, s.TemporalNamespace, c)
	if err != nil {
		f.addWarning("temporal clock", fmt.Sprintf("unknown, since a poll failed: %v", err),
			"if this machine is to run a worker, let its credentials poll the namespace")
		return
	}
	f.checkClockSkew("temporal clock", skew)
}

func (f *Findings) checkCertificates(ctx context.Context, s settings.Temporal) {
	const check = "temporal tls"
	expiries, err := temporalclient.ReadCertificateExpiries(ctx, s)
	if err != nil {
		f.addWarning(check, fmt.Sprintf("TLS is on, but the certificates could not be read: %v", err),
			"if the connection goes through a proxy, check them from a machine with direct access")
	}
	for _, role := range slices.Sorted(maps.Keys(expiries)) {
		detail := fmt.Sprintf("the %s's certificate lasts until %s", role, expiries[role].Format(time.DateOnly))
		if time.Until(expiries[role]) < renewalThreshold {
			f.addWarning(check, detail, "renew it")
		} else {
			f.addOK(check, "%s", detail)
		}
	}
}

// measureClockSkew returns how far this machine's clock is ahead of Temporal's. No API returns the server's time, so this
// starts a poll and reads the arrival time that the server records for it.
func measureClockSkew(ctx context.Context, namespace string, c client.Client) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	identity := rand.Text()
	pollErrs := make(chan error, 1)
	sendTime := time.Now()
	go func() {
		_, err := c.WorkflowService().PollActivityTaskQueue(ctx, &workflowservice.PollActivityTaskQueueRequest{
			Namespace: namespace, TaskQueue: &taskqueue.TaskQueue{Name: probeQueue}, Identity: identity,
		})
		pollErrs <- cmp.Or(err, context.DeadlineExceeded)
	}()
	for {
		select {
		case err := <-pollErrs:
			return 0, err
		case <-time.After(50 * time.Millisecond):
		}
		description, _ := c.DescribeTaskQueue(ctx, probeQueue, enums.TASK_QUEUE_TYPE_ACTIVITY) // The poll reports any error.
		for _, poller := range description.GetPollers() {
			if poller.GetIdentity() == identity {
				return sendTime.Sub(poller.GetLastAccessTime().AsTime()), nil
			}
		}
	}
}
