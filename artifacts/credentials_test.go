package artifacts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/isosweep/isosweep/internal/testutil"
)

// awsFixture points every AWS file and endpoint of the process at a temporary directory or a loopback mock.
type awsFixture struct {
	t         *testing.T
	directory string
	// store is a mock S3 server that records the Authorization header of its last request.
	store         *httptest.Server
	authorization atomic.Value
	// otherRequestCount counts the requests to the mock that replaces the metadata services, STS and AWS_ENDPOINT_URL.
	otherRequestCount atomic.Int32
}

func newAWSFixture(t *testing.T) *awsFixture {
	f := &awsFixture{t: t, directory: t.TempDir()}
	f.store = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		f.authorization.Store(r.Header.Get("Authorization"))
	}))
	t.Cleanup(f.store.Close)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		f.otherRequestCount.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(other.Close)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_CONTAINER_CREDENTIALS_FULL_URI"} {
		t.Setenv(name, other.URL)
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(f.directory, "credentials"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(f.directory, "config"))
	return f
}

func (f *awsFixture) writeFile(name, text string) string {
	path := filepath.Join(f.directory, name)
	require.NoError(f.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// noProfile makes OpenS3 use the default profile, or no credentials if that profile has none.
const noProfile = ""

func (f *awsFixture) openStore(profile string) (*S3, error) {
	return OpenS3(f.t.Context(), S3Options{Endpoint: Must(url.Parse(f.store.URL)), Bucket: "bucket", Region: "us-east-1", Profile: profile})
}

func (f *awsFixture) assertSignsWith(backend *S3, accessKey string) {
	f.t.Helper()
	require.NoError(f.t, backend.Put(f.t.Context(), "object", nil))
	assert.Contains(f.t, f.authorization.Load(), "Credential="+accessKey+"/")
}

func formatProfile(name, accessKey, secretKey string) string {
	return fmt.Sprintf("[%s]\naws_access_key_id = %s\naws_secret_access_key = %s\n", name, accessKey, secretKey)
}

func TestOpenS3_ReloadsRewrittenCredentialsFile(t *testing.T) {
	f := newAWSFixture(t)
	f.writeFile("credentials", formatProfile("default", "FIRST", "secret"))
	backend := Must(f.openStore(noProfile))
	f.assertSignsWith(backend, "FIRST")
	f.writeFile("credentials", "[default]\naws_access_key_id = SEC") // The file is half written.
	f.assertSignsWith(backend, "FIRST")
	f.writeFile("credentials", formatProfile("default", "SECOND", "secret"))
	f.assertSignsWith(backend, "SECOND")
	assert.Zero(t, f.otherRequestCount.Load(), "requests to AWS_ENDPOINT_URL or a metadata service")
}

func TestOpenS3_RenewsExpiringProcessCredentials(t *testing.T) {
	f := newAWSFixture(t)
	writeOutput := func(accessKey string, lifetime time.Duration) string {
		return f.writeFile("process output", fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": "secret", "Expiration": %q}`,
			accessKey, time.Now().Add(lifetime).Format(time.RFC3339)))
	}
	outputPath := writeOutput("EXPIRED", -time.Minute)
	f.writeFile("config", fmt.Sprintf("[profile team]\ncredential_process = cat %q\n", outputPath))
	backend := Must(f.openStore("team"))
	writeOutput("RENEWED", time.Hour)
	f.assertSignsWith(backend, "RENEWED")
	writeOutput("UNNEEDED", time.Hour)
	f.assertSignsWith(backend, "RENEWED")
}

func TestOpenS3_KeepsMalformedProcessOutputOutOfErrors(t *testing.T) {
	f := newAWSFixture(t)
	outputPath := f.writeFile("output", `{"SecretAccessKey": "`+SecretKey+`"`) // The closing brace is missing.
	f.writeFile("config", "[default]\ncredential_process = cat "+outputPath)
	_, err := f.openStore(noProfile)
	require.Equal(t, "permanent", classifyError(err))
	assert.NotContains(t, err.Error(), SecretKey)
}

func TestOpenS3_NeverUsesMetadataServices(t *testing.T) {
	const role = "role_arn = arn:aws:iam::123456789012:role/trainer\n"
	for _, profile := range []string{
		"region = eu-west-1\ndefaults_mode = auto\n", role,
		role + "credential_source = Ec2InstanceMetadata\n", role + "credential_source = EcsContainer\n",
	} {
		f := newAWSFixture(t)
		f.writeFile("config", "[default]\n"+profile+"[profile team]\n"+profile)
		_, err := f.openStore("team")
		assert.ErrorContains(t, err, "metadata service is never used", profile)
		Must(f.openStore(noProfile))
		assert.Zero(t, f.otherRequestCount.Load(), profile)
		assert.Empty(t, f.authorization.Load(), profile)
	}
}

func TestOpenS3_AssumesRoleThroughSTS(t *testing.T) {
	server := StartMinIO(t)
	f := newAWSFixture(t)
	var token atomic.Value
	proxy := newReverseProxy(t, server, func(r *http.Request) { token.Store(r.Header.Get("X-Amz-Security-Token")) })
	proxy.Start()
	f.writeFile("config", "[profile team]\nrole_arn = arn:minio:iam:::role/trainer\nsource_profile = user\n")
	openStore := func(stsEndpoint, secretKey string) (*S3, error) {
		t.Setenv("AWS_ENDPOINT_URL_STS", stsEndpoint)
		t.Setenv("AWS_MAX_ATTEMPTS", "1")
		f.writeFile("credentials", formatProfile("user", AccessKey, secretKey))
		return OpenS3(t.Context(), S3Options{Endpoint: Must(url.Parse(proxy.URL)), Bucket: "bucket", Profile: "team"})
	}
	backend := Must(openStore("http://"+server.Address, SecretKey))
	require.NoError(t, backend.Put(t.Context(), "object", []byte("data")))
	assert.NotEmpty(t, token.Load(), "the session token of the write")
	_, err := openStore("http://"+server.Address, "wrong")
	assert.Equal(t, "permanent", classifyError(err))
	assert.ErrorContains(t, err, `"team"`)
	_, err = openStore("http://"+FindFreeAddress(), SecretKey)
	assert.Equal(t, "transient", classifyError(err), "with STS down")
}
