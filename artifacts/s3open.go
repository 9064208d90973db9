package artifacts

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/minio/minio-go/v7"
)

// S3Options configure the connection to a bucket. Empty fields are read from the standard AWS variables and files.
type S3Options struct {
	// Endpoint enables TLS if its scheme is https.
	Endpoint *url.URL
	Bucket   string
	// Region is requested from the server if neither this field nor the environment sets it.
	Region string
	// CAFile holds PEM certificates to trust in addition to the system's.
	CAFile string
	// AccessKey and SecretKey take precedence over Profile, which names a section of the AWS files.
	AccessKey, SecretKey, Profile string
	// Unconditional disables conditional writes, for a server on which they pass the probe but are not atomic.
	Unconditional bool
}

// OpenS3 connects, and creates the bucket if it is missing. It never gets credentials from a cloud metadata service.
func OpenS3(ctx context.Context, options S3Options) (*S3, error) {
	options.Region = cmp.Or(options.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	transport, err := options.newTransport()
	if err != nil {
		return nil, err
	}
	creds, credentialsDescription, err := options.selectCredentials(ctx)
	if err != nil {
		return nil, err
	}
	client, err := minio.New(options.Endpoint.Host, &minio.Options{
		Creds: creds, Secure: options.Endpoint.Scheme == "https", Region: options.Region, Transport: transport, MaxRetries: 3,
	})
	if err == nil {
		err = ensureBucket(ctx, client, options)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use bucket %q at %s with %s: %w", options.Bucket, options.Endpoint, credentialsDescription, err)
	}
	s := &S3{client: client, bucket: options.Bucket}
	if options.Unconditional {
		s.conditionalWrites.Store(new(false))
	}
	return s, nil
}

func (o S3Options) newTransport() (*http.Transport, error) {
	secure := o.Endpoint.Scheme == "https"
	caFile := cmp.Or(o.CAFile, os.Getenv("AWS_CA_BUNDLE"))
	transport, err := minio.DefaultTransport(secure)
	if err != nil || !secure || caFile == "" {
		return transport, err
	}
	trusted, err := x509.SystemCertPool()
	if err != nil {
		trusted = x509.NewCertPool()
	}
	certificates, err := os.ReadFile(caFile)
	if err == nil && !trusted.AppendCertsFromPEM(certificates) {
		err = errors.New(caFile + " holds no PEM certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("the store's CA file: %w", err)
	}
	transport.TLSClientConfig.RootCAs = trusted
	return transport, nil
}

func ensureBucket(ctx context.Context, client *minio.Client, options S3Options) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	exists, err := client.BucketExists(ctx, options.Bucket)
	if exists || err != nil {
		return err
	}
	err = client.MakeBucket(ctx, options.Bucket, minio.MakeBucketOptions{Region: options.Region})
	if err != nil { // Another process may have created it, for which servers return different errors.
		if exists, _ := client.BucketExists(ctx, options.Bucket); exists {
			return nil
		}
	}
	return err
}
