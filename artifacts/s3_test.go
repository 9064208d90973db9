package artifacts

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minio/minio-go/v7/pkg/signer"

	. "github.com/isosweep/isosweep/internal/testutil"
)

func newS3Options(endpoint, bucket string) S3Options {
	return S3Options{Endpoint: Must(url.Parse(endpoint)), Bucket: bucket, AccessKey: AccessKey, SecretKey: SecretKey}
}

// openMockS3 returns a backend whose requests go to handler, except for the check of OpenS3 that the bucket exists.
func openMockS3(t *testing.T, handler http.HandlerFunc) *S3 {
	var isOpen atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isOpen.Load() {
			handler(w, r)
		}
	}))
	t.Cleanup(server.Close)
	options := newS3Options(server.URL, "bucket")
	options.Region = "us-east-1" // Otherwise the client asks the server for the region.
	backend := Must(OpenS3(t.Context(), options))
	isOpen.Store(true)
	return backend
}

// These are the values of runS3ConformanceSuite's parameter expectedConditional.
const withConditionalWrites, withoutConditionalWrites = true, false

// runS3ConformanceSuite gives each test its own bucket, whose name starts with prefix.
func runS3ConformanceSuite(t *testing.T, endpoint, prefix string, expectedConditional bool) {
	var bucketCount atomic.Int32
	runConformanceSuite(t, func(t *testing.T) Backend {
		bucket := fmt.Sprint(prefix, bucketCount.Add(1))
		backend := Must(OpenS3(t.Context(), newS3Options(endpoint, bucket)))
		assert.Equal(t, expectedConditional, Must(backend.hasConditionalWrites(t.Context())))
		return backend
	})
}

