package datasets

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// Download describes one gzipped file that several mirrors serve.
type Download struct {
	URLs []string
	// SHA256 and Size describe the decompressed file, because mirrors compress it differently.
	SHA256 string
	Size   int
	// KeepCompressed makes Fetch return the file as it is served. SHA256 and Size then describe those bytes.
	KeepCompressed bool
	// IdleTimeout is how long a mirror may send nothing.
	IdleTimeout time.Duration
	// Downloader, if set, keeps the state between calls of Fetch.
	Downloader *Downloader
}

// Fetch returns the verified file from the first mirror that serves it. Its error has a line for each mirror.
func (d Download) Fetch(ctx context.Context) ([]byte, error) {
	maxBodyBytes := 2*int64(d.Size) + 1<<20 // above the size of any gzip encoding of the file
	var sources []DownloadSource
	for _, address := range d.URLs {
		parsed, err := url.Parse(address)
		if err != nil {
			return nil, fmt.Errorf("%w: a mirror's address is not a URL", ErrUnavailable)
		}
		parsed.User = nil
		sources = append(sources, DownloadSource{
			URL: address, Label: parsed.String(), Client: http.DefaultClient, IdleTimeout: d.IdleTimeout,
			MaxBytes: maxBodyBytes, HasDigest: true, Verify: d.decompressAndVerify,
			ExplainStatus: func(status int) string {
				return fmt.Sprintf("the server returned %d %s", status, http.StatusText(status))
			},
		})
	}
	return d.Downloader.Fetch(ctx, sources)
}

func (d Download) decompressAndVerify(body []byte) ([]byte, error) {
	file := body
	if !d.KeepCompressed {
		decompressed, err := gzip.NewReader(bytes.NewReader(body))
		if errors.Is(err, gzip.ErrHeader) {
			return nil, MarkUnavailable(fmt.Errorf("it sent %s, which is not gzip", http.DetectContentType(body)))
		}
		if err != nil {
			return nil, err
		}
		file = make([]byte, d.Size)
		if n, err := io.ReadFull(decompressed, file); err != nil {
			return nil, fmt.Errorf("the download was interrupted after %d of %d bytes: %w", n, d.Size, err)
		}
	}
	if len(file) < d.Size {
		return nil, fmt.Errorf("the download was interrupted after %d of %d bytes", len(file), d.Size)
	}
	if sum := sha256.Sum256(file); hex.EncodeToString(sum[:]) != d.SHA256 {
		return nil, MarkUnavailable(fmt.Errorf("its file has SHA-256 %x, not %s", sum, d.SHA256))
	}
	return file, nil
}
