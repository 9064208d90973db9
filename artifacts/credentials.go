package artifacts

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// maxRenewalMargin is the time before expiry at which credentials are renewed. Short-lived ones are renewed halfway.
	maxRenewalMargin = 5 * time.Minute
	// renewalRetryInterval is how long valid credentials stay in use after their renewal has failed.
	renewalRetryInterval = 5 * time.Second
)

var errNoCredentials = errors.New("it has no keys, credential_process, SSO session or web identity, and the metadata service is never used")

// selectCredentials picks one source and describes it. A named profile never falls back to another identity.
func (o S3Options) selectCredentials(ctx context.Context) (_ *credentials.Credentials, description string, _ error) {
	if o.AccessKey != "" || o.SecretKey != "" {
		return credentials.NewStaticV4(o.AccessKey, o.SecretKey, ""), "the given keys", nil
	}
	if o.Profile == "" && os.Getenv("AWS_ACCESS_KEY_ID") != "" {
		return credentials.NewEnvAWS(), "the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", nil
	}
	requestedProfile := cmp.Or(o.Profile, os.Getenv("AWS_PROFILE"))
	provider := &profileProvider{profile: cmp.Or(requestedProfile, "default"), region: o.Region, caFile: o.CAFile}
	profileCredentials := credentials.New(provider)
	_, err := profileCredentials.GetWithContext(&credentials.CredContext{Context: ctx})
	_, isProfileUndefined := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err)
	_, isRoleInvalid := errors.AsType[awsconfig.SharedConfigAssumeRoleError](err)
	if requestedProfile == "" && (isProfileUndefined && !isRoleInvalid || errors.Is(err, errNoCredentials)) {
		return credentials.NewStaticV4("", "", ""), "no credentials", nil
	}
	return profileCredentials, fmt.Sprintf("the AWS profile %q", provider.profile), err
}

// profileProvider gives minio-go the credentials of a profile in the AWS files. It loads them again when they are about
// to expire, and when a file changes. credentials.Credentials serialises the calls.
type profileProvider struct {
	profile, region, caFile string

	current aws.Credentials
	// renewAt is zero for credentials that do not expire.
	renewAt time.Time
	// fileState is the result of statAWSFiles before the last load.
	fileState string
}

// IsExpired implements credentials.Provider.
func (p *profileProvider) IsExpired() bool {
	return !p.renewAt.IsZero() && time.Now().After(p.renewAt) || p.fileState != statAWSFiles()
}

// Retrieve implements credentials.Provider.
func (p *profileProvider) Retrieve() (credentials.Value, error) {
	return p.RetrieveWithCredContext(&credentials.CredContext{})
}

// RetrieveWithCredContext implements credentials.Provider. If a load fails, as it does while a file is half written,
// the previous credentials stay in use until they expire.
func (p *profileProvider) RetrieveWithCredContext(request *credentials.CredContext) (credentials.Value, error) {
	ctx, cancel := context.WithTimeout(cmp.Or(request.Context, context.Background()), processcreds.DefaultTimeout)
	defer cancel()
	p.fileState = statAWSFiles()
	loaded, err := p.loadCredentials(ctx)
	now := time.Now().Round(0) // The monotonic clock stops while a laptop sleeps.
	switch {
	case err == nil && loaded.CanExpire:
		p.current = loaded
		p.renewAt = loaded.Expires.Add(-min(maxRenewalMargin, loaded.Expires.Sub(now)/2))
	case err == nil:
		p.current = loaded
		p.renewAt = time.Time{}
	case p.current.HasKeys() && !p.current.Expired():
		p.renewAt = now.Add(renewalRetryInterval)
		if p.current.CanExpire && p.current.Expires.Before(p.renewAt) {
			p.renewAt = p.current.Expires
		}
	default:
		return credentials.Value{}, fmt.Errorf("cannot get the credentials of the AWS profile %q: %w", p.profile, err)
	}
	return credentials.Value{
		AccessKeyID: p.current.AccessKeyID, SecretAccessKey: p.current.SecretAccessKey, SessionToken: p.current.SessionToken,
		SignerType: credentials.SignatureV4,
	}, nil
}

func (p *profileProvider) loadCredentials(ctx context.Context) (aws.Credentials, error) {
	// The SDK adds a CA bundle to the client's pool, which would otherwise start empty.
	client := awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.TLSClientConfig.RootCAs, _ = x509.SystemCertPool()
	})
	options := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithSharedConfigProfile(p.profile), awsconfig.WithRegion(p.region), awsconfig.WithDefaultRegion("us-east-1"),
		awsconfig.WithEC2IMDSClientEnableState(imds.ClientDisabled), awsconfig.WithDefaultsMode(aws.DefaultsModeLegacy),
		awsconfig.WithHTTPClient(client),
	}
	if p.caFile != "" {
		certificates, err := os.ReadFile(p.caFile)
		if err != nil {
			return aws.Credentials{}, err
		}
		options = append(options, awsconfig.WithCustomCABundle(bytes.NewReader(certificates)))
	}
	awsConfig, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Credentials{}, err
	}
	for _, source := range awsConfig.ConfigSources {
		if profile, ok := source.(awsconfig.SharedConfig); ok && hasOwnCredentials(&profile) {
			keys, err := awsConfig.Credentials.Retrieve(ctx)
			return keys, redactProcessOutput(err)
		}
	}
	return aws.Credentials{}, errNoCredentials
}

// redactProcessOutput replaces the SDK's error for unparsable credential_process output, which quotes the secret key.
func redactProcessOutput(err error) error {
	failure, ok := errors.AsType[*processcreds.ProviderError](err)
	if ok && strings.Contains(failure.Error(), "parse failed") {
		return errors.New("its credential_process did not print valid JSON credentials")
	}
	return err
}

// hasOwnCredentials reports whether the SDK resolves profile without the EC2 or the container metadata service.
// It follows the SDK's order of precedence.
func hasOwnCredentials(profile *awsconfig.SharedConfig) bool {
	switch {
	case profile.Source != nil:
		return hasOwnCredentials(profile.Source)
	case profile.Credentials.HasKeys():
		return true
	case profile.CredentialSource != "":
		return profile.CredentialSource == "Environment"
	}
	return cmp.Or(
		profile.WebIdentityTokenFile, profile.SSOSessionName, profile.SSOStartURL, profile.LoginSession, profile.CredentialProcess,
	) != ""
}

// statAWSFiles returns the sizes and modification times of the AWS credentials and config files.
func statAWSFiles() string {
	var state strings.Builder
	for _, path := range []string{
		cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), awsconfig.DefaultSharedCredentialsFilename()),
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), awsconfig.DefaultSharedConfigFilename()),
	} {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&state, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return state.String()
}
