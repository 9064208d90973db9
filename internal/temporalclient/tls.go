package temporalclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/settings"
)

// newTLSConfig returns the client's TLS configuration. Every error is a config.InputError.
func newTLSConfig(s settings.Temporal) (*tls.Config, error) {
	tlsConfig := &tls.Config{ServerName: s.TemporalServerName, NextProtos: []string{"h2"}}
	if s.TemporalCAFile != "" {
		caPEM, err := os.ReadFile(s.TemporalCAFile)
		if err != nil {
			return nil, config.BadInput("cannot read ISOSWEEP_TEMPORAL_CA_FILE: %w", err)
		}
		tlsConfig.RootCAs = x509.NewCertPool()
		if !tlsConfig.RootCAs.AppendCertsFromPEM(caPEM) {
			return nil, config.BadInput("ISOSWEEP_TEMPORAL_CA_FILE is %s, which holds no certificate in PEM form", s.TemporalCAFile)
		}
	}
	if s.TemporalCertFile == "" {
		return tlsConfig, nil
	}
	certificate, err := loadClientCertificate(s)
	if err != nil {
		return nil, err
	}
	// A worker can outlive its certificate, so each handshake reloads the files. If only one of the two files has been
	// replaced, loading fails and the last valid pair is used.
	var lastValid atomic.Pointer[tls.Certificate]
	lastValid.Store(certificate)
	tlsConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if renewed, err := loadClientCertificate(s); err == nil {
			lastValid.Store(renewed)
		}
		return lastValid.Load(), nil
	}
	return tlsConfig, nil
}

func loadClientCertificate(s settings.Temporal) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(s.TemporalCertFile, s.TemporalKeyFile)
	if err != nil {
		return nil, config.BadInput("ISOSWEEP_TEMPORAL_CERT_FILE and _KEY_FILE must be a certificate and its unencrypted key, "+
			"in PEM form; %s and %s are not (%w)", s.TemporalCertFile, s.TemporalKeyFile, err)
	}
	if pair.Leaf != nil && time.Now().After(pair.Leaf.NotAfter) {
		return nil, config.BadInput("ISOSWEEP_TEMPORAL_CERT_FILE is %s, which expired on %s; renew it",
			s.TemporalCertFile, pair.Leaf.NotAfter.Format(time.DateOnly))
	}
	return &pair, nil
}

const tlsProbeTimeout = 2 * time.Second

// probeTLS performs a handshake with the server at address, and returns its certificate. It sends no application data.
func probeTLS(ctx context.Context, address string, tlsConfig *tls.Config) (*x509.Certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, tlsProbeTimeout)
	defer cancel()
	connection, err := (&tls.Dialer{Config: tlsConfig}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	// In TLS 1.3, a client learns only on its first read that its certificate was rejected. A gRPC server sends its
	// HTTP/2 settings unprompted, so that read returns at once.
	deadline, _ := ctx.Deadline()
	_ = connection.SetReadDeadline(deadline) // It fails only on a closed connection, which Read also reports.
	if _, err := connection.Read(make([]byte, 1)); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, err
	}
	return connection.(*tls.Conn).ConnectionState().PeerCertificates[0], nil
}

// ReadCertificateExpiries returns the expiry time of the server's certificate under the key "server", and the expiry
// time of the client's certificate, if s has one, under "client".
func ReadCertificateExpiries(ctx context.Context, s settings.Temporal) (map[string]time.Time, error) {
	tlsConfig, err := newTLSConfig(s)
	if err != nil {
		return nil, err
	}
	serverCertificate, err := probeTLS(ctx, s.TemporalAddress, tlsConfig)
	if err != nil {
		return nil, err
	}
	expiries := map[string]time.Time{"server": serverCertificate.NotAfter}
	if pair, err := loadClientCertificate(s); err == nil && pair.Leaf != nil {
		expiries["client"] = pair.Leaf.NotAfter
	}
	return expiries, nil
}
