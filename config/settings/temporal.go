package settings

import (
	"net"
	"net/url"
	"strings"
)

const pemPrefix = "-----BEGIN"

// Temporal configures the connection to a Temporal server.
type Temporal struct {
	// TemporalAddress is "" for the embedded server.
	TemporalAddress, TemporalNamespace string
	// TemporalUI is the web UI of an external server, or nil for the one that the dashboard serves.
	TemporalUI *url.URL
	// TemporalTLS is always true if a certificate file or a server name is set, or if an API key goes to another host.
	TemporalTLS bool
	// TemporalCAFile replaces the system's root certificates, and TemporalServerName the address's host, when
	// verifying the server's certificate.
	TemporalCAFile, TemporalServerName string
	// TemporalCertFile and TemporalKeyFile hold this client's certificate and key, for mutual TLS. Both are set, or neither.
	TemporalCertFile, TemporalKeyFile string
	TemporalAPIKey                    Secret
}

func (d *decoder) readTemporal() Temporal {
	s := Temporal{
		TemporalAddress: d.readString("temporal.address"), TemporalNamespace: d.readString("temporal.namespace"),
		TemporalCAFile: d.readPEMPath("temporal.ca_file"), TemporalServerName: d.readString("temporal.server_name"),
		TemporalCertFile: d.readPEMPath("temporal.cert_file"), TemporalKeyFile: d.readPEMPath("temporal.key_file"),
		TemporalAPIKey: Secret(d.readString("temporal.api_key")),
	}
	host, port, err := net.SplitHostPort(s.TemporalAddress)
	d.checkSetting("temporal.address", s.TemporalAddress == "" || err == nil && !strings.ContainsAny(s.TemporalAddress, "/@") && port != "",
		"a host and a port, such as localhost:7233")
	if ui := d.readString("temporal.ui"); ui != "" {
		s.TemporalUI = parseHTTPURL(ui)
		d.checkSetting("temporal.ui", s.TemporalUI != nil && s.TemporalUI.User == nil, "a URL with no credentials, such as http://localhost:8233")
	}
	d.checkSetting("temporal.key_file", s.TemporalKeyFile != "" || s.TemporalCertFile == "",
		"the file with the key of the client's certificate")
	d.checkSetting("temporal.cert_file", s.TemporalCertFile != "" || s.TemporalKeyFile == "",
		"the file with the certificate of the client's key")
	hasInvalidCharacter := strings.ContainsFunc(string(s.TemporalAPIKey), func(r rune) bool { return r <= ' ' || r > '~' })
	d.checkSetting("temporal.api_key", !hasInvalidCharacter, "the key alone, in ASCII with no spaces")

	hasTLSSettings := s.TemporalCAFile+s.TemporalServerName+s.TemporalCertFile != ""
	switch strings.ToLower(d.readString("temporal.tls")) {
	case "auto":
		s.TemporalTLS = hasTLSSettings || s.TemporalAPIKey != ""
	case "on", "true":
		s.TemporalTLS = true
	case "off", "false":
		d.checkSetting("temporal.tls", !hasTLSSettings, "auto or on while a certificate, an authority or a server's name is set")
		d.checkSetting("temporal.tls", s.TemporalAPIKey == "" || s.TemporalAddress == "" || IsLoopback(host),
			"auto or on, since an API key goes without TLS only to this machine")
	default:
		d.checkSetting("temporal.tls", false, "auto, on or off")
	}
	return s
}

// readPEMPath rejects PEM contents instead of a path, because a later error would print them.
func (d *decoder) readPEMPath(key string) string {
	d.checkSetting(key, !strings.Contains(d.readString(key), pemPrefix), "the path of a PEM file, not its contents")
	return d.readString(key)
}
