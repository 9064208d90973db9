package testutil

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Certificate is a TLS certificate with its private key. File and KeyFile are the paths of their PEM files.
type Certificate struct {
	tls.Certificate
	File, KeyFile string
	t             testing.TB
}

// NewCertificateAuthority returns a self-signed CA certificate.
func NewCertificateAuthority(t testing.TB) *Certificate {
	return createCertificate(t, &x509.Certificate{
		NotAfter: time.Now().AddDate(2, 0, 0), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
}

// Issue returns a server and client certificate signed by c for hosts, which are DNS names or IP addresses. A negative
// lifetime gives an expired certificate.
func (c *Certificate) Issue(lifetime time.Duration, hosts ...string) *Certificate {
	template := &x509.Certificate{NotAfter: time.Now().Add(lifetime),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return createCertificate(c.t, template, c)
}

// Pool returns a certificate pool that contains only c.
func (c *Certificate) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(c.Leaf)
	return pool
}

// createCertificate signs template with issuer, or with its own key if issuer is nil.
func createCertificate(t testing.TB, template *x509.Certificate, issuer *Certificate) *Certificate {
	template.Subject = pkix.Name{CommonName: rand.Text()}
	template.NotBefore = time.Now().AddDate(-1, 0, 0)
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	parent, signer := template, any(key)
	if issuer != nil {
		parent, signer = issuer.Leaf, issuer.PrivateKey
	}
	directory := t.TempDir()
	writePEM := func(name, blockType string, der []byte) string {
		path := filepath.Join(directory, name)
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}), 0o600))
		return path
	}
	c := &Certificate{
		t:       t,
		File:    writePEM("public.crt", "CERTIFICATE", Must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer))),
		KeyFile: writePEM("private.key", "PRIVATE KEY", Must(x509.MarshalPKCS8PrivateKey(key))),
	}
	c.Certificate = Must(tls.LoadX509KeyPair(c.File, c.KeyFile))
	return c
}