// newReverseProxy returns an unstarted proxy for server. It passes each request to onRequest, which may modify it.
func newReverseProxy(t *testing.T, server *Server, onRequest func(*http.Request)) *httptest.Server {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		onRequest(r)
		proxy.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func TestSeaweedFS_PassesConformanceSuite(t *testing.T) {
	endpoint := "http://" + StartSeaweedFS(t).Address
	t.Parallel() // The server finishes starting while the sequential tests run.
	runS3ConformanceSuite(t, endpoint, "bucket-", withConditionalWrites)
	options := newS3Options(endpoint, "claims")
	options.Unconditional = true
	backend := Must(OpenS3(t.Context(), options))
	testExclusiveCreate(t, backend)
	assert.False(t, Must(backend.hasConditionalWrites(t.Context())))
}

func TestMinIO_PassesConformanceSuite(t *testing.T) {
	server := StartMinIO(t)
	endpoint := "http://" + server.Address
	runS3ConformanceSuite(t, endpoint, "bucket-", withConditionalWrites)
	t.Run("ignoring conditions", func(t *testing.T) {
		unconditional := newReverseProxy(t, server, removeConditionHeader)
		unconditional.Start()
		runS3ConformanceSuite(t, unconditional.URL, "unconditional-", withoutConditionalWrites)
	})
	t.Run("TLS and credentials", func(t *testing.T) { testTLSAndCredentials(t, server) })
	t.Run("outage", func(t *testing.T) { testOutage(t, server) })
}

// testOutage kills server. An outage must not look like a missing result, which would be recomputed, or like an empty listing.
func testOutage(t *testing.T, server *Server) {
	backend := Must(OpenS3(t.Context(), newS3Options("http://"+server.Address, "bucket-1")))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := backend.List(cancelled, "a")
	assert.Error(t, err)
	server.Kill()
	_, getErr := backend.Get(t.Context(), "a")
	_, walkErr := backend.Walk(t.Context(), "a")
	for _, err := range []error{getErr, walkErr} {
		assert.Error(t, err)
		assert.False(t, IsMissingOrCorrupt(err), err)
	}
}

func testTLSAndCredentials(t *testing.T, server *Server) {
	var signature atomic.Value
	tlsProxy := newReverseProxy(t, server, func(r *http.Request) {
		signature.Store(r.Header.Get("Authorization") + r.Header.Get("X-Amz-Security-Token"))
	})
	tlsProxy.StartTLS()
	writeFile := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	caPath := writeFile(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsProxy.Certificate().Raw})))
	profilesPath := writeFile(formatProfile("team", AccessKey, SecretKey) + formatProfile("stale", AccessKey, "wrong"))
	defaultProfilePath := writeFile(formatProfile("default", AccessKey, SecretKey))
	// Each case's env holds NAME=VALUE entries, separated by spaces, that override baseEnv. A secret key follows keysEnv.
	const keysEnv = "AWS_ACCESS_KEY_ID=" + AccessKey + " AWS_SECRET_ACCESS_KEY="
	baseEnv := "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= AWS_SESSION_TOKEN= AWS_PROFILE= AWS_REGION= AWS_DEFAULT_REGION= " +
		"AWS_CONFIG_FILE=" + writeFile("") + " AWS_SHARED_CREDENTIALS_FILE=" + profilesPath + " AWS_CA_BUNDLE=" + caPath
	for _, c := range []struct {
		name                                  string
		options                               S3Options
		env, expectedErr, expectedInSignature string
	}{
		{name: "keys before variables", options: S3Options{AccessKey: AccessKey, SecretKey: SecretKey}, env: keysEnv + "wrong"},
		{name: "a wrong secret", options: S3Options{AccessKey: AccessKey, SecretKey: "wrong"}, expectedErr: "the given keys"},
		{name: "variables before a profile", env: keysEnv + SecretKey + " AWS_PROFILE=stale"},
		{
			name: "a session token", env: keysEnv + SecretKey + " AWS_SESSION_TOKEN=expired",
			expectedErr: "AWS_ACCESS_KEY_ID", expectedInSignature: "expired",
		},
		{name: "a profile in a variable", env: "AWS_PROFILE=team AWS_REGION=eu-north-1", expectedInSignature: "/eu-north-1/"},
		{
			name: "a profile in the options", options: S3Options{Profile: "team", Region: "eu-west-3"},
			env: keysEnv + "wrong AWS_REGION=x", expectedInSignature: "/eu-west-3/",
		},
		{name: "the default profile", env: "AWS_SHARED_CREDENTIALS_FILE=" + defaultProfilePath},
		{name: "an unknown profile", options: S3Options{Profile: "nobody"}, env: keysEnv + SecretKey, expectedErr: `profile "nobody"`},
		{name: "no credentials", expectedErr: "with no credentials"},
		{name: "a CA in the options", options: S3Options{Profile: "team", CAFile: caPath}, env: "AWS_CA_BUNDLE=" + profilesPath},
		{name: "an unknown authority", options: S3Options{Profile: "team"}, env: "AWS_CA_BUNDLE=", expectedErr: "unknown authority"},
		{
			name: "a CA file without a certificate", options: S3Options{Profile: "team", CAFile: profilesPath},
			expectedErr: "no PEM certificate",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			for entry := range strings.FieldsSeq(baseEnv + " " + c.env) {
				variable, value, _ := strings.Cut(entry, "=")
				t.Setenv(variable, value)
			}
			c.options.Endpoint = Must(url.Parse(tlsProxy.URL))
			c.options.Bucket = "bucket-1"
			signature.Store("")
			backend, err := OpenS3(t.Context(), c.options)
			if err == nil {
				err = backend.Put(t.Context(), "x", []byte("x"))
			}
			if c.expectedErr == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.expectedErr)
			}
			assert.NotContains(t, fmt.Sprint(err), SecretKey)
			assert.Contains(t, signature.Load(), c.expectedInSignature)
		})
	}
}

// removeConditionHeader simulates a server that ignores If-None-Match. It signs the request again without that header.
func removeConditionHeader(r *http.Request) {
	if r.Header.Get("If-None-Match") == "" {
		return
	}
	body := Must(io.ReadAll(httputil.NewChunkedReader(r.Body)))
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	r.URL.Host = r.Host
	r.Header = http.Header{"X-Amz-Content-Sha256": {Digest(body)}}
	*r = *signer.SignV4(*r, AccessKey, SecretKey, "", "us-east-1")
}
