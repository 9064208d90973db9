package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"path/filepath"

	"github.com/minio/minio-go/v7"

	"github.com/isosweep/isosweep/artifacts"
	"github.com/isosweep/isosweep/config"
)

// openStore opens the store that the settings name, and retries while the server throttles requests.
func (a *app) openStore(ctx context.Context) (store *artifacts.Store, err error) {
	err = artifacts.RetryWhileThrottled(ctx, a.printWarning, func() error {
		store, err = a.tryOpenStore(ctx)
		return err
	})
	return store, err
}

func (a *app) tryOpenStore(ctx context.Context) (*artifacts.Store, error) {
	s := a.settings
	if s.StoreEndpoint == nil {
		directory, err := artifacts.OpenDir(filepath.Join(s.Home, "store"))
		if err != nil {
			return nil, config.BadInput("%w; check ISOSWEEP_HOME", err)
		}
		return a.openStoreOn(ctx, directory)
	}
	bucket, err := artifacts.OpenS3(ctx, artifacts.S3Options{
		Endpoint: s.StoreEndpoint, Bucket: s.StoreBucket, Region: s.StoreRegion, CAFile: s.StoreCAFile,
		Unconditional: s.StoreUnconditional,
		AccessKey:     string(s.StoreAccessKey), SecretKey: string(s.StoreSecretKey), Profile: s.StoreProfile,
	})
	if err != nil {
		return nil, config.BadInput("%w; %s", err, suggestStoreFix(err))
	}
	store, err := a.openStoreOn(ctx, bucket)
	if err == nil && s.StoreCacheSize > 0 {
		store.Cache = &artifacts.Cache{Directory: filepath.Join(s.Home, "cache"), MaxBytes: s.StoreCacheSize}
	}
	return store, err
}

func (a *app) openStoreOn(ctx context.Context, backend artifacts.Backend) (*artifacts.Store, error) {
	store, err := artifacts.Open(ctx, backend)
	if err != nil {
		return nil, asInputError(err)
	}
	store.Owner = cmp.Or(a.settings.Owner, store.Owner)
	store.Notify = a.printWarning
	return store, nil
}

// suggestStoreFix returns the next step for an error from opening a bucket.
func suggestStoreFix(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "if a private authority signed the server's certificate, set ISOSWEEP_STORE_CA_FILE to that authority's"
	}
	switch response, _ := errors.AsType[minio.ErrorResponse](err); response.Code {
	case "RequestTimeTooSkewed":
		return "set this machine's clock"
	case "AuthorizationHeaderMalformed", "InvalidRegion":
		return "check ISOSWEEP_STORE_REGION and AWS_REGION"
	case "AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch":
		return "check ISOSWEEP_STORE_ACCESS_KEY and _SECRET_KEY, or else the AWS variables or profile, and that they may use the bucket"
	}
	return "check ISOSWEEP_STORE_ENDPOINT, _BUCKET, _ACCESS_KEY and _SECRET_KEY, and that the server is running"
}
