package temporalclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc/codes"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/settings"
)

// explainDialError converts an error from connecting to the server into a config.InputError that names the setting to
// change. tlsConfig is nil for a connection without TLS.
func explainDialError(ctx context.Context, s settings.Temporal, tlsConfig *tls.Config, err error) error {
	var cause string
	switch code := serviceerror.ToStatus(err).Code(); {
	case isErrorOfType[*serviceerror.NamespaceNotFound](err):
		cause = fmt.Sprintf("has no namespace %q; create it, or set ISOSWEEP_TEMPORAL_NAMESPACE", s.TemporalNamespace)
	case code == codes.Unauthenticated || code == codes.PermissionDenied:
		cause = explainAuthError(s)
	default:
		cause = diagnoseTLS(ctx, s, tlsConfig)
	}
	if cause == "" {
		return config.BadInput("cannot reach Temporal at %s (%w); check ISOSWEEP_TEMPORAL_ADDRESS, and that the server is running",
			s.TemporalAddress, err)
	}
	return config.BadInput("Temporal at %s %s", s.TemporalAddress, cause)
}

// explainAuthError omits the server's own message, which may contain the API key.
func explainAuthError(s settings.Temporal) string {
	if s.TemporalAPIKey == "" {
		return fmt.Sprintf("denies access to namespace %q; set ISOSWEEP_TEMPORAL_API_KEY, or use an authorized certificate", s.TemporalNamespace)
	}
	return fmt.Sprintf("rejects the API key for namespace %q; "+
		"check ISOSWEEP_TEMPORAL_API_KEY and ISOSWEEP_TEMPORAL_NAMESPACE, and that the key has not expired", s.TemporalNamespace)
}

// diagnoseTLS returns the TLS problem that prevents a connection, or "" if there is none. It performs its own handshake,
// because gRPC reports TLS errors as plain text at best, and often as a broken pipe.
func diagnoseTLS(ctx context.Context, s settings.Temporal, tlsConfig *tls.Config) string {
	if tlsConfig == nil {
		_, err := probeTLS(ctx, s.TemporalAddress, &tls.Config{NextProtos: []string{"h2"}})
		if err == nil || isErrorOfType[*tls.CertificateVerificationError](err) || isTLSAlert(err) {
			return "requires TLS; set ISOSWEEP_TEMPORAL_TLS=on, and ISOSWEEP_TEMPORAL_CA_FILE if its certificate authority is private"
		}
		return ""
	}
	_, err := probeTLS(ctx, s.TemporalAddress, tlsConfig)
	if hostnameErr, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Sprintf("has a certificate for another name (%v); "+
			"connect by one of its names, or set ISOSWEEP_TEMPORAL_SERVER_NAME to one", hostnameErr)
	}
	rejectsClient := isTLSAlert(err) && (strings.Contains(err.Error(), "certificate") || strings.Contains(err.Error(), "handshake failure"))
	switch {
	case isErrorOfType[tls.RecordHeaderError](err):
		return "does not use TLS; enable it on the server, or set ISOSWEEP_TEMPORAL_TLS=off and unset the certificate settings"
	case isErrorOfType[x509.UnknownAuthorityError](err):
		return "has a certificate from an authority that is not trusted here; set ISOSWEEP_TEMPORAL_CA_FILE to that authority's certificate"
	case isErrorOfType[*tls.CertificateVerificationError](err):
		return fmt.Sprintf("has a certificate that is not valid (%v); renew it, or set this machine's clock", errors.Unwrap(err))
	case rejectsClient && s.TemporalCertFile == "":
		return "requires a client certificate; set ISOSWEEP_TEMPORAL_CERT_FILE and ISOSWEEP_TEMPORAL_KEY_FILE"
	case rejectsClient:
		return fmt.Sprintf("rejects the client certificate in %s (%v); use one from an authority that it trusts", s.TemporalCertFile, err)
	}
	return ""
}

// isTLSAlert reports whether the server aborted a handshake with a TLS alert.
func isTLSAlert(err error) bool {
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && opErr.Op == "remote error"
}

func isErrorOfType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
