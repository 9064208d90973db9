package temporalclient

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"os"
	"testing"
	"time"

	"go.temporal.io/sdk/log"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/isosweep/isosweep/config"
	"github.com/isosweep/isosweep/config/settings"
	. "github.com/isosweep/isosweep/internal/testutil"
	"github.com/isosweep/isosweep/internal/testutil/gateway"
)

func TestDial_ConnectsOrNamesSettingToChange(t *testing.T) {
	const key = "hunter2"
	temporal := StartTemporal(t)
	ca, otherCA := NewCertificateAuthority(t), NewCertificateAuthority(t)
	newServerConfig := func(c *Certificate) *tls.Config { return &tls.Config{Certificates: []tls.Certificate{c.Certificate}} }
	// Issue takes the remaining validity and the server's names.
	valid := ca.Issue(time.Hour, "127.0.0.1")
	expired := ca.Issue(-time.Hour, "127.0.0.1")
	clientCert := ca.Issue(time.Hour)
	untrusted := otherCA.Issue(time.Hour)
	mutual := newServerConfig(valid)
	mutual.ClientAuth, mutual.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool()
	mutualTLS12 := mutual.Clone()
	mutualTLS12.MaxVersion = tls.VersionTLS12
	withCA := settings.Temporal{TemporalTLS: true, TemporalCAFile: ca.File}
	withClientCert := func(file, keyFile string) settings.Temporal {
		return settings.Temporal{TemporalTLS: true, TemporalCAFile: ca.File, TemporalCertFile: file, TemporalKeyFile: keyFile}
	}
	for _, c := range []struct {
		name          string
		serverTLS     *tls.Config
		serverAPIKey  string
		client        settings.Temporal
		expectedError string
	}{
		{name: "plain"},
		{name: "TLS", serverTLS: newServerConfig(valid), client: withCA},
		{name: "mutual TLS", serverTLS: mutual, client: withClientCert(clientCert.File, clientCert.KeyFile)},
		{name: "a name for the server", serverTLS: newServerConfig(ca.Issue(time.Hour, "temporal.test")),
			client: settings.Temporal{TemporalTLS: true, TemporalCAFile: ca.File, TemporalServerName: "temporal.test"}},
		{name: "a key", serverTLS: newServerConfig(valid), serverAPIKey: key,
			client: settings.Temporal{TemporalTLS: true, TemporalCAFile: ca.File, TemporalAPIKey: key}},
		{name: "a key on loopback without TLS", serverAPIKey: key, client: settings.Temporal{TemporalAPIKey: key}},

		{name: "no such namespace", client: settings.Temporal{TemporalNamespace: "other"},
			expectedError: `has no namespace "other"`},
		{name: "no server", client: settings.Temporal{TemporalAddress: FindFreeAddress()},
			expectedError: "cannot reach Temporal"},
		{name: "no server for TLS", client: settings.Temporal{TemporalAddress: FindFreeAddress(), TemporalTLS: true},
			expectedError: "cannot reach Temporal"},
		{name: "client without TLS", serverTLS: newServerConfig(valid),
			expectedError: "set ISOSWEEP_TEMPORAL_TLS=on"},
		{name: "server without TLS", serverAPIKey: key, client: settings.Temporal{TemporalTLS: true, TemporalAPIKey: key},
			expectedError: "does not use TLS"},
		{name: "the system's authorities", serverTLS: newServerConfig(valid), client: settings.Temporal{TemporalTLS: true},
			expectedError: "set ISOSWEEP_TEMPORAL_CA_FILE"},
		{name: "another authority", serverTLS: newServerConfig(otherCA.Issue(time.Hour, "127.0.0.1")), client: withCA,
			expectedError: "not trusted here"},
		{name: "another name", serverTLS: newServerConfig(ca.Issue(time.Hour, "temporal.test")), client: withCA,
			expectedError: "set ISOSWEEP_TEMPORAL_SERVER_NAME"},
		{name: "an expired server", serverTLS: newServerConfig(expired), client: withCA,
			expectedError: "has expired"},
		{name: "no client certificate", serverTLS: mutual, client: withCA,
			expectedError: "requires a client certificate"},
		{name: "no client certificate in TLS 1.2", serverTLS: mutualTLS12, client: withCA,
			expectedError: "requires a client certificate"},
		{name: "an untrusted client", serverTLS: mutual, client: withClientCert(untrusted.File, untrusted.KeyFile),
			expectedError: "rejects the client certificate"},
		{name: "an expired client", serverTLS: mutual, client: withClientCert(expired.File, expired.KeyFile),
			expectedError: "which expired on"},
		{name: "another certificate's key", serverTLS: mutual, client: withClientCert(clientCert.File, untrusted.KeyFile),
			expectedError: "does not match"},
		{name: "a key as the authority", client: settings.Temporal{TemporalTLS: true, TemporalCAFile: ca.KeyFile},
			expectedError: "holds no certificate"},
		{name: "a missing file", client: settings.Temporal{TemporalTLS: true, TemporalCAFile: ca.File + "x"},
			expectedError: "cannot read ISOSWEEP_TEMPORAL_CA_FILE"},
		{name: "no key", serverAPIKey: key,
			expectedError: "set ISOSWEEP_TEMPORAL_API_KEY"},
		{name: "a wrong key", serverAPIKey: "other", client: settings.Temporal{TemporalAPIKey: key},
			expectedError: "rejects the API key"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := c.client
			s.TemporalAddress = cmp.Or(s.TemporalAddress, gateway.Start(t, temporal, c.serverTLS, c.serverAPIKey))
			s.TemporalNamespace = cmp.Or(s.TemporalNamespace, "default")
			connection, err := Dial(t.Context(), s, log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
			if c.expectedError == "" {
				require.NoError(t, err)
				connection.Close()
				return
			}
			require.ErrorAs(t, err, new(config.InputError))
			assert.ErrorContains(t, err, c.expectedError)
			assert.NotContains(t, err.Error(), key)
		})
	}

	t.Run("a renewed certificate is used without a restart", func(t *testing.T) {
		address := gateway.Start(t, temporal, mutual, "" /* apiKey */)
		inUse := otherCA.Issue(time.Hour) // The server does not trust it.
		clientConfig := Must(newTLSConfig(withClientCert(inUse.File, inUse.KeyFile)))
		replaceAndProbe := func(path, sourcePath string) error {
			require.NoError(t, os.WriteFile(path, Must(os.ReadFile(sourcePath)), 0o600))
			_, err := probeTLS(t.Context(), address, clientConfig)
			return err
		}
		assert.Error(t, replaceAndProbe(inUse.File, clientCert.File), "without its key, the new certificate is not used yet")
		assert.NoError(t, replaceAndProbe(inUse.KeyFile, clientCert.KeyFile), "both files are renewed")
		assert.NoError(t, replaceAndProbe(inUse.File, untrusted.File), "the files do not match, so the last valid pair is used")
	})
}
