// Package temporalserver embeds a Temporal server in the process. One process at a time, the owner, runs the server for a
// directory: it holds a file lock there and publishes an Endpoint. Other processes connect to that endpoint, and compete
// for the lock when the owner exits; Coordinator implements this. It is the only package that imports go.temporal.io/server.
package temporalserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/temporal"
	"go.uber.org/zap"
)

// Server is a running embedded server.
type Server struct {
	Endpoint
	services temporal.Server
	lock     *flock.Flock
}

// Start starts the server for directory and publishes its endpoint there. It fails if another process owns that server.
func Start(directory string, logger *zap.Logger) (*Server, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, err
	}
	s := &Server{directory: directory, lock: flock.New(filepath.Join(directory, serverLockFile))}
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errLocked
	}
	if err := s.startAndPublish(logger); err != nil {
		return nil, errors.Join(fmt.Errorf("start the embedded Temporal server: %w", err), s.Stop())
	}
	return s, nil
}

func (s *Server) startAndPublish(logger *zap.Logger) error {
	if err := unpublish(s.directory); err != nil { // An owner that was killed leaves its files behind.
		return err
	}
	credentials, err := generateCredentials()
	if err != nil {
		return err
	}
	s.credentials = string(credentials)
	tlsConfig, err := newTLSConfig(credentials)
	if err != nil {
		return err
	}
	s.services, s.Address, err = startServices(logger, tlsConfig)
	if err != nil {
		return err
	}
	return s.publish()
}

// Stop shuts the server down and releases its lock. It removes the endpoint first, so that clients can distinguish the
// errors that the shutdown causes from the errors of a running server.
func (s *Server) Stop() error {
	err := unpublish(s.directory)
	if s.services != nil {
		err = errors.Join(err, s.services.Stop())
	}
	return errors.Join(err, s.lock.Unlock())
}

// NewSDKLogger adapts logger to Temporal's SDK, with the adapter from the server's module.
func NewSDKLogger(logger *zap.Logger) sdklog.Logger {
	return log.NewSdkLogger(log.NewZapLogger(logger))
}
